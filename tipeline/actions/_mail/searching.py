"""Which mails are wanted."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from unicodedata import normalize

from tipeline.actions._finding import fits
from tipeline.sdk import Row

if TYPE_CHECKING:
    from tipeline.actions._mail.imap import Mailbox
    from tipeline.actions._mail.received import Received

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True)
class Wanted:
    """The server narrows the search, and each mail is then judged here.

    Servers differ: Exchange refuses to search for accents, and all of them know only whole days, in their own zone.
    """

    sender: str = ""
    to: str = ""
    subject: str = ""
    text: str = ""
    unread: bool | None = None
    since: datetime | None = None
    before: datetime | None = None
    attachment: str = ""

    def criteria(self) -> list[str]:
        found = [] if self.unread is None else ["UNSEEN" if self.unread else "SEEN"]
        for key, words in (("FROM", self.sender), ("TO", self.to), ("SUBJECT", self.subject), ("BODY", self.text)):
            for word in words.split()[:10]:
                if word.isascii() and word.isprintable() and not set(word) & set('"\\<>'):
                    found += [key, f'"{word[:100]}"']
        for key, moment, margin in (("SINCE", self.since, -2), ("BEFORE", self.before, 3)):
            if moment:
                day = moment + timedelta(days=margin)
                found += [key, f"{day.day}-{_MONTHS[day.month - 1]}-{day.year}"]
        return found

    def fetch(self, mailbox: "Mailbox", uid: int) -> Row | None:
        """The mail as workflows see it, if it is a wanted one."""
        if self.sender or self.to or self.subject or self.since or self.before:
            head = mailbox.fetch(uid, headers_only=True)
            if head is None or not self._fits_headers(head):
                return None
        mail = mailbox.fetch(uid)
        if mail is None or not _holds(mail.text, self.text):
            return None
        if self.attachment and not any(
            is_named(one.name, self.attachment) for one in mail.enclosures if not one.inline
        ):
            return None
        return mail.row() | {"folder": mailbox.folder, "id": str(mailbox.place(uid))}

    def _fits_headers(self, mail: "Received") -> bool:
        if (self.since and mail.arrived < self.since) or (self.before and mail.arrived >= self.before):
            return False
        return all(map(_holds, (mail.sender, mail.recipients, mail.subject), (self.sender, self.to, self.subject)))


def is_named(name: str, patterns: str) -> bool:
    """By patterns such as "*.xlsx, *.csv", or a bare ".pdf"."""
    parts = [_folded(part) for part in patterns.replace(";", ",").split(",")]
    return any(fits(_folded(name), f"*{part}" if part.startswith(".") else part) for part in parts)


def _holds(text: str, words: str) -> bool:
    return not words or _folded(words) in _folded(text)


def _folded(text: str) -> str:
    return " ".join(normalize("NFC", text).casefold().split())
