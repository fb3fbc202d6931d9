"""Sending a mail, or saving it as a draft."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from tipeline.actions._shared.decoding import from_base64
from tipeline.actions.email.fields import Account, Addresses, Mail, account_help
from tipeline.connectors.mail.account import WHERE, Access, MailAccount, MailServer
from tipeline.connectors.mail.addresses import Address, to_addresses
from tipeline.connectors.servers import Port, to_host
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    Html,
    InputFile,
    Multiline,
    Secret,
    StepError,
    Value,
    action,
    choices_hint,
    to_list,
    to_text,
)
from tipeline.sdk.parameters import to_path

if TYPE_CHECKING:
    from tipeline.connectors.mail.outgoing import Attachment, OutgoingMessage

MAX_ATTACHED_BYTES = 100_000_000

_ATTACHMENT_KEYS = ("path", "filename", "content", "encoding", "contentType", "cid")


def _to_attachments(value: Value) -> list[Value]:
    """Lists within the list are joined, and empty cells left out."""
    if isinstance(value, list) or (isinstance(value, str) and value.lstrip().startswith(('["', "[{", "[]"))):
        return [one for item in to_list(value) for one in _to_attachments(item)]
    if not isinstance(value, dict):
        return [] if value in (None, "") else [{"path": value}]
    for key in value:
        if key not in _ATTACHMENT_KEYS:
            raise DataError(f"An attachment has no “{key}”. {choices_hint(key, _ATTACHMENT_KEYS)}")
    if (encoding := to_text(value.get("encoding")).lower()) not in ("", "base64", "utf8", "utf-8"):
        raise DataError(f"An attachment's content cannot be given as {encoding}.", fix="Give it as text or base64.")
    return [value | {"encoding": encoding}]


def _prepared(run: Context, given: Mapping[str, Any]) -> tuple[Access, "OutgoingMessage"]:
    """All that comes before connecting, from the arguments of `send`. A preview goes as far as this."""
    from tipeline.connectors.mail.outgoing import OutgoingMessage

    access = _access(run, given)
    to, cc, bcc, reply_to = (given.get(name) or () for name in ("to", "cc", "bcc", "reply_to"))
    if not (to or cc or bcc or given.get("draft")):
        raise DataError("The mail has no recipient.", cause="“To” is empty.", fix="Fill in the address.")
    access.server("imap" if given.get("draft") else "smtp")
    sender = _sender(access, given.get("from_"))
    subject, text, html = (given.get(name, "") for name in ("subject", "text", "html"))
    answers = to_text((given.get("in_reply_to") or {}).get("messageId"))
    attached = _attached(run, given.get("attachments") or [])
    return access, OutgoingMessage(sender, to, subject, text, html, cc, bcc, reply_to, attached, answers)


@action(
    Effect.EXTERNAL,
    title="Send a mail",
    sentence="Mail {subject} to {to}",
    keywords="email e-mail smtp outlook gmail message attachment draft reply",
    everyday=True,
    check=_prepared,
)
@account_help
def send(
    run: Context,
    *,
    account: Account = "",
    to: Addresses,
    subject: str,
    text: Multiline = "",
    attachments: Annotated[list[InputFile] | None, Field(convert=_to_attachments)] = None,
    draft: Annotated[bool, Field(label="Only save a draft")] = False,
    html: Annotated[Html, Field(label="Text as HTML", advanced=True)] = "",
    cc: Annotated[Addresses, Field(advanced=True)] = None,
    bcc: Annotated[Addresses, Field(advanced=True)] = None,
    from_: Annotated[Addresses, Field(advanced=True)] = None,
    reply_to: Annotated[Addresses, Field(label="Replies go to", advanced=True)] = None,
    in_reply_to: Annotated[Mail | None, Field(label="In reply to", advanced=True)] = None,
    host: Annotated[str, Field(label="Server", advanced=True)] = "",
    port: Annotated[Port | None, Field(advanced=True)] = None,
    secure: Annotated[bool | None, Field(label="Encrypt from the start", advanced=True)] = None,
    user: Annotated[str, Field(advanced=True)] = "",
    pass_: Annotated[Secret, Field(label="Password", advanced=True)] = "",
    answers: Annotated[dict[str, str] | None, Field(advanced=True, literal=True)] = None,
) -> bool:
    """Sends a mail, and keeps a copy in the account's Sent folder. If the server refuses one address, nobody gets it.

    Args:
        to: One address, or several with commas or semicolons between them.
        subject: One line.
        text: The mail as plain text.
        attachments: Files, or objects with a path or content, and a filename.
        draft: Put it into the account's Drafts folder, to be looked over and sent by hand.
        html: The mail with formatting. What a template puts into it stays text.
        cc: Who gets a copy.
        bcc: Who gets a copy that the others do not see.
        from_: The sender, where it is not the account's own address.
        reply_to: Where answers should go, if not to the sender.
        in_reply_to: A mail that this one answers, so that both show as one conversation.
        host: A mail server to use instead of an account.
        port: The server's port: usually 587, or 465 if it encrypts from the start.
        secure: TLS from the start. Otherwise STARTTLS is used where the server offers it.
        user: The login, on a server that asks for one.
        pass_: The login's password.
        answers: What you have answered to the questions about values in the text, so that none is asked again.
    """
    from tipeline.connectors.mail.imap import open_mailbox
    from tipeline.connectors.mail.smtp import deliver

    access, letter = _prepared(run, locals())  # The arguments by their names, as a preview has them.
    if draft:
        with open_mailbox(access) as mailbox:
            mailbox.append("Drafts", letter.as_kept, r"(\Draft \Seen)")
    else:
        deliver(access, letter)
        _keep_copy(run, access, letter)
    return True


def _access(run: Context, given: Mapping[str, Any]) -> Access:
    account, host, user, secure = (given.get(name) or "" for name in ("account", "host", "user", "secure"))
    if bool(account) == bool(host):
        message = "The step has both an account and a server." if host else "The step has no account to send with."
        raise StepError(message, fix=f"Give either the name of an account, set up {WHERE}, or a server.")
    if account:
        return Access.for_step(run, account)
    server = MailServer(to_host(host), given.get("port") or (465 if secure else 587), "tls" if secure else "auto")
    address = user if "@" in user else ""
    return Access.for_step(run, MailAccount(address, user=user, password=given.get("pass_", ""), smtp=server))


def _sender(access: Access, given: list[Address] | None) -> Address:
    own = [one._replace(name=access.account.sender_name) for one in to_addresses(access.account.address)]
    if len(senders := given or own) != 1:
        raise DataError("A mail needs one sender.", fix="Give one address as “From”.")
    return senders[0]


def _attached(run: Context, given: list[Value]) -> list["Attachment"]:
    from tipeline.connectors.mail.outgoing import Attachment

    paths = [to_path(one.get("path"), run.folder) if one.get("content") is None else None for one in given]
    inline = sum(len(to_text(one.get("content"))) for one in given)
    if inline + sum(run.files.info(path).size for path in paths if path) > MAX_ATTACHED_BYTES:
        message = f"The attachments are larger than the limit of {MAX_ATTACHED_BYTES // 1_000_000} MB."
        raise DataError(message, fix="Send smaller files, or a link to them.")
    found = []
    for one, path in zip(given, paths, strict=True):
        if path:
            content = run.files.read_bytes(path)
        else:
            text = to_text(one["content"])
            content = from_base64(text) if one.get("encoding") == "base64" else text.encode()
        name = to_text(one.get("filename")) or (path.name if path else "attachment")
        found.append(Attachment(name, content, to_text(one.get("contentType")), to_text(one.get("cid"))))
    return found


def _keep_copy(run: Context, access: Access, letter: "OutgoingMessage") -> None:
    """The mail has gone, so nothing here may fail the step and have it sent again."""
    from tipeline.connectors.mail.imap import open_mailbox

    if access.account.imap and not access.account.files_sent_mail:
        try:
            with open_mailbox(access) as mailbox:
                mailbox.append("Sent", letter.as_kept, r"(\Seen)")
        except StepError as error:
            run.warn(f"The mail was sent, but no copy could be kept in Sent. {error.message}")
