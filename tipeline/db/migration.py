"""Brings a home's database to the current schema, unless it belongs to another program."""

import os
import sqlite3
import stat
from contextlib import closing
from datetime import datetime
from importlib.resources import files
from pathlib import Path

import peewee

from tipeline import APP_NAME
from tipeline.connectors.atomic_files import replacing
from tipeline.db.errors import damaged, read_only
from tipeline.db.home import Home
from tipeline.workflow.problems import UserError

_FOLDER = Path(str(files("tipeline.migrations")))
_ELSEWHERE = "It has been left untouched. Set TIPELINE_HOME to another folder"


def prepare(home: Home, database: peewee.SqliteDatabase) -> None:
    if home.database.exists() and not (
        os.access(home.database, os.W_OK) and home.database.stat().st_mode & stat.S_IWUSR
    ):
        raise read_only(home)
    if not (home.database.exists() and home.database.stat().st_size) and any(home.copies.glob("*.db")):
        raise damaged(home)  # SQLite would start a new database, whose copies would push out the good ones.
    pending = pending_migrations(home.database)
    home.create()
    if not pending:
        return
    from filelock import FileLock
    from playhouse.migrations import Runner

    with FileLock(home.locks / "migrating"):
        if not (pending := pending_migrations(home.database)):
            return
        if pending != _known():
            copy_database(home.database, home.copies / f"before-{pending[0]}-{datetime.now():%Y%m%dT%H%M%S}.db")
        home.database.touch(mode=0o600)
        database.execute_sql("PRAGMA auto_vacuum = INCREMENTAL")
        database.execute_sql("PRAGMA journal_mode = WAL")
        Runner(database, str(_FOLDER)).up()


def pending_migrations(path: Path) -> list[str]:
    """Raises a UserError for a database that is not ours to change."""
    if not path.exists():
        return _known()
    with closing(sqlite3.connect(path, 15)) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if "knex_migrations" in tables:
            raise UserError(f"{path} belongs to the TypeScript program that is also called Tipeline. {_ELSEWHERE}.")
        if tables and "schema_migration" not in tables:
            raise UserError(f"{path} belongs to another program. {_ELSEWHERE}.")
        applied = {name for (name,) in connection.execute("SELECT name FROM schema_migration")} if tables else set()
    if applied - set(_known()):
        raise UserError(f"{path} was made by a newer version of {APP_NAME}. {_ELSEWHERE}, or upgrade.")
    return [name for name in _known() if name not in applied]


def copy_database(source: Path, target: Path) -> None:
    """Makes a consistent copy, even while the source is in use. The copy gets its name only once it is complete."""
    with (
        replacing(target, private=True) as temporary,
        closing(sqlite3.connect(source, 15)) as connection,
        closing(sqlite3.connect(temporary)) as copy,
    ):
        connection.backup(copy)


def _known() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("[0-9]*.py"))
