"""The words and badges that describe a run, wherever runs are listed."""

from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.previews import PreviewStanding
from tipeline.features.runs.schemas import RunSummary
from tipeline.features.workflows.schemas import LastRun
from tipeline.ui.text import counted, number, tr
from tipeline.ui.widgets import Cell, Look, status_look


def trigger_word(trigger: str) -> str:
    words = {
        "manual": tr("by hand"),
        "cli": tr("command line"),
        "assistant": tr("assistant"),
        "mcp": tr("another program"),
        "schedule": tr("scheduled"),
        "file": tr("a file arrived"),
        "mail": tr("a mail arrived"),
        "webhook": tr("a webhook was called"),
        "workflow": tr("after another workflow"),
        "retry": tr("retry"),
        "app": tr("from an app"),
    }
    return words.get(trigger, trigger.replace("_", " "))


def how_started(run: RunSummary) -> str:
    word = trigger_word(run.trigger)
    return f"{word} · {run.worker}" if run.elsewhere else word


def _undone() -> Look:
    return Look(tr("Undone"), "neutral", "undo")


def run_look(run: RunSummary) -> Look:
    if run.undone:
        return _undone()
    if run.question and run.status == "paused" and run.question.kind == "approval":
        return Look(tr("Needs approval"), "accent", "account-check-outline")
    return status_look(run.status)


def last_run_cell(run: LastRun | None) -> Cell:
    if run is None:
        return Cell(tr("Never"), token="muted")
    if run.undone:
        return Cell(badge=_undone())
    look, total = status_look(run.status), run.items_total
    if run.status == "partial" and total and run.items_failed:
        look = look._replace(text=tr("{} of {}").format(number(total - run.items_failed), number(total)))
    return Cell(badge=look)


def outcome(run: RunSummary) -> str:
    """The run in a few words."""
    return tr("Retried · {}").format(_own_outcome(run)) if run.retried else _own_outcome(run)


def _own_outcome(run: RunSummary) -> str:
    if run.status == "paused" and run.question:
        return run.question.message
    if run.status == "pending" and run.current_step:
        return run.current_step
    if run.status == "failed" and run.error:
        return run.error
    return progress(run)


def progress(run: RunSummary) -> str:
    if not (items := run.items):
        steps = counted(run.step_count, tr("{} step"), tr("{} steps"))
        if run.status in (*ACTIVE, "paused"):
            return tr("{} so far").format(steps)
        return (tr("{} done") if run.status == "success" else tr("Stopped after {}")).format(steps)
    if items.skipped and not items.total:
        return tr("No new items: {} skipped, as done or begun by an earlier run").format(number(items.skipped))
    done = counted(items.total, tr("{{}} of {} item done"), tr("{{}} of {} items done")).format(number(items.done))
    done = tr("{}, {} failed").format(done, number(items.failed)) if items.failed else done
    return tr("{}; {} skipped, as done or begun earlier").format(done, number(items.skipped)) if items.skipped else done


def retry_text(run: RunSummary) -> str:
    if run.status == "partial" and run.items:
        return counted(run.items.failed, tr("Retry {} item"), tr("Retry {} items"))
    return tr("Retry")


def preview_advice(standing: PreviewStanding) -> str:
    if standing.obstacle:
        return standing.obstacle
    if standing.is_outdated:
        return tr("The workflow has been changed since this preview. “Run for real” runs it as it was previewed.")
    draft = tr("This is a preview of a draft. “Run for real” runs that draft once, and does not save it.")
    return draft if standing.is_draft else ""
