"""Two homes, one of which serves the other on loopback."""

from contextlib import ExitStack

import httpx
import pytest

from tests.support.runs import Flows
from tests.support.servers.relay import Relay
from tipeline.api.bind_address import Listening
from tipeline.api.remote_services import RemoteServices
from tipeline.api.server import ApiServer
from tipeline.db.home import Home
from tipeline.db.migration import copy_database
from tipeline.features.machines.connections import ConnectionForm
from tipeline.services import Services


class Office:
    """`services` is the server's, and `here` the visitor's. Links go through `relay`, which a test can cut."""

    def __init__(self, here, folder, closing):
        self.here, self._closing = here, closing
        (home := Home(folder / "office")).create()
        copy_database(here.home.database, home.database)  # It is still empty, and this is quicker than migrating.
        self.services = closing.enter_context(Services.open(home))
        self.flows = Flows(self.services, folder)
        self.server = None
        self.relay = closing.enter_context(Relay(0))
        self.address = f"127.0.0.1:{self.relay.port}"
        self.start()
        closing.callback(self.stop)

    def start(self):
        self.server = ApiServer(self.services, Listening("127.0.0.1", 0))
        self.relay.target = self.server.port
        self.mend()

    def stop(self):
        self.relay.cut_at = b"/api/"  # Nothing is passed on to a port that is no longer ours.
        self.server.close()

    def cut(self):
        self.relay.cut_at = b"/api/"
        self.relay.hang_up()

    def mend(self):
        self.relay.cut_at = None

    def token(self, role, name=None):
        return self.services.tokens.add(name or role, role).token

    def add_connection(self, role="admin", name=None):
        form = ConnectionForm(name or role, self.address, self.token(role, name), reports=role == "worker")
        return self.here.connections.save(form).name

    def visit(self, role="admin", name=None, patience=30):
        return self._closing.enter_context(RemoteServices(self.here, self.add_connection(role, name), patience))

    def http(self, role=None):
        headers = {"X-API-Key": self.token(role)} if role else {}
        client = httpx.Client(base_url=f"{self.server.address}/api/v1", headers=headers, trust_env=False, verify=False)
        return self._closing.enter_context(client)

    def install(self, steps, **parts):
        return self.services.workflows.install(str(self.flows.write(steps, **parts))).identifier


@pytest.fixture
def office(services, tmp_path):
    with ExitStack() as closing:
        yield Office(services, tmp_path, closing)
