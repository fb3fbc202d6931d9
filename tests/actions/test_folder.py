from pathlib import Path

import pytest

from tests.support.folders import make_tree, read_tree
from tipeline.sdk import DataError, StepError

TREE = {"in/b10.PDF": "1", "in/b9.pdf": "2", "in/c.txt": "3", "in/old.pdf/d.txt": "4", "in/empty": None}


@pytest.fixture(autouse=True)
def _tree(act):
    make_tree(act.folder, TREE)


def test_only_a_folder_counts_as_an_existing_folder(act):
    assert [act("folder.exists", src=name) for name in ("in", "in/c.txt", "out")] == [True, False, False]


def test_a_listing_has_one_level_of_files_and_folders(act):
    assert act("folder.getFiles", src="in") == ["b9.pdf", "b10.PDF", "c.txt", "empty", "old.pdf"]
    assert act("folder.getSubfolders", src="in") == ["empty", "old.pdf"]


@pytest.mark.parametrize("extensions", [["pdf"], [".PDF"], "*.pdf", "pdf, docx"])
def test_extensions_in_any_spelling_pick_files_only(act, extensions):
    found = act("folder.getFiles", src="in", extensions=extensions, fullPaths=True)
    assert found == [str(act.folder / "in/b9.pdf"), str(act.folder / "in/b10.PDF")]


def test_creating_gives_the_first_folder_made(act):
    assert act("folder.create", src="in/a/b") == str(act.folder / "in/a")
    assert act("folder.create", src="in/a/b") is None


def test_emptying_keeps_the_folder_and_deleting_does_not(act):
    act("folder.empty", src="in")
    assert read_tree(act.folder) == {"in": None}
    act("folder.delete", src="in")
    assert read_tree(act.folder) == {}


def test_deleting_a_folder_does_not_take_a_file(act):
    with pytest.raises(StepError, match="is a file, not a folder"):
        act("folder.delete", src="in/c.txt")


@pytest.mark.parametrize("name", ["folder.delete", "folder.empty", "file.remove"])
def test_a_folder_that_holds_the_home_folder_is_never_deleted(act, monkeypatch, name):
    monkeypatch.setattr(Path, "home", lambda: act.folder / "in/empty")
    with pytest.raises(DataError, match="home folder"):
        act(name, src="in")
    assert read_tree(act.folder) == TREE


def test_a_copy_merges_into_a_folder_that_is_there(act):
    make_tree(act.folder, {"out/c.txt": "old", "out/mine.txt": "mine"})
    act("folder.copy", src="in", dest="out")
    assert read_tree(act.folder / "out") == read_tree(act.folder / "in") | {"mine.txt": "mine"}


def test_moving_and_renaming_take_everything_along(act):
    before = read_tree(act.folder / "in")
    make_tree(act.folder, {"v1.0": None})
    act("folder.move", src="in", dest="v1.0", ifExists="keepBoth")
    act("folder.rename", oldPath="v1.0 (2)", newPath="done")
    assert read_tree(act.folder / "done") == before
    assert sorted(path.name for path in act.folder.iterdir()) == ["done", "v1.0"]


def test_a_folder_cannot_be_moved_into_itself(act):
    with pytest.raises(StepError, match="into itself"):
        act("folder.move", src="in", dest="in/deeper")
    assert read_tree(act.folder) == TREE
