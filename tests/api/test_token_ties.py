"""A worker's token speaks for its own machine, and gets the runs of its own labels."""

import pytest

from tests.runs.steps import append, fail, say, steps
from tests.support.reports import kinenix_log
from tipeline.api.rpc_client import LinkDown
from tipeline.api.worker_agent import WorkerAgent
from tipeline.db.models.assignments import Assignment
from tipeline.db.models.machines import Token, TokenMachine
from tipeline.features.machines.telemetry.client import TelemetryClient
from tipeline.workflow.problems import UserError

REWRITTEN = {"attempt": 2, "has_error": False, "failure_details": None, "items": None}


@pytest.fixture
def report(office):
    http, tokens = office.http(), {}

    def send(token, machine, **changes):
        tokens[token] = tokens.get(token) or office.token("worker", token)
        body = {"worker_id": machine, "payload": kinenix_log() | changes}
        return http.post("/telemetry", json=body, headers={"X-API-Key": tokens[token]}).status_code

    return send


def as_in_0_1_0(services):
    with services.store.writing():
        Token.update(predates_ties=True, labels=[]).execute()
        TokenMachine.delete().execute()


def test_a_token_reports_under_its_own_name_and_its_first_machines(office, report):
    assert [report("bot-1", machine) for machine in ("PC-1", "bot-1", "pc-1", "PC-9")] == [200, 200, 200, 403]
    assert [report("bot-2", machine, **REWRITTEN) for machine in ("PC-1", "pc-1", "bot-1", "PC-2")] == [403] * 3 + [200]
    assert office.flows.sql("SELECT worker_id FROM v_runs WHERE status = 'success'") == [("PC-2",)]
    assert office.http("worker").post("/heartbeat", json={"worker_id": "PC-1"}).status_code == 403


def test_only_an_administrator_passes_a_machine_on(office, report):
    report("old", "PC-1")
    office.services.tokens.revoke("old")
    assert report("new", "PC-1", **REWRITTEN) == 403
    assert office.services.tokens.allow("new", ["PC-1"]).machines == ["PC-1"]
    assert report("new", "PC-1", **REWRITTEN) == 200


def test_a_token_of_0_1_0_keeps_the_machines_that_shared_it(office, report):
    report("shared", "PC-1")
    report("other", "PC-3")
    as_in_0_1_0(office.services)
    assert report("made-later", "PC-1", **REWRITTEN) == 403
    assert [report("shared", "PC-1"), report("shared", "PC-2"), report("other", "PC-1")] == [200, 200, 403]


def test_a_labelled_run_and_its_secrets_go_only_to_a_token_with_the_label(farm):
    farm.services.tokens.allow("north", labels=["SAP, Excel"])
    run = farm.start(steps(say("a")), top="workerLabel: Sap")
    with pytest.raises(LinkDown, match="does not have the label “sap”"):
        farm.south.work_on(farm.ticket(), 1e12)
    with pytest.raises(LinkDown, match="does not speak for the machine “north”"):
        WorkerAgent(farm.office.here, farm.south.server, "north").work_on(farm.ticket(), 1e12)
    with TelemetryClient(farm.south.server) as server, pytest.raises(UserError, match="token allow south --label sap"):
        server.check("south", ["sap"])
    assert farm.finish(run).status == "success"


def test_a_token_of_0_1_0_keeps_the_labels_that_its_machine_has_served(farm):
    farm.services.tokens.allow("north", labels=["sap"])
    farm.run(steps(say("a")), top="workerLabel: sap")
    as_in_0_1_0(farm.services)
    run = farm.start()
    with pytest.raises(LinkDown, match="label “sap”"):
        farm.south.work_on(farm.ticket(), 1)
    assert farm.finish(run).status == "success"


def test_a_run_that_has_files_on_a_worker_stays_with_that_workers_token(farm):
    farm.flows.start_resuming(farm.run(steps(append("a"), fail())))
    farm.south.id = farm.north.id
    with pytest.raises(LinkDown, match="files on the worker “north”"):
        farm.south.work_on(farm.ticket(), 1e12)
    with farm.services.store.reading():
        assert Assignment.get().turn == 0
