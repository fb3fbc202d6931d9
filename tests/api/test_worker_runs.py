"""A run on a worker is a run like any other."""

import json
import sys
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.runs.steps import append, each, fail, inputs, put, read, say, step, steps, wait
from tests.support.processes import freezing_step
from tipeline.features.runs.requests import RunRequest
from tipeline.workflow.problems import UserError

OUT = "[{name: out, type: string, output: true}]"


def test_it_is_recorded_on_the_server_as_it_would_be_there(farm):
    body = steps(
        each("[a, b, c]", say("{{ x }}"), fail("when: x == 'b'"), append("{{ x }};"), more="onError: nextItem")
    )
    there = farm.run(body)
    here = farm.flows.wait(farm.start(body, name="local", top="workerLabel: Server"))

    def history(result):
        rows = farm.flows.sql("SELECT seq, step_name, loop_item, status FROM v_steps WHERE run_id = ?", result.run_id)
        logged = [line["step_name"] for line in json.loads(Path(result.log_path).read_text())["step_results"]]
        return result.status, result.items, rows, logged, farm.flows.said(result)

    assert (found := history(there)) == history(here)
    assert (found[0], len(found[3]), found[4], farm.flows.said(there)) == ("partial", 9, ["a", "b", "c"], [])
    assert farm.flows.sql("SELECT worker_id, loop_item FROM v_failures WHERE flow_name = 'flow'") == [("north", "b")]
    assert (farm.north.files / "out.txt").read_text() == (farm.services.home.files / "out.txt").read_text() == "a;c;"
    assert [*farm.north.home.scratch.iterdir(), *farm.north.home.locks.glob("*.worker")] == []


def test_it_waits_for_the_kind_of_worker_that_it_names_and_takes_no_place_here(farm, monkeypatch):
    farm.services.settings.set("maxRuns", 1)
    run = farm.start(steps(say("a")), top="workerLabel: ' SAP '\nplatform: windows")
    ticket = farm.ticket()
    monkeypatch.setattr("tipeline.features.schedules.run_queue._LEFT_TO_ITS_STARTER", timedelta(0))
    farm.flows.write(steps(say("b")), name="file")
    local = farm.services.runs.create(RunRequest(file=str(farm.flows.folder / "file.yaml"))).identifier
    farm.services.run_queue.launch_pending()
    farm.services.runs.launch(run)

    assert farm.flows.wait(local).status == "success"
    assert farm.services.runs.summary(run).current_step == "Waiting for a worker with the label “sap” on Windows"
    assert farm.services.assignments.route_of(ticket) == ("tipeline/windows/sap", False)

    monkeypatch.setattr("tipeline.features.machines.assignments.LONG_WAIT", timedelta(0))
    farm.services.assignments.note_long_waits()
    assert ["“sap” on Windows" in alert.title for alert in farm.services.alerts.list()] == [True]
    farm.services.runs.cancel(run)
    farm.services.assignments.note_long_waits()
    assert (farm.flows.wait(run).status, farm.services.alerts.list()) == ("canceled", [])
    assert (farm.services.assignments.open_tickets(), farm.north.work_on(ticket, 1)) == ([], None)


def test_values_keep_their_types_and_globals_the_cache_and_done_items_are_the_servers(farm, inbox):
    farm.services.variables.set("count", 0, type="number")
    body = steps(
        step("http.request", f'url: "{inbox.url}", allowPrivateNetwork: true', "cache: {ttl: 1h}"),
        each("[a, b]", put("_global.count", "{= _global.count | plus: 1 =}"), params="once: true"),
        step("alert.raise", 'key: k, title: "Ask ann@example.com"'),
    )
    variables = "[{name: day, type: date, visibility: public, output: true}]"
    first = farm.run(body, variables=variables, inputs={"day": date(2026, 2, 3)})
    second = farm.run(site=farm.south)

    assert (first.status, second.status, first.outputs) == ("success", "success", {"day": date(2026, 2, 3)})
    assert (len(inbox.attempts), farm.flows.sql("SELECT value FROM global_variable")) == (1, [("2",)])
    assert [(alert.title, alert.count) for alert in farm.services.alerts.list()] == [("Ask [email]", 2)]


def test_an_approval_frees_the_worker_and_another_goes_on(farm, inbox):
    asking = step("approval.request", "title: Pay?, allowSelfApproval: true")
    paused = farm.run(steps(inbox.post("before"), asking, inbox.post("after")))
    assert (paused.status, [row.title for row in farm.services.approvals.list()]) == ("paused", ["Pay?"])

    farm.services.approvals.decide(paused.identifier, True)
    ended = farm.finish(paused.identifier, farm.south)
    assert (ended.status, ended.summary.worker, inbox.received) == ("success", "south", ["before", "after"])
    assert ended.summary.elsewhere


def test_a_cancel_reaches_the_worker_and_finally_runs(farm):
    run = farm.start(steps(wait(60_000, "label: Long")), finally_=steps(append("bye")))
    working = farm.give(farm.north)
    farm.flows.until_step(run, "Long")
    farm.services.runs.cancel(run)

    assert (working.result(60), farm.flows.wait(run).status) == (None, "canceled")
    assert (farm.north.files / "out.txt").read_text() == "bye"


