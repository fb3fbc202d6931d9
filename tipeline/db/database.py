"""An open home: its database, in transactions, and its vault."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from types import NoneType
from typing import Self

import peewee
from playhouse.pool import PooledSqliteDatabase

from tipeline.db.errors import storage_error
from tipeline.db.home import Home
from tipeline.db.migration import prepare
from tipeline.db.models.base import current_database
from tipeline.db.vault import Vault

BUSY_SECONDS = 15.0
_PRAGMAS = {"foreign_keys": 1, "synchronous": "FULL", "journal_size_limit": 4_000_000, "secure_delete": "FAST"}

# Otherwise sqlite3 searches anew for a way to adapt each NULL, which costs more than storing it.
sqlite3.register_adapter(NoneType, lambda _: None)


class Store:
    """Models work only inside `reading()` or `writing()`. Both nest, and any thread may use them."""

    def __init__(self, home: Home, key: bytes | None = None) -> None:
        self.home = home
        self._key = key
        self.database = PooledSqliteDatabase(
            str(home.database), pragmas=_PRAGMAS, max_connections=None, check_same_thread=False
        )
        self.database._timeout = BUSY_SECONDS  # The pool takes the `timeout` argument for itself.

    @classmethod
    def open(cls, home: Home) -> Self:
        """Create or migrate the database as needed. Raises a UserError for a database that must not be changed."""
        store = cls(home)
        try:
            prepare(home, store.database)
        except (OSError, sqlite3.Error, peewee.PeeweeException) as error:
            raise storage_error(home, error) or error from error
        finally:
            store.close()
        return store

    def close(self) -> None:
        self.database.close_all()

    @cached_property
    def vault(self) -> Vault:
        return Vault(self._key) if self._key else Vault.of(self.home)

    def reading(self) -> AbstractContextManager[None]:
        """A read transaction. Keep it short: an open reader stops the write-ahead log from being emptied."""
        return self._transaction("DEFERRED")

    def writing(self) -> AbstractContextManager[None]:
        """A write transaction, which is synced to disk when it ends. Never start it inside `reading()`."""
        return self._transaction("IMMEDIATE")

    def connect(self) -> sqlite3.Connection:
        """A bare connection in autocommit mode, for the few paths where a model per row is too slow."""
        connection = sqlite3.connect(self.home.database, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        for name, value in _PRAGMAS.items():
            connection.execute(f"PRAGMA {name} = {value}")
        return connection

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[None]:
        token = current_database.set(self.database)
        outermost = self.database.is_closed()
        try:
            with self.database.atomic(mode):
                yield
        except (sqlite3.Error, peewee.PeeweeException) as error:
            if fault := storage_error(self.home, error):
                raise fault from error
            raise
        finally:
            if outermost:
                self.database.close()
            current_database.reset(token)
