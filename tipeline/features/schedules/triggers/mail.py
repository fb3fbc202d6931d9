"""The trigger that fires when a mail arrives.

The mailbox numbers its mails in rising order. The highest number seen is committed together with the run that it
starts, so a lost connection or a restart neither repeats nor loses a mail, and nothing in the mailbox is changed.
"""

import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tipeline.connectors.mail.account import Access, LoginRefused, MailAccount, find_account
from tipeline.connectors.mail.search import SearchCriteria
from tipeline.connectors.oauth.tokens import SignInLapsed
from tipeline.db.accounts import StoredAccounts
from tipeline.db.models.schedules import Trigger
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.region import region_setting
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.schemas import MailWatch
from tipeline.features.schedules.slots import Occasion, admit
from tipeline.features.schedules.triggers.listener import Listener
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import DataError, Row, StepError
from tipeline.workflow.problems import UserError

if TYPE_CHECKING:
    from tipeline.connectors.mail.imap import Mailbox

_ANSWER_SECONDS = 30
_MOST_SECONDS_A_LOOK = 45
_REST_AFTER_REFUSAL = 900
"""Trying a wrong password every half minute would get the account locked."""


class MailListener(Listener):
    when: MailWatch
    least_rest = 30

    def __init__(self, context: SchedulerContext, trigger: Trigger) -> None:
        super().__init__(context, trigger)
        self._accounts = StoredAccounts(context.store)
        self._refused: tuple[MailAccount, float, UserError] | None = None

    @staticmethod
    def checked(when: MailWatch, task: WorkflowRecord, base: Path) -> MailWatch:
        texts = {name: getattr(when, name).strip() for name in ("account", "sender", "subject", "attachment")}
        return replace(when, folder=when.folder.strip() or "Inbox", **texts)

    @staticmethod
    def describe(when: MailWatch) -> str:
        filters = (("from {}", when.sender), ("about “{}”", when.subject), ("with {}", when.attachment))
        mail = " ".join(["a mail", *(words.format(value) for words, value in filters if value)])
        folder = "" if when.folder.casefold() == "inbox" else f"{when.folder} of "
        return f"When {mail} arrives in {folder}{when.account}"

    def begin(self, earlier: MailWatch | None) -> None:
        """Checks the account, and starts from now, so that mails already in the folder start no run."""
        try:
            account = find_account(self._accounts, self.when.account)
        except StepError as error:
            raise UserError(error.message) from None
        if account.imap is None:
            raise UserError(f"The account “{self.when.account}” has no server to read mail from.")
        if not earlier or (earlier.account, earlier.folder) != (self.when.account, self.when.folder):
            self.trigger.since, self.trigger.position = self.context.now(), None
            self.trigger.save()

    def look(self) -> None:
        from tipeline.connectors.mail.imap import open_mailbox
        from tipeline.connectors.network import GuardedNetwork

        secrets = Redactor(contacts=False)
        try:
            account = find_account(self._accounts, self.when.account)
            if self._refused and self._refused[0] == account and time.monotonic() < self._refused[1]:
                raise self._refused[2]
            with GuardedNetwork() as network:
                access = Access(account, network, self._accounts, self.when.account, _ANSWER_SECONDS, secrets.remember)
                with open_mailbox(access, region_setting(self.context.store)) as mailbox:
                    mailbox.open(mailbox.find_folder(self.when.folder))
                    self._catch_up(mailbox, account)
        except StepError as error:
            refusal = UserError(f"Not connected. {secrets.text(error.message)}")
            if isinstance(error, LoginRefused | SignInLapsed):
                self._refused = (access.account, time.monotonic() + _REST_AFTER_REFUSAL, refusal)
            raise refusal from error

    def _catch_up(self, mailbox: "Mailbox", account: MailAccount) -> None:
        when, began = self.when, time.monotonic()
        numbering = f"{account.address} {mailbox.validity}"
        known, _, last = (self.trigger.position or "").rpartition(" ")
        if known == numbering:
            wanted = SearchCriteria(when.sender, subject=when.subject, attachment=when.attachment)
            new = [uid for uid in mailbox.search("UID", f"{int(last) + 1}:*") if uid > int(last)]
        else:  # The first look, or the server has renumbered its mails. So new mails are found by their time.
            since = self.trigger.since.replace(microsecond=0)
            wanted = SearchCriteria(when.sender, subject=when.subject, attachment=when.attachment, since=since)
            newest = mailbox.last_uid()  # Before the search, or a mail that comes between the two would be lost.
            new = mailbox.search(*wanted.criteria())
        for uid in new:
            mail = self._fetch(wanted, mailbox, uid)
            with self.admitting() as trigger:
                if mail and not _is_own(mail, account):
                    admit(self.context, trigger, self._occasion(mail))
                if known == numbering:
                    self._advance(f"{numbering} {uid}", mail["date"] if mail else None)
            if known == numbering and time.monotonic() - began > _MOST_SECONDS_A_LOOK:
                return
        if known != numbering:
            with self.admitting():
                self._advance(f"{numbering} {max([newest, *new])}", None)

    def _fetch(self, wanted: SearchCriteria, mailbox: "Mailbox", uid: int) -> Row | None:
        """Returns the mail if it matches. An unreadable mail gives an alert and None, so that later mails go on."""
        try:
            return wanted.fetch(mailbox, uid) if any(wanted.sift(mailbox, [uid])) else None
        except DataError as error:
            name = self.trigger.task.name
            title = f"A mail started no run of “{name}”"
            head = mailbox.heads([uid]).get(uid)
            message = f"“{head.subject}”: {error.message}" if head else error.message
            self.context.runner.raise_alert(f"mail:{self.trigger.identifier}:{uid}", title, message, name)
            return None

    def _advance(self, position: str, arrived: datetime | None) -> None:
        since = max(self.trigger.since, min(arrived or self.trigger.since, self.context.now()))
        Trigger.update(position=position, since=since).where(Trigger.id == self.trigger.id).execute()
        self.trigger.position, self.trigger.since = position, since

    def _occasion(self, mail: Row) -> Occasion:
        """Keys the occasion by message id and date, since a mail that is moved away and back gets a new number."""
        identity = f"{mail['messageId'] or mail['id']} {mail['date'].timestamp()}"
        key = self.context.store.vault.digest(identity.encode(errors="replace")).hex()
        label = Redactor().text(mail["subject"])[:200]
        return Occasion(key, self.context.now(), label, mail | {"account": self.when.account})


def _is_own(mail: Row, account: MailAccount) -> bool:
    """Returns whether this program sent the mail from the same account. Such a mail could trigger runs for ever."""
    from tipeline.connectors.mail.outgoing import OWN_MARK

    return f".{OWN_MARK}@" in mail["messageId"] and mail["from"].lower() == account.address.lower()
