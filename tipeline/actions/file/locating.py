"""Where files are, and what they are called."""

import os
import re
from datetime import datetime
from pathlib import Path, PurePath
from typing import Annotated, Literal

from tipeline.actions._shared.copy_move import need_folder
from tipeline.connectors.file_search import expand, in_name_order, matching
from tipeline.sdk import Context, Effect, Field, FileInfo, Folder, InputFile, StepError, action, display, to_seconds

_LOOK_EVERY_SECONDS = 0.25
_LISTED = re.compile(r"[^,]*\.\w{1,4}(,[^,]*\.\w{1,4})+")


@action(Effect.READS, title="Check if a file exists", sentence="Check if {src} exists", result="exists",
        keywords="test present")  # fmt: skip
def file_exists(run: Context, src: Annotated[InputFile, Field(label="File")]) -> bool:
    """Tells whether a file is there.

    Args:
        src: The file to look for.
    """
    return run.files.is_file(src)


@action(Effect.READS, title="Find files", sentence="Find {pattern} in {folder}", result="files",
        keywords="search list glob wildcard newest latest", everyday=True)  # fmt: skip
def find(
    run: Context,
    folder: Folder,
    pattern: str = "*",
    subfolders: bool = False,
    order: Literal["name", "newest", "oldest"] = "name",
    modified_after: Annotated[datetime | None, Field(advanced=True)] = None,
    modified_before: Annotated[datetime | None, Field(advanced=True)] = None,
) -> list[Path]:
    """Gives the paths of the files whose names fit a pattern, in any letter case.

    Hidden files, Office's lock files and unfinished downloads are left out.

    Args:
        folder: Where to look.
        pattern: A name in which * stands for anything and ? for one character. Separate several: *.xlsx; *.csv
        subfolders: Look in the folders inside it too.
        order: By name, with scan2 before scan10, or by the time of the last change.
        modified_after: Only files changed at this time or later.
        modified_before: Only files last changed before this time.
    """
    need_folder(run, folder)
    patterns = [PurePath("**" if subfolders else "", one) for one in _patterns(pattern)]
    found = in_name_order({path for one in patterns for path in matching(run, folder, one.parts)})
    modified = {path: run.files.info(path).modified for path in found if run.files.is_file(path)}
    kept = [
        path
        for path, moment in modified.items()
        if (modified_after is None or moment >= modified_after)
        and (modified_before is None or moment < modified_before)
    ]
    return kept if order == "name" else sorted(kept, key=modified.__getitem__, reverse=order == "newest")


def _patterns(typed: str) -> list[str]:
    """Also as in "*.xlsx, *.csv" and ".pdf". Any other comma is part of a name."""
    pieces = typed.strip("; ").split(";")
    lists = (piece.split(",") if _LISTED.fullmatch(piece.strip()) else [piece] for piece in pieces)
    parts = [one.strip() or "*" for some in lists for one in some]
    return [*parts, *(f"*{one}" for one in parts if re.fullmatch(r"\.\w{1,4}", one))]


@action(Effect.READS, title="Wait for a file", sentence="Wait for {src}", result="file",
        keywords="arrive appear download until")  # fmt: skip
def wait_for(
    run: Context,
    src: Annotated[InputFile, Field(label="File")],
    timeout: Annotated[float, Field(label="Give up after", editor="text", convert=to_seconds)] = 300,
    unchanged_for: Annotated[float, Field(editor="text", convert=to_seconds, advanced=True)] = 2,
) -> Path:
    """Waits until a file is there and has stopped growing, and gives its path.

    Args:
        src: The file. Its name may have * and ? in it.
        timeout: How long to wait for it: seconds, or a time such as 30s, 15m or 1h.
        unchanged_for: How long the file must stay the same to count as complete.
    """
    since: dict[tuple[Path, FileInfo], float] = {}
    waited = 0.0  # Counted, not read from a clock, because a preview does not sleep.
    while True:
        present = [(path, run.files.info(path)) for path in expand(run, src) if run.files.is_file(path)]
        since = {state: since.get(state, waited) for state in present}
        for (path, _), first_seen in since.items():
            if waited - first_seen >= unchanged_for:
                return path
        if waited >= timeout and all(first_seen > timeout for first_seen in since.values()):
            raise StepError(
                f"{src.name} {'was still being written' if since else 'had not arrived'} after {display(timeout)} s.",
                cause=f"The step waited for {src}.",
                fix="Check the path, or allow more time.",
            )
        run.sleep(_LOOK_EVERY_SECONDS)
        waited += _LOOK_EVERY_SECONDS


@action(Effect.PURE, title="Get part of a path", sentence="Get the {part} of {src}", result="name",
        keywords="extension folder file name stem")  # fmt: skip
def get_file_path_part(
    src: Annotated[str, Field(label="Path")], part: Literal["dirname", "basename", "extname", "filename", "root"]
) -> str:
    """Takes a path apart. The file need not exist.

    Args:
        src: The path, such as /reports/march.xlsx.
        part: dirname is /reports, basename march.xlsx, filename march, extname .xlsx and root /.
    """
    path = PurePath(src)
    folder = os.path.split(src.rstrip("/" + os.sep) or src)[0] or "."  # Spelt as it was given.
    parts = {"dirname": folder, "basename": path.name, "filename": path.stem, "extname": path.suffix}
    return parts.get(part, path.anchor)
