import json
import socket
import threading

import pytest

from tests.support.hubs import install, run, workflow
from tests.support.runs import contents
from tests.support.servers.web import Web
from tipeline.features.hubs.sources import base_address
from tipeline.workflow.packages import zipped
from tipeline.workflow.problems import UserError

EMPTY = workflow("[]")
ITEM = {"type": "task", "identifier": "report", "name": "Report", "version": "1.0.0", "file": "report.yaml"}


def refused(services, message, *what):
    before = contents(services.home.files), contents(services.home.plugins)
    with pytest.raises(UserError, match=message):
        install(services, *what)
    assert (contents(services.home.files), contents(services.home.plugins)) == before
    assert (services.workflows.list().rows, services.plugins.list(), services.hubs.installed()) == ([], [], [])


def test_a_malformed_catalog_is_refused_and_the_last_good_one_stays(services, shelf):
    shelf.put(EMPTY)
    install(services)
    for text, message in [
        ("<html>", "not valid JSON"),
        ("[]", "no list of “items”"),
        ("[" * 100_000, "not valid JSON"),
    ]:
        (shelf.folder / "hub.json").write_text(text)
        assert message in services.hubs.check().hubs[0].problem
        assert ([row.name for row in services.hubs.catalog().rows], services.hubs.installed()[0].status) == (
            ["Report"],
            "error",
        )
        with pytest.raises(UserError, match=message):
            services.hubs.add("Other", str(shelf.folder))
    shelf.write()
    services.hubs.check()
    assert ([hub.problem for hub in services.hubs.list()], services.hubs.installed()[0].status) == ([None], "ok")


def test_each_bad_item_is_named_and_hides_no_other(services, shelf):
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
    services.hubs.check()
    problems = {row.identifier: row.problem for row in services.hubs.catalog().rows}
    assert [fault for fault in faults if fault not in problems[fault]] == []
    refused(services, "“Bad” is a JavaScript plugin", "is a JavaScript plugin", "plugin")
    assert install(services).item.name == "Report"


def test_one_changed_byte_refuses_the_install(services, shelf):
    shelf.put(EMPTY)
    (shelf.folder / "report.yaml").write_text(EMPTY.replace("Report", "Repord"))
    refused(services, "does not match its checksum")


def test_an_item_that_is_incomplete_or_reaches_out_of_its_folder_changes_nothing(services, shelf, tmp_path):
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
        refused(services, message)
    shelf.put(zipped({"index.js": b"", "package.json": b"{}"}), file="p.zip", type="plugin")
    refused(services, "“Report” is a JavaScript plugin", "report", "plugin")


def test_an_oversized_download_or_archive_is_refused(services, web, monkeypatch):
    for module in ("workflow.packages", "features.hubs.fetch"):
        monkeypatch.setattr(f"tipeline.{module}.MAX_PACKAGE_BYTES", 1_000_000)
    web.page("/hub.json", {"items": [ITEM, ITEM | {"identifier": "bomb", "file": "bomb.zip"}]})
    web.page("/report.yaml", lambda _: iter(lambda: b"#" * 100_000, None))
    web.page("/bomb.zip", zipped({"zeros": bytes(2_000_000)}))
    services.hubs.add("Office", web.url)
    refused(services, "too large: the limit is 1 MB")
    refused(services, "more than the limit of 1 MB", "bomb")


def test_a_silent_dripping_or_unreachable_hub_is_not_added(services, web, monkeypatch):
    over = threading.Event()
    monkeypatch.setattr("tipeline.features.hubs.sources.SILENCE_SECONDS", 0.3)
    monkeypatch.setattr("tipeline.features.hubs.sources.CATALOG_SECONDS", 0.3)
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
            (str(services.home.root / "unplugged"), "cannot be read"),
        ]:
            with pytest.raises(UserError, match=message):
                services.hubs.add("Office", target)
    over.set()
    assert [hub.name for hub in services.hubs.list()] == ["Starter"]


def test_a_token_goes_only_to_the_hubs_own_origin_and_is_stored_encrypted(services, web):
    def private(request):
        return {"items": [ITEM]} if request.headers["authorization"] == "Bearer open-sesame" else (401, {}, "")

    with Web() as elsewhere:
        web.page("/hub.json", (302, {"Location": "/real.json"}, ""))
        web.page("/real.json", private)
        web.page("/report.yaml", (302, {"Location": elsewhere.page("/r", EMPTY), "Set-Cookie": "in=1"}, ""))
        with pytest.raises(UserError, match="needs a valid token"):
            services.hubs.add("Office", web.url)
        services.hubs.add("Office", f"{web.url}/hub.json", "open-sesame")
        install(services)
        assert {(r.headers["authorization"], r.headers["cookie"]) for r in elsewhere.requests} == {(None, None)}
    assert not any(b"open-sesame" in (data or b"") for data in contents(services.home.root).values())


def test_a_github_link_is_read_through_its_raw_files():
    raw = "https://raw.githubusercontent.com/acme/flows"
    assert base_address("https://github.com/acme/flows.git") == f"{raw}/HEAD"
    assert base_address("https://github.com/acme/flows/tree/v2/office/") == f"{raw}/v2/office"
    assert base_address("https://github.com/acme/flows/blob/main/hub.json") == f"{raw}/main"


def test_a_large_catalog_is_paged_and_searched_offline(services, shelf):
    items = [ITEM | {"identifier": f"i{n}", "name": f"Büro {n:04}", "description": "100% done"} for n in range(5000)]
    (shelf.folder / "hub.json").write_bytes(json.dumps({"items": items}).encode("utf-8-sig"))
    services.hubs.check()
    (shelf.folder / "hub.json").unlink()
    assert "has no hub.json" in services.hubs.check().hubs[0].problem
    page = services.hubs.catalog(offset=4990)
    assert (page.total, page.rows[0].name) == (5000, "Büro 4990")
    assert [row.identifier for row in services.hubs.catalog(search="BÜRO 0042 100%").rows] == ["i42"]


def test_the_starter_hub_serves_the_gallery_and_its_items_run_within_their_limits(services):
    names = {row.identifier: row.name for row in services.hubs.catalog("Starter").rows if row.type != "app"}
    assert names == {row.key: row.name for row in services.gallery.list()} | {"bank": "Bank details"}
    assert run(services, install(services, "merge-months", hub="Starter").item.identifier).status == "success"
