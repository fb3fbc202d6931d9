"""A mail that has arrived, as workflows see it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from email.message import Message
from functools import cached_property
from mimetypes import guess_extension, guess_type

from imap_tools import MailAttachment, MailMessage
from imap_tools.utils import decode_value

from tipeline.connectors.mail.addresses import one_line
from tipeline.connectors.mail.outlook import COMPOUND_FILE_MARK, WINMAIL_MARK, msg_files, winmail_files
from tipeline.sdk import DataError, Row, legal_filename
from tipeline.sdk.text import DEFAULT_REGION, decode

_MOST_CONTAINERS = 200
_MOST_LEVELS = 10
_CONTAINER = re.compile(rb"[\r\n]content-type:\s*(?:multipart|message)/", re.IGNORECASE)
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_SEALS = ("application/pkcs7-mime", "application/x-pkcs7-mime", "application/pgp-encrypted")


@dataclass(frozen=True)
class Enclosure:
    name: str
    type: str
    content: bytes
    inline: bool
    """Whether this is a picture that the mail's text shows, such as the logo of a signature."""


class Received:
    def __init__(self, content: bytes, arrived: datetime, region: str = DEFAULT_REGION) -> None:
        # The parts are counted before parsing, since the parser's time for each line grows with the nesting depth.
        if len(_CONTAINER.findall(content)) > _MOST_CONTAINERS:
            raise DataError(f"The mail has more than the limit of {_MOST_CONTAINERS} nested parts.")
        self._message = MailMessage.from_bytes(content)
        self._region = region
        self.arrived = arrived

    @property
    def subject(self) -> str:
        return one_line("".join(self._message.subject.splitlines()))

    @property
    def sender(self) -> str:
        return self._message.from_values.full if self._message.from_values else ""

    @property
    def recipients(self) -> str:
        return ", ".join(one.full for one in self._message.to_values)

    @property
    def message_id(self) -> str:
        return one_line(str(self._message.obj["Message-ID"] or ""))

    @cached_property
    def html(self) -> str:
        return self._body("text/html")

    @cached_property
    def text(self) -> str:
        if (text := self._body("text/plain")).strip() or not self.html:
            return text
        from tipeline.connectors.html.page import parsed

        page = parsed(self.html)
        page.strip_tags(["head", "style", "script"])
        for node in page.css("br, p, div, tr, li, td, th, h1, h2, h3, h4"):
            node.insert_after("\t" if node.tag in ("td", "th") else "\n")
        return "\n".join(filter(None, map(str.strip, page.text().splitlines())))

    @cached_property
    def enclosures(self) -> list[Enclosure]:
        """The mail's files.

        An attached mail is followed by its own files, and a winmail.dat is replaced by its files.
        """
        return list(self._enclosures(0))

    def refuse_if_sealed(self) -> None:
        """Raises if the mail is encrypted. Call this when something was not found, since encryption may hide it."""
        if any(one.type in _SEALS for one in self.enclosures):
            raise DataError("The mail is encrypted or sealed with S/MIME or PGP, so its text and files cannot be seen.")

    def _enclosures(self, level: int) -> Iterator[Enclosure]:
        for part in _leaves(self._message.obj):
            if not _is_body(part) and (kind := part.get_content_type()) not in _SIGNATURES:
                attachment = MailAttachment(part)
                inline = kind.startswith("image/") and f"cid:{attachment.content_id or ' '}" in self.html
                yield from self._opened(_enclosure(attachment.filename, kind, attachment.payload, inline), level)

    def _opened(self, one: Enclosure, level: int) -> Iterator[Enclosure]:
        if level > _MOST_LEVELS:
            raise DataError(f"The mail has mails inside mails deeper than the limit of {_MOST_LEVELS} levels.")
        name, is_winmail = one.name.casefold(), one.content.startswith(WINMAIL_MARK)
        is_msg = name.endswith(".msg") or one.type == "application/vnd.ms-outlook"
        if not is_winmail:
            yield one
        if is_winmail or (is_msg and one.content.startswith(COMPOUND_FILE_MARK)):
            try:
                packed = list((winmail_files if is_winmail else msg_files)(one.content, self._region))
            except ValueError as error:
                raise DataError(f"The mail's {one.name} cannot be unpacked: {error}.") from error
            for file in packed:
                kind = guess_type(legal_filename(file.name))[0] or "application/octet-stream"
                yield from self._opened(_enclosure(file.name, kind, file.content, file.inline), level + 1)
        elif name.endswith(".eml") or one.type in ("message/rfc822", "message/global"):
            yield from Received(one.content, self.arrived, self._region)._enclosures(level + 1)

    def row(self) -> Row:
        """Returns the mail as workflows see it.

        Reading a mail changes no field, so that a retry recognises the mail.
        """
        message, sender = self._message, self._message.from_values
        attachments = [one for one in self.enclosures if not one.inline]
        return {
            "subject": self.subject,
            "from": sender.email if sender else "",
            "fromName": sender.name if sender else "",
            "to": [*filter(None, message.to)],
            "cc": [*filter(None, message.cc)],
            "replyTo": next(filter(None, message.reply_to), sender.email if sender else ""),
            "date": self.arrived,
            "text": self.text,
            "html": self.html,
            "attachments": [{"name": one.name, "type": one.type, "size": len(one.content)} for one in attachments],
            "messageId": self.message_id,
        }

    def _body(self, kind: str) -> str:
        parts = (part for part in _leaves(self._message.obj) if part.get_content_type() == kind and _is_body(part))
        return "\n".join(_decoded(part, self._region) for part in parts).replace("\r\n", "\n").strip()


def _enclosure(name: str, kind: str, content: bytes, inline: bool) -> Enclosure:
    name = one_line("".join(name.splitlines())) or f"attachment{guess_extension(kind) or ''}"
    return Enclosure(legal_filename(name), kind, content, inline)


def _leaves(part: Message) -> Iterator[Message]:
    """Yields the parts that are not multipart. An attached mail stays one part, since its text is not this mail's."""
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        for inner in part.get_payload():
            assert isinstance(inner, Message)
            yield from _leaves(inner)
    else:
        yield part


def _is_body(part: Message) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and not part.get_filename() and part.get_content_disposition() != "attachment"


def _decoded(part: Message, region: str) -> str:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    if (charset := part.get_content_charset()) is None:
        return decode(content, region, "replace").text
    return decode_value(content, charset)
