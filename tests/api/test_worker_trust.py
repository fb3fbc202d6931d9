"""What a worker is given, and what not."""

from contextlib import ExitStack, closing

import pytest

from tests.runs.steps import inputs, put, say, steps
from tipeline.api.rpc_client import LinkDown
from tipeline.api.worker_agent import WorkerAgent
from tipeline.db.models.runs import ROW_SPAN
from tipeline.features.machines.endpoints import ServerEndpoint
from tipeline.features.runs.history.batch_writer import Batch
from tipeline.features.runs.history.statements import AddStep, SetResumeTick, WriteEntry
from tipeline.features.runs.process.messages import StorageCall
from tipeline.features.runs.process.remote_storage import STORAGE_OPERATIONS, packed
from tipeline.features.runs.remote.storage_server import answer, parts_of
from tipeline.features.runs.storage import RunStorage
from tipeline.workflow.problems import UserError


@pytest.fixture
def heard(monkeypatch):
    """Every result that the server has sent to a worker."""
    results = []

    def noting(parts, call):
        results.append((found := answer(parts, call)).result)
        return found

    monkeypatch.setattr("tipeline.features.runs.remote.supervisor.answer", noting)
    return results


def test_it_gets_the_secrets_that_its_workflow_names_and_no_other(farm, inbox, heard):
    for name in ("crmKey", "bankKey"):
        farm.services.variables.set(name, f"value-of-{name}", secret=True)
    body = steps(inbox.post("{{ _global.crmKey }}"), say("{{ _global.crmKey }}"), inbox.post("{{ _global[which] }}"))
    result = farm.run(body, variables=inputs(which="string"), inputs={"which": "bankKey"})

    assert (inbox.received, farm.flows.said(result)) == (["value-of-crmKey"], ["****"])
    assert "needs: [bankKey]" in result.failures[0].details.suggested_fix
    assert (b"value-of-crmKey" in b"".join(heard), b"value-of-bankKey" in b"".join(heard)) == (True, False)
    assert packed(farm.services.store.vault.key) not in b"".join(heard)
    assert not any(b"value-of" in path.read_bytes() for path in farm.north.home.root.rglob("*") if path.is_file())

    listed = farm.run(
        body, name="listed", top="needs: [bankKey]", variables=inputs(which="string"), inputs={"which": "bankKey"}
    )
    assert (listed.status, inbox.received[-1]) == ("success", "value-of-bankKey")


def test_a_ticket_needs_a_workers_token_and_the_same_version(farm, monkeypatch):
    run = farm.start(steps(say("a")))
    visitor = ServerEndpoint("office", farm.north.server.address, farm.office.token("run"))
    with pytest.raises(UserError, match="role worker or admin"):
        WorkerAgent(farm.office.here, visitor, "visitor").work_on(farm.ticket(), 1)
    assert farm.north.work_on("guessed", 1) is None
    monkeypatch.setattr("tipeline.api.worker_agent.__version__", "0.0.1")
    with pytest.raises(LinkDown, match="must have the same"):
        farm.north.work_on(farm.ticket(), 1)

    assert farm.services.runs.summary(run).status == "pending"


@pytest.fixture
def ask(farm):
    """Calls as a worker that has the second of two runs would."""
    farm.run(steps(say("a")), name="other")
    farm.services.variables.set("login", {"password": "pw-of-login"}, type="object", secret=True)
    farm.start(steps(put("x", "1")))
    with farm.services.store.writing():
        farm.services.store.database.execute_sql("UPDATE pipeline SET status = 'running' WHERE id = 2")
    with closing(RunStorage(farm.services.store, 2)) as storage, ExitStack() as held:
        parts = parts_of(storage, held)

        def call(operation, *arguments):
            declared = STORAGE_OPERATIONS.get(operation)
            named = declared.name_arguments(*arguments) if declared else {}
            return answer(parts, StorageCall(operation, packed(named)))

        yield call


@pytest.mark.parametrize(
    "call",
    [
        ("accounts.get", "login"),
        ("accounts.hold", "login"),
        ("memory.write_global", "login", {}, True, SetResumeTick(0)),
        ("workflows.sub_workflow", "flow", "other", None),
        ("workflows.model",),
        ("records.close",),
        ("records.commit", {"writes": [["DELETE FROM task", [], None]]}, True),
        ("records.commit", Batch([WriteEntry(b"a", 0, "source", "done", None, None, False, b"{}")]), True),
        ("companions.read", "flow", "../.database/key", 0),
    ],
    ids=lambda call: call[0],
)
def test_a_call_that_its_run_has_no_use_for_is_refused(ask, call):
    assert (ask(*call).error is not None, ask("accounts.names").result) == (True, b"[]")


def test_it_cannot_write_into_another_runs_history(farm, ask):
    before = farm.flows.sql("SELECT * FROM pipeline_step")
    row = (before[0][0] - 2 * ROW_SPAN, "id", "Forged", "a.b", "", None, None, "steps", "1", "")
    assert ask("records.commit", Batch([AddStep(*row)]), True).error is None
    assert farm.flows.sql("SELECT * FROM pipeline_step WHERE pipeline_id = 1") == before
