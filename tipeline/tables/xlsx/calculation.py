"""Has a copy of a workbook calculated, and takes over only the values. The file itself stays ours.

LibreOffice calculates. What it cannot (the newest functions, and how far a formula spills) is left to formualizer,
which is younger, and is believed only as far as it agrees with the values that are known.
"""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache

from tipeline.connectors import libreoffice
from tipeline.sdk import Context, DataError, StepError
from tipeline.tables.common.addresses import address
from tipeline.tables.common.grid import listed
from tipeline.tables.xlsx import formulas, functions
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.cached_values import has_value
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.dependents import with_table_named
from tipeline.tables.xlsx.package import Element
from tipeline.tables.xlsx.sheet import Sheet

Placed = tuple[Sheet, Formula]


def can_calculate() -> bool:
    try:
        libreoffice.LIBREOFFICE.path()
    except StepError:
        return False
    return True


def as_xlsx(run: Context, name: str, content: bytes) -> bytes:
    """Any workbook as LibreOffice saves it, with all formulas calculated."""
    source = run.files.scratch() / name
    source.write_bytes(content)
    return libreoffice.convert(run, source, "xlsx").read_bytes()


def calculated(run: Context, book: Book) -> Book:
    """A copy in which formulas have their values, as far as they can be had. The book itself, if none can."""
    if not book.uncalculated() or not can_calculate():
        return book
    ours, content = Book(book.name, book.to_bytes()), _spelled_out(book)
    theirs = _Results(Book(book.name, as_xlsx(run, book.name, content)))
    missing = ours.uncalculated()
    second = _by_formualizer(book.name, content) if any(formula.is_dynamic for _, formula in missing) else None
    # IFERROR would turn a function that LibreOffice lacks into a plausible, wrong value further on.
    failed = [each for each in ours.formulas() if not _understood(theirs.twin(*each)) or _spills(*each, second)]
    unreliable = _with_dependents(ours, failed)
    for sheet, formula in missing:
        if formula not in unreliable:
            theirs.copy(sheet, formula)
    if left := [each for each in missing if each[1] in unreliable]:
        _take_over(ours, left, second or _by_formualizer(book.name, content))
    return ours


def with_current_clock(run: Context, name: str, content: bytes) -> bytes:
    """TODAY() and NOW() hold the moment at which the file was last saved. They get a new value, or have none."""
    book = Book(name, content)
    outdated = book.on_the_clock()
    if not outdated:
        return content
    missing = {formula for _, formula in book.uncalculated()}
    book.expire(outdated)
    if can_calculate():
        return calculated(run, book).to_bytes()
    expired = [each for each in book.uncalculated() if each[1] not in missing]
    _take_over(book, expired, _by_formualizer(name, book.to_bytes()))
    return book.to_bytes()


def not_calculated(sheet: str, cells: Sequence[tuple[int, int]]) -> StepError:
    if can_calculate():
        cause, other_fix = "LibreOffice does not know a function that they, or the cells they build on, use", ""
    else:
        cause, other_fix = "LibreOffice is not installed", ", or install LibreOffice"
    return StepError(
        f"{sheet} has formulas that are not calculated, in {listed([address(*cell) for cell in cells])}.",
        cause=f"No current value is stored for them, and {cause}.",
        fix=f"Open the workbook in Excel and save it{other_fix}.",
    )


def _spelled_out(book: Book) -> bytes:
    """A copy whose formulas name their Excel tables."""
    content = book.to_bytes()
    if not any(sheet.tables for sheet in book.sheets):
        return content
    copy = Book(book.name, content)
    for sheet, formula in copy.formulas():
        if (text := with_table_named(sheet, formula)) != formula.text:
            sheet.reword(formula, text)
    return copy.to_bytes()


