"""Word documents: mail merge, and printing to PDF."""

import zipfile
from pathlib import Path
from typing import Annotated

from tipeline.actions import _office
from tipeline.sdk import Context, DataError, Effect, Field, InputFile, OutputFile, Row, action

MOST_UNPACKED_BYTES = 500_000_000
MOST_XML_BYTES = 50_000_000

_PRINTABLE = (".docx", ".doc", ".odt", ".rtf", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".pptx", ".ppt", ".odp")
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")


@action(Effect.FILES, title="Fill in a Word template", sentence="Fill in {template} and save it as {output}",
        result="document", keywords="mail merge letter docx pdf invoice contract", everyday=True)  # fmt: skip
def fill(
    run: Context,
    template: InputFile,
    data: Annotated[Row, Field(label="Values")],
    output: Annotated[OutputFile, Field(label="Save as")],
) -> Path:
    """Makes a document from a template and one row of values, and gives its path.

    Args:
        template: A .docx file with Word's own merge fields, or with names in double braces where the values go.
        data: The values, such as a row of a table. A name that it does not have fails the step.
        output: A .docx file, or a .pdf file, which needs the program LibreOffice.
    """
    from tipeline.actions.document.merging import merge

    if output.suffix.lower() not in (".docx", ".pdf"):
        raise DataError(f"A document cannot be saved as {output.name}.", fix="End the name with .docx or .pdf.")
    if output.resolve() == template.resolve():
        raise DataError("The document would replace its own template.", fix="Save it under another name.")
    filled = run.files.scratch() / f"{output.stem}.docx"
    merge(run, _checked(run, template), data, filled)
    if output.suffix.lower() == ".pdf":
        filled = _office.convert(run, filled, "pdf")
    run.files.write_bytes(output, filled.read_bytes())
    return output


@action(Effect.FILES, title="Save a document as PDF", sentence="Save {path} as a PDF", result="pdf",
        keywords="word excel docx convert print export")  # fmt: skip
def to_pdf(
    run: Context,
    path: Annotated[InputFile, Field(label="Document")],
    output: Annotated[OutputFile | None, Field(label="Save as")] = None,
) -> Path:
    """Prints a document, workbook or presentation to a PDF, and gives its path. It needs the program LibreOffice.

    Args:
        path: A Word, Excel, PowerPoint, OpenDocument, RTF or text file.
        output: The file to write. When empty, beside the document and with its name.
    """
    if path.suffix.lower() not in _PRINTABLE:
        raise DataError(f"{path.name} cannot be saved as a PDF.", fix=f"Give one of: {', '.join(_PRINTABLE)}.")
    source = _checked(run, path)
    if path.suffix.lower() == ".txt":
        source = run.files.scratch() / path.name
        source.write_text(run.files.read_text(path), "utf-8-sig", newline="")
    output = output or path.with_suffix(".pdf")
    run.files.write_bytes(output, _office.convert(run, source, "pdf").read_bytes())
    return output


def _checked(run: Context, path: Path) -> Path:
    real = run.files.readable(path)
    with real.open("rb") as file:
        start = file.read(8)
    damaged = DataError(f"{path.name} is damaged, or is not what its name says.", fix="Open it and save it again.")
    # LibreOffice prints what it does not recognise as pages of gibberish.
    if path.suffix.lower() != ".txt" and not start.startswith(_SIGNATURES):
        raise damaged
    sizes = {"": real.stat().st_size}
    if start.startswith(_SIGNATURES[0]):
        try:
            with zipfile.ZipFile(real) as package:
                sizes = {part.filename: part.file_size for part in package.infolist()}
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise damaged from error
    text = sum(size for name, size in sizes.items() if name.endswith((".xml", ".rels")))
    if sum(sizes.values()) > MOST_UNPACKED_BYTES or text > MOST_XML_BYTES:
        raise DataError(
            f"Unpacked, {path.name} is larger than the limit of {MOST_UNPACKED_BYTES // 10**6} MB, "
            f"or {MOST_XML_BYTES // 10**6} MB without its pictures.",
            fix="Split the document.",
        )
    return real
