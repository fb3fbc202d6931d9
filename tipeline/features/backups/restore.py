"""Restores a home from a backup. The backup is unpacked and checked first, and the replaced data is kept."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from tipeline import APP_NAME
from tipeline.db import encrypted_columns
from tipeline.db.database import BUSY_SECONDS, Store
from tipeline.db.errors import storage_errors
from tipeline.db.home import Home
from tipeline.db.migration import pending_migrations
from tipeline.db.paging import Schema
from tipeline.db.vault import NoKey, Vault
from tipeline.features.backups import archive, later_work
from tipeline.features.backups.home_swap import keep_current, replace_database, replace_files, require_closed
from tipeline.features.backups.lost_data import drop_sealed
from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.locked_run import close_interrupted_runs
from tipeline.workflow.problems import UserError

_NO_SECRETS = "The secrets could not be restored: their key is neither in the backup nor in this home."


class PassphraseNeeded(UserError):
    pass


class Restored(Schema):
    workflows: int
    files: int
    has_secrets: bool
    replaced: str
    """A folder with the home's earlier contents. Restoring this folder undoes the restore."""
    notes: list[str]


def is_sound(database: Path) -> bool:
    with closing(sqlite3.connect(database, BUSY_SECONDS)) as connection:
        try:
            return database.stat().st_size > 0 and connection.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            return False


def restore_home(home: Home, path: Path, passphrase: str | None = None, *, without_secrets: bool = False) -> Restored:
    """Restores from a backup file, a copy of the database or a home's folder. Files that the backup lacks are kept."""
    from tipeline.features.backups.post_restore import hold_back, note_older_files, skip_the_gap

    path = path.expanduser().resolve()
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path in (home.root, home.database):
        raise UserError(f"{path} is what would be replaced. Give a backup.")
    with storage_errors(home):
        sound = _check_current(home)
        home.create()
        with TemporaryDirectory(dir=home.scratch) as folder:
            staged = Home(Path(folder))
            staged.create()
            brought, made = _stage(path, staged, passphrase, without_secrets)
            own, is_lost = _own_key(home, sound, needed=brought is None and not without_secrets)
            new_key = brought if brought and (own is None or own.key != brought.key) else None
            with closing(_migrated(staged, path)) as store:
                if home.database.exists() and home.database.stat().st_size and (new_key or is_lost or not sound):
                    require_closed(home)
                with closing(store.connect()) as database:
                    has_secrets = _opens(brought or own, database)
                    notes = [] if has_secrets else [_NO_SECRETS, *drop_sealed(database)]
                    [(workflows,)] = database.execute("SELECT count(*) FROM task WHERE trashed_at IS NULL")
                skip_the_gap(store)
                with _standing_still(home) if sound else nullcontext() as current:
                    same_key = current is not None and has_secrets and _opens(brought or own, current)
                    carried = _keep_later_work(store, home) if same_key else None
                    notes += hold_back(store, made) if carried is None else carried
                    kept = keep_current(home, sound)
                    files = replace_files(staged, home, kept, keep_logs=carried is not None)
            if carried is not None and (vault := brought or own):
                replaced = {str(home.root / file.relative_to(kept.root)) for file in archive.home_files(kept)}
                with closing(Store(staged, vault.key)) as store:
                    notes += note_older_files(store, replaced, made)
            if new_key:
                new_key.keep(home)
            elif is_lost:
                home.key.unlink(missing_ok=True)
            replace_database(staged, home, sound)
    return Restored(workflows, files, has_secrets, str(kept.root), notes)


def _check_current(home: Home) -> bool:
    """Returns whether the home's database is sound. Raises if it is another program's, or has active runs."""
    if not home.database.exists() or not is_sound(home.database):
        return False
    with closing(Store.open(home)) as store, closing(store.connect()) as database:
        close_interrupted_runs(store)
        _require_no_runs(database)
    return True


def _require_no_runs(database: sqlite3.Connection) -> None:
    if running := database.execute("SELECT flow_name FROM pipeline WHERE status IN (?, ?)", ACTIVE).fetchall():
        raise UserError(f"“{running[0][0]}” is running. Let it end, or cancel it, before you restore.")


@contextmanager
def _standing_still(home: Home) -> Iterator[sqlite3.Connection]:
    """Holds the database's write lock, since a run that an open window started during the restore would be lost."""
    with closing(sqlite3.connect(home.database, BUSY_SECONDS, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        _require_no_runs(database)
        yield database


def _keep_later_work(store: Store, home: Home) -> list[str] | None:
    """Copies later work from the home. Returns notes for the user, or None if the home's record may be incomplete."""
    with closing(store.connect()) as database, later_work.attached(database, home.database):
        if later_work.continues(database):
            return later_work.keep_history(database)
        later_work.keep_what_is_done(database)
    return None


def _opens(vault: Vault | None, database: sqlite3.Connection) -> bool:
    return vault.opens(database) if vault else not encrypted_columns.needs_key(database)


def _own_key(home: Home, sound: bool, *, needed: bool) -> tuple[Vault | None, bool]:
    """Returns the home's key and whether the key is lost. A lost key raises only if it is `needed`."""
    try:
        return (Vault.found_in(home) if sound else Vault.stored_in(home.key)), False
    except NoKey:
        if needed:
            raise
        return None, True


def _stage(path: Path, staged: Home, passphrase: str | None, without_secrets: bool) -> tuple[Vault | None, datetime]:
    """Unpacks the backup into `staged`. Returns the backup's key, if it has one, and the time when it was made."""
    if path.is_dir():
        other = Home(path)
        if not other.database.is_file():
            raise UserError(f"{path} is a folder, and not one that holds a home.")
        for file in (file for file in archive.home_files(other) if file.is_file() and not file.is_symlink()):
            (target := staged.root / file.relative_to(path)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, target)
        made = _stage_database(other.database, staged)
        return None if without_secrets else Vault.stored_in(other.key), made
    with path.open("rb") as stream:
        if stream.read(6) == b"SQLite":
            return None, _stage_database(path, staged)
    manifest = archive.read_manifest(path)
    if manifest.secrets and passphrase is None and not without_secrets:
        raise PassphraseNeeded("This backup holds secrets under a passphrase. Give it, or restore without them.")
    secrets = manifest.unlock(passphrase) if manifest.secrets and passphrase is not None else None
    archive.unpack(path, staged, secrets)
    return Vault(secrets.key) if secrets else None, manifest.created_at


def _stage_database(path: Path, staged: Home) -> datetime:
    """Copies the database without opening it: opening writes beside the file, and the disk may be read-only."""
    for suffix in ("", "-wal"):
        if (part := Path(f"{path}{suffix}")).exists():
            shutil.copyfile(part, f"{staged.database}{suffix}")
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def _migrated(staged: Home, path: Path) -> Store:
    if not staged.database.exists() or not is_sound(staged.database):
        raise UserError(f"The database in {path} is damaged. Nothing has been changed.")
    try:
        if any(name.startswith("0001") for name in pending_migrations(staged.database)):
            raise UserError("It is empty.")
    except UserError as refusal:
        raise UserError(f"The database in {path} is not of this or an earlier version of {APP_NAME}.") from refusal
    return Store.open(staged)
