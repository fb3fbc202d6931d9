"""Searching a mailbox."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from unicodedata import normalize

from tipeline.connectors.file_search import fits
from tipeline.sdk import Row

if TYPE_CHECKING:
    from tipeline.connectors.mail.imap import Mailbox
    from tipeline.connectors.mail.received import Received

_MOST_HEADS_AT_ONCE = 500
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True)
class SearchCriteria:
    """The conditions of a search. The server filters by date and unread flag, and each mail is then checked here.

    The server is never asked for words: Gmail and other indexed servers match only whole words, and nothing tells which
    servers do. The server compares only whole days, in its own time zone.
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
        for key, moment, margin in (("SINCE", self.since, -2), ("BEFORE", self.before, 3)):
            if moment:
                day = moment + timedelta(days=margin)
                found += [key, f"{day.day}-{_MONTHS[day.month - 1]}-{day.year}"]
        return found

    def sift(self, mailbox: "Mailbox", uids: list[int]) -> Iterator[int]:
        """Yields the uids that the mails' headers do not rule out, so that the others need not be fetched whole."""
        if not (self.sender or self.to or self.subject or self.since or self.before):
            yield from uids
            return
        done = 0
        while done < len(uids):
            # The first batches are small, since a search for the newest mail often ends early.
            some = uids[done : done + min(1 + done // 4, _MOST_HEADS_AT_ONCE)]
            heads = mailbox.heads(some)
            yield from (uid for uid in some if uid not in heads or self._fits_headers(heads[uid]))
            done += len(some)

    def fetch(self, mailbox: "Mailbox", uid: int) -> Row | None:
        """Returns the mail as workflows see it, or None if it does not match.

        Raises a DataError if it is unreadable.
        """
        mail = mailbox.fetch(uid)
        if mail is None or not self._fits_headers(mail):
            return None
        if not (_holds(mail.text, self.text) and self._fits_attachments(mail)):
            mail.refuse_if_sealed()
            return None
        return mail.row() | {"folder": mailbox.folder, "id": str(mailbox.place(uid))}

    def _fits_attachments(self, mail: "Received") -> bool:
        files = (one for one in mail.enclosures if not one.inline)
        return not self.attachment or any(is_named(one.name, self.attachment) for one in files)

    def _fits_headers(self, mail: "Received") -> bool:
        if (self.since and mail.arrived < self.since) or (self.before and mail.arrived >= self.before):
            return False
        return all(map(_holds, (mail.sender, mail.recipients, mail.subject), (self.sender, self.to, self.subject)))


def is_named(name: str, patterns: str) -> bool:
    """Whether a file name matches one of the patterns, such as "*.xlsx, *.csv", or a bare ".pdf"."""
    parts = [_folded(part) for part in patterns.replace(";", ",").split(",")]
    return any(fits(_folded(name), f"*{part}" if part.startswith(".") else part) for part in parts)


def _holds(text: str, words: str) -> bool:
    return not words or _folded(words) in _folded(text)


def _folded(text: str) -> str:
    return " ".join(normalize("NFC", text).casefold().split())
