"""Handing a mail to a server: to all of its recipients or to none."""

import base64
import re
import smtplib
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache

from tipeline.connectors.mail.account import Access, LoginRefused, MailServer
from tipeline.connectors.mail.microsoft import advice_on
from tipeline.connectors.mail.outgoing import OutgoingMessage
from tipeline.connectors.servers import reason
from tipeline.sdk import DataError, StepError

_DOMAIN = re.compile(r"(?!localhost\b)[a-z0-9-]+(?:\.[a-z0-9-]+)*\.(?!arpa$)[a-z][a-z0-9-]*", re.IGNORECASE | re.ASCII)
_BLOCK = 65_536


@contextmanager
def _open_smtp(access: Access) -> Iterator[smtplib.SMTP]:
    server = access.server("smtp")
    try:
        with closing(_connect(access, server)) as client:
            client.local_hostname = _own_name() or _own_address(client)
            client.ehlo_or_helo_if_needed()
            if server.wants_starttls(offered=client.has_extn("starttls"), logs_in=access.logs_in):
                client.starttls(context=access.network.tls())
                client.ehlo()
            if access.logs_in and client.has_extn("auth"):
                access.log_in(
                    with_password=lambda password: _with_password(client, server, access.user, password),
                    with_token=lambda answer: _authenticate(client, server, "XOAUTH2", answer),
                )
            yield client
            with suppress(OSError):
                client.quit()
    except smtplib.SMTPResponseException as error:
        raise StepError(f"The mail server {server} said: {_said(error.smtp_code, error.smtp_error)}.") from error
    except OSError as error:
        raise server.unreachable(error) from error


@contextmanager
def open_sending(access: Access, sender: str = "", size: int = 1) -> Iterator[smtplib.SMTP]:
    """Yields a client once the server has accepted the sender. If the caller stops there, nothing is sent."""
    sender = sender or access.account.address
    with _open_smtp(access) as client:
        code, words = client.mail(sender, [f"SIZE={size}"] * client.has_extn("size"))
        if code != 250:
            raise _refusal(f"a mail from {sender}", code, words)
        yield client


def deliver(access: Access, letter: OutgoingMessage) -> None:
    content = letter.as_sent
    with open_sending(access, letter.sender.address, len(content)) as client:
        for recipient in letter.recipients:
            code, words = client.rcpt(recipient)
            if code not in (250, 251):
                raise _refusal(f"the address {recipient}", code, words, of_address=True)
        code, words = client.docmd("DATA")
        if code == 354:
            code, words = _hand_over(client, content)
        if code != 250:
            raise _refusal("the mail", code, words)


def _hand_over(client: smtplib.SMTP, content: bytes) -> tuple[int, bytes]:
    """Sends the content and the closing dot, and returns the server's answer.

    A failure before the dot means that nothing was sent. After the dot, only the answer tells whether the mail went
    out.
    """
    stuffed = content.removesuffix(b"\r\n").replace(b"\n.", b"\n..")
    # The time-out applies to each block, so a slow connection does not fail.
    for start in range(0, len(stuffed), _BLOCK):
        client.send(stuffed[start : start + _BLOCK])
    try:
        client.send(b"\r\n.\r\n")
        code, words = client.getreply()
        if code < 200:
            raise smtplib.SMTPServerDisconnected("its answer made no sense")
    except OSError as error:
        raise StepError(
            f"The mail server took the mail, but did not confirm it: {reason(error)}.",
            cause="The connection was lost at the last moment, so the mail may or may not be on its way.",
            fix="Find out whether it arrived. When you resume, you can send it again or skip it.",
            maybe_sent=True,
        ) from error
    return code, words


def _connect(access: Access, server: MailServer) -> smtplib.SMTP:
    """Connects with an empty local host name, or smtplib would look the name up each time and often get [127.0.0.1]."""
    if server.starts_encrypted:
        context = access.network.tls()
        return smtplib.SMTP_SSL(server.host, server.port, "", timeout=access.seconds, context=context)
    return smtplib.SMTP(server.host, server.port, "", timeout=access.seconds)


@cache
def _own_name() -> str:
    """Returns this computer's full name for EHLO, or "" if its address must be used (RFC 5321, 4.1.4).

    The result is cached, since a look-up can be slow.
    """
    name = host if "." in (host := socket.gethostname()) else socket.getfqdn()
    return name if _DOMAIN.fullmatch(name) else ""


def _own_address(client: smtplib.SMTP) -> str:
    assert client.sock
    address = client.sock.getsockname()[0].partition("%")[0]
    return f"[IPv6:{address}]" if ":" in address else f"[{address}]"


def _with_password(client: smtplib.SMTP, server: MailServer, user: str, password: str) -> None:
    """smtplib's own login takes only ASCII, and tries a wrong password once for each method."""
    offered = client.esmtp_features["auth"].upper().split()
    if "PLAIN" in offered:
        _authenticate(client, server, "PLAIN", f"\0{user}\0{password}")
    elif "LOGIN" in offered:
        _authenticate(client, server, "LOGIN", None, user, password)
    else:
        raise LoginRefused(server, f"it takes no password, only {', '.join(offered)}")


def _authenticate(client: smtplib.SMTP, server: MailServer, method: str, first: str | None, *answers: str) -> None:
    code, words = client.docmd("AUTH", f"{method} {_base64(first)}" if first else method)
    for answer in (*answers, ""):  # A refused token comes with a challenge, which wants an empty answer.
        if code == 334:
            code, words = client.docmd(_base64(answer))
    if 400 <= code < 500:
        raise smtplib.SMTPResponseException(code, words)
    if code != 235:
        raise LoginRefused(server, _said(code, words))


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _said(code: int, words: bytes | str) -> str:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return f"{code} {' '.join(text.split())}".rstrip(". ")


def _refusal(what: str, code: int, words: bytes, *, of_address: bool = False) -> StepError:
    message = f"The mail server refused {what}: {_said(code, words)}. Nothing was sent."
    if code < 500:
        return StepError(message, cause="The server is busy, or limits how much is sent.", fix="Try again later.")
    if advice := advice_on(message):
        return StepError(message, cause=advice.cause, fix=advice.fix)
    if code == 530:
        return StepError(message, cause="The server wants a login.", fix="Give a user name and password.")
    if code == 552 and not of_address:
        return DataError(message, cause="The mail is too large for the server.", fix="Send smaller attachments.")
    if of_address and not words.startswith(b"5.7."):
        return DataError(message, cause="The address does not exist, or takes no mail.", fix="Correct the address.")
    cause = "The server's rules do not allow this sender, recipient or content."
    return StepError(message, cause=cause, fix="Check the sender's address and the login, or ask your IT department.")
