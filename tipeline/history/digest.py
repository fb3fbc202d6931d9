"""The morning digest: what all workflows did since a time, with what needs a person first."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from tipeline.history.report import failure_words, inline, items_words, local_minute, standing_failures
from tipeline.store.runs import Pipeline

_MOST_RUNS = 5
_MOST_FAILURES = 3
_TROUBLE = ("failed", "interrupted", "partial", "paused")
_WORDS = {"success": "succeeded", "partial": "partly done", "paused": "waiting", "pending": "about to start"}


def digest(since: datetime, flow: str | None = None) -> str:
    """Of the runs that started or ended since then, and those still waiting. Call it inside a transaction."""
    recent = (Pipeline.started_at >= since) | (Pipeline.finished_at >= since) | (Pipeline.status == "paused")
    query = Pipeline.select(
        *(Pipeline.identifier, Pipeline.run_id, Pipeline.flow_name, Pipeline.state, Pipeline.started_at),
        *(Pipeline.items_total, Pipeline.items_done, Pipeline.items_failed, Pipeline.failure_id, Pipeline.question),
        Pipeline.retry_of_id,
        Pipeline.id,
    ).where(recent, Pipeline.preview == 0, *([Pipeline.flow_name == flow] if flow else []))
    runs = sorted(query.namedtuples(), key=lambda run: run.started_at, reverse=True)  # SQLite would scan to sort.
    retried = {run.retry_of_id for run in runs}
    by_flow: dict[str, list[Any]] = defaultdict(list)
    for run in runs:
        by_flow[run.flow_name].append(run)
    lines = [f"# Since {local_minute(since)}: {_tally(runs)}"]
    calm = []
    for name, own in sorted(by_flow.items(), key=lambda entry: entry[0].casefold()):
        if troubled := [run for run in own if run.state in _TROUBLE]:
            lines += ["", f"## {inline(name)}: {_tally(own)}"]
            for run in troubled[:_MOST_RUNS]:
                lines += _run_lines(run, run.id in retried)
            if len(troubled) > _MOST_RUNS:
                lines.append(f"- And {len(troubled) - _MOST_RUNS:,} earlier")
        else:
            done = sum(run.items_done or 0 for run in own)
            calm.append(f"- {inline(name)}: {_tally(own)}" + (f"; items done: {done:,}" if done else ""))
    return "\n".join([*lines, *(["", "## Nothing to do", *calm] if calm else [])]) + "\n"


def _tally(runs: list[Any]) -> str:
    if not runs:
        return "no runs"
    counts = Counter(run.state for run in runs)
    states = sorted(counts, key=lambda state: (*_TROUBLE, state).index(state))
    parts = (f"{counts[state]:,} {_WORDS.get(state, state)}" for state in states)
    return ", ".join([f"{len(runs):,} {'run' if len(runs) == 1 else 'runs'}", *parts])


def _run_lines(run: Any, retried: bool) -> Iterator[str]:
    facts = [_WORDS.get(run.state, run.state), *(["since retried"] if retried else [])]
    if run.items_total is not None:
        facts.append(f"items: {items_words(run.items_total, run.items_done or 0, run.items_failed or 0)}")
    yield f"- {run.started_at.astimezone():%Y-%m-%d %H:%M} (run {run.run_id}): {'; '.join(facts)}"
    if run.state == "paused" and run.question:
        yield f"  - {inline(run.question['message'])}"
        return
    failures, count = standing_failures(run.identifier, run.failure_id, _MOST_FAILURES)
    yield from (f"  - {failure_words(failure)}" for failure in failures)
    if rest := count - len(failures):
        yield f"  - And {rest:,} more"
    if failures and not retried and (fix := failures[0].details.get("suggested_fix")):
        yield f"  - What to do: {inline(fix)}"
