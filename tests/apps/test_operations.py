import zipfile

import pytest

from tests.support.apps import SALES, app_on
from tipeline.db.home import Home
from tipeline.features.apps.schemas import RunnableRef
from tipeline.features.workflows.projects import ProjectForm
from tipeline.services import Services
from tipeline.workflow.problems import UserError
from tipeline.workflow.yaml_text import dump_yaml


def finish(services, call, **inputs):
    run = services.runs.wait(services.apps.start(call, inputs).identifier, 60)
    return services.apps.outcome(call, run.identifier)


def call_on(services, sales, runnable):
    return RunnableRef(services.apps.create(app_on(sales, f"runnables: {{go: {runnable}}}")).identifier, "main", "go")


def test_a_made_app_has_no_problems_and_names_nothing_private_or_secret(services, sales):
    services.workflows.set_project(sales, services.projects.create(ProjectForm("Finance")).identifier)
    app = services.apps.make(sales)
    components = app.document["pages"][0]["components"]
    assert [component["type"] for component in components] == ["form", "progress", "kpi", "table"]
    assert [field["name"] for field in components[0]["props"]["fields"]] == ["factor"]
    assert (app.checked.problems, app.project_name) == ([], "Finance")
    assert not any(word in str(app) for word in ("s3cret", "margin", "cost"))


def test_a_made_app_does_not_show_the_chosen_file_as_a_result(services):
    chosen = {"name": "list", "type": "string", "format": "file", "visibility": "public", "value": "list.csv"}
    app = services.apps.make(
        services.workflows.create({"name": "Read", "pipeline": {"variables": [chosen]}}).identifier
    )
    assert [component["type"] for component in app.document["pages"][0]["components"]] == ["form", "progress"]


def test_an_app_reads_only_open_outputs(services, sales):
    outcome = finish(
        services, call_on(services, sales, "{workflow: sales, inputs: {factor: 1, note: x}}"), factor=3, note="x"
    )
    assert (outcome.outputs.keys(), outcome.outputs["total"]) == ({"total", "rows"}, 390)
    asking = call_on(services, sales, "{workflow: sales, outputs: {sum: total, a: cost, b: key}}")
    assert finish(services, asking).outputs == {"sum": 260}
    assert len(services.apps.get(asking.app).checked.problems) == 2


@pytest.mark.parametrize("name", ["margin", "pin", "nothing"])
def test_an_app_cannot_set_a_private_or_secret_variable(services, sales, name):
    call = call_on(services, sales, f"{{workflow: sales, inputs: {{{name}: 1}}}}")
    with pytest.raises(UserError, match=f"cannot set “{name}”"):
        services.apps.start(call, {name: "1"})


def test_a_look_up_stays_out_of_the_history_and_changes_nothing(services, sales):
    call = call_on(services, sales, "{workflow: sales, persist: false, inputs: {note: x}}")
    assert finish(services, call).outputs["total"] == 260
    assert "changes files" in finish(services, call, note="write").error
    assert not (services.home.files / "out.txt").exists()
    assert (services.runs.list().total, services.apps.latest(call).run) == (0, None)


def test_problems_name_their_component(services, sales):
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
    app = services.apps.create(app_on(sales, page))
    found = {problem.place.rpartition("/")[2]: problem.message for problem in app.checked.problems}
    assert found.keys() == {"go", "a", "b", "c", "d"}
    assert ("total" in found["a"], "main" in found["b"], "“map”" in found["d"]) == (True, True, True)
    services.workflows.trash(sales)
    assert "Trash" in services.apps.get(app.identifier).checked.problems[0].message


def test_an_export_brings_its_workflows_to_another_home_without_secrets(services, sales, tmp_path):
    services.apps.export_file(services.apps.make(sales).name, str(file := tmp_path / "app.zip"))
    with zipfile.ZipFile(file) as package:
        assert not any(b"s3cret" in package.read(name) for name in package.namelist())
    with Services.open(Home(tmp_path / "other")) as other:
        app = other.apps.install(str(file))
        assert finish(other, RunnableRef(app.identifier, "main", "regionalSales"), factor=1).outputs["total"] == 130


def test_an_app_whose_workflow_file_is_missing_installs_nothing(services, tmp_path):
    (tmp_path / "sales.yaml").write_text(SALES, "utf-8")
    document = app_on("", "{}", workflows={"a": {"file": "sales.yaml"}, "b": {"file": "gone.yaml"}})
    (tmp_path / "app.yaml").write_text(dump_yaml(document), "utf-8")
    with pytest.raises(UserError, match=r"gone\.yaml"):
        services.apps.install(str(tmp_path / "app.yaml"))
    assert (services.apps.list().total, services.workflows.list().total) == (0, 0)
