import gzip
import itertools
import threading
import time
import tracemalloc
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from tests.support.servers.daemons import HOST, free_port
from tests.support.servers.mail import parse
from tests.support.servers.socks import Socks
from tests.support.servers.web import HANG_UP, Web
from tipeline.connectors import network
from tipeline.sdk import DataError, StepError


@pytest.fixture
def ask(act):
    return lambda url, **params: act("http.request", url=url, allowPrivateNetwork=True, **params)


@pytest.fixture
def download(act):
    return lambda url, path, **params: act("http.downloadFile", url=url, path=path, allowPrivateNetwork=True, **params)


@pytest.fixture
def other():
    with Web() as server:
        yield server


def to(url, status=302, **headers):
    return status, {"Location": url} | headers, ""


def failure(call, *arguments, **params):
    with pytest.raises(StepError) as caught:
        call(*arguments, **params)
    return caught.value


def test_values_stay_values_in_the_query_the_body_and_the_login(ask, act, web):
    web.page("/a", {"ok": True})
    login = {"username": "a", "password": "b"}
    reply = ask(
        "a?x=1", baseURL=web.url, method="post", params={"q": "a&b=ü", "n": [1, 2]}, data={"n": 1.0}, auth=login
    )
    (got,) = web.requests
    assert (reply["status"], reply["data"]) == (200, {"ok": True})
    assert (got.target, got.body, got.headers["authorization"]) == (
        "/a?x=1&q=a%26b%3D%C3%BC&n=1&n=2",
        b'{"n":1}',
        "Basic YTpi",
    )
    assert act.hidden == ["YTpi"]


def test_forms_and_files_are_sent_as_such(ask, web, tmp_path):
    url = web.page("/", "")
    (tmp_path / "a.csv").write_bytes(b"1,2")
    ask(url, method="post", data={"a": "b c"}, headers={"content-type": "application/x-www-form-urlencoded"})
    ask(url, method="post", data={"note": 5}, files={"sheet": "a.csv"})
    form, upload = web.requests
    parts = parse(f"Content-Type: {upload.headers['content-type']}\r\n\r\n".encode() + upload.body).iter_parts()
    assert form.form == {"a": "b c"}
    assert [(part.get_filename(), part.get_payload(decode=True)) for part in parts] == [(None, b"5"), ("a.csv", b"1,2")]


def test_a_reply_is_read_as_asked(ask, web):
    url = web.page("/", "Grüße".encode("cp1252"))
    assert ask(url, responseEncoding="cp1252")["data"] == "Grüße"
    assert ask(url, responseType="arraybuffer")["data"] == "R3L832U="


@pytest.mark.parametrize(
    "params", [{"url": "ftp://x"}, {"url": "http://"}, {"headers": {"a": "b\r\nc: d"}}, {"responseEncoding": "hex"}]
)
def test_a_wrong_request_is_refused_before_anything_is_sent(ask, web, params):
    with pytest.raises(DataError):
        ask(**{"url": web.url} | params)
    assert not web.requests


@pytest.mark.parametrize(
    ("reply", "doubt"),
    [
        ((400, {}, "bad"), False),
        ((503, {"Retry-After": "3600"}, ""), False),
        ((503, {}, ""), True),
        ((504, {}, ""), True),
        (HANG_UP, True),
        (to("/gone", 303), True),
        (to("/gone", 307), False),
    ],
)
def test_a_failure_says_whether_the_request_may_have_been_handled(ask, web, reply, doubt):
    assert failure(ask, web.page("/", reply), method="post").maybe_sent is doubt


def test_a_server_that_is_down_got_nothing_and_a_silent_one_may_have(ask, act, web):
    down = f"http://{HOST}:{free_port()}"
    assert not failure(ask, down, method="post").maybe_sent
    assert (ask(down, failOnHttpError=False)["status"], act.warnings) == (0, [])
    released = threading.Event()
    assert failure(ask, web.page("/", lambda _: released.wait(30) and ""), method="post", timeout=100).maybe_sent
    released.set()


