"""The morning digest: what all workflows did since a time, with what needs a person first."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from tipeline.db.models.journal import Alert
from tipeline.db.models.runs import RunRecord
from tipeline.features.run_status import WENT_WRONG
from tipeline.features.runs.history.lookup import ended_since
from tipeline.features.runs.history.report import (
    failure_words,
    inline,
    items_words,
    local_minute,
    question_lines,
    standing_failures,
    warning_lines,
)
from tipeline.features.runs.history.warnings import warning_count, warnings_of

_MOST_RUNS = 5
_MOST_WAITING = 50
_MOST_ALERTS = 50
_MOST_COMPARED = 200
_MOST_DETAILS = 3
_TROUBLE = (*WENT_WRONG, "paused")
_WORDS = {"success": "succeeded", "partial": "partly done", "paused": "waiting", "pending": "about to start"}


def digest(since: datetime, flow: str | None = None, *, without_alert: int | None = None) -> str:
    """Returns a Markdown digest of the runs and alerts that are newer or still open. Call it inside a transaction."""
    runs, alerts = _runs(since, flow), [alert for alert in _alerts(since, flow) if alert.id != without_alert]
    retried = {run.retry_of_id for run in runs}
    runs_by_flow, alerts_by_flow = _by_flow(runs), _by_flow(alerts)
    lines = [f"# Since {local_minute(since)}: {_tally(runs, alerts)}"]
    if general := alerts_by_flow.pop("", None):
        lines += ["", "## Alerts", *_alert_lines(general)]
    warned, calm = [], []
    for name in sorted(runs_by_flow.keys() | alerts_by_flow.keys(), key=str.casefold):
        own, own_alerts = runs_by_flow[name], alerts_by_flow[name]
        title = f"{inline(name)}: {_tally(own, own_alerts)}"
        section = ["", f"## {title}", *_alert_lines(own_alerts), *_notable_runs(own, retried)]
        if own_alerts or any(run.state in _TROUBLE for run in own):
            lines += section
        elif any(run.warned for run in own):
            warned += section
        else:
            done = sum(run.items_done or 0 for run in own)
            calm.append(f"- {title}" + (f"; items done: {done:,}" if done else ""))
    return "\n".join([*lines, *warned, *(["", "## Nothing to do", *calm] if calm else [])]) + "\n"


def _runs(since: datetime, flow: str | None) -> list[Any]:
    """Returns the runs that started or ended since then, or are paused, newest first."""
    recent = (RunRecord.started_at >= since) | ended_since(since) | (RunRecord.status == "paused")
    query = RunRecord.select(
        *(RunRecord.identifier, RunRecord.run_id, RunRecord.flow_name, RunRecord.state, RunRecord.started_at),
        *(
            RunRecord.items_total,
            RunRecord.items_done,
            RunRecord.items_failed,
            RunRecord.failure_id,
            RunRecord.question,
        ),
        *(RunRecord.retry_of_id, RunRecord.id, warning_count().alias("warned")),
    ).where(recent, RunRecord.preview == 0, *([RunRecord.flow_name == flow] if flow else []))
    # With ORDER BY, SQLite would scan the whole table.
    return sorted(query.namedtuples(), key=lambda run: run.started_at, reverse=True)


def _alerts(since: datetime, flow: str | None) -> list[Alert]:
    """Returns the open alerts, and workflows' recently closed ones: a late run does not undo a missed deadline."""
    wanted = Alert.resolved_at.is_null() | ((Alert.updated_at >= since) & (Alert.flow_name != ""))
    query = Alert.select().where(wanted, *([Alert.flow_name == flow] if flow else []))
    return list(query.order_by(Alert.resolved_at.is_null(False), Alert.updated_at.desc()))


def _by_flow(rows: list[Any]) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.flow_name or ""].append(row)
    return groups


def _tally(runs: list[Any], alerts: list[Alert]) -> str:
    counts = Counter(run.state for run in runs)
    states = sorted(counts, key=lambda state: (*_TROUBLE, state).index(state))
    parts = [_counted(len(runs), "run") if runs else "no runs"]
    parts += (f"{counts[state]:,} {_WORDS.get(state, state)}" for state in states)
    if warned := sum(bool(run.warned) for run in runs):
        parts.append(f"{warned:,} with warnings")
    if still_open := sum(alert.resolved_at is None for alert in alerts):
        parts.append(_counted(still_open, "open alert"))
    return ", ".join(parts)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _alert_lines(alerts: list[Alert]) -> Iterator[str]:
    for alert in alerts[:_MOST_ALERTS]:
        facts = ["alert, since closed" if alert.resolved_at else "open alert"]
        facts += [f"{alert.count:,} times"] if alert.count > 1 else []
        yield f"- {_minute(alert.updated_at)} ({', '.join(facts)}): {inline(alert.title)}"
        if alert.message.strip():
            yield f"  - {inline(alert.message)}"
    if len(alerts) > _MOST_ALERTS:
        yield f"- And {len(alerts) - _MOST_ALERTS:,} more"


def _notable_runs(runs: list[Any], retried: set[int]) -> Iterator[str]:
    """Lists waiting, failed and warned runs. Each kind has its own limit, so many failures cannot hide a question."""
    waiting = [run for run in runs if run.state == "paused"]
    failed = [run for run in runs if run.state in _TROUBLE and run.state != "paused"]
    warned = [run for run in runs if run.state not in _TROUBLE and run.warned]
    kinds = ((waiting, waiting[:_MOST_WAITING]), (failed, failed[:_MOST_RUNS]), (warned, _unlike(warned)[:_MOST_RUNS]))
    for every, shown in kinds:
        for run in shown:
            yield _run_line(run, run.id in retried)
            yield from (f"  - {line}" for line in _details(run, run.id in retried))
        if rest := len(every) - len(shown):
            yield f"- And {rest:,} earlier"


def _unlike(runs: list[Any]) -> list[Any]:
    """Keeps the newest run for each set of warnings, so that an hourly warning does not hide a rare one."""
    newest: dict[tuple[str, ...], Any] = {}
    for run in runs[:_MOST_COMPARED]:
        newest.setdefault(tuple(warnings_of(RunRecord.get_by_id(run.id))), run)
    return list(newest.values())


def _run_line(run: Any, retried: bool) -> str:
    facts = [_WORDS.get(run.state, run.state), *(["since retried"] if retried else [])]
    if run.items_total is not None:
        facts.append(f"items: {items_words(run.items_total, run.items_done or 0, run.items_failed or 0)}")
    return f"- {_minute(run.started_at)} (run {run.run_id}): {'; '.join(facts)}"


def _details(run: Any, retried: bool) -> Iterator[str]:
    if run.state == "paused" and run.question:
        yield from question_lines(run.question, run.run_id)
    elif run.state in _TROUBLE:
        failures, count = standing_failures(run.identifier, run.failure_id, _MOST_DETAILS)
        yield from map(failure_words, failures)
        if rest := count - len(failures):
            yield f"And {rest:,} more"
        if failures and not retried and (fix := failures[0].details.get("suggested_fix")):
            yield f"What to do: {inline(fix)}"
    if run.warned:
        yield from warning_lines(RunRecord.get_by_id(run.id), _MOST_DETAILS)


def _minute(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
