"""Mails the user about unattended runs and alerts that need attention, and mails the morning digest."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from tipeline import APP_NAME
from tipeline.db.accounts import StoredAccounts
from tipeline.db.models.journal import Alert
from tipeline.db.models.runs import RunRecord
from tipeline.db.settings import read_setting, write_setting
from tipeline.diagnosis import diagnose
from tipeline.features.alerts.board import AlertBoard
from tipeline.features.insights.digest import digest
from tipeline.features.run_status import WENT_WRONG
from tipeline.features.runs.history.lookup import ended_before, ended_since
from tipeline.features.schedules.context import BY_HAND, SchedulerContext
from tipeline.features.schedules.notifications import waiting_title
from tipeline.features.schedules.phrase_parser import read_time
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import StepError
from tipeline.workflow.problems import UserError

PAUSE = timedelta(minutes=15)
"""The wait after a mail about problems, or a failed send. The next mail covers all that happened in between."""

_ALERT = "mail-reports"
_TIME_TO_RESUME = timedelta(seconds=30)
_FIRST_PERIOD, _LONGEST_PERIOD = timedelta(days=1), timedelta(days=7)


class _Matter(NamedTuple):
    workflow: str
    subject: str


class MailReports:
    def __init__(self, context: SchedulerContext) -> None:
        self._context = context
        self._store = context.store
        self._failed_at: datetime | None = None

    def send_due(self) -> None:
        now, secrets = self._context.now(), Redactor(contacts=False)
        if not read_setting(self._store, "reportAccount").strip() or (
            self._failed_at and now - self._failed_at < PAUSE
        ):
            return
        try:
            self._send_needs(now, secrets)
            self._send_digest(now, secrets)
        except (StepError, UserError) as error:
            self._failed_at = now
            message = secrets.text(diagnose(error).message)
            self._context.runner.raise_alert(_ALERT, "The report could not be mailed", message, "")

    def _send_needs(self, now: datetime, secrets: Redactor) -> None:
        since, until = self._since("failuresMailedUntil", now), now - _TIME_TO_RESUME
        if not read_setting(self._store, "mailFailures") or until - since < PAUSE:
            return
        with self._store.reading():
            failed = RunRecord.select(RunRecord.flow_name).where(
                ended_since(since),
                ended_before(until),
                RunRecord.state.in_(WENT_WRONG),
                RunRecord.trigger.not_in(BY_HAND),
                RunRecord.dismissed_at.is_null(),
                ~RunRecord.preview,
            )
            untold = [_Matter(name, f"“{name}” needs you") for name in failed.distinct().scalars()]
            still_open = self._open_matters()
        told = set(read_setting(self._store, "mattersMailed"))
        untold += (matter for mark, matter in still_open.items() if mark not in told)
        if untold:
            self._send(_subject(untold), since, secrets)
            with self._store.writing():
                write_setting(self._store, "failuresMailedUntil", until.isoformat())
                write_setting(self._store, "mattersMailed", list(still_open))

    def _open_matters(self) -> dict[str, _Matter]:
        """Returns the open alerts and waiting runs, each under a key that changes only when there is news to mail."""
        matters, own = {}, AlertBoard(self._store).id_of(_ALERT)
        for alert in Alert.select().where(Alert.resolved_at.is_null(), Alert.id != (own or 0)):
            # The key has the day, since tomorrow's missed deadline only raises the count of today's open alert.
            mark = f"alert {alert.id} {alert.updated_at.astimezone():%Y-%m-%d}"
            matters[mark] = _Matter(alert.flow_name or "", alert.title)
        waiting = RunRecord.select(RunRecord.identifier, RunRecord.attempt, RunRecord.flow_name, RunRecord.question)
        for run in waiting.where(RunRecord.status == "paused", RunRecord.trigger.not_in(BY_HAND), ~RunRecord.preview):
            matters[f"run {run.identifier} {run.attempt}"] = _Matter(run.flow_name, waiting_title(run))
        return matters

    def _send_digest(self, now: datetime, secrets: Redactor) -> None:
        if not (typed := read_setting(self._store, "digestAt").strip()):
            return
        due = datetime.combine(now.astimezone().date(), read_time(typed)).astimezone()
        if (since := self._since("digestMailedAt", now)) < due <= now:
            self._send(f"digest of {due:%Y-%m-%d}", since, secrets)
            write_setting(self._store, "digestMailedAt", now.isoformat())

    def _since(self, key: str, now: datetime) -> datetime:
        last = read_setting(self._store, key)
        return max(datetime.fromisoformat(last), now - _LONGEST_PERIOD) if last else now - _FIRST_PERIOD

    def _send(self, subject: str, since: datetime, secrets: Redactor) -> None:
        from markdown_it import MarkdownIt

        from tipeline.connectors.mail.account import Access, find_account
        from tipeline.connectors.mail.addresses import Address, to_addresses
        from tipeline.connectors.mail.outgoing import OutgoingMessage
        from tipeline.connectors.mail.smtp import deliver
        from tipeline.connectors.network import GuardedNetwork

        accounts, name = StoredAccounts(self._store), read_setting(self._store, "reportAccount").strip()
        account = find_account(accounts, name)
        recipients = to_addresses(read_setting(self._store, "reportTo").strip() or account.address)
        with self._store.reading():
            report = digest(since, without_alert=AlertBoard(self._store).id_of(_ALERT))
        text, html = re.sub(r"\\(\W|_)", r"\1", report), MarkdownIt("js-default").render(report)
        letter = OutgoingMessage(Address(APP_NAME, account.address), recipients, f"{APP_NAME}: {subject}", text, html)
        with GuardedNetwork() as network:
            deliver(Access(account, network, accounts, name, 20, secrets.remember), letter)
        self._context.runner.resolve_alert(_ALERT)


def _subject(matters: list[_Matter]) -> str:
    names = {matter.workflow for matter in matters}
    if len(matters) == 1:
        return " ".join(matters[0].subject.split())[:200]
    if "" in names:
        return f"{len(matters)} things need you"
    return f"“{names.pop()}” needs you" if len(names) == 1 else f"{len(names)} workflows need you"
