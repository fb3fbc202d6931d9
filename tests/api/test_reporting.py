"""One home reports its own runs to another."""

from pathlib import Path

import pytest

from tests.runs.steps import call, each, fail, group, inputs, put, say, step, steps, wait, when
from tests.support.runs import Flows, until
from tipeline.features.machines.connections import ConnectionForm
from tipeline.services import Services


@pytest.fixture
def flows(office, tmp_path):
    office.add_connection("worker")
    return Flows(office.here, tmp_path)


def view(flows, name):
    """Without the numbers that each database gives its own rows, and the moment at which a row was written."""
    own = ("failure_id", "step_result_id", "failed_at", "ended_at")
    columns = [column for (column,) in flows.sql("SELECT name FROM pragma_table_info(?)", name) if column not in own]
    return sorted(flows.sql(f"SELECT {', '.join(columns)} FROM {name}"), key=str)


def test_runs_of_every_ending_look_the_same_on_both_machines(office, flows):
    flows.write(steps(group(fail(message="Inside"))), name="inner")
    item = when("{{ x }}", "eq", "B", call("inner")), each("[1, 2]", put("y", "{{ z }}"), name="z", label="")
    flows.run(
        steps(each("[A, B, C]", *item, more="onError: nextItem"), fail("onError: continue"), say("a", "when: 1 == 2"))
    )
    flows.run(steps(group(call("inner"))), on_error=steps(say("Oh")), finally_=steps(say("End")))
    flows.write(steps(wait(60_000, "label: Rest")))
    flows.until_step(run := flows.start(), "Rest")
    office.here.runs.cancel(run)
    flows.wait(run)
    flows.run(steps(say("Only a preview")), preview=True)
    office.here.connections.send()
    assert len(view(office.flows, "v_runs")) == 3
    for name in ("v_failures", "v_steps", "v_runs", "v_flows"):
        assert view(office.flows, name) == view(flows, name), name


def test_the_outbox_outlasts_being_offline_and_a_restart_and_sends_the_last_ending(office, flows):
    office.cut()
    first = flows.run(steps(group(fail("when: bad == 'yes'"))), variables=inputs(bad="string"), inputs={"bad": "yes"})
    office.here.connections.send()
    (row,) = office.here.connections.list()
    assert (row.waiting, "cannot be reached" in row.problem) == (1, True)
    office.mend()
    with Services.open() as restarted:
        restarted.connections.send()
    assert office.services.runs.summary(first.identifier).status == "failed"
    flows.resume(first, variables={"bad": "no"})
    office.here.connections.send()
    assert [(run.status, run.attempt) for run in office.services.runs.list().rows] == [("success", 2)]
    assert view(office.flows, "v_failures") == view(flows, "v_failures")
    assert [(row.waiting, row.problem) for row in office.here.connections.list()] == [(0, None)]


def test_a_revoked_token_keeps_the_runs_until_there_is_a_new_one(office, flows):
    flows.run(steps(say("a")))
    office.services.tokens.revoke("worker")
    office.here.connections.send()
    assert "revoked" in office.here.connections.list()[0].problem
    office.here.connections.save(ConnectionForm("Worker", office.address, office.token("worker"), reports=True))
    office.here.connections.send()
    assert office.services.runs.list().total == 1


def test_a_lost_log_is_named_and_an_overlong_one_goes_with_its_failures(office, flows, monkeypatch):
    monkeypatch.setattr("tipeline.features.machines.telemetry.client.MOST_LOG_BYTES", 16_000)
    Path(flows.run(steps(say("a"))).log_path).unlink()
    long = flows.run(steps(each(str(list(range(30))), when("{{ x }}", "eq", "7", fail()), more="onError: nextItem")))
    office.here.connections.send()
    assert "log has been deleted" in office.here.alerts.list()[0].message
    far = office.services.runs.get("last")
    assert (far.items, far.summary.step_count) == (long.items, long.summary.step_count)
    assert [failure.item for failure in far.failures] == ["7"]


def test_a_long_lived_process_beats_and_sends_by_itself(office, flows, monkeypatch):
    monkeypatch.setattr("tipeline.features.machines.telemetry.outbox._LOOK_SECONDS", 0.05)
    flows.write(steps(step("flow.wait", "timeout: 60000")))
    with office.here.reporter.running(office.here.change_feed):
        run = flows.start()
        until(lambda: [(m.status, m.current_task) for m in office.services.machines.list()] == [("busy", "flow")])
        office.here.runs.cancel(run)
        until(lambda: office.services.runs.list().total and office.services.machines.list()[0].status == "online")
