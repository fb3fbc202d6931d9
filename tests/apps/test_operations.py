import zipfile

import pytest

from tests.support.apps import SALES, app_on
from tipeline.core import Core
from tipeline.core.apps import Call
from tipeline.core.projects import ProjectForm
from tipeline.store.home import Home
from tipeline.workflow.problems import Refusal
from tipeline.workflow.yaml_text import dump_yaml


def finish(core, call, **inputs):
    run = core.pipelines.wait(core.apps.start(call, inputs).identifier, 60)
    return core.apps.outcome(call, run.identifier)


def call_on(core, sales, runnable):
    return Call(core.apps.create(app_on(sales, f"runnables: {{go: {runnable}}}")).identifier, "main", "go")


def test_a_made_app_has_no_problems_and_names_nothing_private_or_secret(core, sales):
    core.tasks.set_project(sales, core.projects.create(ProjectForm("Finance")).identifier)
    app = core.apps.make(sales)
    components = app.document["pages"][0]["components"]
    assert [component["type"] for component in components] == ["form", "progress", "kpi", "table"]
    assert [field["name"] for field in components[0]["props"]["fields"]] == ["factor"]
    assert (app.checked.problems, app.project_name) == ([], "Finance")
    assert not any(word in str(app) for word in ("s3cret", "margin", "cost"))


def test_a_made_app_does_not_show_the_chosen_file_as_a_result(core):
    chosen = {"name": "list", "type": "string", "format": "file", "visibility": "public", "value": "list.csv"}
    app = core.apps.make(core.tasks.create({"name": "Read", "pipeline": {"variables": [chosen]}}).identifier)
    assert [component["type"] for component in app.document["pages"][0]["components"]] == ["form", "progress"]


def test_an_app_reads_only_open_outputs(core, sales):
    outcome = finish(core, call_on(core, sales, "{workflow: sales, inputs: {factor: 1, note: x}}"), factor=3, note="x")
    assert (outcome.outputs.keys(), outcome.outputs["total"]) == ({"total", "rows"}, 390)
    asking = call_on(core, sales, "{workflow: sales, outputs: {sum: total, a: cost, b: key}}")
    assert finish(core, asking).outputs == {"sum": 260}
    assert len(core.apps.get(asking.app).checked.problems) == 2


@pytest.mark.parametrize("name", ["margin", "pin", "nothing"])
def test_an_app_cannot_set_a_private_or_secret_variable(core, sales, name):
    call = call_on(core, sales, f"{{workflow: sales, inputs: {{{name}: 1}}}}")
    with pytest.raises(Refusal, match=f"cannot set “{name}”"):
        core.apps.start(call, {name: "1"})


def test_a_look_up_stays_out_of_the_history_and_changes_nothing(core, sales):
    call = call_on(core, sales, "{workflow: sales, persist: false, inputs: {note: x}}")
    assert finish(core, call).outputs["total"] == 260
    assert "changes files" in finish(core, call, note="write").error
    assert not (core.home.files / "out.txt").exists()
    assert (core.pipelines.list().total, core.apps.latest(call).run) == (0, None)


def test_problems_name_their_component(core, sales):
    page = """
        runnables:
          go:
            workflow: sales
            onSuccess: [{type: run, runnable: go}, {type: setState, key: seen, value: "{{ result }}"}]
        components:
          - {id: a, type: kpi, props: {value: "{{ runnables.go.outputs.totl }}", label: "{{ state.seen }}"}}
          - {id: b, type: button, events: {click: [{type: navigate, page: mian}]}}
          - {id: c, type: text, props: {content: "{{ a | }"}}
          - {id: d, type: map, props: {zoom: 3}}
    """
    app = core.apps.create(app_on(sales, page))
    found = {problem.place.rpartition("/")[2]: problem.message for problem in app.checked.problems}
    assert found.keys() == {"go", "a", "b", "c", "d"}
    assert ("total" in found["a"], "main" in found["b"], "“map”" in found["d"]) == (True, True, True)
    core.tasks.trash(sales)
    assert "Trash" in core.apps.get(app.identifier).checked.problems[0].message


def test_an_export_brings_its_workflows_to_another_home_without_secrets(core, sales, tmp_path):
    core.apps.export_file(core.apps.make(sales).name, str(file := tmp_path / "app.zip"))
    with zipfile.ZipFile(file) as package:
        assert not any(b"s3cret" in package.read(name) for name in package.namelist())
    with Core(Home(tmp_path / "other")) as other:
        app = other.apps.install(str(file))
        assert finish(other, Call(app.identifier, "main", "regionalSales"), factor=1).outputs["total"] == 130


def test_an_app_whose_workflow_file_is_missing_installs_nothing(core, tmp_path):
    (tmp_path / "sales.yaml").write_text(SALES, "utf-8")
    document = app_on("", "{}", workflows={"a": {"file": "sales.yaml"}, "b": {"file": "gone.yaml"}})
    (tmp_path / "app.yaml").write_text(dump_yaml(document), "utf-8")
    with pytest.raises(Refusal, match=r"gone\.yaml"):
        core.apps.install(str(tmp_path / "app.yaml"))
    assert (core.apps.list().total, core.tasks.list().total) == (0, 0)
