"""Unpacking an archive, inside its destination and within limits."""

import errno
import re
import struct
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Any, Literal

from tipeline.sdk import Context, DataError, Effect, Field, Folder, InputFile, Secret, action, legal_filename

MOST_BYTES = 4_000_000_000
MOST_ENTRIES = 100_000

_DAMAGE = (tarfile.TarError, zlib.error, struct.error, EOFError, UnicodeError, KeyError, NotImplementedError)
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_STORED_OR_DEFLATED = (0, 8)


@dataclass(frozen=True)
class _Entry:
    name: str
    kind: Literal["file", "folder", "other"]
    size: int
    open: Callable[[], Any]


@action(Effect.FILES, title="Unpack an archive", sentence="Unpack {path} into {destination}",
        keywords="unzip extract zip tar decompress")  # fmt: skip
def unarchive(
    run: Context,
    path: Annotated[InputFile, Field(label="Archive")],
    destination: Annotated[Folder, Field(label="Into")],
    password: Secret = "",
) -> bool:
    """Unpacks a zip, tar or tar.gz file. Files of the same name are replaced.

    Args:
        path: The archive.
        destination: The folder to unpack into. It is made if it is not there.
        password: For a zip that has one.
    """
    with _opened(run.files.readable(path), password) as entries:
        # Every name and size is checked before the first file is written.
        plan = _plan(run, path.name, entries, destination)
        run.files.make_folder(destination)
        for target, entry in plan.items():
            if entry.kind == "folder":
                run.files.make_folder(target)
            else:
                with entry.open() as packed, run.files.writing(target) as content:
                    _copy(run, packed, content)
    return True


def _copy(run: Context, packed: IO[bytes], content: Path) -> None:
    with content.open("wb") as file:
        while block := packed.read(1 << 20):
            run.check()
            file.write(block)


def _plan(run: Context, archive: str, entries: Iterable[_Entry], destination: Path) -> dict[Path, _Entry]:
    plan: dict[Path, _Entry] = {}
    size, inside = 0, destination.resolve()
    for count, entry in enumerate(entries, 1):
        run.check()
        size += entry.size
        if size > MOST_BYTES or count > MOST_ENTRIES:
            raise DataError(
                f"{archive} holds more than the limit of {MOST_BYTES / 1e9:g} GB or {MOST_ENTRIES:,} files.",
                fix="If you trust it, unpack it with another program.",
            )
        parts = [part for part in re.split(r"[/\\]", entry.name) if part not in ("", ".")]
        if not parts or parts[0] == "__MACOSX":  # The Finder's own notes about the files.
            continue
        legal = [re.sub(r"[^.].*", lambda name: legal_filename(name[0]), part, flags=re.DOTALL) for part in parts]
        target = destination.joinpath(*legal)
        if ".." in parts or not target.resolve().is_relative_to(inside):
            raise DataError(
                f"{archive} has an entry that would land outside the folder: {entry.name}",
                fix="Nothing was unpacked. Ask the sender for a new archive.",
            )
        if entry.kind == "other":
            run.warn(f"{entry.name} was left out, because it is a link or a device.")
            continue
        if legal != parts:
            run.warn(f"{entry.name} was renamed {'/'.join(legal)}, which every system accepts.")
        if entry.kind == "file" and target in plan:
            run.warn(f"{archive} holds {entry.name} twice. The later one was kept.")
        plan[target] = entry
    return plan


@contextmanager
def _opened(real: Path, password: str) -> Iterator[Iterator[_Entry]]:
    import pyzipper

    try:
        # A tar that holds a workbook would pass for a zip, so it is asked first.
        if tarfile.is_tarfile(real):
            with tarfile.open(real) as tarred:
                if tarred.next() is None:  # So is a download that holds only zeros so far.
                    raise EOFError("It is empty")
                yield (_tar_entry(tarred, member) for member in tarred)
        else:
            with pyzipper.AESZipFile(real) as zipped:
                yield (_zip_entry(zipped, member, password) for member in zipped.infolist())
    except (pyzipper.BadZipFile, OSError, *_DAMAGE) as error:
        # A wrong offset is an invalid argument. Any other number is the disk's fault, not the archive's.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise DataError(
            f"{real.name} is damaged, or is not a zip or tar archive.",
            cause=f"{error}.",
            fix="Check that it was downloaded whole. A 7z or rar file must be packed again as a zip.",
        ) from error


def _tar_entry(tarred: tarfile.TarFile, member: tarfile.TarInfo) -> _Entry:
    name = member.name.encode(errors="replace").decode()
    size, opener = member.size, partial(tarred.extractfile, member)
    return _Entry(name, "file" if member.isfile() else "folder" if member.isdir() else "other", size, opener)


def _zip_entry(zipped: Any, member: Any, password: str) -> _Entry:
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
    return _Entry(name, kind, member.file_size, open_member)
