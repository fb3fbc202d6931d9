"""Every byte that the server sends is kept, and searched for the secrets."""

import copy

import pytest

from tests.runs.steps import fail, put, say, step, steps
from tipeline.core.accounts import AccountForm, Server
from tipeline.core.requests import RunRequest
from tipeline.history.outline import View
from tipeline.history.queries import Query
from tipeline.remote import link
from tipeline.schedules.shapes import ScheduleRequest, Timing
from tipeline.workflow.problems import Refusal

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
    messages, decode = [], link.decode
    monkeypatch.setattr(link, "decode", lambda data, kind: messages.append(data) or decode(data, kind))
    yield messages
    assert messages
    assert [message for message in messages if "canary" in message or "987654321" in message] == []


@pytest.fixture
def task(office):
    body = steps(
        FETCH, put("password", "canary-7"), say("{{ password }} {{ _global.key }}"), fail(message="{{ code }}")
    )
    office.core.variables.set("key", "canary-8", secret=True)
    return office.install(body, variables=VARIABLES)


def test_no_secret_leaves_by_any_way_of_reading(office, received, task, tmp_path):
    own, core = office.core, office.visit()
    own.tasks.save_draft(task, own.tasks.get(task).document | {"description": "A draft"})
    own.accounts.save(AccountForm("mail", "a@a.test", password="canary-9", smtp=Server("127.0.0.1", 1, "tls")), True)
    own.settings.set("googleClientSecret", "canary-10")
    given = {"password": "canary-11", "login": {"token": "canary-12"}}
    own.schedules.save(ScheduleRequest(task, Timing("0 8 * * *"), inputs=given))
    run = core.pipelines.wait(core.pipelines.start(RunRequest(task, inputs=given)).identifier).identifier
    tasks, pipelines, timeline = core.tasks, core.pipelines, core.timeline
    for read in (tasks.get, tasks.inputs, tasks.export, tasks.duplicate, core.schedules.list, core.schedules.pause):
        assert read(task)
    for read in (pipelines.messages, pipelines.variables_to_correct, timeline.variables, timeline.log, timeline.detail):
        assert read(run)
    for read in (core.variables.list, core.accounts.list, core.settings.list, core.insights.report):
        assert read()
    assert tasks.version(task, 1)
    assert core.apps.make(task)
    assert core.assistant.wait(core.assistant.ask("run flow").id).details.proposal
    assert core.assistant.wait(core.assistant.explain(run).id).answer
    assert tasks.rename(task, "Other")
    assert tasks.to_yaml(tasks.get(task).draft)
    assert timeline.outline(run, View())
    assert core.settings.set("googleClientSecret", core.settings.get("googleClientSecret"))
    assert own.settings.get("googleClientSecret") == "canary-10"
    for table in ("pipeline", "task", "v_steps", "pipeline_variable"):
        assert core.insights.query(Query(f"SELECT * FROM {table}")).rows
    tasks.export_file(task, str(tmp_path / "out.yaml"))
    assert "canary" not in (tmp_path / "out.yaml").read_text()


def test_an_edit_from_afar_keeps_the_secrets_also_across_a_restart(office, received, task):
    core, before = office.visit(), office.core.tasks.get(task).document
    document = core.tasks.from_yaml(core.tasks.to_yaml(core.tasks.get(task).document)) | {"description": "New"}
    office.stop()
    office.start()
    assert not [problem for problem in core.tasks.validate(document, task) if problem.severity == "error"]
    core.tasks.save(task, document)
    assert office.core.tasks.get(task).document == before | {"description": "New"}


def test_a_schedule_keeps_a_secret_inside_an_input(office, received, task):
    office.core.schedules.save(ScheduleRequest(task, Timing("0 8 * * *"), inputs={"login": {"token": "canary-12"}}))
    core = office.visit()
    core.schedules.set(ScheduleRequest(task, Timing("0 9 * * *"), inputs=core.schedules.get(task).inputs))
    assert office.core.schedules.get(task).inputs == {"login": {"token": "canary-12"}}


@pytest.mark.parametrize("change", ["moved", "renamed", "edited"])
def test_a_stand_in_that_is_no_longer_a_secret_is_not_filled_in(office, received, task, change):
    core = office.visit()
    document = copy.deepcopy(core.tasks.get(task).document)
    password, _, site, *_ = document["pipeline"]["variables"]
    if change == "moved":
        document["description"] = password["value"]
    elif change == "renamed":
        password["name"] = "plain"
    else:
        site["value"] = site["value"].replace("a.test", "b.test")
    core.tasks.save_draft(task, document)
    assert core.tasks.get(task).draft == document
    with pytest.raises(Refusal, match="Enter that value again"):
        core.tasks.save(task, document)
