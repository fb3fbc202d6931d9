"""What copying, moving and deleting have in common for files and folders."""

import filecmp
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from tipeline.connectors.file_search import has_wildcard
from tipeline.sdk import Context, DataError, Field, StepError

_Rule: TypeAlias = Literal["replace", "keepBoth", "skip", "fail"]
IfExists: TypeAlias = Annotated[_Rule, Field(label="If it exists")]
IfExistsOrUsual: TypeAlias = Annotated[_Rule | None, Field(label="If it exists")]


def move(run: Context, source: Path, target: Path, rule: IfExistsOrUsual) -> bool:
    """False when it was skipped."""
    if run.files.exists(source) and _only_respelt(run, source, target):
        if source.name != target.name:
            run.files.move(source, target)
        return True
    if rule is None and (taken := _different_file(run, source, target)):
        raise DataError(
            f"{taken} already exists, and is another file than the one that is to be moved there.",
            fix="Move it away, or set “If it exists” to keepBoth, replace or skip.",
        )
    return _place(run, run.files.move, source, target, rule)


def copy(run: Context, source: Path, target: Path, rule: IfExistsOrUsual) -> bool:
    """False when it was skipped."""
    return _place(run, run.files.copy, source, target, rule)


def _place(
    run: Context, transfer: Callable[[Path, Path], None], source: Path, target: Path, rule: IfExistsOrUsual
) -> bool:
    # For a source that is missing, it is the transfer that says so.
    place = destination(run, target, rule) if run.files.exists(source) else target
    if place:
        transfer(source, place)
    return place is not None


def destination(run: Context, target: Path, rule: IfExistsOrUsual) -> Path | None:
    """Where a file or folder that is meant for `target` goes. None when it is skipped."""
    if rule == "replace":
        run.files.allow_replacing(target)
    if rule in (None, "replace") or not run.files.exists(target):
        return target
    if rule == "keepBoth":
        return free_name(run, target)
    if rule == "fail":
        raise DataError(
            f"{target} already exists.", fix="Move it away, or set “If it exists” to replace, keepBoth or skip."
        )
    return None


def delete(run: Context, path: Path) -> None:
    refuse_vital(path)
    if has_wildcard(str(path)) and not run.files.exists(path):
        raise DataError(
            f"Nothing is named {path}: * and ? do not stand for other letters here.",
            fix="Use “Find files”, and delete each of them in a loop.",
        )
    try:
        run.files.remove(path)
    except StepError as error:
        if not isinstance(error.__cause__, FileNotFoundError):
            raise
        run.warn(f"Nothing was deleted, because {path} does not exist.")


def refuse_vital(path: Path) -> None:
    """An empty variable in a path such as "{{ folder }}/" must not cost the user all their files."""
    real = path.resolve()
    if real == real.parent or Path.home().resolve().is_relative_to(real):
        raise DataError(
            f"{path} is a whole disk or holds your home folder, so it is never deleted or emptied.",
            fix="Check the path: a variable in it may be empty.",
        )


def need_folder(run: Context, path: Path) -> None:
    run.files.entries(path)  # It says what is wrong with anything but a folder.


def _different_file(run: Context, source: Path, target: Path) -> Path | None:
    """The first file that moving `source` to `target` would lose."""
    if run.files.is_folder(source) and run.files.is_folder(target):
        found = (_different_file(run, entry, target / entry.name) for entry in run.files.entries(source))
        return next(filter(None, found), None)
    if not (run.files.is_file(source) and run.files.is_file(target)):
        return None
    return None if filecmp.cmp(run.files.readable(source), run.files.readable(target), shallow=False) else target


def _only_respelt(run: Context, source: Path, target: Path) -> bool:
    """Whether nothing but the source itself is in the way: on most disks, a.TXT seems to exist when a.txt does."""
    if source.parent != target.parent or source.name.casefold() != target.name.casefold():
        return False
    return source.name == target.name or all(entry.name != target.name for entry in run.files.entries(source.parent))


def free_name(run: Context, path: Path) -> Path:
    return next(name for name in numbered(run, path) if not run.files.exists(name))


def numbered(run: Context, path: Path) -> Iterator[Path]:
    """report.pdf, report (2).pdf, report (3).pdf, and so on."""
    yield path
    suffix = "" if run.files.is_folder(path) else ".tar.gz" if path.name.endswith(".tar.gz") else path.suffix
    yield from (path.with_name(f"{path.name.removesuffix(suffix)} ({number}){suffix}") for number in count(2))
