import gzip
import io
import os
import stat
import struct
import tarfile
import zipfile

import pytest

from tests.support.folders import make_tree, read_tree
from tests.support.limits import refusal_under_cap
from tipeline.sdk import DataError, StepError

TREE = {"in/Prüfung.txt": "a" * 1000, "in/.settings": "b", "in/sub/報告.csv": "c", "in/empty": None}


def zip_of(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in entries.items():
            zipped.writestr(name, content)


def names_in(path):
    with zipfile.ZipFile(path) as zipped:
        return zipped.namelist()


@pytest.mark.parametrize(("format", "password"), [("zip", ""), ("zip", "pässword"), ("tar", ""), ("tar.gz", "")])
def test_a_folder_comes_back_as_it_was_packed(act, format, password):
    make_tree(act.folder, TREE)
    os.utime(act.folder / "in/.settings", (0, 0))
    assert act("compression.archive", path="packed", sources="in", format=format, password=password) is True
    assert act("compression.unarchive", path="packed", destination="out", password=password) is True
    assert read_tree(act.folder / "out") == TREE
    assert act.warnings == []


def test_other_programs_read_what_was_packed(act):
    make_tree(act.folder, TREE)
    act("compression.archive", path="a.zip", sources=["in/Prüfung.txt", "in/**/*.csv"], format="zip", level=9)
    act("compression.archive", path="a.tgz", sources=["in/sub"], format="tar.gz")
    with zipfile.ZipFile(act.folder / "a.zip") as zipped, tarfile.open(act.folder / "a.tgz", "r:gz") as tarred:
        assert zipped.namelist() == ["Prüfung.txt", "sub/報告.csv"]
        assert zipped.read("Prüfung.txt") == b"a" * 1000
        assert zipped.getinfo("Prüfung.txt").compress_size < 50
        assert tarred.extractfile("sub/報告.csv").read() == b"c"


def test_an_archive_does_not_hold_its_own_earlier_self(act):
    make_tree(act.folder, {"in/a.txt": "a", "in/all.zip": "old"})
    act("compression.archive", path="in/all.zip", sources="in/*", format="zip")
    assert names_in(act.folder / "in/all.zip") == ["a.txt"]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"sources": ["a/x.txt", "b/x.txt"]}, "would be called x.txt"),
        ({"sources": ["a", "c"]}, "does not exist"),
        ({"sources": ["b", "a/*.pdf"]}, r"Nothing fits .*\*\.pdf"),
        ({"sources": ["a/*.pdf"], "skipUnmatched": True}, "nothing to pack"),
        ({"sources": ["a"], "format": "tar", "password": "p"}, "cannot have a password"),
    ],
)
def test_an_archive_that_would_lack_something_is_not_made(act, params, message):
    make_tree(act.folder, {"a/x.txt": "1", "b/x.txt": "2"})
    with pytest.raises(StepError, match=message):
        act("compression.archive", path="out.zip", **{"format": "zip"} | params)
    assert not (act.folder / "out.zip").exists()


@pytest.mark.parametrize(("password", "message"), [("", "needs a password"), ("wrong", "does not open")])
def test_a_locked_zip_needs_its_password(act, password, message):
    make_tree(act.folder, {"a.txt": "payroll"})
    act("compression.archive", path="a.zip", sources="a.txt", format="zip", password="right", level=0)
    assert b"payroll" not in (act.folder / "a.zip").read_bytes()
    with pytest.raises(DataError, match=message):
        act("compression.unarchive", path="a.zip", destination="out", password=password)


def test_zips_from_windows_and_macos_get_their_proper_names(act):
    zip_of(act.folder / "a.zip", {"sub\\a.txt": "1", "MXXller.txt": "2", "__MACOSX/._a": "", "/b/CON.txt": "3"})
    make_tree(act.folder, {"a.zip": (act.folder / "a.zip").read_bytes().replace(b"XXl", "ül".encode())})
    act("compression.unarchive", path="a.zip", destination="out")
    assert read_tree(act.folder / "out") == {"sub/a.txt": "1", "Müller.txt": "2", "b/_CON.txt": "3"}
    assert act.warnings == ["/b/CON.txt was renamed b/_CON.txt, which every system accepts."]


@pytest.mark.parametrize("name", ["../x.txt", "a/../../x.txt", "..\\x.txt", "link/x.txt"])
def test_nothing_lands_outside_the_destination(act, name):
    make_tree(act.folder, {"out": None})
    (act.folder / "out/link").symlink_to(act.folder)
    zip_of(act.folder / "a.zip", {"first.txt": "1", name: "2"})
    with pytest.raises(DataError, match="outside the folder"):
        act("compression.unarchive", path="a.zip", destination="out")
    assert not (act.folder / "x.txt").exists()
    assert not (act.folder / "out/first.txt").exists()


