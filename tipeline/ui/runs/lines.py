"""How a line of a run reads in a table."""

from functools import cache
from pathlib import PurePath

from tipeline.features.runs.history.step_pages import StepLine
from tipeline.ui.text import brief, counted, duration, number, tr
from tipeline.ui.widgets import Cell, Look

_INDENT = 20


def line_look(line: StepLine) -> Look:
    return _look("troubled" if line.status == "done" and line.passes.get("failed") else line.status)


@cache
def _look(status: str) -> Look:
    return {
        "running": Look(tr("Running"), "accent", "progress-clock"),
        "paused": Look(tr("Waiting"), "accent", "pause-circle"),
        "done": Look(tr("Done"), "good", "check-circle"),
        "troubled": Look(tr("Partly done"), "warn", "alert"),
        "failed": Look(tr("Failed"), "bad", "close-circle"),
        "skipped": Look(tr("Skipped"), "neutral", "minus-circle-outline"),
        "canceled": Look(tr("Stopped"), "neutral", "cancel"),
    }[status]


def line_name(line: StepLine) -> str:
    if line.key[0] == "f":
        if line.kind == "item":
            return f"{line.name} … {line.last_name}"
        return tr("Passes {} … {}").format(number(line.index or 0), number(line.last_index or 0))
    names = {
        "pass": tr("Pass {}").format(number(line.index or 0)),
        "on_error": tr("After the failure"),
        "finally": tr("At the end"),
        "fallback": tr("Done instead"),
    }
    return names.get(line.kind, line.name)


def name_cell(line: StepLine, *, in_outline: bool = False) -> Cell:
    look, name = line_look(line), line_name(line)
    return Cell(
        name,
        strong=line.kind != "step" and line.status == "failed",
        icon=look.icon,
        icon_token="muted" if look.tone == "neutral" else f"{look.tone}_solid",
        indent=line.depth * _INDENT + (10 if in_outline else 0),
        unfolded=line.open,
        tip=f"{name}: {look.text}",
    )


def outcome_cell(line: StepLine) -> Cell:
    notes = {"cached": tr("from the cache"), "earlier": tr("done in the earlier run")}
    retried = line.retries and counted(line.retries, tr("{} retry"), tr("{} retries"))
    parts = (
        _outcome(line),
        line.note and notes.get(line.note, tr("some left out")),
        retried,
        line.warnings and tr("warning"),
    )
    return Cell(" · ".join(part for part in parts if part), token="warn" if line.warnings else "muted")


def duration_cell(line: StepLine) -> Cell:
    return Cell(duration(line.seconds), token="muted")


def _outcome(line: StepLine) -> str:
    if line.key[0] == "f":
        words = (tr("{} item"), tr("{} items")) if line.kind == "item" else (tr("{} pass"), tr("{} passes"))
        amount = counted(line.size or 0, *words)
        return tr("{} skipped").format(amount) if line.status == "skipped" else amount
    if line.passes:
        counts = {"done": tr("{} done"), "failed": tr("{} failed"), "skipped": tr("{} skipped")}
        return ", ".join(
            text.format(number(line.passes[status])) for status, text in counts.items() if line.passes[status]
        )
    if line.message:
        return line.message
    if line.kind == "item":
        return tr("item {}").format(number(line.index or 0))
    if line.size is not None and isinstance(line.result, list):
        is_table = line.result and isinstance(line.result[0], dict)
        return counted(line.size, *((tr("{} row"), tr("{} rows")) if is_table else (tr("{} value"), tr("{} values"))))
    if isinstance(line.result, str) and (path := PurePath(line.result)).is_absolute() and "\n" not in line.result:
        return path.name
    return brief(line.result)
