import os
from datetime import date
from pathlib import Path

import pytest

from tests.support.folders import make_tree, read_tree
from tipeline.sdk import DataError, StepError


def test_written_text_reads_back_with_its_line_ends_and_folders_are_made(act):
    assert act("file.write", src="a/b/note.txt", data="Grüße\r\n報告\n") is True
    assert (act.folder / "a/b/note.txt").read_bytes() == b"Gr\xc3\xbc\xc3\x9fe\r\n\xe5\xa0\xb1\xe5\x91\x8a\n"
    assert act("file.read", src="a/b/note.txt") == "Grüße\r\n報告\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(act, encoding):
    text = "Müller zahlt 12,50 € für die Prüfung"
    make_tree(act.folder, {"note.txt": text.encode(encoding)})
    assert act("file.read", src="note.txt") == text


def test_an_empty_file_reads_as_empty_text(act):
    make_tree(act.folder, {"empty.txt": ""})
    assert act("file.read", src="empty.txt") == ""


def test_an_object_is_written_as_json(act):
    act("file.write", src="a.json", data={"due": date(2026, 3, 31)})
    assert read_tree(act.folder) == {"a.json": '{\n  "due": "2026-03-31"\n}'}


def test_a_character_that_the_encoding_lacks_is_refused_and_the_file_kept(act):
    make_tree(act.folder, {"a.txt": "old"})
    with pytest.raises(DataError, match="windows-1252 has no character '報'"):
        act("file.write", src="a.txt", data="報", encoding="windows-1252")
    assert read_tree(act.folder) == {"a.txt": "old"}


def test_appending_makes_the_file_and_writes_one_byte_order_mark(act):
    act("file.append", src="log.txt", data="one", newLine=True, encoding="utf-8-sig")
    act("file.append", src="log.txt", data=2, encoding="utf-8-sig")
    assert (act.folder / "log.txt").read_bytes() == b"\xef\xbb\xbfone\n2"


@pytest.mark.parametrize("text", ["+/8AaGk=", "-_8AaGk", "+/8A\r\naGk=\n", "data:image/png;base64,+/8AaGk="])
def test_base64_in_its_usual_spellings_gives_the_same_file(act, text):
    act("file.convertBase64ToFile", dest="a.bin", base64=text)
    assert (act.folder / "a.bin").read_bytes() == b"\xfb\xff\x00hi"
    assert act("file.convertFileToBase64", src="a.bin") == "+/8AaGk="


def test_text_that_is_not_base64_writes_nothing(act):
    with pytest.raises(DataError, match="not Base64"):
        act("file.convertBase64ToFile", dest="a.bin", base64="<html>Not found</html>")
    assert read_tree(act.folder) == {}


def test_only_a_file_counts_as_an_existing_file(act):
    make_tree(act.folder, {"in/a.txt": "a"})
    assert [act("file.fileExists", src=name) for name in ("in/a.txt", "in", "b.txt")] == [True, False, False]


@pytest.mark.parametrize(
    ("rule", "done", "after"),
    [
        ("replace", True, {"b.txt": "new", "b (2).txt": "second"}),
        ("keepBoth", True, {"b.txt": "old", "b (2).txt": "second", "b (3).txt": "new"}),
        ("skip", False, {"a.txt": "new", "b.txt": "old", "b (2).txt": "second"}),
    ],
)
def test_a_move_onto_an_existing_file_follows_its_rule(act, rule, done, after):
    make_tree(act.folder, {"a.txt": "new", "b.txt": "old", "b (2).txt": "second"})
    assert act("file.move", src="a.txt", dest="b.txt", ifExists=rule) is done
    assert read_tree(act.folder) == after
    assert act.warnings == []


def test_a_move_replaces_only_an_equal_file_unless_it_is_told_to(act):
    make_tree(act.folder, {"a.txt": "new", "b.txt": "old", "c.txt": "new"})
    with pytest.raises(DataError, match=r"b\.txt"):
        act("file.move", src="a.txt", dest="b.txt")
    act("file.move", src="a.txt", dest="c.txt")
    assert read_tree(act.folder) == {"b.txt": "old", "c.txt": "new"}


def test_a_copy_can_be_told_to_fail_on_an_existing_file(act):
    make_tree(act.folder, {"a.txt": "new", "b.txt": "old"})
    with pytest.raises(DataError, match=r"b\.txt already exists"):
        act("file.copy", src="a.txt", dest="b.txt", ifExists="fail")
    assert read_tree(act.folder) == {"a.txt": "new", "b.txt": "old"}


def test_a_file_goes_into_a_folder_that_exists_or_ends_in_a_slash(act):
    make_tree(act.folder, {"a.txt": "a", "old": None})
    act("file.copy", src="a.txt", dest="old")
    act("file.move", src="a.txt", dest="new/")
    assert read_tree(act.folder) == {"old/a.txt": "a", "new/a.txt": "a"}


@pytest.mark.parametrize("name", ["a.txt", "A.TXT"])
def test_renaming_a_file_to_its_own_name_in_any_case_is_no_conflict(act, name):
    make_tree(act.folder, {"a.txt": "a"})
    assert act("file.rename", oldPath="a.txt", newPath=name, ifExists="fail") is True
    assert read_tree(act.folder) == {name: "a"}


