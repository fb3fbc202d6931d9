"""Folders."""

from pathlib import Path
from typing import Annotated, TypeAlias

from tipeline.actions._shared import copy_move
from tipeline.actions._shared.copy_move import IfExistsOrUsual
from tipeline.connectors.file_search import in_name_order, matches
from tipeline.sdk import Context, Effect, Field, Folder, action

Source: TypeAlias = Annotated[Folder, Field(label="Folder")]
Target: TypeAlias = Annotated[Folder, Field(label="To")]


@action(Effect.READS, title="Check if a folder exists", sentence="Check if {src} exists", result="exists",
        keywords="directory test")  # fmt: skip
def exists(run: Context, src: Source) -> bool:
    """Tells whether a folder is there.

    Args:
        src: The folder to look for.
    """
    return run.files.is_folder(src)


@action(Effect.READS, title="List a folder", sentence="List what is in {src}", result="files",
        keywords="directory contents names")  # fmt: skip
def get_files(run: Context, src: Source, full_paths: bool = False, extensions: list[str] | None = None) -> list[str]:
    """Lists the files and folders directly in a folder, by name.

    Args:
        src: The folder to list.
        full_paths: Give whole paths instead of names.
        extensions: Only files of these kinds, such as pdf or .xlsx. Office's lock files are left out.
    """
    entries = in_name_order(run.files.entries(src))
    if extensions:
        patterns = [f"*.{extension.strip().lstrip('*.')}" for given in extensions for extension in given.split(",")]
        entries = [path for path in entries if any(matches(path.name, pattern) for pattern in patterns)]
        entries = [path for path in entries if run.files.is_file(path)]
    return [str(path) if full_paths else path.name for path in entries]


@action(Effect.READS, title="List subfolders", sentence="List the folders in {src}", result="folders",
        keywords="directories")  # fmt: skip
def get_subfolders(run: Context, src: Source, full_paths: bool = False) -> list[str]:
    """Lists the folders directly in a folder, by name.

    Args:
        src: The folder to look in.
        full_paths: Give whole paths instead of names.
    """
    folders = in_name_order(path for path in run.files.entries(src) if run.files.is_folder(path))
    return [str(path) if full_paths else path.name for path in folders]


@action(Effect.FILES, title="Create a folder", sentence="Create the folder {src}", keywords="directory mkdir make new")
def create(run: Context, src: Source) -> Path | None:
    """Makes a folder, and any missing folders above it. Gives the first one made, or nothing if all were there.

    Args:
        src: The folder to make.
    """
    return run.files.make_folder(src)


@action(Effect.FILES, title="Delete a folder", sentence="Delete the folder {src}", keywords="directory remove rmdir")
def delete(run: Context, src: Source) -> bool:
    """Deletes a folder with everything in it. One that is not there gives a warning.

    Args:
        src: The folder to delete.
    """
    if run.files.exists(src):
        copy_move.need_folder(run, src)
    copy_move.delete(run, src)
    return True


@action(Effect.FILES, title="Empty a folder", sentence="Empty the folder {src}", keywords="directory clear clean")
def empty(run: Context, src: Source) -> bool:
    """Deletes everything in a folder and keeps the folder. One that is not there is made.

    Args:
        src: The folder to empty.
    """
    copy_move.refuse_vital(src)
    run.files.make_folder(src)
    for entry in run.files.entries(src):
        run.files.remove(entry)
    return True


@action(Effect.FILES, title="Copy a folder", sentence="Copy the folder {src} to {dest}",
        keywords="directory duplicate backup")  # fmt: skip
def copy(run: Context, src: Source, dest: Target, if_exists: IfExistsOrUsual = None) -> bool:
    """Copies a folder with everything in it.

    Args:
        src: The folder to copy.
        dest: The path of the copy, its own name included.
        if_exists: When that folder is there. If empty, the two are merged, and files of the same name are replaced.
    """
    copy_move.need_folder(run, src)
    return copy_move.copy(run, src, dest, if_exists)


@action(Effect.FILES, title="Move a folder", sentence="Move the folder {src} to {dest}", keywords="directory archive")
def move(run: Context, src: Source, dest: Target, if_exists: IfExistsOrUsual = None) -> bool:
    """Moves a folder with everything in it.

    Args:
        src: The folder to move.
        dest: Its new path, its own name included.
        if_exists: When that folder is there. If empty, the two are merged, but the step fails on different files of
            one name. Replace replaces those.
    """
    copy_move.need_folder(run, src)
    return copy_move.move(run, src, dest, if_exists)


@action(Effect.FILES, title="Rename a folder", sentence="Rename the folder {oldPath} to {newPath}",
        keywords="directory name")  # fmt: skip
def rename(run: Context, old_path: Folder, new_path: Folder, if_exists: IfExistsOrUsual = None) -> bool:
    """Gives a folder another name.

    Args:
        old_path: The folder as it is called now.
        new_path: Its whole new path.
        if_exists: When that folder is there. If empty, the two are merged, but the step fails on different files of
            one name. Replace replaces those.
    """
    copy_move.need_folder(run, old_path)
    return copy_move.move(run, old_path, new_path, if_exists)
