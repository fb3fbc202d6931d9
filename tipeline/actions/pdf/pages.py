"""Joining and splitting PDF files."""

from pathlib import Path
from typing import Annotated

from tipeline.actions.pdf.fields import Password, Source, Target, source_help
from tipeline.actions.pdf.files import Lock, check_size, editable, save
from tipeline.connectors.file_search import expand, has_wildcard
from tipeline.sdk import Context, DataError, Effect, Field, Folder, InputFile, action, legal_filename


@action(Effect.FILES, title="Merge PDFs", sentence="Merge {input} into {output}", result="merged",
        keywords="join combine append")  # fmt: skip
def merge(
    run: Context, input: Annotated[list[InputFile], Field(label="PDFs")], output: Target, password: Password = ""
) -> Path:
    """Puts PDF files one after another, with their bookmarks, and gives the path of the result.

    Args:
        input: The files, in order. A path such as scans/*.pdf stands for all that fit, by name.
        output: The file to write.
        password: For those that ask for one. The result then asks for it too.
    """
    from pypdf import PdfWriter

    paths = [path for given in input for path in _meant_by(run, given, output)]
    if not paths:
        raise DataError("There are no PDFs to merge.", fix="Check the paths, or skip this step when there are none.")
    check_size(output.name, sum(run.files.info(path).size for path in paths))
    writer, lock = PdfWriter(), Lock()
    for number, path in enumerate(paths, 1):
        run.check()
        with editable(run, path, password, lock) as reader:
            if reader.get_fields():  # Fields of one name share one value, so two copies of a form would show the same.
                reader.add_form_topname(f"file{number}")
            writer.append(reader)
    return save(run, writer, output, lock)


def _meant_by(run: Context, given: Path, output: Path) -> list[Path]:
    if not has_wildcard(str(given)):
        return [given]
    # Last time's result may lie among the files.
    found = [path for path in expand(run, given) if path.resolve() != output.resolve() and run.files.is_file(path)]
    if not found:
        raise DataError(
            f"No file fits {given}.", fix="Correct it. If there may be none, list the files in a step before."
        )
    return found


@action(Effect.FILES, title="Split a PDF", sentence="Split {path} into pages in {output}", result="pages",
        keywords="separate single")  # fmt: skip
@source_help
def split_pages(run: Context, path: Source, output: Folder, prefix: str = "", password: Password = "") -> list[Path]:
    """Saves each page as a PDF of its own, and gives their paths.

    Args:
        output: The folder for them.
        prefix: How their names start: scan gives scan-1.pdf and scan-2.pdf. When empty, the PDF's own name.
    """
    from pypdf import PdfWriter

    saved = []
    with editable(run, path, password, lock := Lock()) as reader:
        for index in range(len(reader.pages)):
            run.check()
            writer = PdfWriter()
            writer.append(reader, pages=[index], import_outline=False)
            saved.append(save(run, writer, output / f"{legal_filename(prefix or path.stem)}-{index + 1}.pdf", lock))
    return saved
