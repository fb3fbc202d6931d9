from tests.support.hubs import Shelf, workflow


def test_an_item_is_published_installed_updated_and_taken_back(cli, tmp_path):
    hub, file = tmp_path / "hub", tmp_path / "report.yaml"
    file.write_text(workflow("[]"))
    assert cli("hub", "publish", hub, file, "--json").json["identifier"] == "report"
    assert cli("hub", "add", "Office", "remote", hub).code == 2
    number = cli("hub", "add", "Office", "local_folder", hub, "--json").json["id"]
    assert [item["identifier"] for item in cli("hub", "catalog", number, "--json").json] == ["report"]
    unasked = cli("hub", "install", "task", "office", "report")
    assert (unasked.code, "its own working folder" in unasked.out, "--yes" in unasked.err) == (1, True, True)
    assert cli("hub", "install", "task", "Office", "report", "--yes", "--json").json["name"] == "Report"

    file.write_text(workflow("- {group: script, name: runPython, params: {code: return 1}}"))
    cli("hub", "publish", "Office", file, "--version", "1.1.0")
    assert "more access" in cli("hub", "check", "Office").out
    assert [item["update"] for item in cli("hub", "updates", "--json").json] == ["1.1.0"]
    assert "all your rights" in (unasked := cli("hub", "update", "report")).out
    assert unasked.code == 1
    assert cli("hub", "update", "report", "--yes", "--json").json["version"] == "1.1.0"
    assert "run Python code" in cli("hub", "allow", "Report").out
    assert cli("hub", "rollback", "report", "--json").json["version"] == "1.0.0"
    assert cli("hub", "disable", "Office", "--json").json["enabled"] is False
    assert cli("hub", "remove", "Office").code == 0
    assert [task["name"] for task in cli("workflow", "list", "--json").json] == ["Report"]


def test_a_hub_that_cannot_be_read_shows_its_last_catalog_and_fails_a_check(cli, tmp_path):
    (shelf := Shelf(tmp_path / "hub")).put(workflow("[]"))
    cli("hub", "add", "Office", "folder", shelf.folder)
    shelf.folder.rename(tmp_path / "away")
    listed = cli("hub", "catalog", "Office")
    assert ("Report" in listed.out, "last catalog" in listed.err, cli("hub", "check", "Office").code) == (True, True, 1)


def test_a_new_plugin_is_listed_as_disabled(cli):
    assert cli("plugin", "new", "acme").code == 0
    assert [(row["identifier"], row["enabled"]) for row in cli("plugin", "list", "--json").json] == [("acme", False)]
    assert "delete the folder" in cli("plugin", "remove", "acme").err
