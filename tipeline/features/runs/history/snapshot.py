"""What a run was started with, kept encrypted for as long as the run can be resumed or retried."""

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
    """`_run.today`, or a time on that day: the scheduled day, or the day of the run that this run derives from."""
    until: str | None = None
    breakpoints: list[str] | None = None
    accept_labels: bool = False
    chain: list[str] = []
    """The identifiers of the runs that this one retries."""
    corrections: dict[str, Any] = {}
    """All variable corrections given on resuming, so that a retry can start with them too."""
    hidden: list[Any] = []
    """Input values to treat as secrets, for example because the parent run knew them as secrets."""
    samples: dict[str, Any] | None = None
    """In a preview: the sample values for the builder."""
    seen: Seen | None = None
    """In a preview: the files and folders that it read. None if variables were changed during the preview."""
    previewed: Seen | None = None
    """In a real run: the `seen` of the preview that it follows."""
    real_run: str | None = None
    """In a preview: the identifier of the real run that was started from it."""
    draft_of: int | None = None
    """Where the main workflow is a draft: the number of the saved version at the time."""
    access: dict[str, Grant] = {}
    """What the workflows that came from a hub may do, by origin."""
    inherited_access: list[Grant] = []
    """The access limits of the parent run."""
    chosen: list[Chosen] = []
    """The answers to the steps' questions, oldest first."""
    remembered: dict[str, str] = {}
    """For steps with a remembered answer: maps the step's digest in this run to its digest after the edit."""
    lost_corrections: list[str] = []
    """In a retry: the variables that were corrected in the earlier run, but that this run works out anew."""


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
    """Returns the tick to resume from (None if the run's ending set none), and the last recorded tick."""
    query = SnapshotRecord.select(SnapshotRecord.resume_tick, SnapshotRecord.flushed_tick)
    resume, flushed = query.where(SnapshotRecord.pipeline == run_pk).tuples().get()
    return resume, flushed


def has_snapshot(run_pk: int) -> bool:
    return bool(SnapshotRecord.select().where(SnapshotRecord.pipeline == run_pk).exists())


def drop_journal(run_pk: int) -> None:
    """Deletes the journal and the snapshot, so the run can no longer be resumed or retried."""
    JournalRecord.delete().where(JournalRecord.pipeline == run_pk).execute()
    SnapshotRecord.delete().where(SnapshotRecord.pipeline == run_pk).execute()
