"""What a run was started with, kept sealed for as long as it can be resumed or retried."""

from typing import Any, Literal

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.journal import JournalRecord, SnapshotRecord
from tipeline.engine.files.seen import Seen
from tipeline.engine.state.config import Chosen
from tipeline.workflow.access import Grant
from tipeline.workflow.source import Bundle


class RunSnapshot(msgspec.Struct):
    bundle: Bundle
    inputs: dict[str, Any]
    cache: Literal["use", "off", "refresh"] = "use"
    trigger_data: Any = None
    scheduled_for: str | None = None
    day: str | None = None
    """`_run.today`, or a time on it: the scheduled day, or that of the run which this one retries or comes from."""
    until: str | None = None
    breakpoints: list[str] | None = None
    accept_labels: bool = False
    chain: list[str] = []
    """The identifiers of the runs that this one retries."""
    corrections: dict[str, Any] = {}
    """All that were given on resuming, so that a retry starts with them too."""
    hidden: list[Any] = []
    """Secrets among the inputs, where the run that started this one knew them as such."""
    samples: dict[str, Any] | None = None
    """What a preview has found."""
    seen: Seen | None = None
    """What a preview has looked at, unless variables were changed on its way."""
    previewed: Seen | None = None
    """In a real run: the `seen` of the preview that it follows."""
    real_run: str | None = None
    """In a preview: the identifier of the run that it has led to."""
    draft_of: int | None = None
    """Where the main workflow is a draft: the number of the saved version at the time."""
    access: dict[str, Grant] = {}
    """What the workflows that came from a hub may do, by origin."""
    inherited_access: list[Grant] = []
    """The limits of the run that started this one."""
    chosen: list[Chosen] = []
    """The answers to the steps' questions, oldest first."""
    remembered: dict[str, str] = {}
    """For the digest of a step as this run has it, its digest now that an answer has been written into it."""


def save_snapshot(store: Store, run_pk: int, snapshot: RunSnapshot) -> None:
    names = ("bundle", "access", "inherited_access", "chosen", "seen", "previewed")
    structs = {name: msgspec.to_builtins(getattr(snapshot, name)) for name in names}
    data = store.vault.seal(msgspec.structs.asdict(snapshot) | structs)
    with store.writing():
        insert = SnapshotRecord.insert(pipeline=run_pk, data=data)
        insert.on_conflict(conflict_target=[SnapshotRecord.pipeline], preserve=[SnapshotRecord.data]).execute()


def load_snapshot(store: Store, run_pk: int) -> RunSnapshot | None:
    with store.reading():
        row = SnapshotRecord.get_or_none(SnapshotRecord.pipeline == run_pk)
    return msgspec.convert(store.vault.unseal(bytes(row.data)), RunSnapshot) if row else None


def ticks_of(run_pk: int) -> tuple[int | None, int]:
    """Where the run would be resumed, if its ending has said so; and the last tick that is on record."""
    query = SnapshotRecord.select(SnapshotRecord.resume_tick, SnapshotRecord.flushed_tick)
    resume, flushed = query.where(SnapshotRecord.pipeline == run_pk).tuples().get()
    return resume, flushed


def has_snapshot(run_pk: int) -> bool:
    return bool(SnapshotRecord.select().where(SnapshotRecord.pipeline == run_pk).exists())


def drop_journal(run_pk: int) -> None:
    """The run can no longer be resumed or retried."""
    JournalRecord.delete().where(JournalRecord.pipeline == run_pk).execute()
    SnapshotRecord.delete().where(SnapshotRecord.pipeline == run_pk).execute()
