import pytest

from tests.support.hubs import Shelf, workflow, write_plugin
from tipeline.workflow.problems import Refusal


@pytest.fixture
def office(tmp_path, policy):
    shelf = Shelf(tmp_path / "share")
    shelf.put(workflow("[]", variables="[{name: region, type: string, visibility: public}]"))

    def rule(text):
        policy.write_text(f"hubs: [{{name: Office, target: '{shelf.folder}'}}]\n{text}")
        return shelf

    return rule


def test_the_policy_installs_and_schedules_once_and_follows_a_change(core, office):
    entry = "install: [{hub: Office, item: nothing}, {hub: Office, item: report, schedule: %s, inputs: {region: N}}]"
    office(entry % "every day at 6")
    status = core.policy.apply()
    assert (status.installed, len(status.problems), len(core.alerts.list())) == (["Report"], 1, 1)
    core.schedules.pause("Report")
    assert core.policy.apply().installed == []
    assert [(row.enabled, row.inputs) for row in core.schedules.list().rows] == [(False, {"region": "N"})]
    office(entry % "every day at 17:30")
    core.policy.apply()
    assert [row.when.cron for row in core.schedules.list().rows] == ["30 17 * * *"]
    with pytest.raises(Refusal, match="administrator"):
        core.hubs.uninstall("Report")


def test_the_policy_can_vouch_for_major_updates(core, office):
    shelf = office("install: [{hub: Office, item: report, acceptUpdates: true}]")
    core.policy.apply()
    shelf.put(workflow("[]"), "2.0.0")
    assert [row.version for row in core.hubs.check("Office").updated] == ["2.0.0"]


def test_what_is_locked_or_set_cannot_be_changed(core, office, tmp_path):
    office("lock: [hubs, plugins]\nsettings: {historyDays: 30}")
    write_plugin(core.home.plugins / "acme", shout="return 1")
    assert core.settings.get("historyDays") == 30
    assert [(hub.name, hub.enabled) for hub in core.hubs.list()] == [("Starter", False), ("Office", True)]
    for change in (
        lambda: core.settings.set("historyDays", 5),
        lambda: core.hubs.add("Mine", str(tmp_path)),
        lambda: core.hubs.remove("Office"),
        lambda: core.hubs.offer("Starter", "plugin", "bank"),
        lambda: core.plugins.enable("acme"),
    ):
        with pytest.raises(Refusal, match="Your administrator"):
            change()


def test_the_policys_own_plugin_is_enabled_despite_the_lock(core, office, tmp_path):
    shelf = office("lock: [plugins]\ninstall: [{hub: Office, type: plugin, item: acme}]")
    core.hubs.publish(str(shelf.folder), str(write_plugin(tmp_path / "acme", shout="return 1")))
    assert core.policy.apply().problems == []
    assert "acme" in core.catalog.groups()


def test_a_policy_with_a_mistake_says_so_and_locks_everything(core, policy, tmp_path):
    policy.write_text("lcok: [hubs]")
    assert core.policy.get().locked == ["hubs", "plugins", "programs"]
    with pytest.raises(Refusal, match="unknown field `lcok`"):
        core.hubs.add("Mine", str(tmp_path))
