import errno
import smtplib
import socket
import ssl

import httpx
import pytest

from tipeline.diagnosis import diagnose
from tipeline.sdk import DataError, StepError


def raised(work):
    with pytest.raises(Exception) as caught:  # noqa: PT011
        work()
    return caught.value


def wrapped(outer, inner):
    outer.__cause__ = inner
    return outer


def test_a_missing_file_names_the_similar_one_beside_it(tmp_path):
    (tmp_path / "Orders 2026.xlsx").touch()
    found = diagnose(raised((tmp_path / "orders2026.xlsx").read_bytes))
    assert found.message == "orders2026.xlsx was not found."
    assert found.fix == "If you meant Orders 2026.xlsx, correct the name."
    assert (found.type, found.exception) == ("Technical", "FileNotFoundError")
    assert "does not exist" in diagnose(raised((tmp_path / "gone" / "a.csv").read_bytes)).cause


def test_a_refused_connection_is_found_inside_the_error_of_a_library():
    with socket.socket() as closed, httpx.Client(trust_env=False) as client:
        closed.bind(("127.0.0.1", 0))
        error = raised(lambda: client.get(f"http://127.0.0.1:{closed.getsockname()[1]}/"))
    assert diagnose(error).message == "The server refused the connection."


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (OSError(errno.EBUSY, "Busy", "/x/sales.xlsx"), "sales.xlsx is open in another program"),
        (PermissionError(errno.EACCES, "Denied", "/x/sales.xlsx"), "no permission to use sales.xlsx"),
        (wrapped(httpx.ConnectError("x"), socket.gaierror(-2, "x")), "name could not be found"),
        (wrapped(httpx.ConnectError("x"), ssl.SSLCertVerificationError()), "certificate is not trusted"),
        (httpx.ReadTimeout(""), "No answer came in time"),
        (ConnectionResetError(), "connection was lost"),
        (smtplib.SMTPAuthenticationError(535, b"no"), "login was refused"),
        (RuntimeError('password authentication failed for user "a"'), "login was refused"),
        (TimeoutError("Timeout 30000ms exceeded.\nwaiting for locator('#go')"), "element was not found"),
        (TimeoutError("waiting for locator('#go')\n<div> intercepts pointer events"), "covers the element"),
    ],
)
def test_each_kind_of_technical_failure_is_put_in_plain_words(error, words):
    found = diagnose(error)
    assert words in found.message
    assert found.type == "Technical"
    assert found.cause
    assert found.fix


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (401, "password"),
        (403, "not allowed"),
        (404, "nothing at"),
        (429, "too many"),
        (503, "its own"),
        (422, "accept"),
    ],
)
def test_each_http_status_has_its_own_cause(status, words):
    response = httpx.Response(status, request=httpx.Request("GET", "http://example.invalid"))
    assert words in diagnose(raised(response.raise_for_status)).cause
    assert words in diagnose(StepError(f"The server answered HTTP {status}.")).cause


def test_wrong_data_is_a_business_failure():
    assert diagnose(raised(lambda: float("n/a")))[::3] == ("“n/a” is not a number.", "Business")
    assert diagnose(KeyError("Total"))[::3] == ("There is no “Total”.", "Business")
    assert diagnose(raised("\ud83d".encode))[::3] == ("The text has half of a character in it.", "Business")
    assert "xxx" not in diagnose(raised(lambda: int("x" * 300))).message


def test_what_an_action_says_comes_first_and_rules_fill_the_gaps():
    assert diagnose(DataError("M", cause="C", fix="F")) == ("M", "C", "F", "Business", "DataError")
    found = diagnose(wrapped(StepError("The mail was not sent."), ConnectionRefusedError()))
    assert found.message == "The mail was not sent."
    assert "port" in found.fix


@pytest.mark.parametrize("error", [RuntimeError(), StepError("No."), DataError("No."), OSError(), KeyError()])
def test_no_failure_is_left_without_a_cause_and_a_fix(error):
    assert all(diagnose(error))
