"""A history written straight into the tables, for what real runs cannot give quickly: old, many or remote runs."""

import itertools
import json
from datetime import timedelta

from tipeline.db.models.runs import ROW_SPAN, BlockRecord, FailureRecord, RunRecord, StepRecord
from tipeline.db.times import now, time_text

_NUMBERS = itertools.count()
_STATUS = {"success": "completed", "partial": "completed", "interrupted": "failed"}


def add_run(
    services, flow, state="success", *, hours_ago=1.0, seconds=2.0, steps=(), failures=(), log_bytes=0, **columns
):
    """`steps` are (name, seconds, times), and `failures` are (step, item, message)."""
    started = now() - timedelta(hours=hours_ago)
    letters = "".join(chr(97 + number // 26**place % 26) for number in [next(_NUMBERS)] for place in range(4))
    run_id = f"{started:%Y%m%dT%H%M%S}-{letters}"
    facts = {
        "status": _STATUS.get(state, state),
        "interrupted": state == "interrupted",
        "origin": flow,
        "worker_id": "desk",
        "trigger": "manual",
        "started_at": started,
        "duration_seconds": seconds,
        "finished_at": None if state in ("pending", "running", "paused") else started + timedelta(seconds=seconds),
        "step_count": sum(times for *_, times in steps),
        "failure_count": len(failures),
    }
    if state == "partial":
        facts |= {"items_total": 10 + len(failures), "items_done": 10, "items_failed": len(failures) or 1}
    if log_bytes:
        facts["live_log"] = f"logs/{flow}/{started:%Y-%m-%d}/{started:%H%M%S}_{run_id}.jsonl"
        (services.home.root / facts["live_log"]).parent.mkdir(parents=True, exist_ok=True)
        (services.home.root / facts["live_log"]).write_bytes(b" " * log_bytes)
    with services.store.writing():
        run = RunRecord.create(flow_name=flow, run_id=run_id, **facts | columns)
        results = _add_steps(services, run, steps)
        for step, item, message in failures:
            stopped = item is None and state != "success"
            failure = FailureRecord.create(
                execution_id=run.identifier,
                step_result_id=results.get(step),
                failed_at=started,
                flow_name=flow,
                worker_id=run.worker_id,
                step_name=step,
                action="file.read",
                error_type="Technical",
                handled="stopped" if stopped else "next_item" if item else "continued",
                message=message,
                details={"v": 1, "loop_item": item, "step_path": f"{flow} > {step}", "suggested_fix": "Correct it."},
            )
            if stopped:
                RunRecord.update(failure_id=failure.id).where(RunRecord.id == run.id).execute()
    return run


def _add_steps(services, run, steps):
    base, at, rows, results = run.id * ROW_SPAN, time_text(run.started_at), [], {}
    BlockRecord.insert(id=base, pipeline=run, kind="steps", status="done", started_at=at).execute()
    for number, (name, seconds, times) in enumerate(steps):
        facts = {"name": name, "path": f"{run.flow_name} > {name}", "runs": times, "seconds": seconds * times}
        facts |= {"id": base + number, "identifier": name, "action": "file.read", "section": "steps"}
        StepRecord.insert(pipeline=run, **facts).execute()
        results[name] = base + len(rows)
        rows += [
            (base + seq, run.id, base, number, name, json.dumps(f"result {seq}"), at, base + number, seq + 1, seconds)
            for seq in range(len(rows), len(rows) + times)
        ]
    services.store.database.cursor().executemany(
        """INSERT INTO pipeline_action (id, pipeline_id, block_id, position, identifier, result, started_at, step_id,
        seq, duration_seconds, status) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'completed')""",
        rows,
    )
    return results
