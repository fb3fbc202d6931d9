"""What only a real worker process can show: kills, hangs, and other processes."""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.runs.steps import append, each, group, say, step, steps, wait
from tests.support.crashes import crash
from tests.support.processes import freezing_step, is_gone
from tests.support.runs import until
from tipeline.services import Services
from tipeline.workflow.problems import UserError

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
SLOW = wait(600_000, "label: Slow")


@pytest.fixture(autouse=True)
def _short_grace(monkeypatch):
    monkeypatch.setattr("tipeline.features.runs.supervisor.GRACE_SECONDS", 0.5)


def worker_of(flows, run):
    return psutil.Process(until(lambda: flows.services.processes.supervisor_of(run).process).pid)


def test_kills_at_random_moments_do_nothing_twice_and_lose_nothing_unreported(processes, inbox):
    figures = crash(processes, inbox, kills=8, chance=random.Random(7))
    assert figures.unknown <= figures.kills == 8


def test_killed_after_the_third_of_five_a_resume_sends_four_and_five(processes, inbox):
    pause = wait(600_000, "label: Slow, when: x == 3 and pause")
    variables = "[{name: pause, type: boolean, value: true}]"
    processes.write(steps(each("[1, 2, 3, 4, 5]", inbox.post("{{ x }}"), say("sent"), pause)), variables=variables)
    run = processes.start()
    processes.until_step(run, "Slow")
    worker_of(processes, run).kill()
    interrupted = processes.wait(run)
    assert (interrupted.status, Path(interrupted.log_path).name[6:]) == ("interrupted", "_interrupted.json")
    assert processes.services.runs.safe_to_resume(run)
    assert processes.resume(interrupted, variables={"pause": False}).status == "success"
    assert inbox.received == ["1", "2", "3", "4", "5"]


def test_killed_during_a_send_nothing_is_resent_unasked(processes, inbox):
    def answer(body):
        if body == "2":
            worker_of(processes, "".join(processes.services.processes.active())).kill()
        return 200

    inbox.answer = answer
    interrupted = processes.run(steps(each("[1, 2, 3]", inbox.post("{{ x }}"))))
    assert not processes.services.runs.safe_to_resume(interrupted.identifier)
    asking = processes.resume(interrupted)
    assert (asking.summary.question.kind, inbox.received) == ("unknown", ["1", "2"])


@posix
def test_a_step_that_ignores_a_cancel_is_killed_with_its_children_and_finally_runs(processes):
    child = f"command: '{sys.executable}', args: ['-c', 'import time; time.sleep(600)']"
    processes.write(
        steps(append("a;"), step("system.runApplication", child, "label: Slow")), finally_=steps(append("end"))
    )
    run = processes.start()
    processes.until_step(run, "Slow")
    worker = worker_of(processes, run)
    (program,) = until(worker.children)
    worker.suspend()
    processes.services.runs.cancel(run)
    assert (processes.wait(run).status, processes.text("out.txt")) == ("canceled", "a;end")
    until(lambda: is_gone(worker.pid) and is_gone(program.pid))


@posix
@pytest.mark.parametrize("around", [False, True])
def test_a_step_that_ignores_its_time_out_is_killed_and_on_error_still_applies(processes, around):
    limit = "timeout: 2, onError: continue"
    hanging = group(append("b;"), freezing_step(), more=limit) if around else freezing_step(limit)
    result = processes.run(steps(append("a;"), hanging, append("c;")))
    assert (result.status, processes.text("out.txt")) == ("success", "a;b;c;" if around else "a;c;")
    assert [(failure.handled, failure.details.exception) for failure in result.failures] == [
        ("continued", "TimeoutError")
    ]


def test_two_processes_cannot_resume_the_same_run(processes):
    failing = step("flow.fail", "message: No", "when: ok == false")
    failed = processes.run(steps(failing, SLOW), variables="[{name: ok, type: boolean}]")
    outcomes, start = [], threading.Barrier(2)

    def resume(services):
        from tipeline.features.runs.requests import ResumeRequest

        start.wait()
        try:
            outcomes.append(services.runs.resume(failed.identifier, ResumeRequest({"ok": True})).attempt)
        except UserError as refusal:
            outcomes.append("at work" in str(refusal))

    with Services.open() as one, Services.open() as other:
        threads = [threading.Thread(target=resume, args=(services,)) for services in (one, other)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert sorted(outcomes) == [True, 2]


@pytest.fixture
def command(processes):
    processes.write(steps(SLOW), finally_=steps(append("end")))
    line = [sys.executable, "-m", "tipeline", "workflow", "run", str(processes.folder / "flow.yaml")]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        until(lambda: processes.services.runs.list().rows)
        processes.until_step("last", "Slow")
        yield process
        process.kill()


def test_a_run_whose_process_died_is_closed_by_the_next_one_to_open_the_home(processes, command):
    (worker,) = psutil.Process(command.pid).children()
    command.kill()
    until(lambda: is_gone(worker.pid))
    with Services.open():
        result = processes.services.runs.get("last")
    assert (result.status, result.can_resume, Path(result.log_path).suffix) == ("interrupted", True, ".json")


def test_a_run_is_canceled_from_another_process(processes, command):
    processes.services.runs.cancel("last")
    assert (command.wait(), processes.wait("last").status, processes.text("out.txt")) == (1, "canceled", "end")


@posix
def test_ctrl_c_cancels_the_run_and_runs_finally(processes, command):
    os.kill(command.pid, signal.SIGINT)
    assert (command.wait(), processes.wait("last").status, processes.text("out.txt")) == (1, "canceled", "end")


def test_a_locked_database_ends_the_run_before_an_effect_that_could_not_be_recorded(flows, inbox, monkeypatch):
    monkeypatch.setattr("tipeline.db.database.BUSY_SECONDS", 0.2)
    with closing(sqlite3.connect(flows.services.home.database, check_same_thread=False)) as other:
        inbox.answer = lambda body: (body == "1" and other.execute("BEGIN IMMEDIATE") and 200) or 200
        flows.write(steps(each("[1, 2]", inbox.post("{{ x }}"))))
        run = flows.start()
        until(lambda: flows.services.processes.supervisor_of(run).fault)
    result = flows.wait(run)
    assert (result.status, inbox.received) == ("interrupted", ["1"])
    assert "keeps the database" in result.summary.error


def test_a_full_disk_ends_the_run_before_an_effect_that_could_not_be_recorded(flows, monkeypatch):
    from tipeline.db.database import Store

    def connect_with_little_room(store, connect=Store.connect):
        connection = connect(store)
        (pages,) = connection.execute("PRAGMA page_count").fetchone()
        connection.execute(f"PRAGMA max_page_count = {pages + 50}")
        return connection

    monkeypatch.setattr(Store, "connect", connect_with_little_room)
    (flows.folder / "large").write_bytes(content := os.urandom(1_000_000))
    result = flows.run(steps(step("file.write", "src: large, data: new", "onError: continue"), append("later")))
    assert ("is full" in result.summary.error, result.can_resume) == (True, True)
    assert ((flows.folder / "large").read_bytes(), (flows.folder / "out.txt").exists()) == (content, False)
