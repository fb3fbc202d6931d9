"""The reporting protocol, as another program speaks it."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.support.reports import START, kinenix_log, line
from tipeline.db.times import now
from tipeline.features.runs.history.outline import OutlineView


@pytest.fixture
def http(office):
    return office.http("worker")


def report(http, log, worker="rpi4"):
    return http.post("/telemetry", json={"worker_id": worker, "payload": log})


def test_a_kinenix_run_lands_in_the_views_and_on_the_run_page(office, http):
    answer, sql = report(http, kinenix_log()).json(), office.flows.sql
    run = answer["execution_id"]
    assert answer == {"status": "recorded", "execution_id": run}
    columns = "worker_id, failed_at, step_path, subflow, loop_item, loop_index, handled, message, suggested_fix"
    at = "2026-09-11 14:39:34.250000"
    assert sql(f"SELECT {columns} FROM v_failures ORDER BY failure_id") == [
        ("rpi4", at, "Invoices > Each > Check > Refuse", "Check", "B2", 2, "continued", "No amount", "How"),
        ("rpi4", at, "Invoices > Read Rates", None, None, None, "stopped", "No rates.csv", "How"),
    ]
    assert sql("SELECT status, ended_at, items_failed, step_count, failure_count, failed_step_name FROM v_runs") == [
        ("failed", "2026-09-11 14:39:35.500000", 1, 9, 2, "Read Rates")
    ]
    assert sql("SELECT step_name, status, skipped_reason FROM v_steps WHERE seq = 1") == [
        ("Refuse", "skipped", "Not met")
    ]
    assert "Worker: rpi4, Kinenix 0.4.0b1" in sql("SELECT report_md FROM v_runs")[0][0]
    timeline, result = office.services.run_details, office.services.runs.get(run)
    outline = [(row.depth, row.name, row.status) for row in timeline.outline(run, OutlineView()).rows]
    assert outline[:3] == [(0, "Each", "troubled"), (1, "A1", "done"), (1, "B2", "failed")]
    assert (timeline.strip(run).marks, timeline.detail(run).failure.message) == ("dfd", "No rates.csv")
    assert (result.summary.elsewhere, result.can_resume, result.can_retry, result.can_undo) == (
        True,
        False,
        False,
        False,
    )


def test_a_run_sent_twice_is_stored_once_and_the_later_attempt_wins(office, http):
    later = kinenix_log() | {"attempt": 2, "has_error": False, "failure_details": None, "items": None}
    answers = {report(http, log).json()["execution_id"] for log in (kinenix_log(), kinenix_log(), later, kinenix_log())}
    assert office.flows.sql("SELECT execution_id, status FROM v_runs") == [(*answers, "success")]
    assert office.flows.sql("SELECT count(*) FROM v_steps") == [(9,)]
    office.services.tokens.allow("worker", ["another"])
    assert report(http, kinenix_log(), "another").json()["execution_id"] not in answers


def test_a_log_of_an_older_worker_keeps_no_outputs_and_marks_only_what_stopped_it(office, http):
    def old(step_id, status, **more):
        return {"step_id": step_id, "step_name": step_id.upper(), "status": status, "duration_seconds": 1} | more

    steps = [old("a", "success", output="unredacted"), old("b", "failed", error_message="B"), old("c", "failed")]
    log = {"flow_name": "Old", "start_time": START[:19], "has_error": True, "step_results": steps}
    log |= {"failure_details": {"failed_step_id": "c", "root_cause": "Why"}, "variables": {"v": "unredacted"}}
    assert report(http, log).json() == report(http, log).json()
    sql = office.flows.sql
    assert sql("SELECT step_name, handled, root_cause FROM v_failures ORDER BY 1") == [
        ("B", None, ""),
        ("C", "stopped", "Why"),
    ]
    assert sql("SELECT output FROM v_steps UNION SELECT value FROM pipeline_variable") == [(None,)]


def test_what_is_no_log_is_refused_and_costs_the_runs_beside_it_nothing(office, http):
    nested = [line(" > ".join("s" * depth)) for depth in range(200, 0, -1)]
    changes = (
        {"start_time": "0001-01-01 00:00:00+07:00"},
        {"attempt": 2**70},
        {"flow_name": ""},
        {"step_results": nested},
    )
    bad = [{}, None, [], *(kinenix_log("bad") | change for change in changes)]
    good = [kinenix_log(f"run-{number}") for number in range(len(bad))]
    with ThreadPoolExecutor(8) as threads:
        mixed = [log for pair in zip(bad, good, strict=True) for log in pair]
        assert [a.status_code for a in threads.map(lambda log: report(http, log), mixed)] == [422, 200] * len(bad)
    assert office.services.runs.list().total == len(good)
    assert [http.post("/telemetry", content=body).status_code for body in (b"", b"\xff", b"[" * 100_000)] == [422] * 3
    assert http.post("/heartbeat", json={"name": "no id"}).status_code == 422
    assert http.post("/heartbeat", content=iter([b" " * 20_000])).status_code == 413


def test_heartbeats_show_online_busy_and_offline_with_one_alert_for_each_silence(office, http, monkeypatch):
    office.services.tokens.allow("worker", ["a", "b"])
    services = office.services
    http.post("/heartbeat", json={"worker_id": "a", "name": "Desk", "cpu_percent": 3, "ram_usage": 41.5})
    http.post("/heartbeat", json={"worker_id": "b", "current_task": "Invoices", "ram_usage": "1 / 4 GB"})
    assert [(m.name, m.status, m.ip_address) for m in services.machines.list()] == [
        ("b", "busy", "127.0.0.1"),
        ("Desk", "online", "127.0.0.1"),
    ]
    assert office.flows.sql("SELECT id, status FROM workers ORDER BY id") == [("a", "online"), ("b", "busy")]
    monkeypatch.setattr("tipeline.features.machines.service.now", lambda: now() + timedelta(seconds=91))
    services.machines.note_silence()
    assert ({m.status for m in services.machines.list()}, services.alerts.list()) == ({"offline"}, [])
    services.machines._attentive_since -= 90
    for _ in range(2):
        services.machines.note_silence()
    assert {(a.title, a.count) for a in services.alerts.list()} == {
        ("“Desk” has gone silent", 1),
        ("“b” has gone silent", 1),
    }
    http.post("/heartbeat", json={"worker_id": "a"})
    services.machines.forget("b")
    assert (services.alerts.list(), [m.status for m in services.machines.list()]) == ([], ["online"])