def test_an_error_status_is_quoted_or_handed_over(ask, web):
    url = web.page("/", (422, {}, {"error": "no such order"}))
    assert 'HTTP 422 Unprocessable Entity. {"error": "no such order"}' in failure(ask, url).message.replace(
        "Content", "Entity"
    )
    assert ask(url, failOnHttpError=False)["data"] == {"error": "no such order"}


def test_retry_after_is_waited_for(ask, web):
    url = web.page("/", (429, {"Retry-After": 1}, ""), (503, {"Retry-After": formatdate(0, usegmt=True)}, ""), "done")
    began = time.monotonic()
    assert ask(url, method="post", data="order")["data"] == "done"
    assert time.monotonic() - began >= 1
    assert [request.body for request in web.requests] == [b"order"] * 3


@pytest.mark.parametrize(("wait", "requests"), [(3600, 1), (0, 4), ("soon", 1)])
def test_waiting_has_an_end(ask, web, wait, requests):
    assert "HTTP 429" in failure(ask, web.page("/", (429, {"Retry-After": wait}, ""))).message
    assert len(web.requests) == requests


def test_a_key_follows_a_redirect_within_its_server_only(ask, web, other):
    web.page("/b", to(other.page("/c", "there")))
    assert ask(web.page("/a", to("/b")), headers={"X-Api-Key": "k", "Cookie": "a=1"})["data"] == "there"
    seen = [(got.headers["x-api-key"], got.headers["cookie"]) for got in web.requests + other.requests]
    assert seen == [("k", "a=1"), ("k", "a=1"), (None, None)]


def test_a_redirect_loop_ends(ask, web):
    assert "redirects without end" in failure(ask, web.page("/", to("/"))).message


def test_cookies_pass_between_steps_only_on_request(ask, web):
    me = web.page("/me", lambda request: request.headers["cookie"] or "nobody")
    assert ask(web.page("/login", to("/me", **{"Set-Cookie": "s=1"})))["data"] == "s=1"
    assert (ask(me)["data"], ask(me, withCredentials=True)["data"]) == ("nobody", "s=1")


def test_a_private_address_is_refused_unless_allowed(act, web):
    assert "private network" in failure(act, "http.request", url=web.url).message
    assert "private network" in failure(act, "http.downloadFile", url=web.url, path="a").message
    assert not web.requests


def test_the_rule_holds_after_a_redirect(act, web, other, monkeypatch):
    def leave(_):
        monkeypatch.setattr(network, "is_private", lambda _: True)
        return to(other.url, 303)

    monkeypatch.setattr(network, "is_private", lambda _: False)  # So that the first server passes for a public one.
    error = failure(act, "http.request", url=web.page("/", leave), method="post")
    assert ("private network" in error.message, error.maybe_sent, other.requests) == (True, True, [])


def test_the_rule_holds_for_a_name_that_changes_after_the_check(act, web, monkeypatch):
    monkeypatch.setattr(act.network, "check", lambda _: None)
    assert "private network" in failure(act, "http.request", url=web.url).message
    assert not web.requests


def test_which_addresses_are_private():
    private = "10.0.0.1 172.16.0.1 192.168.1.1 127.9.9.9 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1 fe80::1%eth0"
    private += " fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::a00:1"
    assert [address for address in private.split() if not network.is_private(address)] == []
    assert not any(map(network.is_private, ["93.184.216.34", "172.32.0.1", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))


def test_the_systems_proxy_and_its_exceptions_are_heeded(ask, web, other, monkeypatch):
    url = web.page("/", "direct")
    monkeypatch.setenv("http_proxy", other.page("/", lambda request: f"by proxy to {request.target}"))
    assert ask(url)["data"] == f"by proxy to {url}"
    monkeypatch.setenv("no_proxy", HOST)
    assert ask(url)["data"] == "direct"


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("https_proxy", "socks5h"), ("ALL_PROXY", "socks"), ("https_proxy", "socks4"), ("socks_proxy", "http")],
)
def test_a_socks_proxy_is_used_however_the_system_names_it(ask, trusted, no_proxy, monkeypatch, variable, scheme):
    with Web(tls=trusted.tls) as server, Socks(server.port) as proxy:
        monkeypatch.setenv(variable, f"{scheme}://ann:p%40ss@{HOST}:{proxy.port}/")
        assert (ask(server.page("/", "safe"))["data"], proxy.asked) == ("safe", [("ann:p@ss", HOST)])


