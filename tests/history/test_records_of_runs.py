"""The logs, views and report that real runs leave."""

import json
import os
import re
import subprocess
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

from tests.support.history import add_run
from tests.support.programs import need_program
from tipeline.db.home import Home
from tipeline.db.settings import write_setting
from tipeline.features.insights.queries import Query
from tipeline.features.runs.history.final_log import write_records
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.services import Services

SCHEMA = json.loads(files("tipeline.resources").joinpath("execution_log.schema.json").read_text())

QUOTES = """
name: Quotes
minutesSaved: 15
pipeline:
  variables:
    - {name: cars, type: array, visibility: public, value: [R1, R2, R3]}
    - {name: bad, type: string, visibility: public}
    - {name: source, type: string, visibility: public, value: price.yaml}
  actions:
    - label: Each car
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= cars =}"
        currentItem: car
        itemLabel: "{{ car }}"
        actions:
          - label: Price it
            group: subtask
            name: exec
            params: {path: price.yaml, props: {wrong: "{{ bad }}", car: "{{ car }}"}}
    - {label: Pause, group: flow, name: wait, params: {timeout: 300}}
    - {label: Read back, group: file, name: read, params: {src: "{{ source }}"}}
  onError:
    - {label: Attach the log, group: file, name: copy, params: {src: "{{ _run.logPath }}", dest: so-far.jsonl}}
  finally:
    - {label: Tidy up, group: variable, name: set, params: {name: done, value: true}}
"""
PRICE = """
name: Price
pipeline:
  variables:
    - {name: car, type: string, visibility: public}
    - {name: wrong, type: string, visibility: public}
  actions:
    - {label: Choose brand, group: flow, name: fail, when: car == wrong, params: {message: "No brand for {{ car }}"}}
"""
EXAMPLE_QUERIES = (
    """SELECT failed_at, flow_name, worker_id, step_path, loop_item, handled, message
    FROM v_failures WHERE failed_at >= datetime('now', '-1 day') ORDER BY failed_at;""",
    """SELECT flow_name, COUNT(*) AS runs, AVG(status = 'success') AS success_rate, AVG(duration_seconds) AS avg_seconds
    FROM v_runs WHERE started_at >= datetime('now', '-7 days') GROUP BY flow_name;""",
    """SELECT flow_name, step_name, action, COUNT(*) AS failures
    FROM v_failures GROUP BY flow_name, step_name, action ORDER BY failures DESC LIMIT 10;""",
    """SELECT flow_name, step_name, AVG(duration_seconds) AS avg_seconds, COUNT(*) AS runs
    FROM v_steps WHERE status = 'success' GROUP BY flow_name, step_name ORDER BY avg_seconds DESC LIMIT 10;""",
)


def run_quotes(services, folder, *, preview=False, **inputs):
    (folder / "quotes.yaml").write_text(QUOTES)
    (folder / "price.yaml").write_text(PRICE)
    request = RunRequest(file=str(folder / "quotes.yaml"), inputs=inputs, preview=preview)
    return services.runs.wait(services.runs.start(request).identifier)


