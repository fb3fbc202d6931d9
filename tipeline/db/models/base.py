"""What all models share: the database they talk to, and the kinds of column."""

from contextvars import ContextVar
from datetime import datetime
from typing import Any

import peewee

from tipeline.db.times import time_of, time_text

current_database: ContextVar[peewee.SqliteDatabase] = ContextVar("database")
"""Set by `Store.reading` and `Store.writing`, so that one process can have several homes open."""

_DIALECT = peewee.SqliteDatabase(None)


class _CurrentDatabase(peewee.DatabaseProxy):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.initialize(_DIALECT)  # Fields ask it which dialect they are in.

    def __getattr__(self, name: str) -> Any:
        return getattr(current_database.get(_DIALECT), name)


class _TimeField(peewee.Field):  # type: ignore[misc]
    field_type = "TEXT"

    def db_value(self, value: Any) -> Any:
        return time_text(value) if isinstance(value, datetime) else value

    def python_value(self, value: Any) -> Any:
        return time_of(value) if isinstance(value, str) else value


def time_field(**options: Any) -> Any:
    """A column of datetimes that carry their zone."""
    return _TimeField(**options)


class Record(peewee.Model):  # type: ignore[misc]
    class Meta:
        database = _CurrentDatabase()
        legacy_table_names = False
        only_save_dirty = True
