import json
import socket
import threading

import pytest

from tests.support.hubs import install, run, workflow
from tests.support.runs import contents
from tests.support.servers.web import Web
from tipeline.hubs.packages import zipped
from tipeline.hubs.sources import base_address
from tipeline.workflow.problems import Refusal

EMPTY = workflow("[]")
ITEM = {"type": "task", "identifier": "report", "name": "Report", "version": "1.0.0", "file": "report.yaml"}


def refused(core, message, *what):
    before = contents(core.home.files), contents(core.home.plugins)
    with pytest.raises(Refusal, match=message):
        install(core, *what)
    assert (contents(core.home.files), contents(core.home.plugins)) == before
    assert (core.tasks.list().rows, core.plugins.list(), core.hubs.installed()) == ([], [], [])


def test_a_malformed_catalog_is_refused_and_the_last_good_one_stays(core, shelf):
    shelf.put(EMPTY)
    install(core)
    for text, message in [
        ("<html>", "not valid JSON"),
        ("[]", "no list of “items”"),
        ("[" * 100_000, "not valid JSON"),
    ]:
        (shelf.folder / "hub.json").write_text(text)
        assert message in core.hubs.check().hubs[0].problem
        assert ([row.name for row in core.hubs.catalog().rows], core.hubs.installed()[0].status) == (
            ["Report"],
            "error",
        )
        with pytest.raises(Refusal, match=message):
            core.hubs.add("Other", str(shelf.folder))
    shelf.write()
    core.hubs.check()
    assert ([hub.problem for hub in core.hubs.list()], core.hubs.installed()[0].status) == ([None], "ok")


def test_each_bad_item_is_named_and_hides_no_other(core, shelf):
    faults = {
        "no “version”": {"version": None},
        "the version “soon”": {"version": "soon"},
        "the type “font”": {"type": "font"},
        "not written as sha256": {"checksum": "md5:1"},
        "“../x.yaml”, which lies outside": {"file": "../x.yaml"},
        "“..\\x.yaml”, which lies outside": {"file": "..\\x.yaml"},
        "“/x.yaml”, which lies outside": {"file": "/x.yaml"},
        "“C:x.yaml”, which lies outside": {"file": "C:x.yaml"},
        "is a JavaScript plugin": {"type": "plugin", "file": "x.js"},
    }
    shelf.put(EMPTY)
    shelf.write(7, *(ITEM | {"identifier": fault, "name": "Bad"} | keys for fault, keys in faults.items()))
    core.hubs.check()
    problems = {row.identifier: row.problem for row in core.hubs.catalog().rows}
    assert [fault for fault in faults if fault not in problems[fault]] == []
    refused(core, "“Bad” is a JavaScript plugin", "is a JavaScript plugin", "plugin")
    assert install(core).item.name == "Report"


def test_one_changed_byte_refuses_the_install(core, shelf):
    shelf.put(EMPTY)
    (shelf.folder / "report.yaml").write_text(EMPTY.replace("Report", "Repord"))
    refused(core, "does not match its checksum")


def test_an_item_that_is_incomplete_or_reaches_out_of_its_folder_changes_nothing(core, shelf, tmp_path):
    (tmp_path / "private.txt").write_text("x")
    (shelf.folder / "link.txt").symlink_to(tmp_path / "private.txt")
    call = "- {group: subtask, name: exec, params: {path: %s}}"
    for content, file, message in [
        (zipped({"r.yaml": EMPTY.encode(), "../x": b""}), "r.zip", "would leave its folder"),
        (zipped({"r.yaml": EMPTY.encode(), "/x": b""}), "r.zip", "would leave its folder"),
        (zipped({"r.yaml": workflow("[]", top="files: [a.csv]").encode()}), "r.zip", "has no file “a.csv”"),
        (zipped({"r.yaml": EMPTY.encode(), "a": b"", "a/b": b""}), "r.zip", "cannot be written"),
        (workflow("[]", top="files: [../private.txt]"), "r.yaml", "outside its folder"),
        (workflow("[]", top="files: [link.txt]"), "r.yaml", "link to somewhere outside"),
        (workflow(call % (tmp_path / "x.yaml")), "r.yaml", "outside its folder"),
        (workflow(call % "gone.yaml"), "r.yaml", "not complete"),
        (workflow("- {group: acme, name: go, source: plugin}"), "r.yaml", "needs the plugin “acme”"),
        ("name: [", "r.yaml", r"r\.yaml"),
    ]:
        shelf.put(content, file=file)
        refused(core, message)
    shelf.put(zipped({"index.js": b"", "package.json": b"{}"}), file="p.zip", type="plugin")
    refused(core, "“Report” is a JavaScript plugin", "report", "plugin")


