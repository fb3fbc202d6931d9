"""Writing a file so that it has its old content or all of the new, also after a crash."""

import errno
import os
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as temporary:
        temporary.write_bytes(content)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yields a temporary file to write, which then replaces `path` unless the block raises."""
    with temporary_file(path.parent, private=private) as temporary:
        yield temporary
        put_in_place(temporary, path)


@contextmanager
def temporary_file(folder: Path, *, private: bool = False) -> Iterator[Path]:
    """Yields an empty, hidden file, and removes it at the end. Only its owner can read a `private` file."""
    temporary = folder / f".~{secrets.token_hex(8)}.part"
    temporary.touch(mode=0o600 if private else 0o666, exist_ok=False)
    try:
        yield temporary
    finally:
        with suppress(OSError):  # A failed clean-up must not hide why the writing failed.
            temporary.unlink(missing_ok=True)


def put_in_place(finished: Path, path: Path, set_attributes: Callable[[], object] | None = None) -> None:
    """Syncs `finished` and renames it to `path`, which must be on the same drive.

    `set_attributes` is called after the sync, since it may make `finished` read-only.
    """
    if not finished.is_symlink():
        with finished.open("r+b") as file:
            os.fsync(file.fileno())
        if set_attributes:
            set_attributes()
    finished.replace(path)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    if sys.platform == "win32":
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:
        return  # A drop folder can be written to, but not opened.
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network shares cannot sync a folder.
            raise
    finally:
        os.close(descriptor)