def log_of(result):
    log = json.loads(Path(result.log_path).read_bytes())
    jsonschema.validate(log, SCHEMA)
    return log


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A success, a partial run, a failed one and a preview."""
    folder = tmp_path_factory.mktemp("quotes")
    with Services.open(Home(folder / "home")) as services:
        runs = [
            run_quotes(services, folder, **inputs)
            for inputs in ({}, {"bad": "R2"}, {"bad": "R3", "source": "prices.yaml"})
        ]
        run_quotes(services, folder, preview=True, bad="R1")
        yield services, folder, runs


def test_the_example_queries_give_the_right_answers_in_the_sqlite_shell(history):
    shell = [need_program("sqlite3"), "-json", "-readonly", history[0].home.database]
    failures, rates, failing, slowest = (json.loads(subprocess.check_output([*shell, sql])) for sql in EXAMPLE_QUERIES)
    assert [(row["step_path"], row["loop_item"], row["handled"]) for row in failures] == [
        ("Quotes > Each car > Price it > Choose brand", "R2", "next_item"),
        ("Quotes > Each car > Price it > Choose brand", "R3", "next_item"),
        ("Quotes > Read back", None, "stopped"),
    ]
    assert [(row["flow_name"], row["runs"], round(row["success_rate"], 3)) for row in rates] == [("Quotes", 3, 0.333)]
    assert rates[0]["avg_seconds"] > 0.3
    assert [(row["step_name"], row["failures"]) for row in failing] == [("Choose brand", 2), ("Read back", 1)]
    times = {row["step_name"]: (row["runs"], row["avg_seconds"]) for row in slowest}
    assert (times["Pause"][0], times["Price it"][0], "Choose brand" in times) == (3, 7, False)
    assert times["Pause"][1] >= 0.3


def test_final_logs_follow_the_schema_and_agree_with_the_views(history):
    services, _, runs = history
    for result, status in zip(runs, ("success", "partial", "failed"), strict=True):
        log = log_of(result)
        assert re.search(rf"logs.quotes.\d{{4}}-\d\d-\d\d.\d{{6}}_{status}\.json$", result.log_path)
        sql = f"SELECT step_path, status FROM v_steps WHERE run_id = '{result.run_id}' ORDER BY seq"
        assert [[step["path"], step["status"]] for step in log["step_results"]] == services.insights.query(
            Query(sql)
        ).rows
        for word, kind in (("successful", "success"), ("failed", "failed"), ("skipped", "skipped")):
            assert log["metrics"][f"{word}_steps"] == sum(step["status"] == kind for step in log["step_results"])


def test_a_final_log_tells_what_stopped_the_run_and_what_it_saved(history):
    success, partial, failed = map(log_of, history[2])
    assert (success["metrics"]["hours_saved"], success["variables"]["cars"]) == (0.75, ["R1", "R2", "R3"])
    assert (partial["items"], partial["has_error"]) == ({"total": 3, "done": 2, "failed": 1}, False)
    assert (failed["is_completed"], failed["has_error"]) == (False, True)
    details = failed["failure_details"]
    assert (details["failed_step_name"], details["error_type"]) == ("Read back", "Technical")
    assert details["suggested_fix"] == "If you meant price.yaml, correct the name."


def test_on_error_can_attach_the_log_so_far(history):
    last = json.loads((history[1] / "so-far.jsonl").read_text(encoding="utf-8").splitlines()[-1])
    assert (last["step_name"], last["status"]) == ("Read back", "failed")


def test_the_report_says_what_failed_and_what_followed(history):
    services, _, runs = history
    report = services.insights.report(runs[2].identifier)
    lines = report.splitlines()
    assert re.fullmatch(r"# Quotes, \d{4}-\d\d-\d\d \d\d:\d\d [+-]\d\d:\d\d \(failed\)", lines[0])
    assert lines[2:4] == [
        "- Items: 2 of 3 done, 1 failed",
        '- Failed: R3 at "Choose brand" (subflow Price, line 8), next item: No brand for R3',
    ]
    assert lines[4].startswith('- Failed: "Read back" (line 24), run stopped: ')
    assert lines[-2:] == ["- On Error: Attach the log succeeded", "- Finally: Tidy up succeeded"]
    assert services.insights.query(Query("SELECT report_md FROM v_runs WHERE status = 'failed'")).rows == [[report]]


def test_the_slowest_steps_leave_out_those_that_only_hold_others(history):
    steps = {step.step: step.executions for step in history[0].insights.slowest("1d")}
    assert (steps["Pause"], "Each car" in steps) == (3, False)


def test_a_resumed_run_replaces_its_final_log_and_report(services, tmp_path):
    failed = run_quotes(services, tmp_path, source="missing.txt")
    services.runs.resume(failed.identifier, ResumeRequest({"source": "price.yaml"}))
    resumed = services.runs.wait(failed.identifier)
    assert [str(path) for path in services.home.logs.rglob("*.json")] == [resumed.log_path]
    log = log_of(resumed)
    assert (log["status"], log["attempt"], log["failure_details"]) == ("success", 2, None)
    assert "- No failures\n- Resumed after 1 earlier failure\n- Finally" in services.insights.report("last")


def test_a_second_final_log_of_the_same_second_gets_a_number(services):
    first = add_run(services, "Twin")
    for run in (first, add_run(services, "Twin", started_at=first.started_at), first):
        write_records(services.store, run.id)
    assert sorted(path.name[7:] for path in services.home.logs.rglob("*.*")) == ["success-2.json", "success.json"]


BULKY = """
name: Bulky
pipeline:
  actions:
    - {group: file, name: read, params: {src: bulk.txt}, destination: text}
    - {group: flow, name: fail, params: {message: Kept for resuming}}
"""


@pytest.mark.usefixtures("real_workers")
def test_the_home_stays_under_its_size_limit_while_runs_go_on_and_a_page_is_open(services, tmp_path):
    write_setting(services.store, "historySizeMb", 4)
    (tmp_path / "bulk.txt").write_text(os.urandom(500_000).hex())
    (tmp_path / "bulky.yaml").write_text(BULKY)
    services.processes.keep_spare()
    services.change_feed.subscribe(lambda _: (services.runs.list(), services.insights.overview("7d")))
    sizes = []
    for _ in range(7):
        services.runs.wait(services.runs.start(RunRequest(file=str(tmp_path / "bulky.yaml"))).identifier)
        sizes.append(sum(path.stat().st_size for path in services.home.root.rglob("*") if path.is_file()))
    assert sizes[-1] > 2_000_000
    assert min(sizes[-2:]) < 6_000_000  # A reader may keep the write-ahead log from being emptied once.
    assert 2 <= services.runs.list().total <= 4
    assert services.runs.get("last").can_resume
