"""The question that a run asks before starting if history is missing, as after a restore or a lost key."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tipeline.actions import BuiltIn
from tipeline.db.models.gaps import ASKS_ABOUT, LOST_SECRET, HistoryGap
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.workflows import GlobalVariable
from tipeline.features.runs.history.lookup import can_retry, standing_retry
from tipeline.features.runs.history.snapshot import RunSnapshot
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.marking_loops import marking_loops
from tipeline.workflow.model import GLOBAL


def missing_history_question(record: RunRecord, snapshot: RunSnapshot) -> str | None:
    """Returns the question, or None if no gap in the history affects this run. Call it inside a transaction."""
    if record.preview or record.cancel_requested:
        return None
    questions = [question for _, question in _half_done(record, snapshot)]
    questions += dict.fromkeys(gap.reason for gap in _whole_questions(snapshot))
    if names := _lost_secrets(record, snapshot):
        questions.append(
            f"This workflow uses secrets that were lost with the home's old key: {', '.join(names)}. "
            "Enter them again and resume the run, or it would take them as empty."
        )
    return " ".join(filter(None, [*questions, _lost_history(record, snapshot)])) or None


def _whole_questions(snapshot: RunSnapshot) -> list[HistoryGap]:
    """Gives the gaps that a restore or a lost key has noted for the run's workflow or its sub-workflows."""
    prefixes = tuple(origin + ASKS_ABOUT for origin in snapshot.bundle.sources)
    gaps = HistoryGap.select().where(HistoryGap.subject.contains(ASKS_ABOUT))
    return [gap for gap in gaps if gap.subject.startswith(prefixes)]


def _lost_secrets(record: RunRecord, snapshot: RunSnapshot) -> list[str]:
    """Gives the globals that the run's workflows name, and that have had no value since the key was lost."""
    subjects = set(HistoryGap.select(HistoryGap.subject).where(HistoryGap.subject.startswith(LOST_SECRET)).scalars())
    if not subjects:
        return []
    empty = GlobalVariable.select().where(GlobalVariable.sealed_value.is_null(), GlobalVariable.value.is_null())
    text = json.dumps([source.document for source in snapshot.bundle.sources.values()], ensure_ascii=False, default=str)
    return sorted(
        name
        for name in (variable.name for variable in empty)
        if LOST_SECRET + name in subjects and _going_without(record, name) not in subjects
        if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
    )


def _going_without(record: RunRecord, name: str) -> str:
    return f"{LOST_SECRET}{name} in {record.origin}"


def _half_done(record: RunRecord, snapshot: RunSnapshot) -> Iterator[tuple[HistoryGap, str]]:
    """Yields a gap and a question for each run that left an item half done, and kept no record of its progress."""
    prefix = f"{record.origin} half done by "
    gaps = list(HistoryGap.select().where(HistoryGap.subject.startswith(prefix)))
    for gap in gaps if gaps and _remembers_items(snapshot) else ():
        identifier = gap.subject.removeprefix(prefix)
        run = standing_retry(identifier) or RunRecord.get_or_none(RunRecord.identifier == identifier)
        if identifier not in (record.identifier, *snapshot.chain) and not (run and run.state == "success"):
            advice = ""
            if run and can_retry(run):
                advice = f" To do only the rest, retry {run.run_id} first, and then resume this run."
            yield gap, f"{gap.reason}. Going on may repeat what was sent or written for that item.{advice}"


def _lost_history(record: RunRecord, snapshot: RunSnapshot) -> str | None:
    if gap := HistoryGap.get_or_none(HistoryGap.subject.in_([record.identifier, *snapshot.chain])):
        return f"{gap.reason}. If this run went on after that, going on here does the same steps a second time."
    if (gap := HistoryGap.get_or_none(_of_its_workflow(record))) and _remembers(snapshot):
        return (
            f"{gap.reason}. This workflow may do again what it has done before. "
            "A preview shows what it would do: go on only if none of that has been done."
        )
    return None


def accept_missing_history(record: RunRecord, snapshot: RunSnapshot) -> None:
    """Deletes the gap that was asked about, so later runs do not ask either. Call it inside `store.writing()`."""
    for gap, _ in _half_done(record, snapshot):
        gap.delete_instance()
    for gap in _whole_questions(snapshot):
        gap.delete_instance()
    for name in _lost_secrets(record, snapshot):
        HistoryGap.create(subject=_going_without(record, name), reason="The user chose to go on without it")
    own = HistoryGap.delete().where(HistoryGap.subject.in_([record.identifier, *snapshot.chain]))
    if not own.execute():
        HistoryGap.delete().where(_of_its_workflow(record)).execute()


def _of_its_workflow(record: RunRecord) -> Any:
    return HistoryGap.subject.in_([record.origin, record.flow_name])


def _remembers(snapshot: RunSnapshot) -> bool:
    """Whether the workflow depends on what earlier runs stored: done items, or a global such as a counter."""
    return any(map(_leaves_a_mark, _steps(snapshot)))


def _remembers_items(snapshot: RunSnapshot) -> bool:
    """Whether a loop has `once`, or marks its items. Only built-in actions count as marks."""
    workflows = [compile_workflow(source, BuiltIn()) for source in snapshot.bundle.sources.values()]
    return any(map(_has_once, _steps(snapshot))) or bool(marking_loops(workflows))


def _steps(snapshot: RunSnapshot) -> Iterator[dict[str, Any]]:
    return (step for source in snapshot.bundle.sources.values() for _, step, _ in walk_steps(source.document))


def _has_once(step: dict[str, Any]) -> bool:
    return isinstance(step.get("params"), dict) and bool(step["params"].get("once"))


def _leaves_a_mark(step: dict[str, Any]) -> bool:
    params = step["params"] if isinstance(step.get("params"), dict) else {}
    names = (step.get("destination"), params.get("name"))
    return _has_once(step) or any(str(name).startswith(GLOBAL) for name in names)
