"""Updates a workflow's companion files to another release. A file that the user has changed is never overwritten."""

import itertools
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path

from tipeline.connectors.atomic_files import write_atomically
from tipeline.workflow.packages import checksum
from tipeline.workflow.problems import UserError


def changed_files(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def clashing_files(root: Path, before: dict[str, str], after: dict[str, str]) -> list[str]:
    """Returns the files that both the release and the user have changed."""
    wanted = (name for name in changed_files(before, after) if name in after)
    return [name for name in wanted if _on_disk(root / name) not in (None, before.get(name), after[name])]


def place_files(
    root: Path, before: dict[str, str], files: dict[str, bytes], keep: Collection[str], undo: ExitStack
) -> dict[str, str]:
    """Writes the release's changed files, except those in `keep`.

    A file that the user changed is first renamed. Returns the new name of each such file.
    """
    set_aside = {}
    for name in changed_files(before, {name: checksum(content) for name, content in files.items()}):
        path = root / name
        present = _on_disk(path)
        is_ours = present == before.get(name)
        if name in keep or (present == checksum(files[name]) if name in files else not is_ours):
            continue
        try:
            if present and is_ours:
                undo.callback(path.write_bytes, path.read_bytes())
            elif present:
                aside = next(other for other in _earlier_names(path) if not other.exists())
                undo.callback(path.replace(aside).replace, path)
                set_aside[name] = aside.name
            else:
                undo.callback(_remove, path)
            _write(path, files[name]) if name in files else path.unlink()
        except OSError as error:
            raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    return set_aside


def bring_back(root: Path, set_aside: dict[str, str], installed: dict[str, str], undo: ExitStack) -> list[str]:
    """Puts the user's files back in place of those that an update has `installed`. Returns their names."""
    pairs = {name: (path := root / name, path.with_name(aside)) for name, aside in set_aside.items()}
    pairs = {name: pair for name, pair in pairs.items() if pair[1].is_file()}
    for name, (path, aside) in pairs.items():
        if _on_disk(path) not in (None, installed.get(name)):
            raise UserError(
                f"{path} has been changed since the update, and {aside.name} beside it is your file from before. "
                "Move the one that you do not want out of that folder, and try again. Nothing has been changed."
            )
    for path, aside in pairs.values():
        if path.is_file():
            undo.callback(path.write_bytes, path.read_bytes())
        try:
            undo.callback(aside.replace(path).replace, aside)
        except OSError as error:
            raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    return list(pairs)


def _on_disk(path: Path) -> str | None:
    try:
        return checksum(path.read_bytes()) if path.is_file() else None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error


def _earlier_names(path: Path) -> Iterator[Path]:
    return (path.with_stem(f"{path.stem} (earlier {number})") for number in itertools.count(1))


def _remove(path: Path) -> None:
    if path.is_file():
        path.unlink()


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
