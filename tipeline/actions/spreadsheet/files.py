"""Opening and saving workbooks."""

from typing import Annotated

from tipeline.actions.spreadsheet.workbook import Workbook, workbook_help
from tipeline.actions.table.fields import Answers, answers_help
from tipeline.sdk import Context, Effect, Field, InputFile, OutputFile, Row, Secret, StepError, action


@action(Effect.READS, title="Open a workbook", sentence="Open the workbook {path}", result="workbook",
        keywords="excel xlsx load template")  # fmt: skip
@answers_help
def open_(
    run: Context, path: InputFile, password: Annotated[Secret, Field(advanced=True)] = "", answers: Answers = None
) -> Workbook:
    """Opens a workbook, to read and change single cells. Changes stay in memory until it is saved.

    Args:
        path: An .xlsx or .xlsm file. Another kind of table file is converted, and can then be saved as .xlsx.
        password: The password that opens the workbook. It is saved with that password too.
    """
    from tipeline.tables.writing.open_workbook import load

    return Workbook(*load(run, path, password, answers or {}))


@action(Effect.FILES, title="Create a workbook", sentence="Create the workbook {path}", result="workbook",
        keywords="excel xlsx new empty")  # fmt: skip
def create(run: Context, path: OutputFile) -> Workbook:
    """Writes an empty workbook with one sheet, Sheet1, and opens it.

    Args:
        path: The file to write. One that is there is replaced.
    """
    from tipeline.tables.writing.writer import write_new_workbook

    write_new_workbook(run, path, "", [], [])
    return Workbook(path.name, run.files.read_bytes(path))


@action(Effect.FILES, title="Save a workbook", sentence="Save {workbook} as {path}", keywords="excel xlsx write")
@workbook_help
def save(
    run: Context, workbook: Workbook, path: OutputFile, calculate: Annotated[bool, Field(advanced=True)] = True
) -> bool:
    """Writes an open workbook to a file, with all its charts, pictures, styles and macros.

    Args:
        path: The .xlsx or .xlsm file to write. It may be the one that was opened.
        calculate: Have LibreOffice, if installed, calculate the formulas that changes affect. This takes seconds.
    """
    from tipeline.tables.formats.passwords import locked
    from tipeline.tables.writing.existing_workbook import finished

    content = finished(run, workbook.opened.book, path, calculate=calculate)
    run.files.write_bytes(path, locked(content, workbook.password))
    return True


@action(Effect.FILES, title="Delete a workbook", sentence="Delete the workbook {path}", keywords="excel remove")
def delete(run: Context, path: InputFile) -> bool:
    """Deletes a workbook's file.

    Args:
        path: The file to delete.
    """
    if run.files.is_folder(path):
        raise StepError(f"{path} is a folder, not a workbook.", fix="Add the file's name to the path.")
    run.files.remove(path)
    return True


@action(Effect.READS, title="Get a workbook's size and dates", sentence="Get the size and dates of {path}",
        result="info", keywords="excel modified created")  # fmt: skip
def get_spreadsheet_info(run: Context, path: InputFile) -> Row:
    """Gives the file's `size` in bytes, `createdAt` and `modifiedAt`.

    Args:
        path: The workbook's file.
    """
    info = run.files.info(path)
    return {"size": info.size, "createdAt": info.created, "modifiedAt": info.modified}
