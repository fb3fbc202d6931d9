"""Runs that wait for a person's yes or no."""

import builtins
from contextlib import suppress

from tipeline.db.database import Store
from tipeline.db.models.journal import ApprovalRecord
from tipeline.db.models.runs import RunRecord
from tipeline.db.times import now
from tipeline.features.actors import user_name
from tipeline.features.runs.history.lookup import find_run
from tipeline.features.runs.schemas import ApprovalRow, RunSummary
from tipeline.features.runs.service import Runs
from tipeline.redaction.redactor import Redactor
from tipeline.rpc import operation
from tipeline.workflow.problems import UserError


class Approvals:
    def __init__(self, store: Store, runs: Runs) -> None:
        self._store = store
        self._runs = runs

    @operation("view")
    def list(self) -> builtins.list[ApprovalRow]:
        with self._store.reading():
            return [
                ApprovalRow(
                    row.pipeline.identifier, row.pipeline.run_id, row.pipeline.flow_name, row.title,
                    self._store.vault.unseal(bytes(row.details)), row.approvers, row.created_at, row.expires_at,
                    _key(row),
                )
                for row in open_requests()
            ]  # fmt: skip

    @operation("run")
    def decide(
        self, run: str, approved: bool, comment: str = "", request: str | None = None, *, actor: str | None = None
    ) -> RunSummary:
        """Records the answer and resumes the run. After the deadline, the workflow's time-out answer applies instead.

        `request` is the key of the request that the person saw. It is required if they may have seen an older request.
        """
        user = user_name(actor)
        with self._store.writing():
            record = find_run(run)
            row = _named(record, request) if request else _unmistakable(record, user)
            if not _may_answer(row, user):
                raise UserError(f"Only {', '.join(row.approvers)} may answer this, and you are logged in as {user}.")
            if approved and not row.allow_self_approval:
                if user == record.started_by:
                    raise UserError("You started this run, so someone else has to approve it.")
                if user in record.metadata.get("corrected_by", ()):
                    raise UserError("You changed this run's variables, so someone else has to approve it.")
            if row.expires_at is None or now() < row.expires_at:
                answer = {"approved": approved, "comment": Redactor(contacts=False).text(comment)}
                ApprovalRecord.update(decided_by=user, decided_at=now(), **answer).where(
                    ApprovalRecord.id == row.id
                ).execute()
        return self._runs.resume(record.identifier, actor=actor)

    def resume_overdue(self) -> None:
        """Resumes the runs whose approval has timed out."""
        with self._store.reading():
            overdue = [row.pipeline.identifier for row in open_requests() if row.expires_at and row.expires_at <= now()]
        for run in overdue:
            with suppress(UserError):  # Another process has resumed the run.
                self._runs.resume(run)


def open_requests() -> list[ApprovalRecord]:
    """Returns the requests that runs are waiting on, without the unanswered requests that a correction has voided."""
    query = ApprovalRecord.select(ApprovalRecord, RunRecord).join(RunRecord).order_by(ApprovalRecord.id)
    unanswered = query.where(ApprovalRecord.approved.is_null() & (RunRecord.status == "paused"))
    return [row for row in unanswered if _key(row) == row.pipeline.question["key"]]


def _key(row: ApprovalRecord) -> str:
    return bytes(row.address).hex()


def _open(record: RunRecord) -> ApprovalRecord | None:
    return next((row for row in open_requests() if row.pipeline.id == record.id), None)


def _requests(record: RunRecord) -> list[ApprovalRecord]:
    return list(ApprovalRecord.select().where(ApprovalRecord.pipeline == record.id).order_by(ApprovalRecord.id))


def _named(record: RunRecord, request: str) -> ApprovalRecord:
    """Returns the open request with this key. The key may be shortened, as the command line shows it."""
    waiting = _open(record)
    named = [row for row in _requests(record) if _key(row).startswith(request.lower())]
    if len(named) != 1:
        raise UserError(f"The run {record.run_id} has no such request. Look at the run again.")
    if waiting and waiting.id == named[0].id:
        return waiting
    fate = "is no longer open" if named[0].approved is None else f"has already been answered by {named[0].decided_by}"
    raise UserError(f"“{named[0].title}” {fate}." + (f" The run now asks “{waiting.title}”." if waiting else ""))


def _unmistakable(record: RunRecord, user: str) -> ApprovalRecord:
    """Returns the open request. Refuses if the last request that this user could answer was settled without them."""
    if (waiting := _open(record)) is None:
        raise UserError(f"The run {record.run_id} is not waiting for an approval.")
    earlier = [row for row in _requests(record) if row.id != waiting.id and _may_answer(row, user)]
    if earlier and earlier[-1].decided_by != user:
        if earlier[-1].approved is None:
            news = f"The run's variables have been corrected, so it now asks “{waiting.title}” in a new request."
        elif earlier[-1].title == waiting.title:
            news = f"“{waiting.title}” has been answered once, and the run now asks it in a new request."
        else:
            news = f"The run has moved on from “{earlier[-1].title}”, and now asks “{waiting.title}”."
        raise UserError(f"{news} To answer that, add --request {_key(waiting)[: ApprovalRow.KEY_SHOWN]}.")
    return waiting


def _may_answer(row: ApprovalRecord, user: str) -> bool:
    return not row.approvers or user.casefold() in (name.casefold() for name in row.approvers)
