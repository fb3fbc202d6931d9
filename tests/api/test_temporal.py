"""A real Temporal server, and `tipeline worker` in processes of their own with separate homes."""

import asyncio
import os
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack

import psutil
import pytest
from temporalio.client import Client

from tests.runs.steps import append, each, inputs, say, steps, wait
from tests.support.farm import worker_home
from tests.support.processes import freeze, kill_tree, thaw
from tests.support.runs import until
from tests.support.servers.daemons import HOST, free_port
from tests.support.servers.temporal import temporal_server
from tipeline.engine.variables.builtin_variables import PLATFORM
from tipeline.features.machines.connections import ConnectionForm
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.services import Services

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they send signals")


class Machine:
    def __init__(self, office, temporal, name, *options):
        self.name, self.home = name, worker_home(office, name)
        with Services.open(self.home) as services:
            services.connections.save(
                ConnectionForm("office", office.address, office.token("worker", name), reports=True)
            )
        office.services.tokens.allow(
            name, labels=[options[at + 1] for at, word in enumerate(options) if word == "--label"]
        )
        self._command = ["worker", "office", "--temporal", temporal, "--name", name, *options]
        self.start()

    def start(self):
        environment = os.environ | {"TIPELINE_HOME": str(self.home.root)}
        self._output = self.home.root / "output.txt"
        with self._output.open("wb") as output:
            command = [sys.executable, "-m", "tipeline", *self._command]
            self.process = subprocess.Popen(command, env=environment, stdout=output)

    def is_ready(self):
        """The server lists it sooner, when it does not yet handle signals."""
        return b"is doing the runs" in self._output.read_bytes()

    def kill(self):
        if self.process.poll() is None:
            kill_tree(psutil.Process(self.process.pid))
        self.process.wait()


@pytest.fixture
def machine(office, temporal):
    office.services.settings.set("temporalAddress", temporal)
    with ExitStack() as closing:

        def start(name, *options):
            closing.callback((started := Machine(office, temporal, name, *options)).kill)
            return started

        yield start


def start(office, task, **given):
    return office.services.runs.start(RunRequest(task=task, inputs=given)).identifier


def count(office, condition, *values):
    return office.flows.sql(f"SELECT count(*) FROM pipeline WHERE {condition}", *values)[0][0]


@pytest.mark.timeout(600)
def test_a_hundred_runs_outlast_a_killed_and_a_frozen_worker_with_no_effect_twice(office, machine, inbox):
    office.services.settings.set("workerSilenceSeconds", 6)
    killed, frozen, steady = (machine(name, "--slots", "2") for name in ("killed", "frozen", "steady"))
    for name, also in (("posts", ()), ("writes", (append("{{ n }}{{ x }};"),))):
        loop = each("[a, b, c]", inbox.post("{{ n }}{{ x }}"), *also, wait(30))
        office.install(steps(loop), name=name, variables=inputs(n="string"))
    runs = {start(office, "posts" if n % 4 else "writes", n=str(n)): n for n in range(100)}

    def stop_in_mid_run(victim):
        """Its processes, stopped at a moment when it has a run between its effects."""
        mine = "worker_id = ? AND status = 'running' AND flow_name = 'posts' AND items_done = 1"
        while until(lambda: count(office, mine, victim.name), 120):
            stopped = freeze(psutil.Process(victim.process.pid))
            if count(office, mine, victim.name):
                return stopped
            thaw(stopped)
        return None

    def lost_by(victim):
        return count(office, "metadata LIKE ?", f"%{victim.name}%was lost%")

    stop_in_mid_run(killed)
    killed.kill()
    stopped = stop_in_mid_run(frozen)
    killed.start()
    until(lambda: lost_by(killed) and lost_by(frozen), 300)
    thaw(stopped)
    until(lambda: not count(office, "status IN ('pending', 'running')"), 400)

    for run, n in runs.items():
        if question := office.services.runs.summary(run).question:  # The user looks, and answers truthfully.
            assert question.kind == "unknown"
            answer = "skip" if f"{n}{question.item}" in inbox.received else "retry"
            office.services.runs.resume(run, ResumeRequest(answer=answer))

    assert Counter(office.flows.wait(run).status for run in runs) == {"success": 100}
    assert sorted(inbox.attempts) == sorted(f"{n}{x}" for n in range(100) for x in "abc")
    written = [(each.home.files / "out.txt") for each in (killed, frozen, steady)]
    lines = "".join(path.read_text() for path in written if path.exists()).split(";")[:-1]
    assert sorted(lines) == sorted(f"{n}{x}" for n in range(0, 100, 4) for x in "abc")
    assert {row[0] for row in office.flows.sql("SELECT worker_id FROM v_runs")} == {"killed", "frozen", "steady"}


