"""What a front end may expect of a Core, whether that is in its process or on another machine."""

import queue
import zipfile
from datetime import UTC, date, datetime

import pytest

from tests.runs.steps import append, call, each, fail, inputs, put, say, step, steps, wait, when
from tests.support.runs import Flows, until
from tipeline.api.operations import OPERATIONS, attribute_of
from tipeline.features.apps.schemas import RunnableRef
from tipeline.features.insights.queries import Query
from tipeline.features.runs.history.outline import OutlineView
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.features.schedules.schemas import Following, ScheduleRequest, Timing
from tipeline.features.workflows.projects import ProjectForm
from tipeline.workflow.problems import InvalidWorkflow, UserError

BATCH = steps(each("[A, B]", when("{{ x }}", "eq", "{{ bad }}", fail()), append("{{ x }}"), more="onError: nextItem"))


@pytest.fixture(params=["local", "remote"])
def either(request, office):
    return office.services if request.param == "local" else office.visit()


def finished(services, summary):
    return services.runs.wait(summary.identifier, 60)


def test_a_workflow_is_made_drafted_saved_and_trashed(either):
    task = either.workflows.create({"name": "Übersicht ☃"}, either.projects.create(ProjectForm("Sales")).identifier)
    draft = task.document | {"description": "Two"}
    either.workflows.save_draft(task.identifier, draft)
    assert either.workflows.get("Übersicht ☃").draft == draft
    saved = either.workflows.save(task.identifier, draft, note="Second")
    assert (saved.revision, saved.draft, saved.project_name) == (2, None, "Sales")
    assert [row.note for row in either.workflows.versions(task.identifier).rows] == ["Second", "Created"]
    either.workflows.trash(task.identifier)
    assert (either.workflows.list().total, either.workflows.list(trashed=True).total) == (0, 1)


def test_refusals_keep_their_words_and_their_problems(either):
    with pytest.raises(UserError, match="There is no run “nope”"):
        either.runs.get("nope")
    with pytest.raises(InvalidWorkflow) as invalid:
        either.workflows.create({"pipeline": {"actions": [{"group": "file", "name": "raed"}]}})
    assert invalid.value.problems[0].place.startswith("pipeline/actions/0")
    with pytest.raises(TypeError):
        either.workflows.get(workflow="x")


def test_values_keep_their_types(either, office):
    variables = "[{name: day, type: date, visibility: public, output: true}, {name: n, type: number, output: true}]"
    task = office.install(steps(put("n", "{= 7 | divided_by: 2 =}")), variables=variables)
    result = finished(either, either.runs.start(RunRequest(task, inputs={"day": date(2027, 3, 4)})))
    assert result.outputs == office.services.runs.get("last").outputs
    assert (result.outputs["n"], str(result.outputs["day"])[:10]) == (3.5, "2027-03-04")
    times = either.schedules.preview(
        Timing("0 8 * * *", zone="Europe/Berlin"), datetime(2027, 1, 1, tzinfo=UTC), 1
    ).times
    assert times == [datetime(2027, 1, 1, 7, tzinfo=UTC)]


def test_a_run_is_previewed_retried_and_undone(either, office):
    task = office.install(BATCH, variables=inputs(bad="string"))
    preview = finished(either, either.runs.start(RunRequest(task, preview=True)))
    assert preview.change_counts
    first = finished(either, either.runs.start(RunRequest(task, inputs={"bad": "B"})))
    assert (first.status, [failure.item for failure in first.failures]) == ("partial", ["B"])
    second = finished(either, either.runs.retry(first.identifier, {"bad": "none"}))
    assert (second.status, second.items.done) == ("success", 2)
    assert either.runs.undo(second.identifier).restored


def test_a_run_is_resumed_approved_and_canceled(either, office):
    body = steps(fail("when: bad == 'yes'"), step("approval.request", "title: Pay"), say("Hi"), wait(60_000))
    task = office.install(body, variables=inputs(bad="string"))
    run = finished(either, either.runs.start(RunRequest(task, inputs={"bad": "yes"}))).identifier
    assert finished(either, either.runs.resume(run, ResumeRequest({"bad": "no"}))).status == "paused"
    either.approvals.decide(either.approvals.list()[0].run, True)
    assert until(lambda: either.runs.messages(run)) == ["Hi"]
    assert either.runs.wait(run, 0).status == "running"
    either.runs.cancel(run)
    assert either.runs.wait(run).status == "canceled"


