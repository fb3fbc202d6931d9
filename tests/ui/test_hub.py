import pytest

from tests.support.hubs import Shelf, edit, install, params, run, workflow, write_plugin


def report(text, top=""):
    return workflow(f"- {{label: Say, group: system, name: message, params: {{text: {text}}}}}", top=top)


@pytest.fixture
def shelf(services, tmp_path):
    services.hubs.remove("Starter")
    return Shelf(tmp_path / "hub")


def test_a_hub_is_added_and_its_workflow_installed_with_what_it_needs(user, services, shelf):
    shelf.put(report("hi", "needs: [apiKey]"))
    user.open("hub")
    user.see("Nothing on offer yet")
    user.click("Add a hub")
    user.type("Folder or address", shelf.folder)
    user.click("Add")
    user.click_row("Catalog", "Report")
    user.see("in its own working folder")
    user.click("Accept and install")
    user.type("apiKey", "abc")
    user.click("Save")
    user.wait(lambda: user.rows("Catalog")[0][2] == "Installed")
    assert services.variables.get("apiKey").secret


def test_a_conflict_is_settled_in_the_review_and_the_update_taken_back(user, services, shelf):
    def said():
        return params(services.workflows.get("Report").document, "Say")["text"]

    shelf.put(report("old"))
    services.hubs.add("Office", str(shelf.folder))
    install(services)
    edit(services, "Say", text="mine")
    shelf.put(report("new"), "1.1.0")
    user.open("hub")
    user.click("Check now")
    user.tab("Installed (1 waiting)")
    user.click_row("Installed", "Review 1.1.0")
    user.click("Merge")
    user.see("You and the hub have both changed")
    user.click("The hub's: new")
    user.click("Merge")
    user.click_row("Installed", "Up to date")
    assert said() == "new"
    user.choose("Go back to 1.0.0…")
    user.click("Go back")
    user.wait(lambda: said() == "mine")


def test_what_a_run_was_refused_is_allowed_from_its_page(user, services, shelf, tmp_path):
    steps = "- {group: file, name: write, params: {src: '{{ to }}', data: x}}"
    shelf.put(workflow(steps, variables="[{name: to, type: string, visibility: public}]"))
    services.hubs.add("Office", str(shelf.folder))
    install(services)
    user.open("run", run=run(services, to=str(tmp_path / "a.txt")).identifier)
    user.click("Allow it…")
    user.see(f"Read, change and delete files in {tmp_path}")
    user.click("Allow")
    user.wait(lambda: services.hubs.permissions("Report").allowed)
    user.find("Resume")


def test_a_held_update_is_reviewed_and_taken_from_home(user, services, shelf):
    shelf.put(report("old"))
    services.hubs.add("Office", str(shelf.folder))
    install(services)
    shelf.put(report("new"), "2.0.0")
    services.hubs.check()
    user.open("home")

    user.click("Review")
    user.click("Update")

    user.see("Nothing needs you")
    assert services.hubs.installed()[0].version == "2.0.0"


def test_a_held_update_is_offered_where_the_item_was_installed_from(user, services, shelf):
    shelf.put(report("old"))
    services.hubs.add("Office", str(shelf.folder))
    install(services)
    shelf.put(report("new"), "2.0.0")
    user.open("hub")
    user.click("Check now")

    user.click_row("Catalog", "Review 2.0.0")
    user.click("Update")

    user.wait(lambda: user.rows("Catalog")[0][2] == "Installed")


def test_a_workflow_is_published_from_the_workflows_page(user, services, shelf):
    services.hubs.add("Office", str(shelf.folder))
    services.workflows.create({"name": "Mine"})
    user.open("workflows")
    user.click("Publish")
    user.wait(lambda: user.find("Version").text() == "1.0.0")
    user.click("Publish")
    user.wait(lambda: [row.name for row in services.hubs.catalog().rows] == ["Mine"])


def test_a_plugin_is_enabled_after_a_warning(user, services):
    user.open("plugins")
    user.see("No plugins yet")
    write_plugin(services.home.plugins / "acme", shout="return 1")
    user.click("Rescan")
    user.click_row("Plugins", "Disabled")
    user.choose("Enable…")
    user.see("all your rights")
    user.click("Enable")
    user.see("shout | 1.0.0 | Enabled")