def test_an_oversized_download_or_archive_is_refused(core, web, monkeypatch):
    monkeypatch.setattr("tipeline.hubs.packages.MAX_PACKAGE_BYTES", 1_000_000)
    web.page("/hub.json", {"items": [ITEM, ITEM | {"identifier": "bomb", "file": "bomb.zip"}]})
    web.page("/report.yaml", lambda _: iter(lambda: b"#" * 100_000, None))
    web.page("/bomb.zip", zipped({"zeros": bytes(2_000_000)}))
    core.hubs.add("Office", web.url)
    refused(core, "too large: the limit is 1 MB")
    refused(core, "more than the limit of 1 MB", "bomb")


def test_a_silent_dripping_or_unreachable_hub_is_not_added(core, web, monkeypatch):
    over = threading.Event()
    monkeypatch.setattr("tipeline.hubs.sources.SILENCE_SECONDS", 0.3)
    monkeypatch.setattr("tipeline.hubs.sources.CATALOG_SECONDS", 0.3)
    web.page("/silent/hub.json", lambda _: str(over.wait(20)))
    web.page("/dripping/hub.json", lambda _: iter(lambda: None if over.wait(0.02) else b" ", None))
    web.page("/circle/hub.json", (302, {"Location": "hub.json"}, ""))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for target, message in [
            (f"{web.url}/silent", "too slow"),
            (f"{web.url}/dripping", "too slow"),
            (f"{web.url}/circle", "redirects"),
            (f"{web.url}/nothing", "has no hub.json"),
            (f"http://127.0.0.1:{closed.getsockname()[1]}", "cannot be reached"),
            (str(core.home.root / "unplugged"), "cannot be read"),
        ]:
            with pytest.raises(Refusal, match=message):
                core.hubs.add("Office", target)
    over.set()
    assert [hub.name for hub in core.hubs.list()] == ["Starter"]


def test_a_token_goes_only_to_the_hubs_own_origin_and_is_stored_encrypted(core, web):
    def private(request):
        return {"items": [ITEM]} if request.headers["authorization"] == "Bearer open-sesame" else (401, {}, "")

    with Web() as elsewhere:
        web.page("/hub.json", (302, {"Location": "/real.json"}, ""))
        web.page("/real.json", private)
        web.page("/report.yaml", (302, {"Location": elsewhere.page("/r", EMPTY), "Set-Cookie": "in=1"}, ""))
        with pytest.raises(Refusal, match="needs a valid token"):
            core.hubs.add("Office", web.url)
        core.hubs.add("Office", f"{web.url}/hub.json", "open-sesame")
        install(core)
        assert {(r.headers["authorization"], r.headers["cookie"]) for r in elsewhere.requests} == {(None, None)}
    assert not any(b"open-sesame" in (data or b"") for data in contents(core.home.root).values())


def test_a_github_link_is_read_through_its_raw_files():
    raw = "https://raw.githubusercontent.com/acme/flows"
    assert base_address("https://github.com/acme/flows.git") == f"{raw}/HEAD"
    assert base_address("https://github.com/acme/flows/tree/v2/office/") == f"{raw}/v2/office"
    assert base_address("https://github.com/acme/flows/blob/main/hub.json") == f"{raw}/main"


def test_a_large_catalog_is_paged_and_searched_offline(core, shelf):
    items = [ITEM | {"identifier": f"i{n}", "name": f"Büro {n:04}", "description": "100% done"} for n in range(5000)]
    (shelf.folder / "hub.json").write_bytes(json.dumps({"items": items}).encode("utf-8-sig"))
    core.hubs.check()
    (shelf.folder / "hub.json").unlink()
    assert "has no hub.json" in core.hubs.check().hubs[0].problem
    page = core.hubs.catalog(offset=4990)
    assert (page.total, page.rows[0].name) == (5000, "Büro 4990")
    assert [row.identifier for row in core.hubs.catalog(search="BÜRO 0042 100%").rows] == ["i42"]


def test_the_starter_hub_serves_the_gallery_and_its_items_run_within_their_limits(core):
    names = {row.identifier: row.name for row in core.hubs.catalog("Starter").rows if row.type != "app"}
    assert names == {row.key: row.name for row in core.gallery.list()} | {"bank": "Bank details"}
    assert run(core, install(core, "merge-months", hub="Starter").item.identifier).status == "success"
