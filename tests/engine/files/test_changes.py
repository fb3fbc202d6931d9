import contextlib
import errno
import os
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.folders import read_tree
from tipeline.engine.files import step_files
from tipeline.engine.files.changes import CHANGED_SINCE, NOT_KEPT
from tipeline.sdk import StepError

TREE = {"a": b"one\r\n", "b/a": b"\0two", "b/b/a": b"one\r\n", "b/c": None, "c/b": b""}

PATHS = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join) | st.sampled_from([*TREE, "b", "c", "d"])
CONTENTS = st.sampled_from([b"", b"one\r\n", b"x", b"y" * 300])
OPERATIONS = st.lists(
    st.tuples(st.sampled_from(["write_bytes", "append"]), PATHS, CONTENTS)
    | st.tuples(st.sampled_from(["copy", "move"]), PATHS, PATHS)
    | st.tuples(st.sampled_from(["remove", "make_folder"]), PATHS),
    min_size=1,
    max_size=12,
)


def perform(space, name, *arguments):
    """Gives the refusal, if there is one."""
    try:
        getattr(space.step(), name)(*(space / each if isinstance(each, str) else each for each in arguments))
    except StepError as error:
        return error.message.replace(str(space.folder), "")
    return None


@pytest.fixture(autouse=True, scope="module")
def _without_syncing():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)
        yield


@settings(max_examples=150)
@given(OPERATIONS)
@example([("copy", "b/b/a", "a")])
def test_taking_back_any_operations_leaves_the_folder_as_it_was(workspace, operations):
    space = workspace(TREE)
    (space / "a").chmod(0o600)
    before = space.on_disk()
    for operation in operations:
        perform(space, *operation)
    assert space.undo() == {}
    assert space.on_disk() == before


@given(OPERATIONS)
def test_a_preview_shows_what_the_disk_would_and_leaves_it_alone(workspace, operations):
    real, preview = workspace(TREE), workspace(TREE, preview=True)
    before = preview.on_disk()
    for operation in operations:
        assert perform(preview, *operation) == perform(real, *operation)
        assert preview.as_seen() == real.as_seen()
    assert preview.on_disk() == before
    assert {path.stat().st_mtime for path in preview.folder.rglob("*")} == {1e9}


class Crash(BaseException):
    pass


@settings(max_examples=150)
@given(OPERATIONS, st.integers(0, 12))
def test_changes_that_were_recorded_but_only_partly_made_are_taken_back(workspace, operations, made):
    space, allowed, make = workspace(TREE), iter(range(made)), step_files.perform
    before = space.on_disk()

    def make_or_crash(*arguments, **options):
        if next(allowed, None) is None:
            raise Crash
        make(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Crash):
        patch.setattr(step_files, "perform", make_or_crash)
        for operation in operations:
            perform(space, *operation)
    space.undo()
    assert space.on_disk() == before


def test_a_restored_file_has_its_old_time(workspace):
    space = workspace({"a": "old"})
    perform(space, "write_bytes", "a", b"new")
    space.undo()
    assert (space / "a").stat().st_mtime == 1e9


@pytest.mark.parametrize("operation", [("write_bytes", "a", b"new"), ("append", "a", b"more"), ("move", "b", "a")])
def test_a_file_that_was_changed_since_is_left_and_the_others_are_taken_back(workspace, operation):
    space = workspace({"a": "old", "b": "other"})
    perform(space, "write_bytes", "c", b"new")
    perform(space, *operation)
    (space / "a").write_text("edited!")
    assert space.undo() == {"a": CHANGED_SINCE}
    assert ((space / "a").read_text(), (space / "c").exists()) == ("edited!", False)


def test_a_new_folder_stays_when_someone_put_a_file_in_it(workspace):
    space = workspace({})
    perform(space, "write_bytes", "out/a", b"new")
    (space / "out/mine").write_text("keep")
    space.undo()
    assert read_tree(space.folder) == {"out/mine": "keep"}


def test_a_half_written_append_is_cut_off(workspace):
    space = workspace({"log": "one"})
    perform(space, "append", "log", b"two three")
    os.truncate(space / "log", 6)
    assert (space.undo(), read_tree(space.folder)) == ({}, {"log": "one"})


def test_a_file_too_large_to_keep_is_warned_of_and_named(workspace):
    space = workspace({"a": "huge"})
    space.keep = lambda *_: False
    perform(space, "remove", "a")
    assert "cannot be undone" in space.warnings[0]
    assert space.undo() == {"a": NOT_KEPT}


def test_a_deleted_link_comes_back_and_what_it_points_to_is_never_touched(workspace):
    space = workspace({"in": None, "elsewhere/a": "keep"})
    (space / "in/link").symlink_to("../elsewhere")
    before = space.on_disk()
    perform(space, "remove", "in")
    assert read_tree(space.folder) == {"elsewhere/a": "keep"}
    assert (space.undo(), space.on_disk()) == ({}, before)


def test_a_move_to_another_disk_is_made_and_taken_back(workspace, monkeypatch):
    def between_disks(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(Path, "rename", between_disks)
    space = workspace({"a": "one"})
    perform(space, "move", "a", "usb/a")
    assert read_tree(space.folder) == {"usb/a": "one"}
    assert (space.undo(), read_tree(space.folder)) == ({}, {"a": "one"})
