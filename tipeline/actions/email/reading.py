"""Finding mails in a mailbox, and what is done with one that was found."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tipeline.actions._shared.copy_move import IfExists, destination, numbered
from tipeline.actions.email.fields import Account, Mail, account_help, mail_help
from tipeline.connectors.mail.account import Access
from tipeline.connectors.mail.search import SearchCriteria, is_named
from tipeline.sdk import Context, DataError, Effect, Field, Folder, Row, StepError, action, to_text
from tipeline.sdk.questions import Choice, Question

if TYPE_CHECKING:
    from tipeline.connectors.mail.imap import Mailbox, Place

MOST_MAILS = 10_000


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
    limit: Annotated[int | None, Field(label="At most", minimum=1, maximum=MOST_MAILS, advanced=True)] = None,
    newest_first: Annotated[bool, Field(advanced=True)] = False,
    skip_unreadable: Annotated[bool, Field(label="Leave out unreadable mails", advanced=True)] = False,
) -> list[Row]:
    """Finds mails, oldest first, and leaves them unread.

    Each has id, subject, from, fromName, to, cc, replyTo, date, text, html, attachments, folder and messageId.

    Args:
        folder: Where to look, such as Inbox, Sent or Orders/2026.
        from_: Part of the sender's address or name.
        subject: Part of the subject.
        unread: Leave out what has been read.
        attachment: A pattern such as *.xlsx, or * for any attachment.
        since: Only what arrived then or later.
        before: Only what arrived earlier.
        to: Part of a recipient's address or name.
        text: Part of the text.
        limit: Stop after this many. When empty, all are given.
        newest_first: Start with the latest mail.
        skip_unreadable: Otherwise the step asks about one that is damaged, encrypted or too large.
    """
    wanted = SearchCriteria(from_, to, subject, text, unread or None, since, before, attachment)
    found: list[Row] = []
    unreadable: list[Row] = []
    with _opened(run, account) as mailbox:
        mailbox.open(mailbox.find_folder(folder))
        uids = wanted.sift(mailbox, sorted(mailbox.search(*wanted.criteria()), reverse=newest_first))
        for uid in uids if limit else _within_limit(uids):
            run.check()
            try:
                found += filter(None, [wanted.fetch(mailbox, uid)])
            except DataError as error:
                unreadable.append(_described(mailbox, uid) | {"Problem": error.message})
            if len(found) == limit:
                break
    if unreadable and not skip_unreadable:
        run.ask(_leave_out(unreadable))
    return found


def _within_limit(uids: Iterator[int]) -> list[int]:
    if len(first := list(islice(uids, MOST_MAILS + 1))) > MOST_MAILS:
        raise DataError(
            f"The search would have to read more than the limit of {MOST_MAILS:,} mails.",
            fix="Narrow it with “Since”, a sender or a subject, or say under “At most” how many you want.",
        )
    return first


def _described(mailbox: "Mailbox", uid: int) -> Row:
    head = mailbox.heads([uid]).get(uid)
    return {"Subject": head.subject, "From": head.sender, "Arrived": head.arrived} if head else {"Subject": ""}


def _leave_out(mails: list[Row]) -> Question:
    first, others = mails[0], len(mails) - 1
    which = f"The mail “{first['Subject']}”" + (f" and {others:,} more" if others else "")
    choice = Choice("skip", "Go on without them" if others else "Go on without it", {"skipUnreadable": True})
    return Question("unreadable mails", f"{which} cannot be read. {first['Problem']}", [choice], mails[:10])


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
    """Saves the attached files, also those inside an attached mail or a winmail.dat, and gives their paths.

    A name that no file may have is changed to one that it may.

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
    wanted = [one for one in mail.enclosures if (inline or not one.inline) and is_named(one.name, pattern or "*")]
    if not wanted:
        mail.refuse_if_sealed()
    for one in wanted:
        names = numbered(run, folder / one.name)
        unused = (name for name in names if name.name.casefold() not in taken)
        path = next(name for name in unused if if_exists != "keepBoth" or not run.files.exists(name))
        taken.add(path.name.casefold())
        if target := destination(run, path, if_exists):
            run.files.write_bytes(target, one.content)
            saved.append(target)
    return saved


def _check_folder(folder: str) -> None:
    if not folder.strip():
        raise DataError("The folder's name is empty.", fix="Say where the mail should go.")


@action(
    Effect.EXTERNAL,
    title="Move a mail",
    sentence="Move {message} to the mail folder {folder}",
    keywords="email e-mail archive file away delete trash",
    check=lambda _, arguments: _check_folder(arguments["folder"]),
)
@account_help
@mail_help
def move(run: Context, account: Account, message: Mail, folder: str) -> Row:
    """Moves a mail to another folder of the mailbox. The result is the mail in its new place.

    Args:
        folder: Such as Done, Trash or Orders/2026. It is made if it is not there.
    """
    _check_folder(folder)
    with _located(run, account, message, writing=True) as (mailbox, uid):
        target = mailbox.find_folder(folder, create=True)
        old = mailbox.place(uid)
        try:
            place = old if target == mailbox.folder else mailbox.move(uid, target)
        except StepError as error:
            if not (error.maybe_sent and (found := _look_again(run, account, message, old, target))):
                raise
            place = found
    return message | {"folder": target, "id": str(place)}


def _look_again(run: Context, account: str, message: Row, old: "Place", target: str) -> "Place | None":
    """The server has not confirmed the move, but a new connection may show that it is done."""
    with suppress(StepError), _opened(run, account) as mailbox:
        return mailbox.moved_to(old, to_text(message.get("messageId")), target)
    return None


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
    from tipeline.connectors.mail.imap import open_mailbox

    with open_mailbox(Access.for_step(run, account), run.files.region) as mailbox:
        yield mailbox


@contextmanager
def _located(run: Context, account: str, message: Row, *, writing: bool = False) -> Iterator[tuple["Mailbox", int]]:
    from tipeline.connectors.mail.imap import Place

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
