"""Word documents: mail merge, and printing to PDF."""

import shutil
from pathlib import Path
from typing import Annotated

from tipeline.actions.document.limits import DOCUMENT, TEMPLATE, checked
from tipeline.connectors import libreoffice
from tipeline.sdk import Context, DataError, Effect, Field, InputFile, OutputFile, Row, action

_PRINTABLE = (".docx", ".doc", ".odt", ".rtf", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".pptx", ".ppt", ".odp")


@action(Effect.FILES, title="Fill in a Word template", sentence="Fill in {template} and save it as {output}",
        result="document", keywords="mail merge letter docx pdf invoice contract", everyday=True)  # fmt: skip
def fill(
    run: Context,
    template: InputFile,
    data: Annotated[Row, Field(label="Values")],
    output: Annotated[OutputFile, Field(label="Save as")],
    answers: Annotated[dict[str, str] | None, Field(advanced=True)] = None,
) -> Path:
    """Makes a document from a template and one row of values, and gives its path.

    Args:
        template: A .docx file with Word's own merge fields, or with names in double braces where the values go.
        data: The values, such as a row of a table. A name that it does not have fails the step.
        output: A .docx file, or a .pdf file, which needs the program LibreOffice.
        answers: What you have answered to the questions about empty values, so that none is asked again.
    """
    from tipeline.actions.document.holes import Holes
    from tipeline.actions.document.merging import merge

    if output.suffix.lower() not in (".docx", ".pdf"):
        raise DataError(f"A document cannot be saved as {output.name}.", fix="End the name with .docx or .pdf.")
    if output.resolve() == template.resolve():
        raise DataError("The document would replace its own template.", fix="Save it under another name.")
    filled = run.files.scratch() / f"{output.stem}.docx"
    merge(run, checked(run, template, TEMPLATE), data, filled, Holes(run, data, output.name, answers or {}))
    if output.suffix.lower() == ".pdf":
        filled = libreoffice.convert(run, filled, "pdf")
    return _copy(run, filled, output)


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
    source = checked(run, path, DOCUMENT)
    if path.suffix.lower() == ".txt":
        source = run.files.scratch() / path.name
        source.write_text(run.files.read_text(path), "utf-8-sig", newline="")
    return _copy(run, libreoffice.convert(run, source, "pdf"), output or path.with_suffix(".pdf"))


def _copy(run: Context, real: Path, output: Path) -> Path:
    with run.files.writing(output) as content:
        shutil.copyfile(real, content)
    return output
