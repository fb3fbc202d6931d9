"""Puts a backup in a home's place. All is unpacked and checked first, and what it replaces is kept."""

import filecmp
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from tipeline import APP_NAME
from tipeline.core.backups import archive, sealed
from tipeline.history.shapes import ACTIVE
from tipeline.store.database import BUSY_SECONDS, Store
from tipeline.store.faults import storage_faults
from tipeline.store.home import Home
from tipeline.store.migrating import copy_database, pending_migrations
from tipeline.store.paging import Shape
from tipeline.store.vault import Vault
from tipeline.workflow.problems import Refusal


class PassphraseNeeded(Refusal):
    pass


class Restored(Shape):
    workflows: int
    files: int
    has_secrets: bool
    replaced: str
    """A folder with what was there before. Restoring it goes back."""
    notes: list[str]


def is_sound(database: Path) -> bool:
    with closing(sqlite3.connect(database, BUSY_SECONDS)) as connection:
        try:
            return database.stat().st_size > 0 and connection.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            return False


def restore(home: Home, path: Path, passphrase: str | None = None, *, without_secrets: bool = False) -> Restored:
    """From a backup file, a bare copy of the database, or the folder of a home. Files that it does not have stay."""
    from tipeline.core.backups.catching_up import remember_later_work, skip_the_gap

    path = path.expanduser().resolve()
    if not path.exists():
        raise Refusal(f"{path} does not exist.")
    if path in (home.root, home.database):
        raise Refusal(f"{path} is what would be replaced. Give a backup.")
    with storage_faults(home):
        sound = _check_current(home)
        home.create()
        with TemporaryDirectory(dir=home.scratch) as folder:
            staged = Home(Path(folder))
            staged.create()
            brought = _stage(path, staged, passphrase, without_secrets)
            own = _key_of(home, needed=brought is None)
            vault = brought or own
            with closing(_migrated(staged, path)) as store:
                with closing(store.connect()) as database:
                    has_secrets = sealed.opens(vault or Vault(bytes(32)), database)
                    notes = [] if has_secrets else sealed.drop_sealed(database)
                    same_key = has_secrets and own is not None and vault is not None and own.key == vault.key
                    if same_key and sound:
                        remember_later_work(database, home.database)
                    elif not sound and home.database.exists():
                        notes.append(
                            "What was done after this copy was made is not remembered, and could be done again."
                        )
                    [(workflows,)] = database.execute("SELECT count(*) FROM task WHERE trashed_at IS NULL")
                skip_the_gap(store)
            new_key = None if same_key else brought
            if home.database.exists() and home.database.stat().st_size and (new_key or not sound):
                _require_closed(home)
            kept = _keep_current(home, sound)
            files = _replace_files(staged, home, kept)
            if new_key:
                new_key.keep(home)
            _replace_database(staged, home, sound)
    return Restored(workflows, files, has_secrets, str(kept.root), notes)


def _check_current(home: Home) -> bool:
    """Whether there is a sound database. One that is not ours, or has runs under way, is refused."""
    from tipeline.core import Core

    if not home.database.exists() or not is_sound(home.database):
        return False
    with Core(home) as core:
        core.pipelines.tend()
        if running := core.pipelines.list(states=ACTIVE, limit=1).rows:
            raise Refusal(f"“{running[0].workflow}” is running. Let it end, or cancel it, before you restore.")
    return True


def _key_of(home: Home, *, needed: bool) -> Vault | None:
    try:
        return Vault.of(home) if (home.private / "key").exists() else None
    except Refusal:  # Its keyring is locked or gone, which a backup that brings its own key puts right.
        if needed:
            raise
        return None


def _stage(path: Path, staged: Home, passphrase: str | None, without_secrets: bool) -> Vault | None:
    """Lay out what `path` holds as a home, and give its key if it has one."""
    if path.is_dir():
        other = Home(path)
        if not other.database.is_file():
            raise Refusal(f"{path} is a folder, and not one that holds a home.")
        for file in (file for file in archive.home_files(other) if file.is_file() and not file.is_symlink()):
            (target := staged.root / file.relative_to(path)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, target)
        _stage_database(other.database, staged)
        return _key_of(other, needed=True)
    with path.open("rb") as stream:
        if stream.read(6) == b"SQLite":
            _stage_database(path, staged)
            return None
    manifest = archive.read_manifest(path)
    if manifest.secrets and passphrase is None and not without_secrets:
        raise PassphraseNeeded("This backup holds secrets under a passphrase. Give it, or restore without them.")
    secrets = manifest.unlock(passphrase) if manifest.secrets and passphrase is not None else None
    archive.unpack(path, staged, secrets)
    return Vault(secrets.key) if secrets else None


def _stage_database(path: Path, staged: Home) -> None:
    """As files, since opening a database writes beside it, and a backup may be on a read-only disk."""
    for suffix in ("", "-wal"):
        if (part := Path(f"{path}{suffix}")).exists():
            shutil.copyfile(part, f"{staged.database}{suffix}")


def _migrated(staged: Home, path: Path) -> Store:
    if not staged.database.exists() or not is_sound(staged.database):
        raise Refusal(f"The database in {path} is damaged. Nothing has been changed.")
    try:
        if any(name.startswith("0001") for name in pending_migrations(staged.database)):
            raise Refusal("It is empty.")
    except Refusal as refusal:
        raise Refusal(f"The database in {path} is not of this or an earlier version of {APP_NAME}.") from refusal
    return Store.open(staged)


def _require_closed(home: Home) -> None:
    """Another process would go on with the old key, or the old file."""
    with closing(sqlite3.connect(home.database, 1)) as connection:
        try:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise Refusal(f"Close the {APP_NAME} window and stop its service, then restore again.") from error


def _keep_current(home: Home, sound: bool) -> Home:
    (parent := home.private / "replaced").mkdir(exist_ok=True)
    kept = Home(Path(mkdtemp(prefix=f"{datetime.now():%Y%m%dT%H%M%S}-", dir=parent)))
    kept.private.mkdir()
    if sound:
        copy_database(home.database, kept.database)
    for file in [*home.private.glob("key"), *([] if sound else home.private.glob(f"{home.database.name}*"))]:
        shutil.copy2(file, kept.private)
    return kept


def _replace_files(staged: Home, home: Home, kept: Home) -> int:
    files = list(archive.home_files(staged))
    for file in files:
        name = file.relative_to(staged.root)
        target = home.root / name
        if target.is_file() and filecmp.cmp(file, target, shallow=False):
            continue
        if target.exists():
            (kept.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(target, kept.root / name)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, target)
    return len(files)


def _replace_database(staged: Home, home: Home, sound: bool) -> None:
    if not sound:
        for suffix in ("-wal", "-shm"):
            Path(f"{home.database}{suffix}").unlink(missing_ok=True)
        copy_database(staged.database, home.database)
        return
    # In one transaction of the live database, so that an open window sees either all of the old or all of the new.
    with (
        closing(sqlite3.connect(staged.database)) as new,
        closing(sqlite3.connect(home.database, BUSY_SECONDS)) as live,
    ):
        [(highest,)] = live.execute("SELECT max(number) FROM revision")
        with new:
            new.execute("UPDATE revision SET number = ?", (highest + 1,))
        live.executescript("BEGIN IMMEDIATE; COMMIT")  # `backup` would wait for a lock for ever.
        new.backup(live)
