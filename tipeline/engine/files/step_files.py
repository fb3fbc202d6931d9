"""The files as one step sees them."""

import errno
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Literal, Protocol

from tipeline.engine.files.changes import Change, checksum_before, is_same_file, perform
from tipeline.engine.files.filesystem import Overlay, Volume, digest_of, is_temporary, new_writer
from tipeline.engine.files.locks import wait_until_free
from tipeline.engine.files.write_locks import WriteConflict
from tipeline.sdk import DataError, FileInfo, StepError
from tipeline.sdk.errors import nearest_file
from tipeline.sdk.text import DEFAULT_REGION, Decoded, decode, decode_as, region_of

_SAMPLE_LINES = 50
_CHANGES_AT_ONCE = 32
"""A folder of many files is changed in portions, so that other runs get their turn."""
MAX_READ_BYTES = 1_000_000_000
LISTING = "listing:"


def listing_digest(entries: Sequence[Path]) -> str:
    return LISTING + hashlib.sha256(b"/".join(os.fsencode(entry.name) for entry in entries)).hexdigest()


class Ledger(Protocol):
    def keep(self, real: Path, digest: str) -> bool:
        """Keep a copy of content that is about to go. False when it is too large."""

    def intend(self, changes: Sequence[Change]) -> None:
        """The barrier: when this returns, the changes are safely recorded and may be made."""


