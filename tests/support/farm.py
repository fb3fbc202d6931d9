"""A server and its workers, with the test in Temporal's place: it says which worker gets a ticket, and when."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext

import pytest

from tests.support.runs import until
from tipeline.api.worker_agent import WorkerAgent
from tipeline.db.home import Home
from tipeline.db.migration import copy_database
from tipeline.features.machines.endpoints import ServerEndpoint
from tipeline.features.runs.requests import RunRequest
from tipeline.services import Services


def worker_home(office, name):
    (home := Home(office.flows.folder / name)).create()
    copy_database(office.here.home.database, home.database)
    return home


class Farm:
    def __init__(self, office, closing):
        self.office, self.services, self.flows = office, office.services, office.flows
        self._closing, self._turns = closing, itertools.count(1)
        self._threads = closing.enter_context(ThreadPoolExecutor(8))
        closing.callback(office.cut)
        self.services.settings.set("temporalAddress", "never-asked")
        self.north, self.south = self._site("north"), self._site("south")

    def start(self, steps=None, *, inputs=None, preview=False, name="flow", **parts):
        if steps:
            self.office.install(steps, name=name, **parts)
        return self.services.runs.start(RunRequest(task=name, inputs=inputs or {}, preview=preview)).identifier

    def ticket(self):
        return until(self.services.assignments.open_tickets)[0]

    def give(self, site, turn=None):
        """The future of the queue to which the server sends the oldest ticket on."""
        return self._threads.submit(site.work_on, self.ticket(), turn or next(self._turns))

    def finish(self, run, site=None):
        assert self.give(site or self.north).result(60) is None
        return self.flows.wait(run)

    def run(self, steps=None, site=None, **parts):
        return self.finish(self.start(steps, **parts), site)

    def with_rollbacks(self, site, count, operation):
        done = self._threads.submit(operation)
        given = None
        for _ in range(count):
            given = until(lambda: set(self.services.assignments.open_tickets()) - {given}).pop()  # noqa: B023
            site.work_on(given, next(self._turns))
        return done.result(60)

    def until_state(self, run, state):
        until(lambda: self.services.runs.summary(run).status == state)

    def _site(self, name):
        services = self._closing.enter_context(Services.open(worker_home(self.office, name)))
        site = WorkerAgent(
            services, ServerEndpoint("office", f"ws://{self.office.address}", self.office.token("worker", name)), name
        )
        site.home, site.files = services.home, services.home.files
        return site


@pytest.fixture
def farm(request, monkeypatch, no_proxy):
    monkeypatch.setattr("tipeline.api.server.dispatching", lambda services: nullcontext())
    with ExitStack() as closing:
        yield Farm(request.getfixturevalue("office"), closing)
