"""A run in a few lines of Markdown, for people, e-mail and models."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from tipeline import APP_NAME
from tipeline.db.models.runs import FailureRecord, RunRecord
from tipeline.db.plain_sql import rows_of
from tipeline.features.runs.history.warnings import MOST, warnings_of

MOST_FAILURES = 10
_MOST_WARNINGS = 10
_MOST_STEPS = 20
_HANDLED = {"stopped": "run stopped", "continued": "continued", "fallback": "fallback ran", "next_item": "next item"}
_MARKUP = re.compile(r"\\(?!\w)|[`<]|\](?=[(\[])|(?<!\*)\*{1,3}(?!\*)")

# Plain SQL: a server reports on hundreds of runs a second, and building these queries cost ten times the rest.
_STANDING = """
    SELECT id, step_name, action, error_type, handled, message, details, count(*) OVER () FROM failures
    WHERE execution_id = ? AND (handled IS NOT 'stopped' OR id = ?) ORDER BY id = ? DESC, id LIMIT ?"""
_CLOSING = """
    SELECT s.name, a.status, a.skipped_reason FROM pipeline_action a JOIN pipeline_step s ON s.id = a.step_id
    WHERE a.block_id = (
        SELECT max(id) FROM pipeline_block WHERE pipeline_id = ? AND kind = ? AND +parent_block_id IS NULL)
    ORDER BY a.id LIMIT ?"""


def run_report(run: RunRecord) -> str:
    """Returns the run's report. Call it inside a transaction."""
    facts = [f"Worker: {inline(run.worker_id)}"]
    if run.tipeline_version:
        facts.append(f"{run.metadata.get('program', APP_NAME)} {inline(run.tipeline_version)}")
    if run.duration_seconds is not None:
        facts.append(f"duration {duration_words(run.duration_seconds)}")
    if run.attempt > 1:
        facts.append(f"attempt {run.attempt}")
    lines = [", ".join(facts)]
    if run.items_total is not None:
        lines.append(f"Items: {items_words(run.items_total, run.items_done or 0, run.items_failed or 0)}")
    if run.state == "paused" and run.question:
        lines += question_lines(run.question, run.run_id)
    lines += _failure_lines(run)
    lines += warning_lines(run, _MOST_WARNINGS)
    lines += _closing_lines(run)
    title = f"# {inline(run.flow_name)}, {local_minute(run.started_at)} ({run.state})"
    return "\n- ".join([title, *lines]) + "\n"


def inline(text: str, most: int | None = 500) -> str:
    """Returns a user's text on one line, escaped so that it cannot form a link, an image or a tag."""
    line = " ".join(text.split())
    line = line if most is None or len(line) <= most else line[: most - 3] + "..."
    return _MARKUP.sub(lambda found: "".join(f"\\{character}" for character in found[0]), line)


def local_minute(moment: datetime) -> str:
    text = moment.astimezone().isoformat(" ", "minutes")
    return f"{text[:16]} {text[16:]}"


def duration_words(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 9.95 else f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def items_words(total: int, done: int, failed: int) -> str:
    rest = ((failed, "failed"), (total - done - failed, "not reached"))
    return ", ".join([f"{done:,} of {total:,} done", *(f"{count:,} {word}" for count, word in rest if count > 0)])


def failure_words(failure: FailureRecord) -> str:
    """Describes a failure: R007 at "Choose Brand" (line 42, after 2 retries), continued: No answer came in time."""
    details = failure.details
    retries = details.get("retries") or 0
    place: list[Any] = [
        details.get("subflow") and f"subflow {inline(details['subflow'])}",
        details.get("line") and f"line {details['line']}",
        retries and f"after {retries} {'retry' if retries == 1 else 'retries'}",
    ]
    text = " at ".join(
        inline(part) for part in (details.get("loop_item"), failure.step_name and f'"{failure.step_name}"') if part
    )
    if any(place):
        text += f" ({', '.join(filter(None, place))})"
    text = ", ".join(filter(None, [text, _HANDLED.get(failure.handled or "")]))
    return f"{text}: {inline(failure.message)}" if text else inline(failure.message)


def question_lines(question: dict[str, Any], run_id: str) -> Iterator[str]:
    if question["kind"] == "approval":
        yield f"Waits for approval: {inline(question['message'])}"
    else:
        step, item = question.get("step"), question.get("item")
        place = (f" for {inline(item)}" if item else "") + (f' at "{inline(step)}"' if step else "")
        yield f"Question{place}: {inline(question['message'])}"
    yield f"What to do: Answer under “Needs you” on Home, or see: tipeline pipeline info {run_id}"


def warning_lines(run: RunRecord, most: int) -> Iterator[str]:
    warnings = warnings_of(run)
    yield from (f"Warning: {inline(warning)}" for warning in warnings[:most])
    if (rest := len(warnings) - most) > 0:
        yield f"And {'at least ' * (len(warnings) == MOST)}{rest:,} more {'warning' if rest == 1 else 'warnings'}"


def standing_failures(identifier: str, failure_id: int | None, most: int) -> tuple[list[FailureRecord], int]:
    """Returns the first `most` failures, led by the failure that stopped the run, and the total count.

    A failure that stopped an earlier attempt is left out.
    """
    rows = rows_of(_STANDING, identifier, failure_id or 0, failure_id or 0, most)
    names = ("id", "step_name", "action", "error_type", "handled", "message")
    listed = [
        FailureRecord(**dict(zip(names, row, strict=False)), details=msgspec.json.decode(row[-2])) for row in rows
    ]
    return listed, rows[0][-1] if rows else 0


def _failure_lines(run: RunRecord) -> Iterator[str]:
    listed, count = standing_failures(run.identifier, run.failure_id, MOST_FAILURES)
    yield from (f"Failed: {failure_words(failure)}" for failure in sorted(listed, key=lambda failure: failure.id))
    if rest := count - len(listed):
        yield f"And {rest:,} more {'failure' if rest == 1 else 'failures'}"
    if not listed:
        yield "No failures"
    if run.attempt > 1 and (
        earlier := FailureRecord.select().where(FailureRecord.execution_id == run.identifier).count() - count
    ):
        yield f"Resumed after {earlier:,} earlier {'failure' if earlier == 1 else 'failures'}"
    if listed and run.state != "success" and (fix := listed[0].details.get("suggested_fix")):
        yield f"What to do: {inline(fix)}"


def _closing_lines(run: RunRecord) -> Iterator[str]:
    for kind, title in (("on_error", "On Error"), ("finally", "Finally")):
        if kind == "on_error" and run.status == "completed":
            continue
        outcomes = [
            f"{inline(name)} {'skipped' if skipped else 'succeeded' if status == 'completed' else status}"
            for name, status, skipped in rows_of(_CLOSING, run.id, kind, _MOST_STEPS)
        ]
        if outcomes:
            yield f"{title}: {', '.join(outcomes)}"