def test_runs_are_routed_by_label_and_platform_and_a_worker_ends_its_run_before_it_stops(office, machine, inbox):
    plain, sap = machine("plain"), machine("sap", "--label", "SAP, Excel")
    other = "windows" if PLATFORM != "windows" else "linux"
    tops = {
        "foreign": f"platform: {other}",
        "unknown": "workerLabel: erp",
        "fits": f"workerLabel: sap\nplatform: {PLATFORM}",
    }
    for name, top in tops.items():
        office.install(steps(append("a;"), inbox.post("busy"), say("done")), name=name, top=top)
    foreign, unknown, fits = (start(office, name) for name in tops)
    assert office.flows.wait(fits).summary.worker == "sap"
    assert ([row.target for row in office.services.runs.undo(fits).restored], list(sap.home.files.iterdir())) == (
        [str(sap.home.files / "out.txt")], [],
    )  # fmt: skip

    until(lambda: plain.is_ready() and sap.is_ready())
    told_to_stop = threading.Event()
    inbox.answer = lambda body: told_to_stop.wait(60) and 200
    again = start(office, "fits")
    until(lambda: len(inbox.attempts) == 2)
    for each_one in (plain, sap):
        each_one.process.terminate()
    plain.process.wait(60)  # It is idle, so it stops while the other is still in its step.
    told_to_stop.set()
    assert [each_one.process.wait(60) for each_one in (plain, sap)] == [0, 0]
    assert (office.flows.wait(again).summary.attempt, office.flows.said(office.flows.wait(again))) == (1, ["done"])
    assert [office.services.runs.summary(run).status for run in (foreign, unknown)] == ["pending", "pending"]


def test_runs_wait_with_an_alert_while_temporal_is_away(office, no_proxy, monkeypatch):
    monkeypatch.setattr("tipeline.api.temporal.connection.RETRY_SECONDS", 0.2)
    port = free_port()
    office.services.settings.set("temporalAddress", f"{HOST}:{port}")
    office.install(steps(say("a")))
    run = start(office, "flow")
    assert f"Temporal cannot be reached at {HOST}:{port}" in until(office.services.alerts.list)[0].message

    with temporal_server(port) as address, ExitStack() as closing:
        closing.callback(office.services.settings.set, "temporalAddress", "")
        closing.callback(Machine(office, address, "late").kill)
        assert (office.flows.wait(run).status, office.services.alerts.list()) == ("success", [])


def test_heartbeats_reach_temporal_long_before_its_time_out(office, machine, temporal):
    office.services.settings.set("workerSilenceSeconds", 3600)
    machine("busy")
    office.install(steps(wait(600_000, "label: Busy")))
    office.flows.until_step(start(office, "flow"), "Busy")

    async def heartbeats():
        client, seen = await Client.connect(temporal), set()
        while len(seen) < 3:
            async for ticket in client.list_workflows():
                pending = (await client.get_workflow_handle(ticket.id).describe()).raw_description.pending_activities
                seen |= {activity.last_heartbeat_time.seconds for activity in pending} - {0}
            await asyncio.sleep(0.2)
        return sorted(seen)

    first, _, third = asyncio.run(heartbeats())
    assert third - first < 60  # By itself, Temporal would let a minute pass between two.
