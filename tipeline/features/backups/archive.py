"""The backup file: a zip of the home. The key and the .env files are included only encrypted with a passphrase."""

import hashlib
import os
import shutil
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import msgspec

from tipeline import APP_NAME, __version__
from tipeline.connectors.atomic_files import replacing
from tipeline.db.database import Store
from tipeline.db.errors import storage_errors
from tipeline.db.home import Home
from tipeline.db.migration import copy_database
from tipeline.db.paging import Schema
from tipeline.db.times import now
from tipeline.db.vault import Vault
from tipeline.workflow.problems import UserError

MIN_PASSPHRASE = 8
_FORMAT = 1
_MANIFEST = ".database/backup.json"
_DATABASE = ".database/tipeline.db"


class Backup(Schema):
    path: str
    size_bytes: int
    files: int
    has_secrets: bool
    left_out: list[str]
    """Links, files that could not be read and, without a passphrase, .env files."""
    unreadable: list[str]
    """The files in `left_out` that could not be read. If there are any, the backup is incomplete."""


class BackupSecrets(Schema):
    key: bytes
    env_files: dict[str, bytes]


class BackupManifest(Schema):
    format: int
    version: str
    created_at: datetime
    salt: bytes = b""
    secrets: bytes | None = None

    def unlock(self, passphrase: str) -> BackupSecrets:
        try:
            return msgspec.json.decode(_vault(passphrase, self.salt).decrypt(self.secrets or b""), type=BackupSecrets)
        except UserError:
            raise UserError("The passphrase is not the one that this backup was made with.") from None


def _vault(passphrase: str, salt: bytes) -> Vault:
    typed = unicodedata.normalize("NFKC", passphrase).encode()  # Systems encode accents in different ways.
    return Vault(hashlib.scrypt(typed, salt=salt, n=2**17, r=8, p=1, maxmem=2**28, dklen=32))


def home_files(home: Home) -> Iterator[Path]:
    """Every file and link outside the private folder."""
    for parent, folders, names in os.walk(home.root):
        folders[:] = sorted(name for name in folders if Path(parent, name) != home.private)
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in sorted(names + links))


def write_backup(store: Store, path: Path, passphrase: str | None) -> Backup:
    if passphrase is not None and len(passphrase) < MIN_PASSPHRASE:
        raise UserError(f"A passphrase has at least {MIN_PASSPHRASE} characters.")
    home, path = store.home, path.expanduser().resolve()
    if path.is_dir():
        path /= f"tipeline-{datetime.now():%Y%m%d-%H%M%S}.zip"
    if path.is_relative_to(home.private) or (path.exists() and not _is_backup(path)):
        raise UserError(f"{path} is not a backup, so it is not replaced. Give another name.")
    files = [file for file in home_files(home) if file != path]
    with TemporaryDirectory(dir=home.scratch) as scratch:
        with storage_errors(home):
            copy_database(home.database, database := Path(scratch, home.database.name))
        try:
            with (
                replacing(path, private=True) as whole,
                zipfile.ZipFile(whole, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as zipped,
            ):
                zipped.write(database, _DATABASE)
                left_out, unreadable = _add_files(zipped, store, files, passphrase)
        except OSError as error:
            raise UserError(f"The backup {path} cannot be written: {error.strerror}.") from error
    saved = len(files) - len(left_out)
    return Backup(str(path), path.stat().st_size, saved, passphrase is not None, left_out, unreadable)


def _add_files(
    zipped: zipfile.ZipFile, store: Store, files: list[Path], passphrase: str | None
) -> tuple[list[str], list[str]]:
    """Adds the files and the manifest. Returns the names that were left out, and the unreadable ones among them."""
    left_out, unreadable, env_files = [], [], {}
    for file in files:
        name = file.relative_to(store.home.root).as_posix()
        try:
            if file.is_symlink() or not file.is_file() or (file.name == ".env" and passphrase is None):
                left_out.append(name)
            elif file.name == ".env":
                env_files[name] = file.read_bytes()
            else:
                zipped.write(file, name)
        except FileNotFoundError:  # The file was deleted meanwhile, since the home is in use.
            left_out.append(name)
        except (PermissionError, UnicodeError):
            left_out.append(name)
            unreadable.append(name)
    manifest = BackupManifest(_FORMAT, __version__, now())
    if passphrase is not None:
        manifest.salt = os.urandom(16)
        secrets = msgspec.json.encode(BackupSecrets(store.vault.key, env_files))
        manifest.secrets = _vault(passphrase, manifest.salt).encrypt(secrets)
    zipped.writestr(_MANIFEST, msgspec.json.encode(manifest))
    return left_out, unreadable


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as zipped:
            return _MANIFEST in zipped.namelist()
    except (zipfile.BadZipFile, OSError):
        return False


def read_manifest(path: Path) -> BackupManifest:
    try:
        with zipfile.ZipFile(path) as zipped, zipped.open(_MANIFEST) as stream:
            manifest = msgspec.json.decode(stream.read(10_000_000), type=BackupManifest)
    except (zipfile.BadZipFile, zlib.error, KeyError, msgspec.DecodeError) as error:
        raise UserError(f"{path} is neither a whole backup of {APP_NAME} nor a copy of its database.") from error
    if manifest.format > _FORMAT:
        raise UserError(f"{path} was made by a newer version of {APP_NAME} ({manifest.version}). Upgrade first.")
    return manifest


def unpack(path: Path, into: Home, secrets: BackupSecrets | None) -> None:
    try:
        with zipfile.ZipFile(path) as zipped:
            if sum(member.file_size for member in zipped.infolist()) > shutil.disk_usage(into.root).free:
                raise UserError(f"The disk has no room for what {path} holds. Free some space, then try again.")
            for member in zipped.infolist():
                changed = time.mktime((*member.date_time, 0, 0, -1))
                os.utime(zipped.extract(member, into.root), (changed, changed))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"The backup {path} is damaged. Nothing has been changed.") from error
    for name, content in secrets.env_files.items() if secrets else ():
        file = into.root.joinpath(*PurePosixPath(name).parts).resolve()
        if file.is_relative_to(into.root.resolve()):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(mode=0o600)
            file.write_bytes(content)
