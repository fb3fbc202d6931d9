"""A mailbox on an IMAP server."""

import imaplib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from imap_tools import FolderInfo, MailBoxFolderManager
from imap_tools.utils import encode_folder, quote

from tipeline.connectors.mail.account import Access, LoginRefused, MailServer
from tipeline.connectors.mail.received import Received
from tipeline.connectors.servers import reason
from tipeline.sdk import DataError, StepError, choices_hint
from tipeline.sdk.text import DEFAULT_REGION

MAX_MAIL_BYTES = 150_000_000

_ROLES = {
    "\\Sent": ("sent", "sent items", "sent mail", "sent messages"),
    "\\Drafts": ("drafts",),
    "\\Trash": ("trash", "deleted items", "deleted messages", "bin"),
    "\\Junk": ("junk", "junk email", "spam"),
    "\\Archive": ("archive",),
}


class Place(NamedTuple):
    """Where a mail is. If the server rebuilds a folder, `validity` changes, and old uids may name other mails."""

    folder: str
    validity: int
    uid: int

    def __str__(self) -> str:
        return f"{self.folder}/{self.validity}/{self.uid}"


class Mailbox:
    def __init__(self, client: imaplib.IMAP4, server: MailServer, region: str) -> None:
        self.client = client
        self._region = region
        self._server = server
        self.folder, self.validity = "", 0
        self._next_uid, self._is_empty = 0, True

    @cached_property
    def _capabilities(self) -> list[str]:
        return _said(self.client.capability()[1]).upper().split()

    @cached_property
    def _folders(self) -> list[FolderInfo]:
        return MailBoxFolderManager(self).list()

    def find_folder(self, name: str, *, create: bool = False) -> str:
        """Finds a folder by its name in any letter case, with / between levels, or by its role.

        For example, “Sent” also finds “Gesendete Elemente”.
        """
        wanted = name.strip().casefold()
        if wanted in ("", "inbox"):
            return "INBOX"
        by_path = {one.name.replace(one.delim or "/", "/").casefold(): one.name for one in self._folders}
        by_path |= {one.name.casefold(): one.name for one in self._folders}
        role = next((role for role, names in _ROLES.items() if wanted in names), "")
        by_role = [one.name for one in self._folders if role in one.flags]
        by_name = [by_path.get(f"{top}{one}") for one in (wanted, *_ROLES.get(role, ())) for top in ("", "inbox/")]
        exact = [one.name for one in self._folders if one.name == name and not by_role]
        if found := next(filter(None, (*exact, *by_role, *by_name)), None):
            return found
        if not create:
            hint = choices_hint(name, sorted(one.name for one in self._folders))
            raise StepError(f"The mailbox has no folder “{name}”. {hint}", fix="Correct the folder's name.")
        made = name.strip().replace("/", self._folders[0].delim or "/")
        self._expect(self.client.create(_mailbox(made)), f"make the folder “{name}”")
        self.client.subscribe(_mailbox(made))
        del self._folders
        return made

    def open(self, folder: str, *, writing: bool = False) -> None:
        """Selects a folder. Unless `writing`, it is read-only, so the server itself makes sure that nothing changes."""
        count = self._expect(self.client.select(_mailbox(folder), readonly=not writing), f"open the folder “{folder}”")
        self.folder, self._is_empty = folder, count[-1] == b"0"
        self.validity, self._next_uid = (
            int(self.client.response(key)[1][-1] or 0) for key in ("UIDVALIDITY", "UIDNEXT")
        )

    def last_uid(self) -> int:
        """Returns a uid that all future mails will exceed. A server need not report UIDNEXT (RFC 3501, 6.3.1)."""
        if self._next_uid or self._is_empty:
            return max(self._next_uid - 1, 0)
        return max(map(int, _said(self._expect(self.client.uid("SEARCH", "UID", "*"), "search")).split()), default=0)

    def search(self, *criteria: str) -> list[int]:
        found = self._expect(self.client.uid("SEARCH", "UNDELETED", *criteria), "search")
        return sorted(map(int, _said(found).split()))

    def place(self, uid: int) -> Place:
        return Place(self.folder, self.validity, uid)

    def locate(self, place: Place, message_id: str, *, writing: bool = False) -> int | None:
        """Open a mail's folder, and give its uid if it is still there."""
        self.open(place.folder, writing=writing)
        if place.validity == self.validity:
            return next(iter(self.search("UID", str(place.uid))), None)
        return self.find_message(message_id)

    def find_message(self, message_id: str) -> int | None:
        if not (message_id and message_id.isascii() and message_id.isprintable()):
            return None
        return max(self.search("HEADER", "Message-ID", str(quote(message_id))), default=None)

    def fetch(self, uid: int) -> Received | None:
        """Fetches a mail without marking it as read. Returns None if the mail has left the folder."""
        for _, content, arrived in self._fetch([uid], ""):
            if len(content) > MAX_MAIL_BYTES:
                raise DataError(f"The mail is larger than the limit of {MAX_MAIL_BYTES // 1_000_000} MB.")
            return Received(content, arrived, self._region)
        return None

    def heads(self, uids: Sequence[int]) -> dict[int, Received]:
        """Fetches only the sender, recipients, subject and arrival time of each mail."""
        found = self._fetch(uids, "HEADER.FIELDS (FROM TO SUBJECT)")
        return {uid: Received(content, arrived, self._region) for uid, content, arrived in found}

    def _fetch(self, uids: Sequence[int], section: str) -> Iterator[tuple[int, bytes, datetime]]:
        items = f"(UID INTERNALDATE BODY.PEEK[{section}]<0.{MAX_MAIL_BYTES + 1}>)"
        parts = self._expect(self.client.uid("FETCH", ",".join(map(str, uids)), items), "hand out a mail")
        for part, rest in pairwise(parts):
            if isinstance(part, tuple):
                details = _said([part[0], rest])  # The uid and the date may come before or after the content.
                uid = re.search(r"\bUID (\d+)", details)
                stamp = re.search(r'INTERNALDATE " ?(\d+)-(\w+)-(\d+ [^"]+)"', details)
                arrived = parsedate_to_datetime(" ".join(stamp.groups())) if stamp else datetime.now()
                yield int(uid[1]) if uid else 0, part[1], arrived.astimezone()

    def append(self, folder: str, content: bytes, flags: str) -> None:
        target = _mailbox(self.find_folder(folder, create=True))
        with self._changing():
            self._expect(self.client.append(target, flags, None, content), f"store the mail in “{folder}”")

    def mark_read(self, uid: int, *, read: bool) -> None:
        # Marking a mail twice does no harm, so a lost connection is not reported as `maybe_sent`.
        self._expect(self.client.uid("STORE", str(uid), "+FLAGS" if read else "-FLAGS", r"(\Seen)"), "mark the mail")

    def move(self, uid: int, folder: str) -> Place:
        """Moves a mail, and returns its new place. The validity and uid are 0 if the server does not report them."""
        can_move, can_expunge_one = "MOVE" in self._capabilities, "UIDPLUS" in self._capabilities
        with self._changing():
            self._expect(self.client.uid("MOVE" if can_move else "COPY", str(uid), _mailbox(folder)), "move the mail")
            copied = re.match(r"(\d+) \S+ (\d+)", _said(self.client.response("COPYUID")[1]))
            if not can_move:
                self._expect(self.client.uid("STORE", str(uid), "+FLAGS", r"(\Deleted)"), "finish moving", half=True)
                # A plain EXPUNGE would also remove other mails that the user has marked as deleted and may want back.
                if can_expunge_one:
                    # The move is done: a mail marked as deleted counts as gone.
                    with suppress(OSError, imaplib.IMAP4.error):
                        self.client.uid("EXPUNGE", str(uid))
        return Place(folder, int(copied[1]), int(copied[2])) if copied else Place(folder, 0, 0)

    def moved_to(self, old: Place, message_id: str, folder: str) -> Place | None:
        """Returns a mail's new place, if the mail has both left its old place and arrived in the folder."""
        if self.locate(old, message_id) is not None:
            return None
        self.open(folder)
        return self.place(uid) if (uid := self.find_message(message_id)) else None

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, imaplib.IMAP4.abort) as error:
            message = f"The mail server {self._server} did not confirm the change: {reason(error)}."
            raise StepError(message, fix="Look in the mailbox, then resume the run.", maybe_sent=True) from error

    def _expect(self, answer: tuple[str, list[Any]], doing: str, *, half: bool = False) -> list[Any]:
        if answer[0] != "OK":
            message = f"The mail server {self._server} would not {doing}: {_said(answer[1]).rstrip('.')}."
            raise StepError(message, fix="Check the account's rights and free space.", maybe_sent=half)
        return answer[1]


