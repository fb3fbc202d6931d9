"""Kills real workers at random moments while they post 50 items and append each to a file."""

import os
import signal
import time
from collections import Counter
from dataclasses import dataclass

from tests.runs.steps import append, each, steps
from tests.support.runs import until
from tipeline.features.runs.requests import ResumeRequest

ITEMS = [f"item{number}" for number in range(50)]


@dataclass
class Crashes:
    runs: int = 0
    kills: int = 0
    unknown: int = 0
    unknown_and_lost: int = 0


def crash(flows, inbox, kills, chance):
    """Asserts that nothing is done twice or lost unreported, and returns the figures."""
    figures = Crashes()
    flows.write(steps(each(f"[{', '.join(ITEMS)}]", inbox.post("{{ x }}", "label: Post"), append("{{ x }};"))))
    flows.services.processes.keep_spare()
    while figures.kills < kills:
        inbox.received.clear()
        (flows.folder / "out.txt").unlink(missing_ok=True)
        unknown = _one_run(flows, inbox, chance, figures, kills)
        posted = Counter(inbox.received)
        assert flows.text("out.txt").split(";")[:-1] == ITEMS
        assert max(posted.values()) == 1
        assert set(ITEMS) - set(posted) <= unknown
        assert flows.sql("PRAGMA integrity_check") == [("ok",)]
        assert flows.sql("PRAGMA foreign_key_check") == []
        figures.runs += 1
        figures.unknown += len(unknown)
        figures.unknown_and_lost += len(set(ITEMS) - set(posted))
    return figures


def _one_run(flows, inbox, chance, figures, kills):
    run, unknown, may_ask = flows.start(), set(), False
    while True:
        killed = figures.kills < kills and _kill(flows, run, inbox, chance)
        result = flows.wait(run)
        if result.status == "success":
            assert result.items.done == len(ITEMS)
            return unknown
        answer = None
        if question := result.summary.question:
            assert (question.kind, question.step, may_ask or question.item in unknown) == ("unknown", "Post", True)
            unknown.add(question.item)
            answer, may_ask = "skip", False
        else:
            assert (result.status, killed) == ("interrupted", True)
            figures.kills += 1
            may_ask = True
        flows.services.runs.resume(run, ResumeRequest(answer=answer))


def _kill(flows, run, inbox, chance):
    """Mostly amid the items; now and then sooner, while the worker recovers from the kill before."""
    supervisor = flows.services.processes.supervisor_of(run)
    worker = until(lambda: supervisor.process)
    if chance.random() < 0.8:
        wanted = len(inbox.attempts) + chance.randint(1, 8)
        until(lambda: len(inbox.attempts) >= wanted or supervisor.ended.is_set())
        time.sleep(chance.uniform(0, 0.02))
    else:
        time.sleep(chance.uniform(0, 0.8))
    if not worker.alive:
        return False
    try:
        os.kill(worker.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    except ProcessLookupError:  # It has finished since the look above.
        return False
    return True
