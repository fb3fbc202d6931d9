from tests.support.apps import SALES


def test_an_app_is_installed_with_its_workflow_and_listed(cli, tmp_path):
    (tmp_path / "sales.yaml").write_text(SALES, "utf-8")
    (file := tmp_path / "desk.yaml").write_text("{name: Desk, workflows: {s: {file: sales.yaml}}, pages: [{id: p}]}")
    assert "Installed “Desk”" in cli("app", "install", str(file)).out
    assert cli("app", "make", "Regional sales").code == 0
    assert [row["name"] for row in cli("app", "list", "--json").json] == ["Desk", "Regional sales"]
    assert "is a workflow, not an app" in cli("app", "install", str(tmp_path / "sales.yaml")).err
    missing = cli("app", "open", "Deks")
    assert (missing.code != 0, "Desk" in missing.err) == (True, True)
