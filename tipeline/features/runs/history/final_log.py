"""The complete record of a run that has ended: one JSON file, streamed from the live log."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from tipeline.connectors.atomic_files import put_in_place, temporary_file
from tipeline.db.database import Store
from tipeline.db.models.runs import FailureRecord, RunRecord, VariableRecord
from tipeline.features.runs.history.live_log import live_log_path, whole_lines
from tipeline.features.runs.history.report import run_report
from tipeline.features.runs.history.warnings import warnings_of

SCHEMA_ID = "urn:tipeline:execution-log:1"


def write_records(store: Store, run_pk: int) -> None:
    """Write or replace the final log, and set the run's `log_path` and `report_md`."""
    with store.reading():
        run = RunRecord.get_by_id(run_pk)
        head = _head(run)
        report = run_report(run)
    root = store.home.root
    live = root / (run.live_log or live_log_path(run.flow_name, run.run_id, run.started_at))
    earlier = root / run.log_path if run.log_path else None
    path = _write(live, run, head, earlier)
    with store.writing():
        relative = path.relative_to(root).as_posix()
        RunRecord.update(log_path=relative, report_md=report).where(RunRecord.id == run_pk).execute()
    if earlier and earlier != path:
        earlier.unlink(missing_ok=True)


def _write(live: Path, run: RunRecord, head: dict[str, Any], earlier: Path | None) -> Path:
    live.parent.mkdir(parents=True, exist_ok=True)
    with temporary_file(live.parent) as temporary:
        with temporary.open("wb") as file:
            file.writelines(_document(head, whole_lines(live)))
        path = _claim(live.parent, f"{run.started_at.astimezone():%H%M%S}_{run.state}", earlier)
        put_in_place(temporary, path)
    return path


def _document(head: dict[str, Any], lines: Iterator[bytes]) -> Iterator[bytes]:
    yield msgspec.json.format(msgspec.json.encode(head)).removesuffix(b"\n}") + b',\n  "step_results": ['
    separator = b"\n    "
    for line in lines:
        yield separator + line
        separator = b",\n    "
    yield b"\n  ]\n}\n"


def _claim(folder: Path, stem: str, own: Path | None) -> Path:
    """Reserves a file name that no other run has, even if another run ends at the same moment."""
    numbers = count(2)
    path = folder / f"{stem}.json"
    while path != own:
        try:
            path.touch(exist_ok=False)
            break
        except FileExistsError:
            path = folder / f"{stem}-{next(numbers)}.json"
    return path


def _head(run: RunRecord) -> dict[str, Any]:
    failure = FailureRecord.get_or_none(FailureRecord.id == run.failure_id) if run.status != "completed" else None
    variables = VariableRecord.select().where(VariableRecord.pipeline == run.id).order_by(VariableRecord.id)
    items = {"total": run.items_total, "done": run.items_done or 0, "failed": run.items_failed or 0}
    return {
        "$schema": SCHEMA_ID,
        "flow_name": run.flow_name,
        "run_id": run.run_id,
        "execution_id": run.identifier,
        "tipeline_version": run.tipeline_version,
        "worker_id": run.worker_id,
        "status": run.state,
        "trigger": run.trigger,
        "warnings": warnings_of(run),
        "attempt": run.attempt,
        "items": None if run.items_total is None else items,
        "start_time": run.started_at.astimezone().isoformat(" ", "microseconds"),
        "is_completed": run.status == "completed",
        "has_error": run.status == "failed",
        "failure_details": failure and _failure_details(failure),
        "metrics": {
            "total_steps": run.step_count,
            "successful_steps": run.step_count - run.failed_step_count - run.skipped_step_count,
            "failed_steps": run.failed_step_count,
            "skipped_steps": run.skipped_step_count,
            "total_duration_seconds": run.duration_seconds or 0.0,
            "hours_saved": round(run.minutes_saved / 60, 4),
        },
        "variables": {variable.name: _value(variable.value) for variable in variables},
    }


def _failure_details(failure: FailureRecord) -> dict[str, Any]:
    details = failure.details
    return {
        "failed_step_id": details.get("step_id"),
        "failed_step_name": failure.step_name,
        "action": failure.action,
        "error_type": failure.error_type,
        "exception_class": details.get("exception"),
        "error_message": failure.message,
        "root_cause": details.get("root_cause", ""),
        "suggested_fix": details.get("suggested_fix", ""),
        "screenshot_path": details.get("screenshot", ""),
        "section": details.get("section", "steps"),
    }


def _value(stored: str | None) -> Any:
    try:
        return stored and msgspec.json.decode(stored)
    except msgspec.DecodeError:
        return stored
