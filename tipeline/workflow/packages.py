"""A workflow, a plugin or an app with all its files, and the zip files that hold them."""

import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory

import msgspec

from tipeline.workflow.problems import UserError


def files_digest(files: Mapping[str, bytes]) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(sorted(files.items()))).hexdigest()


def inner_path(name: str) -> str | None:
    """Normalises a relative path. Returns None if the path would leave its folder on any system."""
    path = PurePosixPath(name.replace("\\", "/"))
    leaves = path.anchor or PureWindowsPath(name).anchor or any(not part.strip(". ") for part in path.parts)
    return None if leaves or not path.parts or re.search(r"[:\x00-\x1f]", name) else path.as_posix()


MAX_PACKAGE_BYTES = 100_000_000

MAX_PACKAGE_FILES = 5_000


class Package(msgspec.Struct):
    main: str
    """The name of the main file: the workflow that calls the others, or a plugin's manifest."""
    files: dict[str, bytes]

    @property
    def digest(self) -> str:
        return files_digest(self.files)

    def write_to(self, folder: Path) -> None:
        for name, content in self.files.items():
            try:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            except OSError as error:
                raise UserError(f"The item's file {name} cannot be written: {error.strerror}.") from error

    @contextmanager
    def unpacked(self, scratch: Path) -> Iterator[Path]:
        with TemporaryDirectory(dir=scratch) as folder:
            self.write_to(Path(folder))
            yield Path(folder).resolve()


def checksum(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unzipped(data: bytes, title: str) -> dict[str, bytes]:
    files = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
            check_size(title, len(entries), sum(entry.file_size for entry in entries))
            for entry in entries:
                if (name := inner_path(entry.filename)) is None:
                    raise UserError(f"“{title}” holds the file “{entry.filename}”, which would leave its folder.")
                if not name.startswith("__MACOSX/"):
                    with archive.open(entry) as content:
                        files[name] = content.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise UserError(f"“{title}” cannot be unpacked: it is damaged, has a password, or is no zip file.") from error
    return files


def check_size(title: str, count: int, size: int) -> None:
    if count > MAX_PACKAGE_FILES or size > MAX_PACKAGE_BYTES:
        limit = f"{MAX_PACKAGE_BYTES // 1_000_000} MB or {MAX_PACKAGE_FILES:,} files"
        raise UserError(f"“{title}” holds more than the limit of {limit} for an item.")
