"""How a run has ended, in words for a terminal, with the command that comes next."""

import shlex
import subprocess
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tipeline.cli.console import FAILED, PARTIAL, WAITING, cell, connection, table

if TYPE_CHECKING:
    from tipeline.features.runs.schemas import ChangeRow, FailureRow, RunQuestion, RunResult, RunSummary

STATUS_WORDS = {
    "pending": "waiting to start",
    "running": "running",
    "paused": "waiting for you",
    "success": "done",
    "partial": "partly done",
    "failed": "failed",
    "interrupted": "interrupted",
    "canceled": "canceled",
}
_SHOWN = 10


def exit_code(status: str) -> int:
    return {"success": 0, "partial": PARTIAL, "paused": WAITING}.get(status, FAILED)


def status_text(run: "RunSummary", took: str = "") -> str:
    return STATUS_WORDS[run.status] + took + ", then undone" * run.undone


def outcome_text(result: "RunResult") -> str:
    return "\n".join(_lines(result))


def change_text(change: "ChangeRow") -> str:
    what = f"{change.source} → {change.target}" if change.source else change.target
    what += f", for {change.item}" if change.item and change.kind == "external" else ""
    return f"  {change.kind:8}  {what}" + (f"  ({change.note})" if change.note else "")


def _lines(result: "RunResult") -> Iterator[str]:
    run, items = result.summary, result.items
    took = f" in {run.duration_seconds:.1f} s" if run.duration_seconds and run.finished_at else ""
    yield f"{'Preview of ' if run.preview else ''}{run.workflow}: {status_text(run, took)} ({run.run_id})"
    if items and items.skipped and not items.total:
        yield f"No new items: {items.skipped:,} skipped, as done or begun by an earlier run"
    elif items and (items.total or run.status != "paused"):
        failed = f", {items.failed:,} failed" if items.failed else ""
        skipped = f"; {items.skipped:,} skipped, as done or begun earlier" if items.skipped else ""
        yield f"{items.done:,} of {items.total:,} items done{failed}{skipped}"
    failures = [failure for failure in result.failures if failure.step_result or failure.details.attempt == run.attempt]
    for failure in sorted(failures, key=lambda failure: failure.handled != "stopped")[:_SHOWN]:
        yield from _failure(failure)
    if run.error and run.error not in (failure.message for failure in failures):
        yield f"Stopped by: {run.error}"
    if len(failures) > _SHOWN:
        yield f"… and {run.failure_count - _SHOWN:,} more: {_program()} query v_failures --filter run_id={run.run_id}"
    yield from (f"Warning: {warning}" for warning in result.warnings[:_SHOWN])
    yield from _changes(result)
    if run.status in ("success", "partial"):
        yield from (f"{name}: {_brief(value)}" for name, value in result.outputs.items())
    yield from _next(result)


def _failure(failure: "FailureRow") -> Iterator[str]:
    details = failure.details
    where = [f"“{failure.step}”" if failure.step else "", failure.item and f"item {failure.item}"]
    where.append(f"line {details.line}" if details.line else "")
    yield f"Failed: {', '.join(filter(None, where)) + ': ' if failure.step else ''}{failure.message}"
    if failure.handled == "fallback":
        yield "  The fallback steps took over."
    if failure.handled == "stopped" and details.suggested_fix:
        yield f"  What to do: {details.suggested_fix}"


def _changes(result: "RunResult") -> Iterator[str]:
    preview = result.summary.preview
    shown = result.changes if preview else result.changes[:_SHOWN]
    if preview and result.status == "paused":
        yield from ["Up to its question, it would make these changes:"] * bool(shown)
    elif shown or preview:
        yield ("It would make these changes:" if shown else "It would change nothing.") if preview else "Changes:"
    yield from map(change_text, shown)
    if (more := sum(result.change_counts.values()) - len(shown)) > 0:
        yield f"  … and {more:,} more"


def _brief(value: object) -> str:
    if isinstance(value, list) and (len(value) > _SHOWN or any(isinstance(item, dict) for item in value)):
        return f"a list of {len(value):,} (--json gives it whole)"
    return cell(value)


def _next(result: "RunResult") -> Iterator[str]:
    from tipeline.features.runs.schemas import RESTORED

    run, question = result.run_id, result.summary.question
    if question is None:
        if result.can_resume:
            yield f"To go on from where it stopped: {_program()} pipeline resume {run}"
        if result.can_retry:
            yield f"To do what is left, on corrected data or steps: {_program()} pipeline retry {run}"
        return
    if question.kind == "data":
        yield from _data_question(question, run, preview=result.summary.preview)
        return
    yield question.message
    yield from (f"  {line}" for line in question.lines)
    if question.kind == "approval":
        from tipeline.features.runs.schemas import ApprovalRow

        request = f"{run} --request {question.key[: ApprovalRow.KEY_SHOWN]}"
        yield f"To approve: {_program()} pipeline approve {request}"
        yield f"To reject: {_program()} pipeline reject {request}"
    elif question.kind == "labels":
        yield f"To accept this: {_program()} pipeline retry {run} --yes"
    elif question.kind == "stale":
        yield f"To go on all the same: {_program()} pipeline resume {run} --unknown skip"
        if question.key == RESTORED:
            yield f"To do nothing: {_program()} pipeline cancel {run}"
        else:
            yield f"To read everything afresh: {_program()} pipeline retry {run}"
    else:
        yield f"To do the step again: {_program()} pipeline resume {run} --unknown retry"
        yield f"To skip it: {_program()} pipeline resume {run} --unknown skip"


def _data_question(question: "RunQuestion", run: str, *, preview: bool) -> Iterator[str]:
    yield f"“{question.step}”{f', item {question.item},' if question.item else ''} asks: {question.message}"
    columns = list(dict.fromkeys(name for row in question.rows for name in row))
    rows = table(columns, ([row.get(name) for name in columns] for row in question.rows))
    yield from (f"  {line}" for line in rows.splitlines())
    for choice in question.choices:
        yield f"{choice.label}: {_program()} pipeline resume {run} --answer {_quoted(choice.key)}"
    yield "Add --all to give that answer whenever the step asks this in the run."
    if lasting := [choice.key for choice in question.choices if choice.params]:
        which = "" if len(lasting) == len(question.choices) else f" (for {', '.join(lasting)})"
        yield f"Add --remember to write it into the step, so that no later run asks{which}."
    command = "resume" if question.rereads or preview else "retry"
    yield f"To look again, after correcting the data: {_program()} pipeline {command} {run}"
    if not preview:
        yield f"To stop: {_program()} pipeline cancel {run}"


def _program() -> str:
    return "tipeline" if (name := connection()) is None else f"tipeline --connection {_quoted(name)}"


def _quoted(word: str) -> str:
    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)
