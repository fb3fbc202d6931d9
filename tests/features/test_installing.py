import shutil
import zipfile
from pathlib import Path

import pytest

from tests.support.documents import SECRET, document, saved_as, step, with_secret
from tipeline.db.home import Home
from tipeline.features.runs.requests import RunRequest
from tipeline.features.workflows import archives
from tipeline.services import Services
from tipeline.workflow.problems import UserError

TEXT = {"name": "text", "type": "string", "visibility": "public", "output": True}


def reader(**details):
    return document(
        "Reader", step("file.read", src="letter.txt") | {"destination": "text"}, variables=[TEXT], **details
    )


def caller(name="Main", **call):
    return document(name, step("subtask.exec", **call, outputs={"text": "text"}), variables=[TEXT])


@pytest.fixture
def main(tmp_path):
    """A workflow whose sub-workflow, in a folder below it, reads a companion file."""
    saved_as(tmp_path / "source/parts/letter.txt", "Dear all")
    saved_as(tmp_path / "source/parts/reader.yaml", reader(files=["letter.txt"]))
    return saved_as(tmp_path / "source/main.yaml", caller(path="parts/reader.yaml"))


@pytest.fixture
def elsewhere(tmp_path):
    with Services.open(Home(tmp_path / "elsewhere")) as services:
        yield services


def outputs(services, task):
    return services.runs.wait(services.runs.start(RunRequest(task=task)).identifier).outputs


def names(services, **filters):
    return [row.name for row in services.workflows.list(**filters).rows]


def test_an_installed_workflow_runs_after_its_files_have_gone(services, main):
    services.workflows.install(main)
    shutil.rmtree(Path(main).parent)
    assert (
        outputs(services, "Main")
        == outputs(services, services.workflows.duplicate("Main").identifier)
        == {"text": "Dear all"}
    )
    assert services.workflows.get("Reader").used_by == ["Main", "Main (copy)"]


def test_installing_twice_shares_no_files(services, main):
    first, second = services.workflows.install(main), services.workflows.install(main)
    assert names(services) == ["Main", "Main (2)", "Reader", "Reader (2)"]
    assert first.folder != second.folder


def test_two_workflows_share_an_unchanged_sub_workflow(services, tmp_path):
    saved_as(tmp_path / "reader.yaml", reader())
    for name in "AB":
        assert services.workflows.install(
            saved_as(tmp_path / f"{name}.yaml", caller(name, path="reader.yaml"))
        ).folder == str(services.home.files)
    services.workflows.trash("A")
    assert names(services) == ["B", "Reader"]


def test_a_sub_workflow_goes_to_the_trash_and_back_with_its_caller(services, main):
    services.workflows.install(main)
    services.workflows.trash("Main")
    assert names(services) == []
    services.workflows.restore("Main")
    assert names(services) == ["Main", "Reader"]
    services.workflows.trash("Main")
    services.workflows.purge("Main")
    assert names(services, trashed=True) == []


def test_reloading_makes_new_versions_and_keeps_a_changed_companion_file(services, main):
    folder = Path(services.workflows.install(main).folder)
    saved_as(Path(main).parent / "parts/letter.txt", "Dear you")
    saved_as(Path(main).parent / "parts/reader.yaml", reader(files=["letter.txt"], version="1.1.0"))
    services.workflows.reload("Main", main)
    assert [(name, services.workflows.get(name).revision) for name in names(services)] == [("Main", 1), ("Reader", 2)]
    assert {file.name: file.read_text() for file in (folder / "parts").iterdir()} == {
        "letter.txt": "Dear you",
        "letter (earlier 1).txt": "Dear all",
    }


@pytest.mark.parametrize(
    ("gone", "message"), [("letter.txt", r"reader\.yaml:3: The companion file"), ("reader.yaml", "sub-workflow")]
)
def test_nothing_is_installed_when_a_part_is_missing(services, main, gone, message):
    (Path(main).parent / "parts" / gone).unlink()
    with pytest.raises(UserError, match=message):
        services.workflows.install(main)
    assert (names(services), list(services.home.files.iterdir())) == ([], [])
    assert len(services.workflows.validate_file(main)) == 1