@pytest.mark.skipif(sys.platform == "win32", reason="it suspends a process")
def test_a_step_that_ignores_its_time_out_is_killed_there_and_on_error_still_applies(real_workers, farm):
    run = farm.start(steps(append("a;"), freezing_step("timeout: 1, onError: continue"), append("b;")))
    farm.give(farm.north).result(60)

    assert [failure.details.exception for failure in farm.flows.wait(run).failures] == ["TimeoutError"]
    assert (farm.north.files / "out.txt").read_text() == "a;b;"


def test_a_preview_lists_what_it_would_do_with_the_workers_files(farm):
    (farm.north.files / "in.txt").write_text("north's")
    result = farm.run(steps(read("in.txt", "out"), append("{{ out }}")), variables=OUT, preview=True)

    assert (result.outputs, [change.target for change in result.changes]) == (
        {"out": "north's"}, [str(farm.north.files / "out.txt")],
    )  # fmt: skip
    assert not (farm.north.files / "out.txt").exists()


def test_sub_workflows_come_from_the_server_and_one_on_its_own_goes_to_the_workers(farm):
    farm.office.install(steps(append("inner;")), name="inner")
    called = step("subtask.exec", 'identifier: "{{ which }}"')
    apart = step("subtask.exec", 'identifier: "{{ which }}", async: true')
    result = farm.run(steps(called, apart), variables=inputs(which="string"), inputs={"which": "inner"})
    child = farm.finish(farm.services.runs.list("inner").rows[0].identifier, farm.south)

    assert (result.status, child.status) == ("success", "success")
    assert [(site.files / "out.txt").read_text() for site in (farm.north, farm.south)] == ["inner;", "inner;"]


def test_companion_files_follow_the_server_unless_they_were_changed_on_the_worker(farm):
    (farm.flows.folder / "rates.txt").write_text("one")
    assert farm.run(steps(read("rates.txt", "out")), variables=OUT, top="files: [rates.txt]").outputs == {"out": "one"}
    on_server, on_worker = (next(files.rglob("rates.txt")) for files in (farm.services.home.files, farm.north.files))

    on_server.write_text("two")
    assert farm.run().outputs == {"out": "two"}
    on_worker.write_text("mine")
    assert farm.run().outputs == {"out": "mine"}
    on_server.write_text("three")
    assert "both on this worker and on the server" in farm.run().summary.error
    assert on_worker.read_text() == "mine"


def test_a_working_folder_that_the_worker_lacks_stops_the_run_before_any_step(farm, inbox):
    (share := farm.flows.folder / "share").mkdir()
    farm.services.workflows.set_folder(farm.office.install(steps(inbox.post("a"), append("a"))), str(share))
    run = farm.start()
    share.rmdir()
    stopped = farm.finish(run)
    assert (f"{share} is not on this worker" in stopped.summary.error, inbox.received) == (True, [])

    share.mkdir()
    farm.services.runs.resume(run)
    assert (farm.finish(run).status, (share / "out.txt").read_text()) == ("success", "a")


def test_undo_and_retry_go_to_the_worker_that_has_the_files(farm, monkeypatch):
    (farm.north.files / "old.bin").write_bytes(big := bytes(range(256)) * 40_000)
    loop = each("[a, b]", fail("when: x == bad"), append("{{ x }};"), more="onError: nextItem")
    first = farm.run(
        steps(step("file.remove", "src: old.bin"), loop), variables=inputs(bad="string"), inputs={"bad": "b"}
    )
    retry = farm.services.runs.retry(first.identifier, {"bad": "none"}).identifier
    assert farm.give(farm.south).result(60) == f"tipeline@{farm.north.id}"
    assert (farm.finish(retry).status, (farm.north.files / "out.txt").read_text()) == ("success", "a;b;")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="“north”, which does not answer"):  # noqa: PT012
        patch.setattr("tipeline.features.runs.remote.rollback.WAIT_SECONDS", 0)
        farm.services.runs.undo(retry)
    assert farm.services.runs.get(retry).can_undo

    (farm.north.files / "out.txt").write_text("edited")
    undone = farm.with_rollbacks(farm.north, 2, lambda: farm.services.runs.undo(retry))
    assert [change.note for change in undone.left] == ["It has been changed since."]
    (farm.north.files / "out.txt").write_text("a;b;")
    farm.with_rollbacks(farm.north, 1, lambda: farm.services.runs.undo(retry))
    farm.with_rollbacks(farm.north, 2, lambda: farm.services.runs.undo(first.identifier))
    assert {path.name: path.read_bytes() for path in farm.north.files.iterdir()} == {"old.bin": big}


def test_a_run_that_began_here_stays_here(farm):
    farm.services.settings.set("temporalAddress", "")
    stopped = farm.flows.wait(
        farm.start(steps(append("a"), fail("when: bad")), variables=inputs(bad="boolean"), inputs={"bad": True})
    )
    farm.services.settings.set("temporalAddress", "never-asked")

    assert farm.flows.resume(stopped).status == "failed"
    assert farm.flows.retry(stopped, inputs={"bad": False}).status == "success"
    assert farm.flows.sql("SELECT count(*) FROM assignment") == [(0,)]
