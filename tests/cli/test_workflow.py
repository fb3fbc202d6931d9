import pytest

from tests.support.documents import SECRET, document, saved_as, step, with_secret


@pytest.fixture
def file(tmp_path):
    return saved_as(tmp_path / "a.yaml", with_secret("Greet", step("system.message", "Say", text="one")))


def test_validate_reports_every_problem_with_its_line(cli, tmp_path, file):
    assert cli("workflow", "validate", file, "--json").json == {"valid": True, "problems": []}
    bad = saved_as(tmp_path / "bad.yaml", "name: A\nautor: me\npipeline:\n  actions:\n    - {group: math, name: ad}\n")
    outcome = cli("workflow", "validate", bad, "--json")
    assert (outcome.code, [problem["line"] for problem in outcome.json["problems"]]) == (1, [2, 5])
    assert f"{bad}:5: There is no action “math.ad”" in outcome.err
    assert cli("workflow", "install", bad, "--json").json["problems"] == outcome.json["problems"]
    assert "does not exist" in cli("workflow", "validate", tmp_path / "gone.yaml").err


def test_a_warning_does_not_fail_validation(cli, tmp_path):
    outcome = cli(
        "workflow", "validate", saved_as(tmp_path / "a.yaml", document("A", step("system.message", text="{{ x }}")))
    )
    assert (outcome.code, "warning: There is no variable “x”" in outcome.err) == (0, True)


def test_an_installed_workflow_is_listed_shown_and_exported_without_its_secret(cli, file):
    installed = cli("workflow", "install", file, "--json").json
    assert set(installed) == {"identifier", "name"}
    assert [row["identifier"] for row in cli("task", "list", "--json").json] == [installed["identifier"]]
    for command in ("info", "export", "history"):
        for more in ([], ["--json"]):
            outcome = cli("workflow", command, "greet", *more)
            assert (outcome.code, bool(outcome.out), SECRET in outcome.out) == (0, True, False)
    assert cli("workflow", "export", "Greet").out.startswith(f"name: Greet\nidentifier: {installed['identifier']}\n")


def test_install_names_the_globals_that_are_still_needed(cli, tmp_path):
    cli("variable", "set", "rate", "19")
    outcome = cli("workflow", "install", saved_as(tmp_path / "a.yaml", document("A", needs=["rate", "mailbox"])))
    assert (outcome.code, "variable set mailbox" in outcome.err, "rate" in outcome.err) == (0, True, False)


def test_reload_saves_a_version_that_history_compares_and_takes_back(cli, file, tmp_path):
    cli("workflow", "install", file)
    saved_as(tmp_path / "a.yaml", with_secret("Greet", step("system.message", "Say", text="two")))
    assert cli("workflow", "reload", "Greet", file, "--json").json["revision"] == 2
    assert '"one" -> "two"' in cli("workflow", "history", "Greet", "--diff", 1).out
    assert [row["number"] for row in cli("workflow", "history", "Greet", "--restore", 1, "--json").json] == [3, 2, 1]


def test_uninstall_goes_to_the_trash(cli, file):
    cli("workflow", "install", file)
    cli("workflow", "uninstall", "Greet")
    assert cli("workflow", "list", "--json").json == []
    assert "in the Trash" in cli("workflow", "exec", "Greet").err
    cli("workflow", "restore", "Greet")
    assert "Greet" in cli("workflow", "list").out
    cli("workflow", "uninstall", "Greet", "--purge")
    assert cli("workflow", "list", "--trash", "--json").json == []


def test_a_template_is_installed_and_exported_with_its_data(cli, tmp_path):
    key = cli("workflow", "template", "--json").json[0]["key"]
    task = cli("workflow", "template", key, "--json").json["identifier"]
    assert "companion files" in cli("workflow", "export", task).err
    assert cli("workflow", "export", task, "-o", tmp_path / "a.zip", "--json").json["files"] == ["orders.csv"]


@pytest.mark.usefixtures("real_workers")
def test_the_main_example_gives_its_total_once_installed(cli, shared, tmp_path):
    cli("workflow", "install", shared / "examples/order-totals.yaml")
    source, report = shared / "data/northwind/order-details.csv", tmp_path / "totals.xlsx"
    outcome = cli(
        "workflow", "exec", "Order totals", "--json", "--var", f"source={source}", "--var", f"report={report}"
    )
    assert (outcome.code, outcome.json["outputs"]) == (3, {"total": 1128462.1})
