"""Replaces the current home with a prepared one, and keeps a copy of what is replaced."""

import filecmp
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp

from tipeline import APP_NAME
from tipeline.db.database import BUSY_SECONDS
from tipeline.db.home import Home
from tipeline.db.migration import copy_database
from tipeline.features.backups import archive
from tipeline.workflow.problems import UserError


def require_closed(home: Home) -> None:
    """Raises if another process has the database open, since it would go on using the old key or the old file."""
    with closing(sqlite3.connect(home.database, 1)) as connection:
        try:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise UserError(f"Close the {APP_NAME} window and stop its service, then try again.") from error


def keep_current(home: Home, sound: bool) -> Home:
    (parent := home.private / "replaced").mkdir(exist_ok=True)
    kept = Home(Path(mkdtemp(prefix=f"{datetime.now():%Y%m%dT%H%M%S}-", dir=parent)))
    kept.private.mkdir()
    if sound:
        copy_database(home.database, kept.database)
    for file in [*home.private.glob("key"), *([] if sound else home.private.glob(f"{home.database.name}*"))]:
        shutil.copy2(file, kept.private)
    return kept


def replace_files(staged: Home, home: Home, kept: Home, *, keep_logs: bool) -> int:
    """Moves the staged files into the home. `keep_logs` leaves existing logs alone, for when the runs are kept."""
    files = list(archive.home_files(staged))
    for file in files:
        name = file.relative_to(staged.root)
        target = home.root / name
        stays = keep_logs and target.is_relative_to(home.logs)
        if target.is_file() and (stays or filecmp.cmp(file, target, shallow=False)):
            continue
        if target.exists():
            (kept.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(target, kept.root / name)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, target)
    return len(files)


def replace_database(staged: Home, home: Home, sound: bool) -> None:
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
        live.executescript("BEGIN IMMEDIATE; COMMIT")  # Fails if the database is locked. `backup` would wait for ever.
        new.backup(live)
