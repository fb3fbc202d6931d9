"""A run's warnings and notes. Warnings are in the run's metadata (for the whole run) and in the rows of its steps."""

from typing import Any

from peewee import fn

from tipeline.db.models.runs import RunRecord, StepRecord, StepRunRecord

MOST = 100


def warning_count() -> Any:
    """An expression for queries on RunRecord."""
    return RunRecord.warning_count + fn.COALESCE(fn.json_array_length(RunRecord.metadata, "$.warnings"), 0)


def warnings_of(run: RunRecord) -> list[str]:
    """Returns the run's first warnings, without duplicates. Call it inside a transaction."""
    found = list(run.metadata.get("warnings", ()))
    if run.warning_count:
        rows = StepRunRecord.select(StepRecord.name, StepRunRecord.warnings).join(StepRecord)
        rows = rows.where((StepRunRecord.pipeline == run.id) & StepRunRecord.warnings.is_null(False))
        found += (f"{name}: {text}" for name, texts in rows.distinct().limit(MOST).tuples() for text in texts)
    return list(dict.fromkeys(found))[:MOST]


def notes_of(run: RunRecord) -> list[str]:
    """Returns the first notes on rows that reading steps left out, without duplicates."""
    rows = StepRunRecord.select(StepRecord.name, StepRunRecord.note).join(StepRecord)
    rows = rows.where((StepRunRecord.pipeline == run.id) & StepRunRecord.note.not_in(("cached", "earlier")))
    return [f"{name}: {text}" for name, text in rows.distinct().limit(MOST).tuples()]
