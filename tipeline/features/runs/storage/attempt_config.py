"""The configuration that an attempt receives when it begins."""

from datetime import datetime

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.db.policy import read_policy
from tipeline.db.region import region_setting
from tipeline.db.settings import read_setting
from tipeline.features.runs.history.gaps import missing_history_question
from tipeline.features.runs.history.snapshot import RunSnapshot, load_snapshot
from tipeline.features.settings.redaction_rules import RedactionRules, redaction_rules
from tipeline.sdk import Row


class AttemptConfig(msgspec.Struct):
    snapshot: RunSnapshot
    facts: Row
    """The part of `_run` that does not change."""
    worker: str
    attempt: int
    preview: bool
    keeps_log: bool
    redaction: RedactionRules
    hash_key: bytes
    most_kept_bytes: int
    model_seconds: int
    region: str
    programs_locked: str | None
    files: str
    """The path of the `files` folder in the home that stores the run."""
    missing_history_question: str | None


def attempt_config_of(store: Store, record: RunRecord) -> AttemptConfig:
    """Builds the configuration of the run's current attempt. Call it inside a transaction."""
    snapshot = load_snapshot(store, record.id)
    assert snapshot
    return AttemptConfig(
        snapshot=snapshot,
        facts=_facts(store, record, snapshot),
        worker=record.worker_id,
        attempt=record.attempt,
        preview=record.preview,
        keeps_log=bool(record.live_log),
        redaction=redaction_rules(store, record.task),
        hash_key=store.vault.hash_key,
        most_kept_bytes=read_setting(store, "keptFileMb") * 1_000_000,
        model_seconds=read_setting(store, "aiSeconds"),
        region=region_setting(store),
        programs_locked=programs_locked(),
        files=str(store.home.files),
        missing_history_question=missing_history_question(record, snapshot),
    )


def programs_locked() -> str | None:
    """Why this computer's policy lets no step run a program."""
    return read_policy().why_locked("programs", "running programs and code")


def _facts(store: Store, record: RunRecord, snapshot: RunSnapshot) -> Row:
    started = record.started_at.astimezone()
    return {
        "id": record.identifier,
        "workflow": record.origin,
        "workflowName": record.flow_name,
        "trigger": record.trigger,
        "user": record.started_by,
        "parentId": RunRecord.select(RunRecord.identifier).where(RunRecord.id == record.parent_id).scalar(),
        "startedAt": started,
        "scheduledFor": datetime.fromisoformat(snapshot.scheduled_for) if snapshot.scheduled_for else None,
        "today": datetime.fromisoformat(snapshot.day or started.isoformat()).date(),
        "logPath": str(store.home.root / record.live_log) if record.live_log else "",
    }
