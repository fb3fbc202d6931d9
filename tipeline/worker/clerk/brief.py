"""What an attempt is told when it begins."""

from datetime import datetime

import msgspec

from tipeline.history.gaps import gap_question
from tipeline.history.plans import Plan, load_plan
from tipeline.history.redaction_wishes import Wishes, redaction_wishes
from tipeline.sdk import Row
from tipeline.store.database import Store
from tipeline.store.policy import read_policy
from tipeline.store.region import region_setting
from tipeline.store.runs import Pipeline
from tipeline.store.settings import read_setting


class Brief(msgspec.Struct):
    plan: Plan
    facts: Row
    """The part of `_run` that does not change."""
    worker: str
    attempt: int
    preview: bool
    keeps_log: bool
    redaction: Wishes
    hash_key: bytes
    most_kept_bytes: int
    model_seconds: int
    region: str
    programs_locked: str | None
    files: str
    """The home's folder of that name."""
    gap_question: str | None


def brief_of(store: Store, pipeline: Pipeline) -> Brief:
    """Call it inside a transaction."""
    plan = load_plan(store, pipeline.id)
    assert plan
    return Brief(
        plan=plan,
        facts=_facts(store, pipeline, plan),
        worker=pipeline.worker_id,
        attempt=pipeline.attempt,
        preview=pipeline.preview,
        keeps_log=bool(pipeline.live_log),
        redaction=redaction_wishes(store, pipeline.task),
        hash_key=store.vault.hash_key,
        most_kept_bytes=read_setting(store, "keptFileMb") * 1_000_000,
        model_seconds=read_setting(store, "aiSeconds"),
        region=region_setting(store),
        programs_locked=programs_locked(),
        files=str(store.home.files),
        gap_question=gap_question(pipeline, plan),
    )


def programs_locked() -> str | None:
    """Why this computer's policy lets no step run a program."""
    return read_policy().why_locked("programs", "running programs and code")


def _facts(store: Store, pipeline: Pipeline, plan: Plan) -> Row:
    started = pipeline.started_at.astimezone()
    return {
        "id": pipeline.identifier,
        "workflow": pipeline.origin,
        "workflowName": pipeline.flow_name,
        "trigger": pipeline.trigger,
        "user": pipeline.started_by,
        "parentId": Pipeline.select(Pipeline.identifier).where(Pipeline.id == pipeline.parent_id).scalar(),
        "startedAt": started,
        "scheduledFor": datetime.fromisoformat(plan.scheduled_for) if plan.scheduled_for else None,
        "today": datetime.fromisoformat(plan.day or started.isoformat()).date(),
        "logPath": str(store.home.root / pipeline.live_log) if pipeline.live_log else "",
    }
