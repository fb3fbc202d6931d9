"""Which runs belong on the remote workers. A run that has no assignment stays on this machine, in every attempt."""

import secrets
from typing import Any

from peewee import fn

from tipeline.db.database import Store
from tipeline.db.models.assignments import Assignment, RollbackScope, RunMessageRecord
from tipeline.db.models.runs import RunRecord
from tipeline.db.settings import read_setting
from tipeline.db.times import now
from tipeline.workflow.schema import TopLevel
from tipeline.workflow.worker_labels import SERVER_LABEL, label_of

MOST_MESSAGES = 1000


def assignment_of(run_pk: int) -> Assignment | None:
    found: Assignment | None = Assignment.get_or_none(Assignment.pipeline == run_pk)
    return found


def assign_if_set_up(store: Store, run_pk: int, details: TopLevel) -> None:
    if read_setting(store, "temporalAddress").strip():
        assign(run_pk, details)


def assign(run_pk: int, details: TopLevel, beside: Assignment | None = None) -> None:
    """Assigns a run to the workers. `beside` is the assignment of an earlier run whose files this run needs."""
    if beside:
        same = {name: getattr(beside, name) for name in ("label", "platform", "site", "site_name")}
        Assignment.create(pipeline=run_pk, **same)
    elif (label := label_of(details.worker_label)) != SERVER_LABEL:
        Assignment.create(pipeline=run_pk, label=label, platform=details.platform)


def new_ticket(run_pk: int, work: dict[str, Any] | None = None, rollback: RollbackScope | None = None) -> None:
    columns = {"work": work, "rollback": rollback, "obstacles": None, "turn": 0, "losses": 0}
    offered = Assignment.update(ticket=secrets.token_urlsafe(24), offered_at=now(), **columns)
    offered.where(Assignment.pipeline == run_pk).execute()


def is_offered() -> Any:
    """The SQL condition that a run has been offered to the workers."""
    return fn.EXISTS(Assignment.select().where(Assignment.pipeline == RunRecord.id, Assignment.ticket.is_null(False)))


def keep_messages(store: Store, run_pk: int, texts: list[str]) -> None:
    mine = RunMessageRecord.pipeline == run_pk
    newest = (
        RunMessageRecord.select(RunMessageRecord.id).where(mine).order_by(-RunMessageRecord.id).limit(MOST_MESSAGES)
    )
    with store.writing():
        RunMessageRecord.insert_many({"pipeline": run_pk, "text": text} for text in texts[-MOST_MESSAGES:]).execute()
        RunMessageRecord.delete().where(mine, RunMessageRecord.id.not_in(newest)).execute()


def take_messages(store: Store, run: str) -> list[str]:
    with store.reading():
        said = (
            RunMessageRecord.select().join(RunRecord).where(RunRecord.identifier == run).order_by(RunMessageRecord.id)
        )
        rows = list(said)
    if rows:
        with store.writing():
            RunMessageRecord.delete().where(RunMessageRecord.id.in_([row.id for row in rows])).execute()
    return [row.text for row in rows]
