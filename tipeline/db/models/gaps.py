"""Workflows and runs whose history may be incomplete, after a restore, an upgrade or the loss of the home's key."""

import sqlite3

from peewee import TextField

from tipeline.db.models.base import Record

ASKS_ABOUT = " asks about "
LOST_SECRET = "lost secret "


class HistoryGap(Record):
    subject = TextField(primary_key=True)
    """A run's identifier, or a workflow's origin or name, or “ORIGIN half done by IDENTIFIER”, or an origin followed
    by `ASKS_ABOUT` and a topic. In the last case the reason is the whole question.

    `LOST_SECRET` and a name stand for a global whose value is lost. The same with “ in ORIGIN” says that this
    workflow is to go on without the value.
    """
    reason = TextField()


def note_gap(database: sqlite3.Connection, reason: str, subjects: str) -> None:
    """Records a gap for each subject that the SQL query `subjects` returns."""
    database.execute(f"INSERT OR IGNORE INTO history_gap (reason, subject) SELECT ?, * FROM ({subjects})", (reason,))
