"""Copying, moving and deleting files."""

from pathlib import Path
from typing import Annotated, TypeAlias

from tipeline.actions._shared import copy_move
from tipeline.actions._shared.copy_move import IfExistsOrUsual
from tipeline.sdk import Context, Effect, Field, InputFile, OutputFile, action
from tipeline.sdk.parameters import to_path

Source: TypeAlias = Annotated[InputFile, Field(label="File")]
Target: TypeAlias = Annotated[str, Field(label="To", editor="path")]
"""Text, because a Path forgets the slash in "archive/", which means a folder even before there is one."""


@action(Effect.FILES, title="Copy a file", sentence="Copy {src} to {dest}", keywords="duplicate backup", everyday=True)
def copy(run: Context, src: Source, dest: Target, if_exists: IfExistsOrUsual = None) -> bool:
    """Copies a file. Missing folders are made.

    Args:
        src: The file to copy.
        dest: The path of the copy, or a folder to put it in. End a folder that is not there yet with a slash.
        if_exists: When a file of that name is there. If empty, it is replaced, unless another item of the run made
            it. Keeping both numbers the new one: “report (2).pdf”.
    """
    return copy_move.copy(run, src, _target(run, src, dest), if_exists)


@action(Effect.FILES, title="Move a file", sentence="Move {src} to {dest}", keywords="archive sort", everyday=True)
def move(run: Context, src: Source, dest: Target, if_exists: IfExistsOrUsual = None) -> bool:
    """Moves a file. Missing folders are made.

    Args:
        src: The file to move.
        dest: Its new path, or a folder to put it in. End a folder that is not there yet with a slash.
        if_exists: When a file of that name is there. If empty, the step fails, unless the two are the same. Keeping
            both numbers the new one: “report (2).pdf”.
    """
    return copy_move.move(run, src, _target(run, src, dest), if_exists)


@action(Effect.FILES, title="Rename a file", sentence="Rename {oldPath} to {newPath}", keywords="name")
def rename(run: Context, old_path: InputFile, new_path: OutputFile, if_exists: IfExistsOrUsual = None) -> bool:
    """Gives a file another name.

    Args:
        old_path: The file as it is called now.
        new_path: Its whole new path, folder included.
        if_exists: When a file of that name is there. If empty, the step fails, unless the two are the same. Keeping
            both numbers the new one: “report (2).pdf”.
    """
    return copy_move.move(run, old_path, new_path, if_exists)


@action(Effect.FILES, title="Delete a file", sentence="Delete {src}", keywords="remove erase")
def remove(run: Context, src: Source) -> bool:
    """Deletes a file, or a folder with everything in it. One that is not there gives a warning.

    Args:
        src: The file to delete.
    """
    copy_move.delete(run, src)
    return True


def _target(run: Context, source: Path, dest: str) -> Path:
    target = to_path(dest, run.folder)
    into = dest.endswith(("/", "\\")) or (run.files.is_folder(target) and not run.files.is_folder(source))
    return target / source.name if into else target
