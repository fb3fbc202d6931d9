"""Removes old runs, by age and by size, and gives their disk space back while the program runs."""

import math
import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from tipeline.db.database import Store
from tipeline.db.paging import Schema
from tipeline.db.settings import read_setting
from tipeline.db.times import time_text

MEGABYTE = 1_000_000
PREVIEW_LIFE = timedelta(days=1)
INTERVAL = timedelta(hours=1)
_HEADROOM = 0.9
"""A history over its limit is cut to this share of the limit, so that not every run triggers a cleanup."""
_BATCH = 5000
"""The number of rows or pages in one transaction. Running workflows can write between transactions."""
_BULKY = {"pipeline_action": _BATCH, "pipeline_block": _BATCH, "journal": 500, "pipeline_change": 500, "kept_file": 20}
_LOG_NAME = re.compile(r"\d{6}_[\w-]+\.(jsonl?|part)")

_BUSY = "('pending', 'running', 'paused')"
_FREE = f"""(status NOT IN {_BUSY} OR (preview AND status = 'paused'))
    AND id NOT IN (SELECT retry_of_id FROM pipeline WHERE status IN {_BUSY} AND retry_of_id IS NOT NULL)"""
_SUPERSEDED = """EXISTS (SELECT 1 FROM pipeline later WHERE later.origin = pipeline.origin
    AND later.preview = pipeline.preview AND later.started_at > pipeline.started_at)"""
_REMOVABLE = f"{_FREE} AND {_SUPERSEDED}"


class Usage(Schema):
    days: int
    limit_bytes: int
    runs: int
    database_bytes: int
    """Excludes the cache, which has its own limit."""
    log_bytes: int


class Cleanup(Schema):
    removed: int
    freed_bytes: int
    usage: Usage


class _Pass(msgspec.Struct):
    """The result of the last cleanup, so that `is_due` need not measure every log."""

    at: datetime
    log_bytes: int
    last_run: int


def usage(store: Store) -> Usage:
    with closing(store.connect()) as connection:
        return _usage(store, connection, _size_of(store.home.logs))


def is_due(store: Store, now: datetime) -> bool:
    try:
        last = msgspec.json.decode(_stamp(store).read_bytes(), type=_Pass)
    except (OSError, msgspec.DecodeError):
        return True
    if not last.at <= now < last.at + INTERVAL:
        return True
    with closing(store.connect()) as connection:
        logs = connection.execute("SELECT live_log, log_path FROM pipeline WHERE id > ?", (last.last_run,))
        new = sum(_size_of(store.home.root / name) for names in logs for name in names if name)
        size = _database_bytes(connection) + last.log_bytes + new
    return bool(size > read_setting(store, "historySizeMb") * MEGABYTE)


def clean_up(store: Store, now: datetime, seconds: float = math.inf) -> Cleanup:
    """Removes old runs. After `seconds`, the cleanup stops between two runs, and the next cleanup is due at once."""
    with closing(store.connect()) as connection:
        connection.execute("PRAGMA synchronous = NORMAL")  # A removal lost in a power cut is simply repeated.
        [(last_run,)] = connection.execute("SELECT coalesce(max(id), 0) FROM pipeline")
        before = _usage(store, connection, _size_of(store.home.logs))
        cutoff = now - timedelta(days=before.days)
        log_bytes = before.log_bytes - _remove_leftovers(store, connection, now, cutoff)

        def surplus() -> Iterator[int]:
            yield from _expired(connection, now, cutoff)
            if _database_bytes(connection) + log_bytes > before.limit_bytes:
                oldest = f"SELECT id FROM pipeline WHERE {_REMOVABLE} ORDER BY preview DESC, started_at"
                for (run,) in connection.execute(oldest).fetchall():
                    if _database_bytes(connection) + log_bytes <= before.limit_bytes * _HEADROOM:
                        return
                    yield run

        deadline = time.monotonic() + seconds
        for run in surplus():
            log_bytes -= _remove(store, connection, run)
            if time.monotonic() > deadline:
                _stamp(store).unlink(missing_ok=True)
                break
        else:
            _stamp(store).write_bytes(msgspec.json.encode(_Pass(now, log_bytes, last_run)))
        _shrink(connection)
        after = _usage(store, connection, log_bytes)
    freed = before.database_bytes + before.log_bytes - after.database_bytes - after.log_bytes
    return Cleanup(max(0, before.runs - after.runs), max(0, freed), after)


def _stamp(store: Store) -> Path:
    return store.home.private / "retention.json"


