"""Where file changes land: on the disk, or in an overlay that leaves the disk alone."""

import errno
import hashlib
import os
import re
import shutil
import stat
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from tipeline.connectors.atomic_files import put_in_place, sync_folder

Kind: TypeAlias = Literal["file", "folder", "link"] | None

LINK = "link:"
"""A symbolic link's digest is this, followed by where it points."""


_TEMPORARY = re.compile(r"\.~[0-9a-f]{12,}\.part")


def new_writer() -> str:
    return os.urandom(4).hex()


def is_temporary(path: Path) -> bool:
    """Whether the path is a file that some run is still writing."""
    return bool(_TEMPORARY.fullmatch(path.name))


def digest_of(real: Path) -> str:
    if real.is_symlink():
        return f"{LINK}{real.readlink()}"
    with real.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class PathLocks(Protocol):
    """See `WriteLocks`."""

    def holding(self, paths: Iterable[str], *, patient: bool = False) -> AbstractContextManager[None]: ...


class Volume(ABC):
    """The few operations that all file changes are made of. None of them follows a link."""

    @abstractmethod
    def kind(self, path: Path) -> Kind: ...
    @abstractmethod
    def entries(self, folder: Path) -> list[Path]: ...

    @abstractmethod
    def real(self, path: Path) -> Path:
        """Where the content of `path` can be read."""

    @abstractmethod
    def put(self, path: Path, content: Path, *, with_times: bool = False, writer: str | None = None) -> None:
        """The `writer` is part of the temporary name, so that `tidy` finds this writer's file and no other's."""

    @abstractmethod
    def append(self, path: Path, data: bytes) -> None: ...
    @abstractmethod
    def truncate(self, path: Path, length: int) -> None: ...
    @abstractmethod
    def rename(self, source: Path, target: Path, writer: str | None = None) -> None: ...
    @abstractmethod
    def delete(self, path: Path) -> None: ...
    @abstractmethod
    def make_folder(self, path: Path) -> None: ...

    @abstractmethod
    def tidy(self, path: Path, writer: str) -> None:
        """Remove what an interrupted `put` left behind."""

    def locked(self, paths: Iterable[str], *, patient: bool = False) -> AbstractContextManager[None]:
        """Meanwhile no other run changes these paths."""
        return nullcontext()

    def version(self, path: Path) -> tuple[int, int, int] | None:
        """A value that differs after any change to the file, and is quick to get."""
        if self.kind(path) != "file":
            return None
        try:
            found = self.real(path).stat()
        except FileNotFoundError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns

    def digest(self, path: Path) -> str | None:
        kind = self.kind(path)
        return digest_of(self.real(path)) if kind in ("file", "link") else kind


class Disk(Volume):
    """The real file system. A change has reached the disk when its method returns."""

    def __init__(self, locks: PathLocks | None = None) -> None:
        self._locks = locks

    def kind(self, path: Path) -> Kind:
        try:
            mode = path.lstat().st_mode
        except (OSError, ValueError):
            return "file" if path.exists() else None  # It knows which errors mean “not there”, and raises the others.
        return "link" if stat.S_ISLNK(mode) else "folder" if stat.S_ISDIR(mode) else "file"

    def version(self, path: Path) -> tuple[int, int, int] | None:
        try:
            found = path.lstat()
        except (OSError, ValueError):
            return super().version(path)
        is_file = not (stat.S_ISLNK(found.st_mode) or stat.S_ISDIR(found.st_mode))
        return (found.st_ino, found.st_size, found.st_mtime_ns) if is_file else None

    def entries(self, folder: Path) -> list[Path]:
        return sorted(folder.iterdir())

    def real(self, path: Path) -> Path:
        return path

    def put(self, path: Path, content: Path, *, with_times: bool = False, writer: str | None = None) -> None:
        def set_attributes() -> None:
            if with_times:
                shutil.copystat(content, beside)
            elif path.exists():
                shutil.copymode(path, beside)

        beside = self._beside(path, new_writer() if writer is None else writer)
        try:
            beside.unlink(missing_ok=True)
            shutil.copyfile(content, beside, follow_symlinks=False)
            put_in_place(beside, path, set_attributes)
        finally:
            beside.unlink(missing_ok=True)

    def append(self, path: Path, data: bytes) -> None:
        with path.open("ab") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def truncate(self, path: Path, length: int) -> None:
        with path.open("r+b") as file:
            file.truncate(length)
            os.fsync(file.fileno())

    def rename(self, source: Path, target: Path, writer: str | None = None) -> None:
        try:
            source.rename(target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            self.put(target, source, with_times=True, writer=writer)
            source.unlink()
        for folder in {source.parent, target.parent}:
            sync_folder(folder)

    def delete(self, path: Path) -> None:
        if self.kind(path) == "folder":
            path.rmdir()
        else:
            path.unlink()
        sync_folder(path.parent)

    def make_folder(self, path: Path) -> None:
        path.mkdir(exist_ok=True)
        sync_folder(path.parent)

    def tidy(self, path: Path, writer: str) -> None:
        if self.kind(beside := self._beside(path, writer)):
            beside.unlink()

    def locked(self, paths: Iterable[str], *, patient: bool = False) -> AbstractContextManager[None]:
        return self._locks.holding(paths, patient=patient) if self._locks else nullcontext()

    @staticmethod
    def _beside(path: Path, writer: str) -> Path:
        return path.with_name(f".~{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]}{writer}.part")


class Overlay(Volume):
    """The disk as it would be. Changed content lives under `store`, which its owner throws away."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._disk = Disk()
        self.changed: dict[Path, Path | Literal["folder"] | None] = {}

    def kind(self, path: Path) -> Kind:
        backing = self.changed.get(path, path)
        return self._disk.kind(backing) if isinstance(backing, Path) else backing

    def entries(self, folder: Path) -> list[Path]:
        on_disk = self._disk.entries(folder) if folder.is_dir() else []
        candidates = {*on_disk, *(path for path in self.changed if path.parent == folder)}
        return sorted(path for path in candidates if self.kind(path))

    def real(self, path: Path) -> Path:
        backing = self.changed.get(path, path)
        if not isinstance(backing, Path):
            return self._store
        return backing if backing.name == path.name else self._own(path, backing)

    def put(self, path: Path, content: Path, *, with_times: bool = False, writer: str | None = None) -> None:
        earlier = self.changed.get(path)
        self._own(path, content)
        if isinstance(earlier, Path) and earlier.is_relative_to(self._store):
            shutil.rmtree(earlier.parent)

    def append(self, path: Path, data: bytes) -> None:
        with self._writable(path).open("ab") as file:
            file.write(data)

    def truncate(self, path: Path, length: int) -> None:
        os.truncate(self._writable(path), length)

    def rename(self, source: Path, target: Path, writer: str | None = None) -> None:
        self.changed[target] = self.changed.get(source, source)
        self.changed[source] = None

    def delete(self, path: Path) -> None:
        self.changed[path] = None

    def make_folder(self, path: Path) -> None:
        self.changed[path] = "folder"

    def tidy(self, path: Path, writer: str) -> None:
        """An overlay is never interrupted: it goes with its process."""

    def _writable(self, path: Path) -> Path:
        real = self.real(path)
        return real if real.is_relative_to(self._store) else self._own(path, real)

    def _own(self, path: Path, content: Path) -> Path:
        copy = Path(tempfile.mkdtemp(dir=self._store)) / path.name
        shutil.copy2(content, copy, follow_symlinks=False)
        self.changed[path] = copy
        return copy
