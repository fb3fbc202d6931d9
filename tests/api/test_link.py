import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.runs import until
from tests.support.servers.socks import Socks
from tipeline import __version__
from tipeline.api.remote_services import RemoteServices
from tipeline.api.rpc_client import LinkDown, dial
from tipeline.features.machines.endpoints import ServerEndpoint
from tipeline.features.machines.telemetry.client import TelemetryClient
from tipeline.workflow.problems import UserError


def test_a_dropped_link_says_so_and_on_its_return_has_every_view_refresh(office):
    remote, heard = office.visit(patience=0), queue.SimpleQueue()
    remote.change_feed.subscribe(heard.put)
    office.cut()
    until(lambda: "link" in heard.get(timeout=30))
    with pytest.raises(LinkDown, match="“admin”"):
        remote.workflows.list()
    office.mend()
    until(lambda: heard.get(timeout=30) >= {"link", "tasks", "runs"})
    assert (remote.link.problem, remote.workflows.list().total) == ("", 0)


@pytest.fixture
def unanswered(office, monkeypatch):
    """A call to create a workflow. It has taken effect, and the link has dropped before its answer."""
    done, go, create = threading.Event(), threading.Event(), office.services.workflows.create

    def slow(**arguments):
        made = create(**arguments)
        done.set()
        go.wait(30)
        return made

    monkeypatch.setattr(office.services.workflows, "create", slow)
    remote = office.visit()
    with ThreadPoolExecutor() as threads:
        call = threads.submit(remote.workflows.create, {"name": "Once"})
        done.wait(30)
        office.cut()
        until(lambda: remote.link.problem)
        go.set()
        yield call


def test_a_change_whose_answer_was_lost_is_made_once(office, unanswered):
    office.mend()
    assert (unanswered.result().name, office.services.workflows.list().total) == ("Once", 1)


def test_a_change_is_not_repeated_on_a_server_that_has_restarted(office, unanswered):
    office.stop()
    office.start()
    with pytest.raises(LinkDown, match="may or may not have been done"):
        unanswered.result()
    assert office.services.workflows.list().total == 1


def test_a_draft_made_while_the_link_is_down_arrives_even_after_the_visitor_has_quit(office):
    task = office.services.workflows.create()
    with RemoteServices(office.here, office.add_connection(), patience=0) as remote:
        office.cut()
        until(lambda: remote.link.problem)
        for text in ("First", "Last"):
            remote.workflows.save_draft(task.identifier, task.document | {"description": text})
    office.mend()
    with RemoteServices(office.here, "admin") as remote:
        assert remote.workflows.get(task.identifier).draft["description"] == "Last"
        remote.workflows.discard_draft(task.identifier)
    with RemoteServices(office.here, "admin") as remote:
        assert remote.workflows.get(task.identifier).draft is None


def test_calls_from_many_threads_each_get_their_own_answer(office):
    remote = office.visit()
    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(lambda n: remote.workflows.from_yaml(f"n: {n}")["n"], range(60))) == list(range(60))


def test_the_theme_and_the_connections_stay_on_this_computer(office):
    remote = office.visit()
    remote.settings.set("theme", "dark")
    remote.settings.set("maxRuns", 9)
    assert [office.here.settings.get(key) for key in ("theme", "maxRuns")] == ["dark", 4]
    assert [office.services.settings.get(key) for key in ("theme", "maxRuns")] == ["system", 9]
    assert [row.name for row in remote.connections.list()] == ["admin"]


def test_another_version_is_refused_by_name(office, monkeypatch):
    monkeypatch.setattr("tipeline.api.rpc_server.__version__", "99.0")
    with pytest.raises(UserError, match=r"has Tipeline 99\.0"):
        office.visit()


def test_a_server_is_reached_through_a_socks_proxy(office, no_proxy, monkeypatch):
    with Socks(int(office.address.rpartition(":")[2])) as proxy:
        monkeypatch.setenv("all_proxy", f"socks://127.0.0.1:{proxy.port}/")
        with dial(ServerEndpoint("office", "ws://office.test:8765", office.token("view"))) as line:
            assert line.hello.version == __version__
        with TelemetryClient(
            ServerEndpoint("office", "ws://office.test:8765", office.token("worker", "bot"))
        ) as server:
            server.check()
    assert proxy.asked == [(None, "office.test")] * 2
