"""Every byte that the server sends is kept, and searched for the secrets."""

import copy

import pytest

from tests.runs.steps import fail, put, say, step, steps
from tipeline.api import rpc_client
from tipeline.connectors.mail.account import MailServer
from tipeline.features.insights.queries import Query
from tipeline.features.runs.history.outline import OutlineView
from tipeline.features.runs.requests import RunRequest
from tipeline.features.schedules.schemas import ScheduleRequest, Timing
from tipeline.features.variables.accounts import AccountForm
from tipeline.workflow.problems import UserError

VARIABLES = """
- {name: password, type: string, value: canary-1, visibility: public, output: true}
- {name: login, type: object, value: {user: me, token: canary-2}, visibility: public}
- {name: site, type: string, value: "https://me:canary-3@a.test/x?api_key=canary-4&page=2", visibility: public}
- {name: grant, type: oauthToken, value: {bearer: canary-5}, visibility: public}
- {name: code, type: number, secret: true, value: 987654321}
"""
FETCH = step("http.request", "url: 'https://a.test', headers: {Authorization: Basic canary-6}", "when: 1 == 2")


@pytest.fixture
def received(monkeypatch):
    messages, decode = [], rpc_client.decode
    monkeypatch.setattr(rpc_client, "decode", lambda data, kind: messages.append(data) or decode(data, kind))
    yield messages
    assert messages
    assert [message for message in messages if "canary" in message or "987654321" in message] == []


@pytest.fixture
def task(office):
    body = steps(
        FETCH, put("password", "canary-7"), say("{{ password }} {{ _global.key }}"), fail(message="{{ code }}")
    )
    office.services.variables.set("key", "canary-8", secret=True)
    return office.install(body, variables=VARIABLES)


def test_no_secret_leaves_by_any_way_of_reading(office, received, task, tmp_path):
    own, services = office.services, office.visit()
    own.workflows.save_draft(task, own.workflows.get(task).document | {"description": "A draft"})
    own.accounts.save(
        AccountForm("mail", "a@a.test", password="canary-9", smtp=MailServer("127.0.0.1", 1, "tls")), True
    )
    own.settings.set("googleClientSecret", "canary-10")
    given = {"password": "canary-11", "login": {"token": "canary-12"}}
    own.schedules.save(ScheduleRequest(task, Timing("0 8 * * *"), inputs=given))
    run = services.runs.wait(services.runs.start(RunRequest(task, inputs=given)).identifier).identifier
    tasks, pipelines, timeline = services.workflows, services.runs, services.run_details
    for read in (
        tasks.get,
        tasks.inputs,
        tasks.export,
        tasks.duplicate,
        services.schedules.list,
        services.schedules.pause,
    ):
        assert read(task)
    for read in (pipelines.messages, pipelines.variables_to_correct, timeline.variables, timeline.log, timeline.detail):
        assert read(run)
    for read in (services.variables.list, services.accounts.list, services.settings.list, services.insights.report):
        assert read()
    assert tasks.version(task, 1)
    assert services.apps.make(task)
    assert services.assistant.wait(services.assistant.ask("run flow").id).details.proposal
    assert services.assistant.wait(services.assistant.explain(run).id).answer
    assert tasks.rename(task, "Other")
    assert tasks.to_yaml(tasks.get(task).draft)
    assert timeline.outline(run, OutlineView())
    assert services.settings.set("googleClientSecret", services.settings.get("googleClientSecret"))
    assert own.settings.get("googleClientSecret") == "canary-10"
    for table in ("pipeline", "task", "v_steps", "pipeline_variable"):
        assert services.insights.query(Query(f"SELECT * FROM {table}")).rows
    tasks.export_file(task, str(tmp_path / "out.yaml"))
    assert "canary" not in (tmp_path / "out.yaml").read_text()


def test_an_edit_from_afar_keeps_the_secrets_also_across_a_restart(office, received, task):
    services, before = office.visit(), office.services.workflows.get(task).document
    document = services.workflows.from_yaml(services.workflows.to_yaml(services.workflows.get(task).document)) | {
        "description": "New"
    }
    office.stop()
    office.start()
    assert not [problem for problem in services.workflows.validate(document, task) if problem.severity == "error"]
    services.workflows.save(task, document)
    assert office.services.workflows.get(task).document == before | {"description": "New"}


def test_a_schedule_keeps_a_secret_inside_an_input(office, received, task):
    office.services.schedules.save(ScheduleRequest(task, Timing("0 8 * * *"), inputs={"login": {"token": "canary-12"}}))
    services = office.visit()
    services.schedules.set(ScheduleRequest(task, Timing("0 9 * * *"), inputs=services.schedules.get(task).inputs))
    assert office.services.schedules.get(task).inputs == {"login": {"token": "canary-12"}}


@pytest.mark.parametrize("change", ["moved", "renamed", "edited"])
def test_a_stand_in_that_is_no_longer_a_secret_is_not_filled_in(office, received, task, change):
    services = office.visit()
    document = copy.deepcopy(services.workflows.get(task).document)
    password, _, site, *_ = document["pipeline"]["variables"]
    if change == "moved":
        document["description"] = password["value"]
    elif change == "renamed":
        password["name"] = "plain"
    else:
        site["value"] = site["value"].replace("a.test", "b.test")
    services.workflows.save_draft(task, document)
    assert services.workflows.get(task).draft == document
    with pytest.raises(UserError, match="Enter that value again"):
        services.workflows.save(task, document)