def test_a_misspelt_source_is_an_error_even_when_the_target_would_be_skipped(act):
    make_tree(act.folder, {"report.txt": "a", "b.txt": "b"})
    with pytest.raises(StepError, match="does not exist") as raised:
        act("file.move", src="reprot.txt", dest="b.txt", ifExists="skip")
    assert "report.txt" in raised.value.fix


def test_a_pattern_is_not_taken_for_a_file_that_is_gone(act):
    make_tree(act.folder, {"a.tmp": "a"})
    with pytest.raises(DataError, match=r"\* and \? do not stand for"):
        act("file.remove", src="*.tmp")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.csv, *.pdf", ["a.csv", "Lee, Ann.PDF"]),
        (".csv,.txt", ["a.csv", "b.txt"]),
        (".pdf", ["Lee, Ann.PDF"]),
        ("Lee, *.pdf", ["Lee, Ann.PDF"]),
    ],
)
def test_patterns_are_understood_as_people_type_them(act, pattern, found):
    make_tree(act.folder, {"a.csv": "", "b.txt": "", "Lee, Ann.PDF": ""})
    assert act("file.find", folder=".", pattern=pattern) == [str(act.folder / name) for name in found]


def test_removing_takes_files_and_folders_and_warns_of_what_is_not_there(act):
    make_tree(act.folder, {"a.txt": "a", "in/b.txt": "b", "c.txt": "c"})
    assert all(act("file.remove", src=name) for name in ("a.txt", "in", "gone.txt"))
    assert read_tree(act.folder) == {"c.txt": "c"}
    assert act.warnings == [f"Nothing was deleted, because {act.folder / 'gone.txt'} does not exist."]


@pytest.mark.parametrize(
    ("src", "parts"),
    [
        ("/in/march.tar.gz", ["/in", "march.tar.gz", "march.tar", ".gz", os.sep]),
        ("march", [".", "march", "march", "", ""]),
        ("./in/.env", ["./in", ".env", ".env", "", ""]),
        ("in/2026/", ["in", "2026", "2026", "", ""]),
    ],
)
def test_a_path_comes_apart(act, src, parts):
    names = ("dirname", "basename", "filename", "extname", "root")
    assert [act("file.getFilePathPart", src=src, part=part) for part in names] == parts


@pytest.mark.parametrize(
    ("params", "names"),
    [
        ({"pattern": "*.pdf"}, ["Scan2.PDF", "scan10.pdf"]),
        ({"pattern": "*.xlsx; scan?.pdf"}, ["book [1].xlsx", "Scan2.PDF"]),
        ({"pattern": "book [1].*"}, ["book [1].xlsx"]),
        ({"pattern": "*.pdf", "subfolders": True}, ["old/a.pdf", "Scan2.PDF", "scan10.pdf"]),
        ({"pattern": "old/*"}, ["old/a.pdf"]),
        ({"pattern": ".*"}, [".hidden.pdf"]),
        ({}, ["book [1].xlsx", "Scan2.PDF", "scan10.pdf"]),
    ],
)
def test_finding_ignores_letter_case_and_clutter_and_counts_as_people_do(act, params, names):
    clutter = ["~$book [1].xlsx", ".hidden.pdf", "b.pdf.part", ".trash/c.pdf"]
    make_tree(act.folder, dict.fromkeys(["scan10.pdf", "Scan2.PDF", "book [1].xlsx", "old/a.pdf", *clutter], ""))
    assert act("file.find", folder=".", **params) == [str(act.folder / name) for name in names]


def test_finding_can_go_by_the_time_of_the_last_change(act):
    for name, day in {"a": 10, "b": 30, "c": 20}.items():
        make_tree(act.folder, {name: ""})
        os.utime(act.folder / name, (day * 86400, day * 86400))
    found = act("file.find", folder=".", order="newest", modifiedAfter="1970-01-15")
    assert [Path(path).name for path in found] == ["b", "c"]
    assert act("file.find", folder=".", modifiedBefore="1970-01-15") == [str(act.folder / "a")]


def test_finding_in_a_missing_folder_is_an_error_not_an_empty_list(act):
    with pytest.raises(StepError, match="does not exist"):
        act("file.find", folder="inbox")


def test_waiting_ends_only_when_the_file_has_stopped_growing(act, monkeypatch):
    pieces = ["", "", "a", "", "b", "", "", "c"]

    def arrive(_):
        if pieces and (piece := pieces.pop(0)):
            with (act.folder / "export-7.csv").open("a") as file:
                file.write(piece)

    monkeypatch.setattr("time.sleep", arrive)
    assert Path(act("file.waitFor", src="export-*.csv", timeout="1m")).read_text() == "abc"


def test_waiting_gives_up_on_a_file_that_never_comes(act, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    with pytest.raises(StepError, match=r"a\.csv had not arrived after 3 s"):
        act("file.waitFor", src="a.csv", timeout=3)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig", "utf-8"])
def test_added_text_takes_the_encoding_of_the_file(act, encoding):
    (act.folder / "log.txt").write_bytes("Start\nGrüße aus Köln\n".encode(encoding))
    for line in ("plain", "20 °C"):
        act("file.append", src="log.txt", data=line, newLine=True)
    assert (act.folder / "log.txt").read_bytes() == "Start\nGrüße aus Köln\nplain\n20 °C\n".encode(encoding)
