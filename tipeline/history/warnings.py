"""A run's warnings (those about the run as a whole, which are in its metadata, and those of its steps) and notes."""

from typing import Any

from peewee import fn

from tipeline.store.runs import Pipeline, PipelineAction, PipelineStep

MOST = 100


def warning_count() -> Any:
    """An expression for queries on Pipeline."""
    return Pipeline.warning_count + fn.COALESCE(fn.json_array_length(Pipeline.metadata, "$.warnings"), 0)


def warnings_of(run: Pipeline) -> list[str]:
    """The first ones, each text once. Call it inside a transaction."""
    found = list(run.metadata.get("warnings", ()))
    if run.warning_count:
        rows = PipelineAction.select(PipelineStep.name, PipelineAction.warnings).join(PipelineStep)
        rows = rows.where((PipelineAction.pipeline == run.id) & PipelineAction.warnings.is_null(False))
        found += (f"{name}: {text}" for name, texts in rows.distinct().limit(MOST).tuples() for text in texts)
    return list(dict.fromkeys(found))[:MOST]


def notes_of(run: Pipeline) -> list[str]:
    """What its first steps that read have left out, each text once."""
    rows = PipelineAction.select(PipelineStep.name, PipelineAction.note).join(PipelineStep)
    rows = rows.where((PipelineAction.pipeline == run.id) & PipelineAction.note.not_in(("cached", "earlier")))
    return [f"{name}: {text}" for name, text in rows.distinct().limit(MOST).tuples()]
