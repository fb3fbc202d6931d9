"""A mail that is to be sent. Every value stays text, so no value can add a header."""

import mimetypes
from collections.abc import Sequence
from dataclasses import dataclass
from email import policy
from email.charset import Charset
from email.header import Header
from email.message import EmailMessage, MIMEPart
from email.utils import formataddr, formatdate, make_msgid
from functools import cached_property

from tipeline.connectors.mail.addresses import Address, one_line
from tipeline.sdk import legal_filename

OWN_MARK = "tipeline"
"""Appears in the Message-ID of each mail that a workflow sends."""

_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes
    type: str = ""
    cid: str = ""
    """The content id of a picture that the HTML shows as <img src="cid:…">."""


@dataclass(frozen=True)
class OutgoingMessage:
    sender: Address
    to: Sequence[Address]
    subject: str
    text: str = ""
    html: str = ""
    cc: Sequence[Address] = ()
    bcc: Sequence[Address] = ()
    reply_to: Sequence[Address] = ()
    attachments: Sequence[Attachment] = ()
    answers: str = ""
    """The Message-ID of the mail that this one replies to."""

    @property
    def recipients(self) -> list[str]:
        return list({one.address.lower(): one.address for one in (*self.to, *self.cc, *self.bcc)}.values())

    @cached_property
    def as_sent(self) -> bytes:
        message = EmailMessage(_POLICY)
        # The headers are set raw, since the library would decode =?…?= in a value, line breaks included.
        headers = {
            "From": _listed([self.sender]),
            "To": _listed(self.to) or "undisclosed-recipients:;",
            "Cc": _listed(self.cc),
            "Reply-To": _listed(self.reply_to),
            "Subject": _encoded(one_line(self.subject)),
            "Date": formatdate(localtime=True),
            "Message-ID": make_msgid(OWN_MARK, domain=self.sender.address.rpartition("@")[2]),
            "In-Reply-To": _token(self.answers),
            "References": _token(self.answers),
        }
        for name, value in headers.items():
            if value:
                message.set_raw(name, value)
        self._fill(message)
        return message.as_bytes()

    @property
    def as_kept(self) -> bytes:
        """The sender's own copy, which also has the Bcc header."""
        return (_POLICY.fold_binary("Bcc", _listed(self.bcc)) if self.bcc else b"") + self.as_sent

    def _fill(self, message: EmailMessage) -> None:
        message.set_content(self.text or self.html, subtype="html" if self.html and not self.text else "plain")
        if self.text and self.html:
            message.add_alternative(self.html, subtype="html")
        for attachment in sorted(self.attachments, key=lambda one: not one.cid):
            page: MIMEPart | None = message.get_body(("related", "html")) if attachment.cid else None
            name = legal_filename(one_line(attachment.name))
            details = (attachment.content, *_type_of(name, attachment.type))
            if page is not None:
                page.add_related(*details, filename=name, disposition="inline", cid=f"<{_token(attachment.cid)}>")
            else:
                message.add_attachment(*details, filename=name)


def _type_of(name: str, given: str) -> tuple[str, str]:
    guessed, packing = mimetypes.guess_type(name)
    main, _, sub = _token(given.partition(";")[0] or (None if packing else guessed) or "").partition("/")
    return (main, sub) if sub and main not in ("message", "multipart") else ("application", "octet-stream")


def _token(text: str) -> str:
    return "".join(character for character in text.replace("=?", "") if "!" <= character <= "~")[:900]


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text and len(text) <= 200


def _encoded(text: str) -> str:
    return text if _is_plain(text) else Header(text, Charset("utf-8"), header_name="Subject").encode()


def _listed(addresses: Sequence[Address]) -> str:
    return ",\n ".join(
        formataddr(one) if _is_plain(one.name) else f"{_encoded(one.name)} <{one.address}>" for one in addresses
    )
