import shutil
import zipfile
from pathlib import Path

import pytest

from tests.support.documents import SECRET, document, saved_as, step, with_secret
from tipeline.core import Core
from tipeline.core.library import packages
from tipeline.core.requests import RunRequest
from tipeline.store.home import Home
from tipeline.workflow.problems import Refusal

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
    with Core(Home(tmp_path / "elsewhere")) as core:
        yield core


def outputs(core, task):
    return core.pipelines.wait(core.pipelines.start(RunRequest(task=task)).identifier).outputs


def names(core, **filters):
    return [row.name for row in core.tasks.list(**filters).rows]


def test_an_installed_workflow_runs_after_its_files_have_gone(core, main):
    core.tasks.install(main)
    shutil.rmtree(Path(main).parent)
    assert outputs(core, "Main") == outputs(core, core.tasks.duplicate("Main").identifier) == {"text": "Dear all"}
    assert core.tasks.get("Reader").used_by == ["Main", "Main (copy)"]


def test_installing_twice_shares_no_files(core, main):
    first, second = core.tasks.install(main), core.tasks.install(main)
    assert names(core) == ["Main", "Main (2)", "Reader", "Reader (2)"]
    assert first.folder != second.folder


def test_two_workflows_share_an_unchanged_sub_workflow(core, tmp_path):
    saved_as(tmp_path / "reader.yaml", reader())
    for name in "AB":
        assert core.tasks.install(saved_as(tmp_path / f"{name}.yaml", caller(name, path="reader.yaml"))).folder == str(
            core.home.files
        )
    core.tasks.trash("A")
    assert names(core) == ["B", "Reader"]


def test_a_sub_workflow_goes_to_the_trash_and_back_with_its_caller(core, main):
    core.tasks.install(main)
    core.tasks.trash("Main")
    assert names(core) == []
    core.tasks.restore("Main")
    assert names(core) == ["Main", "Reader"]
    core.tasks.trash("Main")
    core.tasks.purge("Main")
    assert names(core, trashed=True) == []


def test_reloading_makes_new_versions_and_keeps_a_changed_companion_file(core, main):
    folder = Path(core.tasks.install(main).folder)
    saved_as(Path(main).parent / "parts/letter.txt", "Dear you")
    saved_as(Path(main).parent / "parts/reader.yaml", reader(files=["letter.txt"], version="1.1.0"))
    core.tasks.reload("Main", main)
    assert [(name, core.tasks.get(name).revision) for name in names(core)] == [("Main", 1), ("Reader", 2)]
    assert {file.name: file.read_text() for file in (folder / "parts").iterdir()} == {
        "letter.txt": "Dear you",
        "letter (earlier 1).txt": "Dear all",
    }


@pytest.mark.parametrize(
    ("gone", "message"), [("letter.txt", r"reader\.yaml:3: The companion file"), ("reader.yaml", "sub-workflow")]
)
def test_nothing_is_installed_when_a_part_is_missing(core, main, gone, message):
    (Path(main).parent / "parts" / gone).unlink()
    with pytest.raises(Refusal, match=message):
        core.tasks.install(main)
    assert (names(core), list(core.home.files.iterdir())) == ([], [])
    assert len(core.tasks.validate_file(main)) == 1


def test_a_companion_file_cannot_be_a_link_to_elsewhere(core, main, tmp_path):
    letter = Path(main).parent / "parts/letter.txt"
    letter.unlink()
    letter.symlink_to(saved_as(tmp_path / "private.txt", "not for export"))
    with pytest.raises(Refusal, match="link to somewhere outside"):
        core.tasks.install(main)


def test_an_exported_zip_runs_in_another_home_and_holds_no_secret(core, main, elsewhere, tmp_path):
    core.tasks.install(main)
    top = with_secret("Top", *caller(identifier=core.tasks.get("Main").identifier)["pipeline"]["actions"])
    top["pipeline"]["variables"] = [top["pipeline"]["variables"][0] | {"required": False}, TEXT]
    core.tasks.create(top)
    exported = core.tasks.export_file("Top", str(tmp_path / core.tasks.export_name("Top")))
    assert (exported.workflows, exported.secrets_left_out) == (["Top", "Main", "Reader"], 1)
    with zipfile.ZipFile(exported.path) as package:
        assert not any(SECRET.encode() in package.read(name) for name in package.namelist())
    assert outputs(elsewhere, elsewhere.tasks.install(exported.path).identifier) == {"text": "Dear all"}


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_a_workflow_exported_alone_keeps_its_identifier_where_that_is_free(core, elsewhere, tmp_path, name):
    task = core.tasks.create(reader())
    assert core.tasks.export_name("Reader") == "Reader.yaml"
    path = core.tasks.export_file("Reader", str(tmp_path / name)).path
    imported = elsewhere.tasks.install(path)
    assert (imported.identifier, imported.document) == (task.identifier, task.document)
    assert core.tasks.install(path).identifier != task.identifier


def test_an_env_file_among_the_companions_is_not_exported(core, tmp_path):
    saved_as(tmp_path / ".env", f"CODE={SECRET}")
    core.tasks.install(saved_as(tmp_path / "a.yaml", document("A", files=[".env"])))
    assert core.tasks.export_file("A", str(tmp_path / "a.zip")).files == []


def test_a_folder_zipped_by_hand_installs(core, main, tmp_path):
    saved_as(Path(main).parent / "__MACOSX/._main.yaml", "\0\5")
    assert core.tasks.install(shutil.make_archive(tmp_path / "mine", "zip", tmp_path, "source")).name == "Main"


def test_workflows_that_call_each_other_install(core, tmp_path):
    saved_as(tmp_path / "b.yaml", caller("B", path="a.yaml"))
    task = core.tasks.install(saved_as(tmp_path / "a.yaml", caller("A", path="b.yaml")))
    assert (task.used_by, core.tasks.get("B").used_by) == (["B"], ["A"])


def test_a_zip_that_is_no_workflow_is_refused(core, tmp_path, monkeypatch):
    with pytest.raises(Refusal, match="cannot be unpacked"):
        core.tasks.install(saved_as(tmp_path / "a.zip", "text"))
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as package:
        package.writestr("../../note.txt", "x" * 100)
    with pytest.raises(Refusal, match="holds no workflow"):
        core.tasks.install(str(tmp_path / "b.zip"))
    assert list(core.home.root.rglob("note.txt")) == []
    monkeypatch.setattr(packages, "MAX_PACKAGE_BYTES", 99)
    with pytest.raises(Refusal, match="limit"):
        core.tasks.install(str(tmp_path / "b.zip"))
