"""What becomes of a run whose worker is lost, or replaced."""

import threading

import pytest

from tests.runs.steps import append, each, steps, wait
from tests.support.runs import until
from tipeline.api.rpc_client import LinkDown
from tipeline.features.runs.history.batch_writer import Batch
from tipeline.features.runs.requests import ResumeRequest
from tipeline.features.runs.storage import RunStorage
from tipeline.features.runs.storage.records import Replaced


class Gate:
    """Holds a run in a step that changes nothing: a GET which is answered once the gate is open."""

    def __init__(self, inbox):
        self.reached, self.open = threading.Event(), threading.Event()
        self.step = f'{{group: http, name: request, params: {{url: "{inbox.url}", allowPrivateNetwork: true}}}}'
        self.at = ""
        inbox.answer = self._answer

    def _answer(self, body):
        if body == self.at:
            self.reached.set()
            self.open.wait(60)
        return 200


@pytest.fixture
def gate(inbox):
    yield (gate := Gate(inbox))
    gate.open.set()


def posted(inbox):
    return [body for body in inbox.attempts if body]


def test_another_worker_goes_on_where_a_lost_one_was(farm, inbox, gate):
    run = farm.start(steps(inbox.post("a"), gate.step, inbox.post("b")))
    lost = farm.give(farm.north)
    assert gate.reached.wait(60)
    farm.office.relay.hang_up()
    farm.until_state(run, "pending")
    gate.open.set()
    result = farm.finish(run, farm.south)

    assert isinstance(lost.exception(60), LinkDown)
    assert (result.status, result.summary.worker, posted(inbox)) == ("success", "south", ["a", "b"])
    assert result.warnings == ["The link to the worker “north” was lost during attempt 1, and the run was resumed."]


def test_an_effect_that_was_under_way_is_asked_about(farm, inbox, gate):
    gate.at = "b"
    run = farm.start(steps(each("[a, b, c]", inbox.post("{{ x }}"))))
    farm.give(farm.north)
    assert gate.reached.wait(60)
    paused = farm.finish(run, farm.south)
    gate.open.set()
    assert (paused.status, paused.summary.question.kind, paused.summary.question.item) == ("paused", "unknown", "b")

    farm.services.runs.resume(run, ResumeRequest(answer="skip"))
    assert (farm.finish(run, farm.south).status, posted(inbox)) == ("success", ["a", "b", "c"])


def test_a_run_that_changed_files_waits_for_the_worker_that_has_them(farm, inbox, gate):
    run = farm.start(steps(append("a;"), gate.step, append("b;")))
    lost = farm.give(farm.north)
    assert gate.reached.wait(60)
    assert farm.give(farm.south).result(60) == f"tipeline@{farm.north.id}"
    assert farm.services.runs.summary(run).current_step == "Waiting for the worker “north”, which has its files"
    gate.open.set()
    lost.exception(60)

    assert (farm.finish(run).status, (farm.north.files / "out.txt").read_text()) == ("success", "a;b;")
    assert list(farm.south.files.iterdir()) == []


def test_a_claim_that_comes_late_takes_nothing_away(farm, inbox, gate):
    run = farm.start(steps(gate.step, inbox.post("a")))
    working = farm.give(farm.south, turn=20)
    assert gate.reached.wait(60)
    assert farm.give(farm.north, turn=10).result(60) is None
    gate.open.set()
    working.result(60)

    assert (farm.flows.wait(run).summary.attempt, posted(inbox)) == (1, ["a"])


def test_a_worker_that_stood_still_at_the_barrier_asks_again_and_starts_no_effect(farm, inbox, monkeypatch):
    """It has the server's yes in hand when it wakes, and the run has long been taken over."""
    from tests.support.runs import ThreadWorker

    frozen, thawed, ask = threading.Event(), threading.Event(), ThreadWorker._ask

    def stand_still(worker, call):
        answer = ask(worker, call)
        if call.operation == "records.commit" and call.arguments.endswith(b'"sync":true}') and not frozen.is_set():
            frozen.set()
            thawed.wait(60)
        return answer

    monkeypatch.setattr(ThreadWorker, "_ask", stand_still)
    monkeypatch.setattr(ThreadWorker, "send", ignoring_cancels(ThreadWorker.send))
    run = farm.start(steps(inbox.post("a")))
    replaced = farm.give(farm.north)
    assert frozen.wait(60)
    assert farm.finish(run, farm.south).summary.question.kind == "unknown"
    farm.services.runs.resume(run, ResumeRequest(answer="retry"))
    assert farm.finish(run, farm.south).status == "success"
    monkeypatch.setattr("tipeline.features.runs.process.remote_storage.FRESH_SECONDS", 0)
    thawed.set()
    replaced.exception(60)

    assert inbox.attempts == ["a"]


def ignoring_cancels(send):
    """A frozen process hears none."""
    return lambda worker, message: type(message).__name__ == "Cancel" or send(worker, message)


def test_only_the_present_attempt_passes_the_barrier(farm, gate):
    run = farm.start(steps(gate.step))
    farm.give(farm.north)
    assert gate.reached.wait(60)
    earlier = RunStorage(farm.services.store, 1)
    earlier.records.commit(Batch(), True)
    farm.give(farm.south)
    until(lambda: (found := farm.services.runs.summary(run)).attempt == 2 and found.status == "running")

    with pytest.raises(Replaced):
        earlier.records.commit(Batch(), True)
    earlier.close()
    gate.open.set()


def test_a_run_outlasts_a_restart_of_the_server(farm, inbox, gate):
    run = farm.start(steps(inbox.post("a"), gate.step, inbox.post("b")))
    lost = farm.give(farm.north)
    assert gate.reached.wait(60)
    farm.office.stop()
    gate.open.set()
    lost.exception(60)
    farm.office.start()

    assert (farm.finish(run).status, posted(inbox)) == ("success", ["a", "b"])


def test_revoking_a_workers_token_takes_its_run_away(farm, monkeypatch):
    monkeypatch.setattr("tipeline.api.worker_channel._TOKEN_SECONDS", 0.05)
    run = farm.start(steps(wait(60_000, "label: Long")))
    lost = farm.give(farm.north)
    farm.flows.until_step(run, "Long")
    farm.services.tokens.revoke("north")

    assert isinstance(lost.exception(60), LinkDown)
    farm.until_state(run, "pending")
    assert "revoked" in str(farm.give(farm.north).exception(60))


def test_a_run_that_keeps_losing_workers_is_left_for_a_person(farm, monkeypatch):
    monkeypatch.setattr("tipeline.features.runs.requeue.MOST_LOSSES", 1)
    run = farm.start(steps(wait(60_000, "label: Long")))
    for site, state in ((farm.north, "pending"), (farm.south, "interrupted")):
        farm.give(site)
        farm.flows.until_step(run, "Long")
        farm.office.relay.hang_up()
        farm.until_state(run, state)

    result = farm.flows.wait(run)
    assert (result.summary.error, result.can_resume) == ("The link to the worker “south” was lost.", True)