def test_links_are_left_out_only_after_asking(act):
    zip_link, tar_link = zipfile.ZipInfo("link"), tarfile.TarInfo("link")
    zip_link.external_attr, tar_link.type, tar_link.linkname = stat.S_IFLNK << 16, tarfile.SYMTYPE, ".."
    zip_of(act.folder / "a.zip", {zip_link: ".."})
    with tarfile.open(act.folder / "a.tar", "w") as tarred:
        tarred.addfile(tar_link)
    for name in ("a.zip", "a.tar"):
        question = act.question("compression.unarchive", path=name, destination="out")
        assert question.rows == [{"Link": "link"}]
        act("compression.unarchive", path=name, destination="out", **question.choices[0].params)
    assert read_tree(act.folder / "out") == {}


@pytest.mark.parametrize("source", ["in", "in/**"])
def test_a_link_to_a_folder_is_left_unpacked_only_after_asking(act, source):
    make_tree(act.folder, {"in/a.txt": "1", "other/b.txt": "2"})
    (act.folder / "in/link").symlink_to(act.folder / "other")
    params = {"path": "a.zip", "sources": [source], "format": "zip"}
    act("compression.archive", **params, **act.question("compression.archive", **params).choices[0].params)
    assert [name.rpartition("/")[2] for name in names_in(act.folder / "a.zip") if name != "in/"] == ["a.txt"]


@pytest.mark.parametrize(
    ("answer", "tree"), [("keepBoth", {"a_.txt": "1", "a_ (2).txt": "2"}), ("keepLast", {"a_.txt": "2"})]
)
def test_two_files_that_would_get_one_name_are_asked_about(act, answer, tree):
    zip_of(act.folder / "a.zip", {"a?.txt": "1", "a*.txt": "2"})
    question = act.question("compression.unarchive", path="a.zip", destination="out")
    assert question.rows == [{"First": "a?.txt", "Later": "a*.txt"}]
    act.answers[question.topic] = answer
    act("compression.unarchive", path="a.zip", destination="out")
    assert read_tree(act.folder / "out") == tree


def header(name, **details):
    member = tarfile.TarInfo(name)
    for key, value in details.items():
        setattr(member, key, value)
    return member.tobuf()


def tar_file(name, content):
    return header(name, size=len(content)) + content.ljust(512, b"\0")


def test_a_tar_gives_its_newest_files_under_all_their_names(act):
    link = header("b", type=tarfile.LNKTYPE, linkname="a")
    make_tree(act.folder, {"a.tar": tar_file("a", b"old") + tar_file("a", b"new") + link + bytes(1024)})
    act("compression.unarchive", path="a.tar", destination="out")
    assert read_tree(act.folder / "out") == {"a": "new", "b": "new"}


@pytest.mark.parametrize("rest", [b"", header("b")[:100], b"?" * 512 + bytes(1024)], ids=["cut", "half", "damaged"])
def test_a_tar_that_breaks_off_between_files_is_refused(act, rest):
    make_tree(act.folder, {"a.tar": tar_file("a", b"1") + rest})
    with pytest.raises(DataError, match="is damaged"):
        act("compression.unarchive", path="a.tar", destination="out")


def many_entries(count):
    """A zip whose end claims a single entry."""
    zip_of(one := io.BytesIO(), {"a": ""})
    content = one.getvalue()
    start, end = content.index(b"PK\1\2"), content.index(b"PK\5\6")
    listed = content[start:end] * count
    return content[:start] + listed + content[end : end + 12] + struct.pack("<LLH", len(listed), start, 0)


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        pytest.param(lambda: many_entries(100_001), "100,000 files", id="zip"),
        pytest.param(lambda: many_entries(2_000_000), "100,000 files", id="huge zip"),
        pytest.param(lambda: gzip.compress(header("a") * 1000) * 101, "100,000 files", id="tar"),
        pytest.param(
            lambda: gzip.compress(header("a", size=512) + bytes(512) + header("b", size=4 * 10**9)),
            "4 GB",
            id="packed size",
        ),
        pytest.param(lambda: header("huge", size=4_000_000_001), "4 GB", id="size"),
        pytest.param(lambda: header("a", type=tarfile.GNUTYPE_LONGNAME, size=2_000_000_000), "1 MB", id="header"),
        pytest.param(lambda: header("a/" * 600), "1,000 characters", id="name"),
    ],
)
def test_an_archive_beyond_a_limit_is_refused_in_little_memory(tmp_path, content, limit):
    (tmp_path / "packed").write_bytes(content())
    assert limit in refusal_under_cap(tmp_path, "compression.unarchive", path="packed", destination="out")
    assert not (tmp_path / "out").exists()


def test_a_damaged_archive_is_refused(act):
    zip_of(whole := io.BytesIO(), {"a.txt": "abc" * 100})
    content = whole.getvalue()
    make_tree(
        act.folder,
        {"cut": content[:-30], "flipped": content[:38] + b"\0\0" + content[40:], "empty": "", "zeros": bytes(4096)},
    )
    for name in ("cut", "flipped", "empty", "zeros"):
        with pytest.raises(DataError, match=f"{name} is damaged"):
            act("compression.unarchive", path=name, destination="out")