class StepFiles:
    """Implements `sdk.Files`. A step without a ledger may only read."""

    def __init__(
        self,
        volume: Volume,
        scratch_root: Path,
        ledger: Ledger | None,
        sleep: Callable[[float], None],
        warn: Callable[[str], None],
    ) -> None:
        self._volume = volume
        self._scratch_root = scratch_root
        self._ledger = ledger
        self._sleep = sleep
        self._warn = warn
        self._scratch: list[Path] = []
        self.region = DEFAULT_REGION
        self.inputs: dict[str, str] = {}
        """The digest of each file that the step read, and of each folder that it listed."""
        self.changes: list[Change] = []
        self.on_touch: Callable[[Path], None] | None = None
        """Told of each path before the step first looks at it."""
        self.check_access: Callable[[Literal["read", "change"], Path], None] = lambda *_: None
        """Raises for a path that the workflow may not use in that way."""
        self.check_changes: Callable[[Sequence[Change]], None] = lambda _: None
        """Raises for changes that are not to be made unasked."""
        self._versions: dict[str, object] = {}
        self._anew: dict[str, str] = {}
        self._replaceable: list[Path] = []

    def close(self) -> None:
        for folder in self._scratch:
            shutil.rmtree(folder, ignore_errors=True)

    def scratch(self) -> Path:
        self._scratch.append(Path(tempfile.mkdtemp(dir=self._scratch_root)))
        return self._scratch[-1]

    def exists(self, path: Path) -> bool:
        return self._volume.kind(self._followed(path)) is not None

    def is_file(self, path: Path) -> bool:
        return self._volume.kind(self._followed(path)) == "file"

    def is_folder(self, path: Path) -> bool:
        return self._volume.kind(self._followed(path)) == "folder"

    def info(self, path: Path) -> FileInfo:
        stat = self._volume.real(self._existing(self._followed(path))).stat()
        created = getattr(stat, "st_birthtime", min(stat.st_ctime, stat.st_mtime))
        return FileInfo(stat.st_size, *(datetime.fromtimestamp(at).astimezone() for at in (created, stat.st_mtime)))

    def entries(self, folder: Path) -> list[Path]:
        found = self._existing(self._followed(folder), "folder")
        if self._volume.kind(found) != "folder":
            raise StepError(f"{folder} is a file, not a folder.", fix="Give the path of a folder.")
        return [folder / entry.name for entry in self._listed(found) if not is_temporary(entry)]

    def readable(self, path: Path) -> Path:
        found = self._existing(self._followed(path))
        real = self._volume.real(found)
        if not real.is_file():
            raise StepError(f"{path} is {'a folder, ' if real.is_dir() else ''}not a file.", fix="Give a file's path.")
        if str(found) not in self.inputs:
            self.inputs[str(found)] = digest_of(real)
        return real

    def in_place(self, path: Path) -> Path:
        self.check_access("change", found := path.resolve())
        return found

    def read_bytes(self, path: Path) -> bytes:
        if self.info(path).size > MAX_READ_BYTES:
            raise DataError(f"{path.name} is larger than the limit of 1 GB.", fix="Split the file.")
        return self.readable(path).read_bytes()

    def read_text(self, path: Path, encoding: str | None = None) -> str:
        return self.read_decoded(path, encoding).text

    def read_decoded(self, path: Path, encoding: str | None = None, locale: str = "") -> Decoded:
        data = self.read_bytes(path)
        try:
            found = decode_as(data, encoding) if encoding else decode(data, region_of(locale) or self.region)
        except (UnicodeError, LookupError) as error:
            raise DataError(
                f"{path.name} cannot be read as {f'{encoding} text' if encoding else 'text'}.",
                cause=str(error),
                fix="Check that this is the right file, and name its encoding.",
            ) from error
        if not encoding and "\0" in found.text:
            raise DataError(
                f"{path.name} is not a text file.",
                fix="Check that this is the right file. If it is UTF-16 without a byte order mark, name that encoding.",
            )
        return found

    def encoding_for(self, path: Path, text: str) -> str:
        if self._volume.kind(found := self._followed(path)) != "file":
            return "utf-8"
        with self._volume.real(found).open("rb") as file:
            # A long log is not read whole for each line: plain ASCII differs only after a byte order mark.
            lines = [file.read(2)] if text.isascii() else file
            sample = b"".join(islice((line for line in lines if not line.isascii()), _SAMPLE_LINES))
        return decode(sample, self.region, errors="replace").encoding if sample else "utf-8"

    def starts_anew(self, path: Path, sheet: str = "") -> None:
        self._anew[str(self._followed(path))] = sheet.casefold()

    def allow_replacing(self, path: Path) -> None:
        self._replaceable.append(path.resolve())

    def builds_on(self, path: str) -> bool:
        """Whether what the step writes to a file takes in what the file holds."""
        return path in self.inputs and path not in self._anew

    def may_replace(self, path: str) -> bool:
        return any(Path(path).is_relative_to(allowed) for allowed in self._replaceable)

    def changed_by_others(self, paths: Iterable[str]) -> list[str]:
        """The paths that someone else has changed since the step first looked at them."""
        seen = self._versions
        return [path for path in paths if path in seen and seen[path] != self._volume.version(Path(path))]

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        content = self.scratch() / path.name
        yield content
        self._put(self._followed(path), content)
        content.unlink()

    def write_bytes(self, path: Path, data: bytes) -> None:
        with self.writing(path) as content:
            content.write_bytes(data)

    def append(self, path: Path, data: bytes) -> None:
        target = self._followed(path)
        if self._volume.kind(target) != "file":
            self.write_bytes(path, data)
        elif data:
            self._claim(target)
            length, digest = self._volume.real(target).stat().st_size, hashlib.sha256(data).hexdigest()
            change = Change("append", str(target), after=digest, length=length, added=len(data), head=data[:256])
            change.end = checksum_before(self._volume.real(target), length)
            self._apply([(change, data)])

    def copy(self, source: Path, target: Path) -> None:
        plan: list[tuple[Change, Path | None]] = []
        for one, other in self._pairs(self._followed(source), self._followed(target), plan):
            plan.append((self._replacement(other, self._volume.real(one)), self._volume.real(one)))
            self.inputs[str(one)] = plan[-1][0].after or ""
        self._apply(plan, with_times=True)

    def move(self, source: Path, target: Path) -> None:
        source, target = self._unfollowed(source), self._unfollowed(target)
        respelt = source != target and is_same_file(self._volume, source, target)
        if respelt and self._volume.kind(source) == "folder":
            between = source.with_name(f"{source.name}.renaming")
            self.move(source, between)
            self.move(between, target)
            return
        plan: list[tuple[Change, Path | None]] = []
        for one, other in self._pairs(source, target, plan):
            self._claim(one, rewriting=False)
            if self._volume.kind(other) and not respelt:
                plan.append((self._loss("delete", other), None))
            self.inputs[str(one)] = digest = digest_of(self._volume.real(one))
            plan.append((Change("move", str(other), source=str(one), after=digest), None))
        folders = [path for path in self._walk(source) if self._volume.kind(path) == "folder"]
        self._apply(plan + [(Change("rmdir", str(folder)), None) for folder in reversed(folders)])

    def remove(self, path: Path) -> None:
        root = self._existing(self._unfollowed(path))
        plan = [
            Change("rmdir", str(found)) if self._volume.kind(found) == "folder" else self._loss("delete", found)
            for found in reversed(list(self._walk(root)))
        ]
        self._apply([(change, None) for change in plan])

    def make_folder(self, path: Path) -> Path | None:
        plan = self._missing_folders(self._followed(path))
        self._apply(plan)
        return Path(plan[0][0].target) if plan else None

    def restore(self, wanted: Overlay) -> None:
        """Bring the disk to the state of an overlay in which an earlier run's changes were taken back."""
        for path, backing in list(wanted.changed.items()):
            if isinstance(backing, Path):  # Before the disk changes, since it may hold the content.
                wanted.put(path, wanted.real(path))
        for path, backing in wanted.changed.items():
            if isinstance(backing, Path):
                self._put(path, backing)
            elif backing is None and self._volume.kind(path) in ("file", "link"):
                self._apply([(self._loss("delete", path), None)])

    def _followed(self, path: Path) -> Path:
        return self._touch(path.resolve())

    def _unfollowed(self, path: Path) -> Path:
        """The path itself, even if it is a link."""
        return self._followed(path) if path.name == ".." else self._touch(path.parent.resolve() / path.name)

    def _touch(self, path: Path) -> Path:
        self.check_access("read", path)
        if self.on_touch:
            self.on_touch(path)
        if self._ledger and str(path) not in self._versions and not isinstance(self._volume, Overlay):
            self._versions[str(path)] = self._volume.version(path)
        return path

    def _existing(self, path: Path, noun: str = "file") -> Path:
        if self._volume.kind(path):
            return path
        if self._volume.kind(path.parent) != "folder":
            cause, similar = f"The folder {path.parent} does not exist.", None
        else:
            similar = nearest_file(path.name, (entry.name for entry in self._volume.entries(path.parent)))
            cause = f"{path.parent} has no {path.name}" + (f", but it has {similar}." if similar else ".")
        fix = f"If you meant {similar}, correct the name." if similar else f"Put the {noun} there, or correct the path."
        raise StepError(f"The {noun} {path} does not exist.", cause=cause, fix=fix) from FileNotFoundError(path)

    def _listed(self, folder: Path) -> list[Path]:
        entries = self._volume.entries(folder)
        self.inputs.setdefault(str(folder), listing_digest(entries))
        return entries

    def _walk(self, root: Path) -> Iterator[Path]:
        yield root
        if self._volume.kind(root) == "folder":
            for entry in self._listed(root):
                yield from self._walk(self._touch(entry))

    def _pairs(self, source: Path, target: Path, plan: list[tuple[Change, Path | None]]) -> list[tuple[Path, Path]]:
        """Each file under `source` with its place under `target`. The folders they need are added to `plan`."""
        if target.is_relative_to(self._existing(source)):
            raise StepError(f"{source} cannot be put into itself.", fix="Choose a destination outside it.")
        plan += self._missing_folders(target.parent)
        pairs = []
        for found in list(self._walk(source)):
            place = self._touch(target / found.relative_to(source))
            if self._volume.kind(found) != "folder":
                pairs.append((found, place))
            elif self._volume.kind(place) != "folder":
                plan.append(self._missing_folders(place)[-1])
        return pairs

    def _missing_folders(self, folder: Path) -> list[tuple[Change, Path | None]]:
        missing: list[tuple[Change, Path | None]] = []
        for path in (folder, *folder.parents):
            if (kind := self._volume.kind(path)) == "folder":
                break
            if kind:
                raise StepError(f"{path} is a file, so it cannot be used as a folder.", fix="Choose another name.")
            missing.append((Change("mkdir", str(path)), None))
        return missing[::-1]

    def _put(self, target: Path, content: Path) -> None:
        self._apply([*self._missing_folders(target.parent), (self._replacement(target, content), content)])

    def _replacement(self, target: Path, content: Path) -> Change:
        change = self._loss("replace", target) if self._volume.kind(target) else Change("create", str(target))
        change.after, change.sheet = digest_of(content), self._anew.get(str(target), "")
        return change

    def _loss(self, kind: Literal["replace", "delete"], path: Path) -> Change:
        """A change by which a file's content goes, with a copy of that content kept."""
        if self._volume.kind(path) == "folder":
            raise StepError(f"{path} is a folder, not a file.", fix="Add the file's name to the path.")
        self._claim(path, rewriting=kind == "replace")
        real = self._volume.real(path)
        stat, digest = real.lstat(), digest_of(real)
        kept = real.is_symlink() or self._writer().keep(real, digest)
        if not kept:
            self._warn(f"{path.name} is too large to keep a copy, so this change cannot be undone.")
        return Change(kind, str(path), before=digest, kept=kept, mode=stat.st_mode, modified_ns=stat.st_mtime_ns)

    def _claim(self, path: Path, *, rewriting: bool = True) -> None:
        real = self._volume.real(path)
        if real.is_symlink():
            return
        if not real.is_file():
            raise StepError(f"{path} is not an ordinary file.", fix="Give the path of an ordinary file.")
        if rewriting and not os.access(real, os.W_OK):
            raise PermissionError(errno.EACCES, "The file is read-only", str(path))
        if not isinstance(self._volume, Overlay):
            wait_until_free(path, self._sleep)

    def _writer(self) -> Ledger:
        if self._ledger is None:
            raise StepError("This step tried to change a file, but its action does not declare the FILES effect.")
        return self._ledger

    def _apply(self, plan: Sequence[tuple[Change, Path | bytes | None]], *, with_times: bool = False) -> None:
        if not plan:
            return
        changes = [change for change, _ in plan]
        for change in changes:
            if change.kind != "mkdir" or change is changes[-1]:  # Parents are made on the way to what is allowed.
                for path in filter(None, (change.target, change.source)):
                    self.check_access("change", Path(path))
        if changed_by_others := self.changed_by_others(path for change in changes for path in change.paths):
            raise WriteConflict(changed_by_others)
        self.check_changes(changes)
        for start in range(0, len(plan), _CHANGES_AT_ONCE):
            self._make(plan[start : start + _CHANGES_AT_ONCE], with_times)

    def _make(self, plan: Sequence[tuple[Change, Path | bytes | None]], with_times: bool) -> None:
        changes, writer = [change for change, _ in plan], new_writer()
        paths = [path for change in changes for path in change.paths]
        for change in changes:
            change.writer = writer
        with self._volume.locked(paths):
            if self.changed_by_others(paths):
                raise WriteConflict(paths)
            self._writer().intend(changes)
            # Other programs and other computers take no lock, and the barrier is slow.
            if self.changed_by_others(paths):
                raise WriteConflict(paths, changes)
            self.changes += changes
            for path in paths:
                self._versions.pop(path, None)
            for change, content in plan:
                try:
                    perform(self._volume, change, content, with_times=with_times)
                except OSError as error:
                    error.filename, error.filename2 = change.source or change.target, None
                    raise
