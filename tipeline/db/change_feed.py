"""Tells listeners which kinds of thing have changed, whichever process changed them."""

import logging
import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing
from typing import TypeAlias

from tipeline.db.database import Store

Listener: TypeAlias = Callable[[frozenset[str]], None]

POLL_SECONDS = 0.1

logger = logging.getLogger(__name__)


class ChangeFeed:
    """A topic, such as tasks or runs, is declared with `announce` in the migration that makes its tables."""

    def __init__(self, store: Store) -> None:
        self._listeners: list[Listener] = []
        self._closed = threading.Event()
        connection = store.connect()
        seen = _revisions(connection)
        self.topics = sorted(seen)
        self._thread = threading.Thread(target=self._watch, args=(connection, seen), name="notices", daemon=True)
        self._thread.start()

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """The listener is called on a background thread and must be quick. Returns a function to unsubscribe."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self, connection: sqlite3.Connection, seen: dict[str, int]) -> None:
        version = None
        with closing(connection):
            while not self._closed.wait(POLL_SECONDS):
                try:
                    if version == (version := connection.execute("PRAGMA data_version").fetchone()):
                        continue
                    before, seen = seen, _revisions(connection)
                    if topics := frozenset(topic for topic in seen if seen[topic] != before.get(topic)):
                        for listener in list(self._listeners):
                            listener(topics)
                except Exception:
                    logger.exception("A change notice was lost")


def _revisions(connection: sqlite3.Connection) -> dict[str, int]:
    return dict(connection.execute("SELECT topic, number FROM revision"))
