"""A reply that is not what was asked for, or not all of it."""

import gzip
import io
import itertools
import zipfile

import pytest

from tests.support.limits import refusal_under_cap
from tests.support.servers.web import HANG_UP
from tipeline.sdk import StepError

HTML = {"Content-Type": "text/html"}
LOGIN = "<!DOCTYPE html><form><table><td><input name=p type='password'></table></form>"
PDF = b"%PDF-1.7\n" + bytes(range(256)) * 9 + b"\n%%EOF\n"
with zipfile.ZipFile(_packed := io.BytesIO(), "w") as _zipped:
    _zipped.writestr("a", PDF)
ZIP = _packed.getvalue()


@pytest.fixture
def download(act):
    return lambda url, path: act("http.downloadFile", url=url, path=path, allowPrivateNetwork=True)


@pytest.fixture
def post(act):
    return lambda url, **params: act("http.request", url=url, method="post", allowPrivateNetwork=True, **params)


@pytest.mark.parametrize(
    ("name", "reply", "said"),
    [
        *((name, (200, HTML, LOGIN), "login page") for name in ("a.pdf", "a.csv", "a.xls", "a.txt", "a.html", "a")),
        ("a.xml", (200, {}, f"\ufeff\n<!-- portal -->{LOGIN}"), "login page"),
        ("a.sta", (200, HTML, "<div>Your session has ended</div>"), "web page"),
        ("a.xls", (200, {}, "<html><p>Try later</p>"), "web page"),
        ("a.pdf", (200, HTML, "Log in"), "message"),
        ("a.xlsx", {"error": "expired"}, "message"),
        ("a.pdf", "", "nothing"),
        ("a.csv", (202, {}, "Being made"), "HTTP 202"),
        ("a.csv", (304, {}, ""), "HTTP 304"),
        ("a.csv", (206, {}, "a,b"), "HTTP 206"),
        ("a.csv", (200, {"Content-Length": 99}, "a,b"), "no complete reply"),
        ("a.csv", (200, {"Content-Encoding": "gzip"}, gzip.compress(PDF)[:-30]), "cut off"),
        ("a.pdf", (200, {}, [PDF[:-20]]), "only a part"),
        ("a.xlsx", (200, {}, [ZIP[:-40]]), "only a part"),
    ],
)
def test_what_is_not_the_whole_file_leaves_the_old_copy(download, web, tmp_path, name, reply, said):
    (tmp_path / name).write_text("old")
    with pytest.raises(StepError, match=said):
        download(web.page("/export", streamed(reply)), name)
    assert (tmp_path / name).read_text() == "old"


def streamed(reply):
    """A body that is a list of bytes goes without a stated length."""
    return (*reply[:2], iter(reply[2])) if isinstance(reply, tuple) and isinstance(reply[2], list) else reply


def test_a_redirect_to_a_sign_in_page_saves_nothing_into_a_folder(download, web, tmp_path):
    sign_in = web.page("/oauth2/authorize", (200, HTML, "<html><script src=app.js></script>"))
    with pytest.raises(StepError, match="login page"):
        download(web.page("/statement", (302, {"Location": sign_in}, "")), ".")
    assert not (tmp_path / "authorize").exists()


@pytest.mark.parametrize(
    ("name", "headers", "content"),
    [
        ("a.pdf", HTML, PDF),
        ("a.zip", {}, ZIP),
        ("a.csv", HTML, b"Name,Note\nA,<b>x</b>\n"),
        ("a.csv", {}, b""),
        ("a.xml", HTML, b"<?xml version='1.0'?><rss><title>a</title></rss>"),
        ("a.xls", HTML, b"<html><table><td>1</table>"),
        ("a.html", HTML, b"<html><p>News</p>"),
    ],
)
def test_a_real_file_is_saved_whatever_the_server_calls_it(download, act, web, name, headers, content):
    download(web.page("/export", (200, headers, iter([content]))), name)
    assert ((act.folder / name).read_bytes(), act.warnings) == (content, [])


@pytest.mark.parametrize(("status", "location"), [(301, "/new"), (302, "/pay/")])
def test_a_change_whose_address_has_moved_fails(post, web, status, location):
    with pytest.raises(StepError, match=f"has moved to {web.url}{location}") as caught:
        post(web.page("/pay", (status, {"Location": location}, "")))
    assert not caught.value.maybe_sent


def test_a_change_that_ends_at_a_login_page_or_without_a_reply_fails(post, web):
    login = web.page("/login", (200, HTML, LOGIN))
    with pytest.raises(StepError, match="login page"):
        post(web.page("/pay", (302, {"Location": login}, "")))
    with pytest.raises(StepError) as caught:
        post(web.page("/pay", HANG_UP), failOnHttpError=False)
    assert caught.value.maybe_sent


def test_a_reply_is_read_right_or_not_at_all(post, web):
    old = "Grüße aus München für Sie".encode("cp1252")
    assert post(web.page("/", old))["data"] == "Grüße aus München für Sie"
    with pytest.raises(StepError, match="not in utf-8"):
        post(web.page("/", (200, {"Content-Type": "text/plain; charset=utf-8"}, old)))
    with pytest.raises(StepError, match="cut off"):
        post(web.page("/", (200, {"Content-Type": "application/json"}, '{"rows": [1,')))


@pytest.mark.parametrize(
    ("identifier", "params", "limit"),
    [
        ("http.request", {}, "100 MB"),
        ("api.load", {}, "30 MB"),
        ("http.downloadFile", {"path": "a.bin", "maxSizeMb": 50}, "50 MB"),
    ],
)
def test_an_endless_packed_reply_is_refused_in_little_memory(web, tmp_path, identifier, params, limit):
    url = web.page("/", (200, {"Content-Encoding": "gzip"}, itertools.repeat(gzip.compress(bytes(10_000_000)))))
    assert f"limit of {limit}" in refusal_under_cap(tmp_path, identifier, url=url, allowPrivateNetwork=True, **params)


def test_a_download_that_is_announced_as_too_large_is_not_begun(web, tmp_path):
    url = web.page("/", (200, {"Content-Length": 2_000_000_001}, "a"))
    refusal = refusal_under_cap(tmp_path, "http.downloadFile", url=url, path="a.bin", allowPrivateNetwork=True)
    assert "limit of 2000 MB" in refusal
