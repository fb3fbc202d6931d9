import pytest

from tests.support.hubs import Shelf, install, run, workflow, write_plugin
from tipeline.db.home import Home
from tipeline.services import Services
from tipeline.workflow.problems import UserError


@pytest.fixture
def office(tmp_path, policy):
    shelf = Shelf(tmp_path / "share")
    shelf.put(workflow("[]", variables="[{name: region, type: string, visibility: public}]"))

    def rule(text):
        policy.write_text(f"hubs: [{{name: Office, target: '{shelf.folder}'}}]\n{text}")
        return shelf

    return rule


def test_the_policy_installs_and_schedules_once_and_follows_a_change(services, office):
    entry = "install: [{hub: Office, item: nothing}, {hub: Office, item: report, schedule: %s, inputs: {region: N}}]"
    office(entry % "every day at 6")
    status = services.policy.apply()
    assert (status.installed, len(status.problems), len(services.alerts.list())) == (["Report"], 1, 1)
    services.schedules.pause("Report")
    assert services.policy.apply().installed == []
    assert [(row.enabled, row.inputs) for row in services.schedules.list().rows] == [(False, {"region": "N"})]
    office(entry % "every day at 17:30")
    services.policy.apply()
    assert [row.when.cron for row in services.schedules.list().rows] == ["30 17 * * *"]
    with pytest.raises(UserError, match="administrator"):
        services.hubs.uninstall("Report")


def test_the_policy_can_vouch_for_major_updates(services, office):
    shelf = office("install: [{hub: Office, item: report, acceptUpdates: true}]")
    services.policy.apply()
    shelf.put(workflow("[]"), "2.0.0")
    assert [row.version for row in services.hubs.check("Office").updated] == ["2.0.0"]


def test_what_is_locked_or_set_cannot_be_changed(services, office, tmp_path):
    office("lock: [hubs, plugins]\nsettings: {historyDays: 30}")
    write_plugin(services.home.plugins / "acme", shout="return 1")
    assert services.settings.get("historyDays") == 30
    assert [(hub.name, hub.enabled) for hub in services.hubs.list()] == [("Starter", False), ("Office", True)]
    for change in (
        lambda: services.settings.set("historyDays", 5),
        lambda: services.hubs.add("Mine", str(tmp_path)),
        lambda: services.hubs.remove("Office"),
        lambda: services.hubs.offer("Starter", "plugin", "bank"),
        lambda: services.plugins.enable("acme"),
    ):
        with pytest.raises(UserError, match="Your administrator"):
            change()


def test_the_policys_own_plugin_is_enabled_despite_the_lock(services, office, tmp_path):
    shelf = office("lock: [plugins]\ninstall: [{hub: Office, type: plugin, item: acme}]")
    services.hubs.publish(str(shelf.folder), str(write_plugin(tmp_path / "acme", shout="return 1")))
    assert services.policy.apply().problems == []
    assert "acme" in services.catalog.groups()


def test_a_policy_with_a_mistake_says_so_and_locks_everything(services, policy, tmp_path):
    policy.write_text("lcok: [hubs]")
    assert services.policy.get().locked == ["hubs", "plugins", "programs"]
    with pytest.raises(UserError, match="unknown field `lcok`"):
        services.hubs.add("Mine", str(tmp_path))


def calling(*actions):
    return workflow(str([{"group": "acme", "name": name, "source": "plugin"} for name in actions]))


@pytest.fixture
def publish(services, office, tmp_path):
    """As an author on another computer does. The policy installs the workflow, and accepts its updates."""
    shelf = office("install: [{hub: Office, item: report, acceptUpdates: true}]")
    (shelf.folder / "hub.json").unlink()
    with Services.open(Home(tmp_path / "author")) as author:

        def send(text, version, plugin_version=None, **actions):
            if plugin_version:
                write_plugin(author.home.plugins / "acme", plugin_version, **actions)
                author.plugins.enable("acme")
            (file := tmp_path / "report.yaml").write_text(text or "")
            source = file if text else author.home.plugins / "acme"
            author.hubs.publish(str(shelf.folder), str(source), version)

        yield send


def versions(services):
    services.policy.apply()
    services.hubs.check("Office")
    return {row.name: row.version for row in services.hubs.installed()}


def test_a_changed_plugin_goes_along_and_each_update_can_run(services, publish):
    publish(workflow("[]"), "1.0.0")
    assert versions(services) == {"Report": "1.0.0"}
    publish(calling("greet"), "1.1.0", "1.0.0", greet="return 'a'")
    assert (versions(services), run(services).status) == ({"Acme": "1.0.0", "Report": "1.1.0"}, "success")
    with pytest.raises(UserError, match="Raise the version in"):
        publish(calling("stamp"), "1.2.0", "1.0.0", stamp="return 'b'")
    publish(calling("stamp"), "1.2.0", "2.0.0", stamp="return 'b'")
    assert (versions(services), run(services).status) == ({"Acme": "2.0.0", "Report": "1.2.0"}, "success")
    publish(None, None, "3.0.0", other="return 'c'")
    assert (versions(services), run(services).status) == ({"Acme": "2.0.0", "Report": "1.2.0"}, "success")
    assert "“Report” could not run with it" in services.hubs.installed()[0].problem


def test_the_policy_does_not_vouch_for_a_workflow_whose_plugin_lacks_a_step(services, publish):
    publish(calling("greet"), "1.0.0", "1.0.0", greet="return 'a'")
    versions(services)
    publish(calling("greet", "stamp"), "1.1.0")
    assert (versions(services), run(services).status) == ({"Acme": "1.0.0", "Report": "1.0.0"}, "success")
    assert "has no such action" in services.alerts.list()[0].message


def test_neither_a_trial_policy_nor_a_hub_of_the_same_name_gets_past_the_lock(services, policy, tmp_path, monkeypatch):
    mine, offices = Shelf(tmp_path / "mine"), Shelf(tmp_path / "offices")
    services.hubs.publish(str(mine.folder), str(write_plugin(tmp_path / "acme", shout="return 1")))
    policy.write_text(f"hubs: [{{name: Office, target: '{mine.folder}'}}]")
    services.hubs.list()
    install(services, "acme", "plugin")
    services.plugins.enable("acme")
    monkeypatch.setattr("tipeline.db.policy._machine_folder", lambda: offices.folder)
    rules = f"hubs: [{{name: Office, target: '{offices.folder}'}}]\nlock: [plugins]"
    (offices.folder / "policy.yaml").write_text(rules)
    assert "acme" not in services.catalog.groups()
    services.policy.apply()
    assert ("acme" in services.catalog.groups(), services.policy.get().locked) == (False, ["plugins"])


def test_a_locked_plugin_does_not_run_once_the_user_has_edited_it(services, publish, policy):
    publish(calling("greet"), "1.0.0", "1.0.0", greet="return 'a'")
    policy.write_text(policy.read_text() + "\nlock: [plugins]")
    versions(services)
    assert run(services).status == "success"
    write_plugin(services.home.plugins / "acme", greet="return 'mine'")
    assert "has locked plugins" in run(services).failures[0].message


def test_a_workflow_cannot_set_aside_the_policys_settings(flows, policy):
    policy.write_text("settings: {redactContacts: true, aiProvider: none}")
    say = "[{group: system, name: message, params: {text: ann@example.org}}]"
    assert flows.said(flows.run(say, top="redactContacts: false")) == ["[email]"]
    ask = "[{group: ai, name: prompt, params: {prompt: Hi, provider: other}}]"
    assert "Your administrator has chosen" in flows.run(ask).failures[0].message
