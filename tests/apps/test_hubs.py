import pytest

from tests.support.apps import parsed
from tipeline.app_document.bindings import Values
from tipeline.app_document.document import read_app
from tipeline.db.home import Home
from tipeline.features.apps.schemas import RunnableRef
from tipeline.services import Services
from tipeline.workflow.problems import UserError

COUNT = "{name: Count, pipeline: {variables: [{name: n, type: number, visibility: public, output: true}], actions: []}}"


def install(services, hub, item):
    return services.hubs.install(hub, "app", item, services.hubs.offer(hub, "app", item).digest).item.identifier


def retitle(services, app, title):
    document = services.apps.get(app).document
    document["pages"][0]["name"] = title
    services.apps.save(app, document)


def title(services, app):
    return services.apps.get(app).document["pages"][0]["name"]


@pytest.fixture
def office(services, tmp_path):
    """The author's app, and a colleague's home with its copy."""
    app = services.apps.make(services.workflows.create(parsed(COUNT)).identifier).identifier
    services.hubs.publish(str(tmp_path / "hub"), app)
    with Services.open(Home(tmp_path / "other")) as other:
        other.hubs.remove("Starter")
        other.hubs.add("Office", str(tmp_path / "hub"))
        yield app, other, install(other, "Office", "count-app")


def test_an_update_installs_itself_but_waits_for_an_edited_copy_and_can_be_taken_back(services, office, tmp_path):
    app, other, copy = office
    retitle(services, app, "Second")
    services.hubs.publish(hub := str(tmp_path / "hub"), app, services.hubs.next_version(hub, app))
    assert [(row.type, row.version) for row in other.hubs.check().updated] == [("app", "1.1.0")]
    assert title(other, copy) == "Second"
    retitle(other, copy, "Mine")
    retitle(services, app, "Third")
    services.workflows.save("Count", services.workflows.get("Count").document | {"description": "Changed"})
    services.hubs.publish(hub, app, "1.2.0")
    checked = other.hubs.check()
    assert ([row.type for row in checked.updated], checked.waiting[0].held) == (
        ["task"],
        ["You have changed your copy."],
    )
    digest = other.hubs.review(copy).digest
    with pytest.raises(UserError, match="an app cannot be merged"):
        other.hubs.update(copy, digest, "merge")
    other.hubs.update(copy, digest, "theirs")
    assert title(other, copy) == "Third"
    other.hubs.roll_back(copy)
    assert title(other, copy) == "Mine"
    other.hubs.uninstall(copy)
    assert ([row.type for row in other.hubs.installed()], other.apps.list().total) == (["task"], 0)


def test_a_new_workflow_waits_for_a_review_and_one_outside_the_hub_is_refused(services, office, tmp_path):
    app, other, copy = office
    document = services.apps.get(app).document
    document["workflows"]["more"] = {
        "identifier": services.workflows.create(parsed(COUNT) | {"name": "More"}).identifier
    }
    services.apps.save(app, document)
    services.hubs.publish(str(tmp_path / "hub"), app, "1.1.0")
    assert other.hubs.check().waiting[0].held == ["It brings the workflow “More”."]
    catalog = tmp_path / "hub" / "hub.json"
    catalog.write_text(catalog.read_text().replace('"identifier": "more"', '"identifier": "gone"'))
    with pytest.raises(UserError, match="needs the workflow “more”, which is not in the hub"):
        other.hubs.review(copy)


@pytest.mark.parametrize(
    ("item", "figures"),
    [("sales-dashboard", {"total": 8250, "count": 9}), ("bank-reconciliation", {"agree": 5, "differ": 1, "unpaid": 1})],
)
def test_the_starter_apps_work_as_they_come(services, item, figures):
    app = services.apps.get(install(services, "Starter", item))
    assert app.checked.problems == []
    page, values = read_app(app.document).pages[0], Values({}, {})
    call = RunnableRef(app.identifier, page.id, next(iter(page.runnables)))
    run = services.runs.wait(services.apps.start(call, {}).identifier, 60).identifier
    values.follow_page(page)
    for name in page.runnables:
        values.put(("runnables", name, "outputs"), services.apps.outcome(call, run).outputs)
    shown = {component.id: values.evaluate(component.props) for component in page.components}
    assert {name: shown[name]["value"] for name in figures} == figures