def _usage(store: Store, connection: sqlite3.Connection, log_bytes: int) -> Usage:
    [(runs,)] = connection.execute("SELECT count(*) FROM pipeline")
    limit = read_setting(store, "historySizeMb") * MEGABYTE
    return Usage(read_setting(store, "historyDays"), limit, runs, _database_bytes(connection), log_bytes)


def _database_bytes(connection: sqlite3.Connection) -> int:
    [(size,)] = connection.execute(
        """SELECT (page_count - freelist_count) * page_size - (SELECT total(size_bytes) FROM cache_entries)
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    )
    return max(0, int(size))


def _size_of(path: Path | os.DirEntry[str]) -> int:
    """Returns the size of a file or a folder, or 0 if it has just been deleted."""
    try:
        if not path.is_dir():
            return path.stat().st_size
        with os.scandir(path) as entries:
            return sum(_size_of(entry) for entry in entries if not entry.is_symlink())
    except FileNotFoundError:
        return 0


def _expired(connection: sqlite3.Connection, now: datetime, cutoff: datetime) -> list[int]:
    """Lists expired runs. A workflow's newest preview is kept as long as a run, for the builder's sample values."""
    rows = connection.execute(
        f"""SELECT id FROM pipeline WHERE started_at < :old AND coalesce(finished_at, '') < :old
            AND {_FREE} AND (preview OR {_SUPERSEDED})
        UNION SELECT id FROM pipeline WHERE preview = 1 AND started_at < :stale AND {_REMOVABLE}""",
        {"old": time_text(cutoff), "stale": time_text(now - PREVIEW_LIFE)},
    )
    return [run for (run,) in rows]


def _remove(store: Store, connection: sqlite3.Connection, run: int) -> int:
    """Deletes a run. Returns the number of log bytes freed."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        query = f"SELECT identifier, live_log, log_path FROM pipeline WHERE id = ? AND {_FREE}"
        if (row := connection.execute(query, (run,)).fetchone()) is None:
            return 0  # The run has just been resumed.
        connection.execute("DELETE FROM pipeline_plan WHERE pipeline_id = ?", (run,))  # This prevents a resume.
    identifier, *logs = row
    pictures = "SELECT DISTINCT json_extract(details, '$.screenshot') FROM failures WHERE execution_id = ?"
    names = [*logs, *(name for (name,) in connection.execute(pictures, (identifier,)))]
    freed = sum(_unlink(store, store.home.root / name) for name in names if name)
    for table, batch in _BULKY.items():
        some = f"SELECT id FROM {table} WHERE pipeline_id = ? LIMIT {batch}"
        while connection.execute(f"SELECT count(*) FROM ({some})", (run,)).fetchone()[0] == batch:
            connection.execute(f"DELETE FROM {table} WHERE id IN ({some})", (run,))
    connection.execute("DELETE FROM pipeline WHERE id = ?", (run,))
    return freed


def _unlink(store: Store, path: Path) -> int:
    """Deletes a file, if it is in the logs folder. A file that another program has open waits for a later cleanup."""
    if not path.resolve().is_relative_to(store.home.logs.resolve()):
        return 0
    size = _size_of(path)
    try:
        path.unlink()
    except OSError:
        return 0
    with suppress(OSError):  # Its folder still has other files.
        if path.parent.name < f"{datetime.now():%Y-%m-%d}":  # A run may be about to write to today's folder.
            path.parent.rmdir()
    return size


def _remove_leftovers(store: Store, connection: sqlite3.Connection, now: datetime, cutoff: datetime) -> int:
    """Deletes expired cache entries, old closed alerts, and old logs whose run is no longer recorded."""
    connection.execute(
        "DELETE FROM cache_entries WHERE julianday(created_at) + ttl_seconds / 86400.0 < julianday(?)",
        (time_text(now),),
    )
    connection.execute("DELETE FROM alert WHERE resolved_at < ?", (time_text(cutoff),))
    rows = connection.execute(
        "SELECT live_log, log_path FROM pipeline WHERE started_at < ?", (time_text(cutoff + timedelta(days=2)),)
    )
    kept = {store.home.root / name for names in rows for name in names if name}
    days = [folder for folder in store.home.logs.glob("*/????-??-??") if folder.name < f"{cutoff:%Y-%m-%d}"]
    strays = [path for day in days for path in day.glob("*") if _LOG_NAME.fullmatch(path.name) and path not in kept]
    return sum(_unlink(store, path) for path in strays)


def _shrink(connection: sqlite3.Connection) -> None:
    [(free,)] = connection.execute("PRAGMA freelist_count")
    for _ in range(0, free, _BATCH):
        connection.executescript(f"PRAGMA incremental_vacuum({_BATCH})")
    connection.execute("PRAGMA busy_timeout = 500")  # Writers queue behind this checkpoint while it waits for readers.
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