@contextmanager
def open_mailbox(access: Access, region: str = DEFAULT_REGION) -> Iterator[Mailbox]:
    server = access.server("imap")
    try:
        client = _connect(access, server)
        try:
            if server.wants_starttls(offered="STARTTLS" in client.capabilities, logs_in=True):
                client.starttls(access.network.tls())
            access.log_in(
                with_password=lambda password: _with_password(client, server, access.user, password),
                with_token=lambda answer: _authenticate(client, server, "XOAUTH2", answer),
            )
            yield Mailbox(client, server, region)
            with suppress(OSError, imaplib.IMAP4.error):
                client.logout()
        finally:
            with suppress(OSError):
                client.shutdown()
    except (OSError, imaplib.IMAP4.abort) as error:
        raise server.unreachable(error) from error
    except imaplib.IMAP4.error as error:
        raise StepError(f"The mail server {server} said: {_said(error.args).rstrip('.')}.") from error


class _Client(imaplib.IMAP4):
    def readline(self) -> bytes:
        """Exchange answers a move with a bare [COPYUID …], at which imaplib would give up the connection."""
        line = super().readline()
        return b"* OK " + line if line.startswith(b"[") else line


class _EncryptedClient(_Client, imaplib.IMAP4_SSL):
    pass


def _connect(access: Access, server: MailServer) -> imaplib.IMAP4:
    if server.starts_encrypted:
        return _EncryptedClient(server.host, server.port, ssl_context=access.network.tls(), timeout=access.seconds)
    return _Client(server.host, server.port, access.seconds)


def _with_password(client: imaplib.IMAP4, server: MailServer, user: str, password: str) -> None:
    if "AUTH=PLAIN" in client.capabilities or not (f"{user}{password}".isascii() and f"{user}{password}".isprintable()):
        _authenticate(client, server, "PLAIN", f"\0{user}\0{password}")
    else:
        with _refusal(server):
            client.login(str(quote(user)), password)


def _authenticate(client: imaplib.IMAP4, server: MailServer, method: str, answer: str) -> None:
    answers = iter([answer.encode()])
    with _refusal(server):
        client.authenticate(method, lambda _: next(answers, b""))


@contextmanager
def _refusal(server: MailServer) -> Iterator[None]:
    try:
        yield
    except imaplib.IMAP4.abort:
        raise
    except imaplib.IMAP4.error as error:
        raise LoginRefused(server, _said(error.args)) from None


def _mailbox(folder: str) -> str:
    return encode_folder(folder).decode()


def _said(parts: Sequence[Any]) -> str:
    return " ".join(part.decode(errors="replace") if isinstance(part, bytes) else str(part) for part in parts if part)
