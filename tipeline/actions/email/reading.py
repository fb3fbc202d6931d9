"""Finding mails in a mailbox, and what is done with one that was found."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tipeline.actions._mail.account import Access
from tipeline.actions._mail.searching import Wanted, is_named
from tipeline.actions._placing import IfExists, destination, numbered
from tipeline.actions.email.fields import Account, Mail, account_help, mail_help
from tipeline.sdk import Context, DataError, Effect, Field, Folder, Row, action, to_text

if TYPE_CHECKING:
    from tipeline.actions._mail.imap import Mailbox


@action(
    Effect.READS,
    title="Find mails",
    sentence="Find mails in {folder} of {account}",
    result="mails",
    keywords="email e-mail imap inbox outlook gmail read fetch receive unread",
    everyday=True,
)
@account_help
def search(
    run: Context,
    account: Account,
    folder: str = "Inbox",
    from_: str = "",
    subject: str = "",
    unread: Annotated[bool, Field(label="Only unread mails")] = False,
    attachment: Annotated[str, Field(label="With an attachment like")] = "",
    since: datetime | None = None,
    before: Annotated[datetime | None, Field(advanced=True)] = None,
    to: Annotated[str, Field(advanced=True)] = "",
    text: Annotated[str, Field(advanced=True)] = "",
    limit: Annotated[int, Field(label="At most", minimum=1, maximum=10_000, advanced=True)] = 200,
    newest_first: Annotated[bool, Field(advanced=True)] = False,
) -> list[Row]:
    """Finds mails, oldest first, and leaves them unread.

    Each has id, subject, from, fromName, to, cc, replyTo, date, text, html, attachments, folder and messageId.

    Args:
        folder: Where to look, such as Inbox, Sent or Orders/2026.
        from_: Part of the sender's address or name.
        subject: Words that the subject holds.
        unread: Leave out what has been read.
        attachment: A pattern such as *.xlsx, or * for any attachment.
        since: Only what arrived then or later.
        before: Only what arrived earlier.
        to: Part of a recipient's address or name.
        text: Words that the text holds.
        limit: If newer ones are left out, the step says so.
        newest_first: Start with the latest mail.
    """
    wanted = Wanted(from_, to, subject, text, unread or None, since, before, attachment)
    found: list[Row] = []
    with _opened(run, account) as mailbox:
        mailbox.open(mailbox.find_folder(folder))
        for uid in sorted(mailbox.search(*wanted.criteria()), reverse=newest_first):
            run.check()
            try:
                mail = wanted.fetch(mailbox, uid)
            except DataError as error:
                run.warn(f"Mail number {uid} was left out. {error.message}")
                continue
            if mail and len(found) == limit:
                if not newest_first:
                    run.warn(f"There are more than {limit:,} such mails. The newer ones were left out.")
                break
            found += [mail] if mail else []
    return found


@action(
    Effect.FILES,
    title="Save a mail's attachments",
    sentence="Save the attachments of {message} in {folder}",
    result="files",
    keywords="email e-mail download enclosure",
    everyday=True,
)
@account_help
@mail_help
def save_attachments(
    run: Context,
    account: Account,
    message: Mail,
    folder: Folder,
    pattern: Annotated[str, Field(label="Only names like")] = "*",
    if_exists: Annotated[IfExists, Field(advanced=True)] = "keepBoth",
    inline: Annotated[bool, Field(label="Also pictures within the text", advanced=True)] = False,
) -> list[Path]:
    """Saves the attached files, and gives their paths. A name that no file may have is changed to one that it may.

    Args:
        folder: Where to put them.
        pattern: Such as *.pdf, or *.xlsx, *.csv.
        if_exists: What to do when the folder has a file of that name. Two of one name in a mail are both kept.
        inline: Logos and other pictures that the text shows are left out otherwise.
    """
    with _located(run, account, message) as (mailbox, uid):
        if (mail := mailbox.fetch(uid)) is None:
            raise _gone(message)
    saved: list[Path] = []
    taken: set[str] = set()
    for one in mail.enclosures:
        if one.name.casefold() == "winmail.dat":
            run.warn("The sender's Outlook packed the files into winmail.dat. Ask them to send mail as HTML.")
        if (one.inline and not inline) or not is_named(one.name, pattern or "*"):
            continue
        names = numbered(run, folder / one.name)
        unused = (name for name in names if name.name.casefold() not in taken)
        path = next(name for name in unused if if_exists != "keepBoth" or not run.files.exists(name))
        taken.add(path.name.casefold())
        if target := destination(run, path, if_exists, one.name):
            run.files.write_bytes(target, one.content)
            saved.append(target)
    return saved


@action(
    Effect.EXTERNAL,
    title="Move a mail",
    sentence="Move {message} to the mail folder {folder}",
    keywords="email e-mail archive file away delete trash",
)
@account_help
@mail_help
def move(run: Context, account: Account, message: Mail, folder: str) -> Row:
    """Moves a mail to another folder of the mailbox. The result is the mail in its new place.

    Args:
        folder: Such as Done, Trash or Orders/2026. It is made if it is not there.
    """
    if not folder.strip():
        raise DataError("The folder's name is empty.", fix="Say where the mail should go.")
    with _located(run, account, message, writing=True) as (mailbox, uid):
        target = mailbox.find_folder(folder, create=True)
        place = mailbox.place(uid) if target == mailbox.folder else mailbox.move(uid, target)
    return message | {"folder": target, "id": str(place)}


@action(Effect.EXTERNAL, title="Mark a mail as read", sentence="Mark {message} as read", keywords="email seen unread")
@account_help
@mail_help
def mark_read(run: Context, account: Account, message: Mail, read: bool = True) -> bool:
    """Marks a mail as read, so that a search for unread mails no longer finds it.

    Args:
        read: Turn it off to mark the mail as unread.
    """
    with _located(run, account, message, writing=True) as (mailbox, uid):
        mailbox.mark_read(uid, read=read)
    return True


@contextmanager
def _opened(run: Context, account: str) -> Iterator["Mailbox"]:
    from tipeline.actions._mail.imap import open_mailbox

    with open_mailbox(Access.for_step(run, account), run.files.region) as mailbox:
        yield mailbox


@contextmanager
def _located(run: Context, account: str, message: Row, *, writing: bool = False) -> Iterator[tuple["Mailbox", int]]:
    from tipeline.actions._mail.imap import Place

    folder, validity, number = message["id"].rsplit("/", 2)
    with _opened(run, account) as mailbox:
        place = Place(folder, int(validity), int(number))
        if (uid := mailbox.locate(place, to_text(message.get("messageId")), writing=writing)) is None:
            raise _gone(message)
        yield mailbox, uid


def _gone(message: Row) -> DataError:
    return DataError(
        f"The mail “{message.get('subject') or message['id']}” is no longer in its folder.",
        cause="It was moved or deleted after it was found, by a person, a mail rule or an earlier step.",
        fix="Move a mail last, or go on with the result of “Move a mail”.",
    )