def test_a_companion_file_cannot_be_a_link_to_elsewhere(services, main, tmp_path):
    letter = Path(main).parent / "parts/letter.txt"
    letter.unlink()
    letter.symlink_to(saved_as(tmp_path / "private.txt", "not for export"))
    with pytest.raises(UserError, match="link to somewhere outside"):
        services.workflows.install(main)


def test_an_exported_zip_runs_in_another_home_and_holds_no_secret(services, main, elsewhere, tmp_path):
    services.workflows.install(main)
    top = with_secret("Top", *caller(identifier=services.workflows.get("Main").identifier)["pipeline"]["actions"])
    top["pipeline"]["variables"] = [top["pipeline"]["variables"][0] | {"required": False}, TEXT]
    services.workflows.create(top)
    exported = services.workflows.export_file("Top", str(tmp_path / services.workflows.export_name("Top")))
    assert (exported.workflows, exported.secrets_left_out) == (["Top", "Main", "Reader"], 1)
    with zipfile.ZipFile(exported.path) as package:
        assert not any(SECRET.encode() in package.read(name) for name in package.namelist())
    assert outputs(elsewhere, elsewhere.workflows.install(exported.path).identifier) == {"text": "Dear all"}


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_a_workflow_exported_alone_keeps_its_identifier_where_that_is_free(services, elsewhere, tmp_path, name):
    task = services.workflows.create(reader())
    assert services.workflows.export_name("Reader") == "Reader.yaml"
    path = services.workflows.export_file("Reader", str(tmp_path / name)).path
    imported = elsewhere.workflows.install(path)
    assert (imported.identifier, imported.document) == (task.identifier, task.document)
    assert services.workflows.install(path).identifier != task.identifier


def test_an_env_file_among_the_companions_is_not_exported(services, tmp_path):
    saved_as(tmp_path / ".env", f"CODE={SECRET}")
    services.workflows.install(saved_as(tmp_path / "a.yaml", document("A", files=[".env"])))
    assert services.workflows.export_file("A", str(tmp_path / "a.zip")).files == []


def test_a_folder_zipped_by_hand_installs(services, main, tmp_path):
    saved_as(Path(main).parent / "__MACOSX/._main.yaml", "\0\5")
    assert services.workflows.install(shutil.make_archive(tmp_path / "mine", "zip", tmp_path, "source")).name == "Main"


def test_workflows_that_call_each_other_install(services, tmp_path):
    saved_as(tmp_path / "b.yaml", caller("B", path="a.yaml"))
    task = services.workflows.install(saved_as(tmp_path / "a.yaml", caller("A", path="b.yaml")))
    assert (task.used_by, services.workflows.get("B").used_by) == (["B"], ["A"])


def test_a_zip_that_is_no_workflow_is_refused(services, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="cannot be unpacked"):
        services.workflows.install(saved_as(tmp_path / "a.zip", "text"))
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as package:
        package.writestr("../../note.txt", "x" * 100)
    with pytest.raises(UserError, match="holds no workflow"):
        services.workflows.install(str(tmp_path / "b.zip"))
    assert list(services.home.root.rglob("note.txt")) == []
    monkeypatch.setattr(archives, "MAX_PACKAGE_BYTES", 99)
    with pytest.raises(UserError, match="limit"):
        services.workflows.install(str(tmp_path / "b.zip"))


def test_reloading_leaves_a_companion_file_that_only_its_users_have_changed(services, main):
    letter = Path(services.workflows.install(main).folder) / "parts/letter.txt"
    letter.write_text("Dear reader")
    services.workflows.reload("Main", main)
    assert [file.read_text() for file in letter.parent.iterdir()] == ["Dear reader"]


def test_reloading_stops_if_a_companion_file_has_changed_in_both_places(services, main):
    letter = Path(services.workflows.install(main).folder) / "parts/letter.txt"
    letter.write_text("Dear reader")
    saved_as(Path(main).parent / "parts/letter.txt", "Dear you")
    with pytest.raises(UserError, match="differs from the installed"):
        services.workflows.reload("Main", main)
    assert letter.read_text() == "Dear reader"
    letter.unlink()
    services.workflows.reload("Main", main)
    assert letter.read_text() == "Dear you"
