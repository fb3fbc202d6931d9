"""One change to one file, and how it is made and taken back."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypeAlias

import msgspec

from tipeline.engine.files.filesystem import LINK, Volume

KeptContent: TypeAlias = Callable[[str], Iterable[bytes]]
"""Gives back the content that was kept under a digest."""

CHANGED_SINCE = "It has been changed since."
NOT_KEPT = "It was too large to keep a copy."


class Change(msgspec.Struct, omit_defaults=True):
    kind: Literal["create", "replace", "append", "move", "delete", "mkdir", "rmdir"]
    target: str
    source: str | None = None
    before: str | None = None
    """Digest of the content that goes."""
    after: str | None = None
    """Digest of the content that comes; of an append, only the added part."""
    kept: bool = True
    mode: int = 0
    modified_ns: int = 0
    length: int = 0
    """An append's old length; `added` and `head` tell a half-written append from someone else's."""
    added: int = 0
    head: bytes = b""
    end: int | None = None
    """A checksum of the bytes before an append, since a changed file can have the same length."""
    restoring: bool = False
    """The change rolls back what an earlier run of a retry chain wrote."""
    writer: str = ""
    """Part of the name of the change's temporary file."""
    sheet: str = ""
    """The sheet that is changed, if the rest of the file stays."""
    seen: bool = False
    """The content that goes is what the run had read."""
    cells: list[tuple[str, str, str]] = []
    """For each cell that an update sets: keyed digests of its place, its old value and its new value."""
    id: int = 0
    """Given by the Host; later changes have higher ones."""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.target, self.source) if self.source else (self.target,)


def changes_in(outcome: Mapping[str, Any]) -> list[Change]:
    """A step's changes, from the step's record in the journal."""
    return msgspec.convert(outcome.get("changes", ()), list[Change])


def perform(volume: Volume, change: Change, content: Path | bytes | None, *, with_times: bool = False) -> None:
    target = Path(change.target)
    if isinstance(content, bytes):
        volume.append(target, content)
    elif content is not None:
        volume.put(target, content, with_times=with_times, writer=change.writer)
    elif change.source:
        volume.rename(Path(change.source), target, change.writer)
    elif change.kind == "mkdir":
        volume.make_folder(target)
    else:
        volume.delete(target)


def rollback_changes(
    volume: Volume, changes: Iterable[Change], kept: KeptContent, scratch: Path
) -> Iterator[tuple[Change, str | None]]:
    """Revert changes, given newest first, whether or not they were made. Yields each with its obstacle, if any."""
    blocked: dict[str, str] = {}
    for change in changes:
        obstacle = next((blocked[path] for path in change.paths if path in blocked), None)
        if obstacle is None:
            try:
                with volume.locked(change.paths, patient=True):
                    obstacle = _revert(volume, change, kept, scratch)
            except OSError as error:
                obstacle = f"{error.strerror}."
        if obstacle:
            blocked.update(dict.fromkeys(change.paths, obstacle))
        yield change, obstacle


def is_as_left(volume: Volume, path: str, last: Change) -> bool:
    """Whether `path` is still as its last change left it."""
    if last.kind == "append":
        return _size(volume, Path(path)) == last.length + last.added and _tail(volume, last)[1] == last.after
    return volume.digest(Path(path)) == (last.after if path == last.target else None)


def checksum_before(real: Path, offset: int) -> int:
    with real.open("rb") as file:
        file.seek(start := max(offset - 512, 0))
        return zlib.crc32(file.read(offset - start))


def _revert(volume: Volume, change: Change, kept: KeptContent, scratch: Path) -> str | None:
    target = Path(change.target)
    volume.tidy(target, change.writer)
    if change.kind == "append":
        return _revert_append(volume, change)
    if change.kind == "move":
        return _revert_move(volume, change)
    now = volume.digest(target)
    if change.kind == "mkdir":
        if now == "folder" and not volume.entries(target):  # A folder that holds anything else stays.
            volume.delete(target)
    elif change.kind == "rmdir":
        if now not in (None, "folder"):
            return CHANGED_SINCE
        _make_folders(volume, target)
    elif now != change.before or (now == change.after and change.kept):  # An equal copy still brings its own mode.
        if now != change.after:
            return CHANGED_SINCE
        if not change.kept:
            return NOT_KEPT
        _restore(volume, change, kept, scratch)
    return None


def _restore(volume: Volume, change: Change, kept: KeptContent, scratch: Path) -> None:
    target = Path(change.target)
    if change.before is None:
        volume.delete(target)
        return
    with TemporaryDirectory(dir=scratch) as folder:
        old = Path(folder) / "old"
        if change.before.startswith(LINK):
            old.symlink_to(change.before.removeprefix(LINK))
        else:
            with old.open("wb") as file:
                file.writelines(kept(change.before))
            os.utime(old, ns=(change.modified_ns, change.modified_ns))
            old.chmod(change.mode)
        _make_folders(volume, target.parent)
        volume.put(target, old, with_times=True, writer=change.writer)


def _revert_append(volume: Volume, change: Change) -> str | None:
    size = _size(volume, Path(change.target))
    if size and change.end not in (None, checksum_before(volume.real(Path(change.target)), change.length)):
        return CHANGED_SINCE
    if size == change.length:
        return None
    if size is None or not change.length < size <= change.length + change.added:
        return CHANGED_SINCE
    head, digest = _tail(volume, change)
    whole = size == change.length + change.added
    if not (digest == change.after if whole else change.head.startswith(head)):
        return CHANGED_SINCE
    volume.truncate(Path(change.target), change.length)
    return None


def _revert_move(volume: Volume, change: Change) -> str | None:
    source, target = Path(change.source or ""), Path(change.target)
    volume.tidy(source, change.writer)
    there, here = volume.digest(source), volume.digest(target)
    if here == change.after and (there is None or is_same_file(volume, source, target)):
        _make_folders(volume, source.parent)
        volume.rename(target, source, change.writer)
    elif here == there == change.after:  # Between two disks, a move is a copy and then a delete.
        volume.delete(target)
    elif there != change.after:
        return CHANGED_SINCE
    return None


def is_same_file(volume: Volume, one: Path, other: Path) -> bool:
    """Whether the paths are two spellings of one name, on a disk that ignores letter case."""
    spelt_alike = str(one).casefold() == str(other).casefold()
    return (
        spelt_alike and bool(volume.kind(one) and volume.kind(other)) and volume.real(one).samefile(volume.real(other))
    )


def _make_folders(volume: Volume, folder: Path) -> None:
    for path in reversed((folder, *folder.parents)):
        if volume.kind(path) is None:
            volume.make_folder(path)


def _size(volume: Volume, path: Path) -> int | None:
    return volume.real(path).stat().st_size if volume.kind(path) == "file" else None


def _tail(volume: Volume, change: Change) -> tuple[bytes, str]:
    """The start and the digest of what stands beyond an append's old length."""
    with volume.real(Path(change.target)).open("rb") as file:
        file.seek(change.length)
        tail = file.read(change.added)
    return tail[: len(change.head)], hashlib.sha256(tail).hexdigest()
