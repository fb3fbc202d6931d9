"""Finding files by name, in the order that a file manager shows them."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from unicodedata import normalize

from tipeline.sdk import Context

_CLUTTER = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|.*\.(part|crdownload)", re.IGNORECASE)


def in_name_order(paths: Iterable[Path]) -> list[Path]:
    """Sorts paths by name, ignoring letter case, and with scan2 before scan10."""

    def key(path: Path) -> list[list[int | str]]:
        pieces = (re.split(r"([0-9]+)", part.casefold()) for part in path.parts)
        return [[int(piece) if index % 2 else piece for index, piece in enumerate(part)] for part in pieces]

    return sorted(paths, key=key)


def matches(name: str, pattern: str) -> bool:
    """Like `fits`, but wildcards skip hidden files, Office's lock files and unfinished downloads."""
    return fits(name, pattern) and bool(_CLUTTER.fullmatch(pattern) or not _CLUTTER.fullmatch(name))


def fits(name: str, pattern: str) -> bool:
    """Whether a name matches a pattern in any letter case, with `*` and `?` as the only wildcards."""
    # macOS may spell an accented letter as two characters.
    name, pattern = (normalize("NFC", text).casefold() for text in (name, pattern))
    return fnmatchcase(name, pattern.replace("[", "[[]"))


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text


def walk(run: Context, folder: Path) -> Iterator[Path]:
    """Yields everything under a folder. A link to a folder is listed but not entered, since it may form a cycle."""
    run.check()
    for entry in in_name_order(run.files.entries(folder)):
        yield entry
        if run.files.is_folder(entry) and not entry.is_symlink():
            yield from walk(run, entry)


def fixed_part(pattern: Path) -> Path:
    """The folder in which a path's wildcards start."""
    return next(folder for folder in pattern.parents if not has_wildcard(str(folder)))


def expand(run: Context, pattern: Path) -> list[Path]:
    """Returns the existing paths that match `pattern`, where `**` stands for any depth of folders."""
    if run.files.exists(pattern):
        return [pattern]
    start = fixed_part(pattern)
    return matching(run, start, pattern.relative_to(start).parts)


def matching(run: Context, start: Path, parts: Iterable[str]) -> list[Path]:
    found = [start]
    for part in parts:
        folders = [path for path in found if run.files.is_folder(path)]
        if part == "**":
            found = folders + [path for folder in folders for path in _visible_under(run, folder)]
        else:
            found = [path for folder in folders for path in run.files.entries(folder) if matches(path.name, part)]
    return in_name_order(set(found))


def _visible_under(run: Context, folder: Path) -> Iterator[Path]:
    return (path for path in walk(run, folder) if all(matches(part, "*") for part in path.relative_to(folder).parts))