class _Results:
    """A calculated copy."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._sheet = cache(book.sheet)
        parts = book.package.related(book.package.main, "sharedStrings")
        self._texts = ["".join(t.text or "" for t in si.iter("{*}t")) for p in parts for si in book.package.tree(p)]

    def twin(self, sheet: Sheet, formula: Formula) -> Formula | None:
        return self._sheet(sheet.title).formulas.get(formula.area[:2])

    def copy(self, sheet: Sheet, formula: Formula) -> None:
        for row, column in formula.area.cells():
            sheet.store(row, column, *self.stored(self._sheet(sheet.title).cell(row, column)))

    def stored(self, cell: Element | None) -> tuple[str | None, str]:
        if cell is None:
            return "str", ""
        kind, text = cell.get("t"), cell.findtext("{*}v", "")
        if kind == "inlineStr":
            return "str", "".join(t.text or "" for t in cell.iter("{*}t"))
        return ("str", self._texts[int(text)]) if kind == "s" else (None if kind == "n" else kind, text)


def _by_formualizer(name: str, content: bytes) -> _Results | None:
    import formualizer

    with suppress(OSError):  # Its answer to a workbook with something that it does not support.
        return _Results(Book(name, formualizer.recalculate_xlsx_bytes(content)["bytes"]))
    return None


def _take_over(book: Book, wanted: list[Placed], results: _Results | None) -> None:
    if results is None:
        return
    doubted = _with_dependents(book, [each for each in book.formulas() if _is_doubtful(*each, results)])
    spilled: list[tuple[Sheet, int, int]] = []
    for sheet, formula in wanted:
        twin = results.twin(sheet, formula)
        if twin is not None and twin.cell.findtext("{*}v") == "#SPILL!" and formula.is_dynamic:
            raise DataError(
                f"The formula in {sheet.title}!{address(*formula.area[:2])} has no room for its results.",
                fix="Empty the cells under and beside it, or put it elsewhere. It cannot spill inside an Excel table.",
            )
        if twin is not None and formula not in doubted:
            if formula.is_dynamic and twin.area != formula.area:
                spilled += [(sheet, *cell) for cell in twin.area.cells() if not formula.area.holds(*cell)]
                sheet.refit(formula, twin.area)
                sheet.update_extent()
            results.copy(sheet, formula)
    # These were calculated as if the cells that it now fills were empty.
    for sheet, formula in book.dependents(spilled) if spilled else ():
        if formula in doubted:
            book.blank([(sheet, formula)])
        else:
            results.copy(sheet, formula)


def _with_dependents(book: Book, failed: Collection[Placed]) -> set[Formula]:
    cells = [(sheet, *cell) for sheet, formula in failed for cell in formula.area.cells()]
    return {formula for _, formula in (*failed, *(book.dependents(cells) if cells else ()))}


def _spills(sheet: Sheet, formula: Formula, second: _Results | None) -> bool:
    """LibreOffice gives a formula the cells that it had, however many it needs."""
    if not formula.is_dynamic or has_value(formula.cell):
        return False
    twin = second.twin(sheet, formula) if second else None
    if twin is None or twin.cell.findtext("{*}v") == "#NAME?":
        return formula.is_block or functions.bare(formula.text.partition("(")[0]) not in functions.RANGE_ARGUMENTS
    return twin.area != formula.area or twin.cell.findtext("{*}v") == "#SPILL!"


def _understood(theirs: Formula | None) -> bool:
    if theirs is None or not has_value(theirs.cell) or "#NAME?" in theirs.text + theirs.cell.findtext("{*}v", ""):
        return False
    # LibreOffice writes a function that it does not know in small letters.
    called = [token["function"].rpartition(".")[2] for token in formulas.tokens(theirs.text) if token["function"]]
    return not any(name.islower() or name == "WEBSERVICE" for name in called)


def _is_doubtful(sheet: Sheet, formula: Formula, results: _Results) -> bool:
    twin = results.twin(sheet, formula)
    if twin is None or not has_value(twin.cell) or twin.cell.findtext("{*}v") in ("#NAME?", "#CALC!", "#N/IMPL!"):
        return True
    called = {token["function"] for token in formulas.tokens(formula.text) if token["function"]}
    if not all(name.startswith("_xlpm.") or _is_implemented(functions.bare(name)) for name in called):
        return True
    if not has_value(formula.cell) or formula.cell.get("t") == "s":
        return False
    (kind, known), (other_kind, other) = results.stored(formula.cell), results.stored(twin.cell)
    if kind is None and other_kind is None:
        return not math.isclose(float(known), float(other), rel_tol=1e-9, abs_tol=1e-9)
    return known != other


@cache
def _is_implemented(function: str) -> bool:
    import formualizer

    trial = formualizer.Workbook()
    trial.add_sheet("S")
    trial.set_formula("S", 1, 1, f"={function}(1)")
    return function == "ANCHORARRAY" or trial.evaluate_cell("S", 1, 1) != {"type": "Error", "kind": "Name"}
