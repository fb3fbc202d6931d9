"""A run's status changes only in one module, and only along its table."""

import ast
import re
from pathlib import Path
from typing import get_args

import pytest

import tipeline
from tests.runs.steps import say, steps
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs import lifecycle

STATUSES = get_args(lifecycle.StoredStatus)
ALLOWED = {
    "pending": "pending running failed canceled",
    "running": "pending paused completed failed canceled",
    "paused": "pending running failed canceled",
    "completed": "",
    "failed": "pending running",
    "canceled": "pending running",
}


def test_each_change_of_status_is_made_or_refused_as_the_table_says(services, flows):
    run = flows.run(steps(say("Hello"))).identifier
    made = {status: [] for status in STATUSES}
    with services.store.writing():
        run_pk = RunRecord.get(RunRecord.identifier == run).id
        for before, after in ((before, after) for before in STATUSES for after in STATUSES):
            RunRecord.update(status=before).execute()
            try:
                if after == "running":
                    lifecycle.start(run_pk)
                elif after == "pending":
                    lifecycle.wait_for_worker(run_pk, "a worker")
                else:
                    lifecycle.stop(run_pk, after)
            except lifecycle.IllegalTransition:
                assert RunRecord.get_by_id(run_pk).status == before
            else:
                made[before].append(RunRecord.get_by_id(run_pk).status)
    assert {before: " ".join(after) for before, after in made.items()} == ALLOWED


def test_a_completed_run_is_not_marked_as_interrupted(services, flows):
    flows.run(steps(say("Hello")))
    with services.store.writing(), pytest.raises(lifecycle.IllegalTransition):
        lifecycle.interrupt_all(services.store.database.connection(), ["completed"])


def may_write_status(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return bool(re.search(r"INTO pipeline\b|UPDATE (\w+\.)?pipeline SET.*\bstatus\b", node.value, re.DOTALL))
    if not isinstance(node, ast.Call):
        return False
    writes = re.fullmatch(r"RunRecord\.(update|create|insert\w*|replace\w*)", ast.unparse(node.func))
    return bool(writes) and (bool(node.args) or any(keyword.arg in ("status", None) for keyword in node.keywords))


def test_no_other_module_writes_a_status():
    texts = {path: path.read_text("utf-8") for path in Path(tipeline.__file__).parent.rglob("*.py")}
    suspects = {path: text for path, text in texts.items() if "RunRecord" in text or "pipeline" in text}
    writers = [path.name for path, text in suspects.items() if any(map(may_write_status, ast.walk(ast.parse(text))))]
    assert writers == ["lifecycle.py"]
