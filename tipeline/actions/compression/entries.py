"""What a zip or tar archive holds, read within limits."""

import errno
import lzma
import os
import struct
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tipeline.sdk import Context, DataError

MOST_BYTES = 4_000_000_000
MOST_ENTRIES = 100_000
LONGEST_NAME = 1_000

_MOST_DIRECTORY_BYTES = 100_000_000
_MOST_HEADER_BYTES = 1_000_000
_DAMAGE = (
    tarfile.TarError, zlib.error, lzma.LZMAError, struct.error, EOFError, UnicodeError, KeyError, NotImplementedError,
)  # fmt: skip
_TAR_FILES = (tarfile.REGTYPE, tarfile.AREGTYPE)
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_STORED_OR_DEFLATED = (0, 8)
_ELSEWHERE = "If you trust it, unpack it with another program."


@dataclass(frozen=True, slots=True)
class ArchiveEntry:
    name: str
    kind: Literal["file", "folder", "other"]
    size: int
    open: Callable[[], Any]
    updates: bool = False
    """It takes the place of an earlier entry of its name, which is how a tar is brought up to date."""


@contextmanager
def opened(run: Context, real: Path, password: str) -> Iterator[list[ArchiveEntry]]:
    import pyzipper

    try:
        _check_tar_gz(run, real)
        # A tar that holds a workbook would pass for a zip, so it is asked first.
        if tarred := _as_tar(real):
            with tarred:
                yield _within_limits(run, real.name, _tar_entries(tarred))
        else:
            _check_zip_directory(real)
            with pyzipper.AESZipFile(real) as zipped:
                entries = (_zip_entry(zipped, member, password) for member in zipped.infolist())
                yield _within_limits(run, real.name, entries)
    except (pyzipper.BadZipFile, OSError, *_DAMAGE) as error:
        # A wrong offset is an invalid argument. Any other number is the disk's fault, not the archive's.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise DataError(
            f"{real.name} is damaged, or is not a zip or tar archive.",
            cause=f"{error}.",
            fix="Check that it was downloaded whole. A 7z or rar file must be packed again as a zip.",
        ) from error


def _within_limits(run: Context, archive: str, entries: Iterable[ArchiveEntry]) -> list[ArchiveEntry]:
    listed, size = [], 0
    for entry in entries:
        run.check()
        listed.append(entry)
        size += entry.size
        if size > MOST_BYTES or len(listed) > MOST_ENTRIES:
            raise _too_large(archive)
        if len(entry.name) > LONGEST_NAME:
            raise DataError(f"{archive} has a name beyond the limit of {LONGEST_NAME:,} characters.", fix=_ELSEWHERE)
    return listed


def _too_large(archive: str) -> DataError:
    message = f"{archive} holds more than the limit of {MOST_BYTES / 1e9:g} GB or {MOST_ENTRIES:,} files."
    return DataError(message, fix=_ELSEWHERE)


class _Member(tarfile.TarInfo):
    def _proc_member(self, tarred: tarfile.TarFile) -> Any:
        """The hook that tarfile offers to subclasses. It reads a long name or other details whole, at any size."""
        if self.type in b"LKxXg" and self.size > _MOST_HEADER_BYTES:
            raise DataError("An entry's name and details are larger than the limit of 1 MB.", fix=_ELSEWHERE)
        return super()._proc_member(tarred)  # type: ignore[misc]


def _check_tar_gz(run: Context, real: Path) -> None:
    """Counts the entries and their sizes several times as fast as tarfile, which is left to report any damage."""
    from isal import igzip, igzip_lib

    count = total = 0
    unpacked: Any = igzip.IGzipFile  # The library declares no type for this, and a wrong one for its error.
    damage: Any = igzip_lib.IsalError
    with suppress(OSError, EOFError, ValueError, damage), unpacked(real) as file:
        while (header := file.read(tarfile.BLOCKSIZE))[257:262] == b"ustar":
            size, kind = int(header[124:136].strip(b"\0 "), 8), header[156:157]
            if size < 0 or (kind not in _TAR_FILES and size > _MOST_HEADER_BYTES):
                return
            count, total = count + (kind not in b"LKxXg"), total + size * (kind in _TAR_FILES)
            if count > MOST_ENTRIES or total > MOST_BYTES:
                raise _too_large(real.name)
            left = size + -size % tarfile.BLOCKSIZE
            while left and (skipped := len(file.read(min(left, 1 << 18)))):
                run.check()
                left -= skipped


def _as_tar(real: Path) -> tarfile.TarFile | None:
    try:
        return tarfile.open(real, tarinfo=_Member)
    except tarfile.TarError:
        return None


def _tar_entries(tarred: tarfile.TarFile) -> Iterator[ArchiveEntry]:
    files: dict[str, tarfile.TarInfo] = {}
    for member in tarred:
        member.pax_headers = {}  # They have been applied, and would add up.
        name = member.name.encode(errors="replace").decode()
        # A hard link is a second name for a file that came before.
        content = files.get(member.linkname, member) if member.islnk() else member
        if content.isfile():
            files[member.name] = content
            yield ArchiveEntry(name, "file", content.size, partial(tarred.extractfile, content), updates=True)
        else:
            yield ArchiveEntry(name, "folder" if member.isdir() else "other", member.size, tuple)
    if not tarred.offset:  # So is a download that holds only zeros so far.
        raise EOFError("It is empty")
    # tarfile takes a damaged or missing header for the end, and stops before the checksum of a packed tar.
    content_of: Any = tarred.fileobj
    content_of.seek(tarred.offset)
    if not content_of.read(1 << 22).startswith(bytes(tarfile.BLOCKSIZE)):
        raise EOFError("Its end is missing")


def _check_zip_directory(real: Path) -> None:
    """Counts the entries before the library makes an object of each, whatever number the zip claims."""
    with real.open("rb") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - 66_000, 0))
        tail = file.read()
        if (end := tail.rfind(b"PK\5\6")) < 0:
            return
        (size,) = struct.unpack_from("<L", tail, end + 12)
        if end >= 76 and tail[end - 76 :].startswith(b"PK\6\6"):  # Zip64.
            end -= 76
            (size,) = struct.unpack_from("<Q", tail, end + 40)
        if size > start + end:
            raise EOFError("Its list of files is incomplete")
        file.seek(start + end - size)
        if size > _MOST_DIRECTORY_BYTES or file.read(size).count(b"PK\1\2") > MOST_ENTRIES:
            raise _too_large(real.name)


def _zip_entry(zipped: Any, member: Any, password: str) -> ArchiveEntry:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name = name.encode("cp437").decode()
    # Other methods cannot be unpacked a block at a time, so the size limit would not hold.
    if member.compress_type not in _STORED_OR_DEFLATED:
        raise DataError(f"{name} is packed in an unusual way.", fix="Pack it again with the usual method, Deflate.")

    def open_member() -> Any:
        try:
            return zipped.open(member, pwd=password.encode() or None)
        except RuntimeError as error:
            problem = "The password does not open the archive." if password else "The archive needs a password."
            raise DataError(problem if member.flag_bits & _ENCRYPTED else f"{error}.", fix="Check the step.") from error

    is_link = member.external_attr >> 28 == 0o12
    kind: Any = "other" if is_link else "folder" if name.endswith(("/", "\\")) else "file"
    return ArchiveEntry(name, kind, member.file_size, open_member)
