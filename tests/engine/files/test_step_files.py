import errno
import shutil
import sys

import pytest

from tests.support.folders import read_tree
from tipeline.engine.files import locks, step_files
from tipeline.engine.files.changes import rollback_changes
from tipeline.engine.files.filesystem import Disk, Overlay
from tipeline.engine.files.step_files import StepFiles
from tipeline.sdk import DataError, StepError

not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="Windows has real locks instead of markers")


def test_a_change_is_recorded_before_it_is_made(workspace):
    space, seen = workspace({"a": "old"}), []
    space.intend = lambda changes: seen.append(([change.kind for change in changes], read_tree(space.folder)))
    space.step().write_bytes(space / "a", b"new")
    assert seen == [(["replace"], {"a": "old"})]
    assert list(space.kept.values()) == [b"old"]


def test_a_write_that_fails_half_way_leaves_the_old_file(workspace):
    space = workspace({"a": "old"})

    def write_half():
        with space.step().writing(space / "a") as content:
            content.write_text("ne")
            raise DataError("Row 2 is wrong.")

    with pytest.raises(DataError):
        write_half()
    assert (read_tree(space.folder), space.changes) == ({"a": "old"}, [])


def test_a_full_disk_leaves_the_old_file_and_no_remains(workspace, monkeypatch):
    def fill_up(_, target, **__):
        target.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")

    space = workspace({"a": "old"})
    monkeypatch.setattr(shutil, "copyfile", fill_up)
    with pytest.raises(OSError, match="No space") as failure:
        space.step().write_bytes(space / "a", b"new")
    assert (failure.value.filename, read_tree(space.folder)) == (str(space / "a"), {"a": "old"})


def test_a_step_that_may_only_read_cannot_change_anything(workspace):
    space = workspace({"a": "old"})
    files = StepFiles(Disk(), space.scratch, None, None, None)
    for change in (files.remove, lambda path: files.append(path, b"x"), lambda path: files.move(path, space / "b")):
        with pytest.raises(StepError, match="does not declare the FILES effect"):
            change(space / "a")
    assert files.read_text(space / "a") == "old"


def test_writing_through_a_link_changes_the_file_and_keeps_the_link(workspace):
    space = workspace({"a": "old"})
    (space / "link").symlink_to("a")
    space.step().write_bytes(space / "link", b"new")
    assert ((space / "link").is_symlink(), (space / "a").read_text()) == (True, "new")


def test_a_missing_file_is_named_with_the_one_that_was_probably_meant(workspace):
    space = workspace({"Orders.xlsx": ""})
    with pytest.raises(StepError, match="does not exist") as failure:
        space.step().read_bytes(space / "order.xlsx")
    assert failure.value.fix == "If you meant Orders.xlsx, correct the name."


def test_a_file_beyond_the_limit_is_not_read(workspace, monkeypatch):
    monkeypatch.setattr(step_files, "MAX_READ_BYTES", 2)
    space = workspace({"a": "abc"})
    files = space.step()
    with pytest.raises(DataError, match="larger than the limit"):
        files.read_text(space / "a")
    assert files.inputs == {}


def test_what_a_step_read_is_known_by_its_content(workspace):
    space = workspace({"a": "abc"})
    files = space.step()
    files.readable(space / "a")
    assert files.inputs == {str(space / "a"): "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}


def test_scratch_folders_go_when_the_step_ends(workspace):
    space = workspace({})
    files = space.step()
    (files.scratch() / "a").write_text("private")
    files.close()
    assert list(space.scratch.iterdir()) == []


def test_in_a_preview_a_library_gets_a_moved_file_under_its_new_name(workspace):
    space = workspace({"a.tmp": "one"}, preview=True)
    space.step().move(space / "a.tmp", space / "a.csv")
    real = space.step().readable(space / "a.csv")
    assert (real.name, real.read_text()) == ("a.csv", "one")


def test_an_earlier_runs_changes_are_restored_as_changes_that_can_be_undone(workspace):
    space = workspace({"a": "old", "b": "moved"})
    files = space.step()
    files.write_bytes(space / "a", b"new")
    files.move(space / "b", space / "c")
    earlier, space.changes = space.changes, []
    wanted = Overlay(files.scratch())
    list(rollback_changes(wanted, earlier[::-1], lambda digest: [space.kept[digest]], space.scratch))
    space.step().restore(wanted)
    assert read_tree(space.folder) == {"a": "old", "b": "moved"}
    assert (space.undo(), read_tree(space.folder)) == ({}, {"a": "new", "c": "moved"})


@not_on_windows
@pytest.mark.parametrize("marker", ["~$a.xlsx", ".~lock.a.xlsx#"])
def test_a_file_that_is_open_in_an_office_program_is_waited_for(workspace, marker):
    space = workspace({"a.xlsx": "old", marker: ""})
    space.step(sleep=lambda _: (space / marker).unlink()).write_bytes(space / "a.xlsx", b"new")
    assert read_tree(space.folder) == {"a.xlsx": "new"}


@not_on_windows
def test_a_file_that_stays_open_fails_the_step_unchanged(workspace, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_WAIT_SECONDS", 0)
    space = workspace({"a.xlsx": "old", "~$a.xlsx": ""})
    with pytest.raises(StepError, match="open in another program"):
        space.step(sleep=lambda _: None).write_bytes(space / "a.xlsx", b"new")
    assert (space / "a.xlsx").read_text() == "old"