def test_files_are_read_and_written_where_the_caller_is(either, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    flows = Flows(None, folder)
    (folder / "rates.csv").write_text("a,b")
    flows.write(steps(say("inner")), name="inner")
    main = str(flows.write(steps(call("inner")), top="files: [rates.csv]"))
    assert either.workflows.validate_file(main) == []
    task = either.workflows.install(main)
    exported = either.workflows.export_file(task.identifier, str(folder / "out.zip"))
    assert exported.path == str(folder / "out.zip")
    with zipfile.ZipFile(exported.path) as package:
        assert sorted(package.namelist()) == ["flow.yaml", "inner.yaml", "rates.csv"]
    broken = flows.write(steps(step("file.raed")), name="broken")
    assert [(p.file, p.line) for p in either.workflows.validate_file(str(broken))] == [(str(broken), 7)]


def test_an_app_travels_with_its_workflows(either, tmp_path):
    flow = Flows(None, tmp_path).write(steps(say("a")))
    file = tmp_path / "desk.yaml"
    file.write_text(f"name: Desk\nworkflows: {{main: {{file: {flow.name}}}}}\npages: [{{id: main}}]\n")
    app = either.apps.install(str(file))
    either.apps.export_file(app.identifier, str(tmp_path / "desk.zip"))
    assert (app.checked.workflows["main"].name, zipfile.is_zipfile(tmp_path / "desk.zip")) == ("flow", True)


def test_changes_are_announced(either):
    heard = queue.SimpleQueue()
    either.change_feed.subscribe(heard.put)
    either.variables.set("rate", 19)
    until(lambda: "variables" in heard.get(timeout=30))
    assert either.variables.get("rate").value == 19


def test_every_operation_that_reads_gives_the_same_answer_from_afar_and_changes_nothing(office):
    services, remote = office.services, office.visit("view")
    task = office.install(BATCH, variables=inputs(bad="string"))
    run = finished(services, services.runs.start(RunRequest(task, inputs={"bad": "B"}))).identifier
    schedule = services.schedules.save(ScheduleRequest(task, Timing("0 8 * * *"))).identifier
    services.schedules.save(ScheduleRequest(task, Following(services.workflows.create().identifier)))
    services.variables.set("rate", {"vat": [19, 7.5]})
    services.alerts.raise_("k", "Look")
    document = services.workflows.get(task).document
    app = services.apps.make(task)
    page = app.document["pages"][0]
    by_name = {
        "app": app.identifier, "call": RunnableRef(app.identifier, page["id"], next(iter(page["runnables"]))),
        "task": task, "run": run, "identifier": run, "schedule": schedule, "since": "7d",
        "view": OutlineView(), "number": 1,
        "old": 1, "document": document, "before": document, "after": document | {"name": "b"}, "name": "rate",
        "text": "flow", "query": Query("v_failures"), "answer": services.insights.query(Query("v_runs")), "kind": "csv",
        "project": services.projects.create(ProjectForm("Sales")).identifier, "first": date.today(), "key": "maxRuns",
        "timing": Timing("0 8 * * *"), "words": "every day at 8",
    }  # fmt: skip
    own = {
        "actions.get": ["file.read"], "insights.slowest_result": [1], "tasks.from_yaml": ["a: 2027-01-02"],
        "schedules.read_moment": ["2027-01-02 08:00"],
    }  # fmt: skip
    left_out = {
        "accounts.get",
        "hubs.permissions",
        "background.status",
        "service.status",
        "insights.digest",
        "insights.overview",
    }
    services.hubs.list()  # The first look at a hub fetches its catalog.
    before = office.flows.sql("SELECT * FROM revision")
    for name in (name for name in OPERATIONS if OPERATIONS[name].role == "view" and name not in left_out):
        part, method = attribute_of(name).split(".")
        required = (p.name for p in OPERATIONS[name].signature.parameters.values() if p.default is p.empty)
        arguments = own.get(name) or [by_name[parameter] for parameter in required]
        near, far = (getattr(getattr(one, part), method)(*arguments) for one in (services, remote))
        assert far == near, name
        assert office.flows.sql("SELECT * FROM revision") == before, name
