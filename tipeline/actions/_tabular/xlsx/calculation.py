"""Has LibreOffice calculate a copy of a workbook, and takes over only the values. The file itself stays ours."""

from tipeline.actions import _office
from tipeline.actions._tabular.xlsx import formulas
from tipeline.actions._tabular.xlsx.book import Book
from tipeline.actions._tabular.xlsx.package import Element
from tipeline.actions._tabular.xlsx.scanning import has_value
from tipeline.actions._tabular.xlsx.sheet import Formula
from tipeline.sdk import Context, StepError


def can_calculate() -> bool:
    try:
        _office.LIBREOFFICE.path()
    except StepError:
        return False
    return True


def as_xlsx(run: Context, name: str, content: bytes) -> bytes:
    """Any workbook as LibreOffice saves it, with all formulas calculated."""
    source = run.files.scratch() / name
    source.write_bytes(content)
    return _office.convert(run, source, "xlsx").read_bytes()


def calculated(run: Context, book: Book) -> Book:
    """A copy in which formulas have their values, as far as they can be had. The book itself, if none can."""
    if not book.uncalculated() or not can_calculate():
        return book
    content = book.to_bytes()
    ours, theirs = Book(book.name, content), Book(book.name, as_xlsx(run, book.name, content))
    twins = {sheet: theirs.sheet(sheet.title) for sheet in ours.sheets if sheet.formulas}
    # IFERROR would turn a function that LibreOffice lacks into a plausible, wrong value further on.
    failed = [(s, f) for s, f in ours.formulas() if not _understood(f, twins[s].formulas.get(f.area[:2]))]
    if failed:
        failed += ours.dependents((sheet, *cell) for sheet, formula in failed for cell in formula.area.cells())
    unreliable = {formula for _, formula in failed}
    texts = _shared_texts(theirs)
    for sheet, formula in ours.uncalculated():
        if formula not in unreliable:
            for row, column in formula.area.cells():
                sheet.store(row, column, *_stored(twins[sheet].cell(row, column), texts))
    return ours


def with_current_clock(run: Context, name: str, content: bytes) -> bytes:
    """TODAY() and NOW() hold the moment at which the file was last saved, until they are calculated again."""
    book = Book(name, content)
    outdated = book.on_the_clock()
    if not outdated:
        return content
    missing = len(book.uncalculated())
    book.expire(outdated)
    current = calculated(run, book)
    if len(current.uncalculated()) <= missing:
        return current.to_bytes()
    run.warn(
        f"{name} uses TODAY() or NOW(), and its values are those of when it was last saved. "
        + ("LibreOffice cannot calculate them." if can_calculate() else "Install LibreOffice to have them calculated.")
    )
    return content


def _understood(ours: Formula, theirs: Formula | None) -> bool:
    if ours.cell.get("cm") and ours.area[:2] != ours.area[2:]:
        return False  # How far it spills would have to be worked out as well.
    if theirs is None or not has_value(theirs.cell) or "#NAME?" in theirs.text + theirs.cell.findtext("{*}v", ""):
        return False
    # LibreOffice writes a function that it does not know in small letters.
    called = [token["function"].rpartition(".")[2] for token in formulas.tokens(theirs.text) if token["function"]]
    return not any(name.islower() or name == "WEBSERVICE" for name in called)


def _stored(cell: Element | None, texts: list[str]) -> tuple[str | None, str]:
    if cell is None:
        return "str", ""
    kind, text = cell.get("t"), cell.findtext("{*}v", "")
    return ("str", texts[int(text)]) if kind == "s" else (None if kind == "n" else kind, text)


def _shared_texts(book: Book) -> list[str]:
    parts = book.package.related(book.package.main, "sharedStrings")
    return ["".join(t.text or "" for t in item.iter("{*}t")) for part in parts for item in book.package.tree(part)]
