"""What a run was started with, kept sealed for as long as it can be resumed or retried."""

from typing import Any, Literal

import msgspec

from tipeline.engine.asking import Chosen
from tipeline.engine.files.seen import Seen
from tipeline.store.database import Store
from tipeline.store.replay import Journal, PipelinePlan
from tipeline.workflow.access import Grant
from tipeline.workflow.source import Bundle


class Plan(msgspec.Struct):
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


def save_plan(store: Store, pipeline_id: int, plan: Plan) -> None:
    names = ("bundle", "access", "inherited_access", "chosen", "seen", "previewed")
    structs = {name: msgspec.to_builtins(getattr(plan, name)) for name in names}
    data = store.vault.seal(msgspec.structs.asdict(plan) | structs)
    with store.writing():
        insert = PipelinePlan.insert(pipeline=pipeline_id, data=data)
        insert.on_conflict(conflict_target=[PipelinePlan.pipeline], preserve=[PipelinePlan.data]).execute()


def load_plan(store: Store, pipeline_id: int) -> Plan | None:
    with store.reading():
        row = PipelinePlan.get_or_none(PipelinePlan.pipeline == pipeline_id)
    return msgspec.convert(store.vault.unseal(bytes(row.data)), Plan) if row else None


def ticks_of(pipeline_id: int) -> tuple[int | None, int]:
    """Where the run would be resumed, if its ending has said so; and the last tick that is on record."""
    query = PipelinePlan.select(PipelinePlan.resume_tick, PipelinePlan.flushed_tick)
    resume, flushed = query.where(PipelinePlan.pipeline == pipeline_id).tuples().get()
    return resume, flushed


def has_plan(pipeline_id: int) -> bool:
    return bool(PipelinePlan.select().where(PipelinePlan.pipeline == pipeline_id).exists())


def drop_journal(pipeline_id: int) -> None:
    """The run can no longer be resumed or retried."""
    Journal.delete().where(Journal.pipeline == pipeline_id).execute()
    PipelinePlan.delete().where(PipelinePlan.pipeline == pipeline_id).execute()