def test_a_proxy_that_does_not_speak_socks_is_named_and_nothing_was_sent(ask, web, other, monkeypatch):
    monkeypatch.setattr("tipeline.connectors.http.request.USUAL_SECONDS", 0.3)
    monkeypatch.setenv("all_proxy", f"socks5://{HOST}:{other.port}")
    error = failure(ask, web.url, method="post")
    assert ("no SOCKS 5 connection" in error.message, error.maybe_sent, web.requests) == (True, False, [])


def test_a_certificate_that_the_system_trusts_is_accepted(ask, trusted):
    with Web(tls=trusted.tls) as server:
        assert ask(server.page("/", "safe"))["data"] == "safe"


def test_an_unknown_certificate_is_refused(ask, authority):
    with Web(tls=authority.tls) as server:
        error = failure(ask, server.url, method="post")
    assert ("CERTIFICATE_VERIFY_FAILED" in error.message, error.maybe_sent) == (True, False)


def test_a_reply_past_the_limit_is_refused_however_it_comes(ask, web, monkeypatch):
    monkeypatch.setattr("tipeline.connectors.http.request.MAX_REPLY_BYTES", 1_000_000)
    packed = (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2_000_000)))
    for reply in ((200, {}, itertools.repeat(bytes(65536))), (200, {"Content-Length": 10**12}, ""), packed):
        assert "limit of 1 MB" in failure(ask, web.page("/", reply)).message


def test_a_download_is_not_held_in_memory(download, web, tmp_path):
    download(web.page("/small", "x"), "small")
    url = web.page("/big", (200, {}, itertools.repeat(bytes(100_000), 400)))
    tracemalloc.start()
    try:
        download(url, "big")
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
    assert (tmp_path / "big").stat().st_size == 40_000_000


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        ("inline", "März 1.pdf"),
        ('attachment; filename="../CON.txt"', "_CON.txt"),
        ("attachment; filename=Pruefung.pdf; filename*=UTF-8''Pr%C3%BCfung.pdf", "Prüfung.pdf"),
    ],
)
def test_in_a_folder_a_download_gets_a_legal_form_of_its_own_name(download, web, tmp_path, disposition, name):
    url = web.page("/M%C3%A4rz%201.pdf", (200, {"Content-Disposition": disposition}, "content"))
    assert download(url, ".") == str(tmp_path / name)
    assert (tmp_path / name).read_text() == "content"


@pytest.mark.parametrize(
    "reply", [(200, {"Content-Length": 99}, "half"), (404, {}, "no"), bytes(2_000_000)], ids=range(3)
)
def test_a_failed_download_leaves_the_old_file(download, web, tmp_path, reply):
    (tmp_path / "a").write_text("old")
    failure(download, web.page("/", reply), "a", maxSizeMb=1)
    assert (tmp_path / "a").read_text() == "old"


def test_a_download_uses_the_cookies_that_a_browser_has_for_each_address(download, web, other):
    browser = SimpleNamespace(
        kind="browser", cookies=lambda url: [{"name": "s", "value": "1"}] * url.startswith(web.url)
    )
    download(web.page("/", to(other.page("/", "x"))), "a", browser=browser)
    assert [got.headers["cookie"] for got in web.requests + other.requests] == ["s=1", None]
