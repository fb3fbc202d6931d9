"""Runs that wait for a person's yes or no."""

import builtins

from tipeline.core.operations import Operations
from tipeline.history.new_runs import user_name
from tipeline.history.redaction import Redactor
from tipeline.history.runs import find_run
from tipeline.history.shapes import ApprovalRow, RunSummary
from tipeline.store.records import now
from tipeline.store.replay import Approval
from tipeline.store.runs import Pipeline
from tipeline.workflow.problems import Refusal


class Approvals(Operations):
    def list(self) -> builtins.list[ApprovalRow]:
        with self._store.reading():
            return [
                ApprovalRow(
                    row.pipeline.identifier, row.pipeline.flow_name, row.title,
                    self._store.vault.unseal(bytes(row.details)), row.approvers, row.created_at, row.expires_at,
                    _key(row),
                )
                for row in open_requests()
            ]  # fmt: skip

    def decide(self, run: str, approved: bool, comment: str = "", request: str | None = None) -> RunSummary:
        """Answer, and let the run go on. When the time is up, the answer that the workflow has set holds instead.

        `request` is the key of the request that the person has seen. It is needed where they may have seen another.
        """
        user = user_name()
        with self._store.writing():
            pipeline = find_run(run)
            row = _named(pipeline, request) if request else _unmistakable(pipeline, user)
            if not _may_answer(row, user):
                raise Refusal(f"Only {', '.join(row.approvers)} may answer this, and you are logged in as {user}.")
            if approved and not row.allow_self_approval:
                if user == pipeline.started_by:
                    raise Refusal("You started this run, so someone else has to approve it.")
                if user in pipeline.metadata.get("corrected_by", ()):
                    raise Refusal("You changed this run's variables, so someone else has to approve it.")
            if row.expires_at is None or now() < row.expires_at:
                answer = {"approved": approved, "comment": Redactor(contacts=False).text(comment)}
                Approval.update(decided_by=user, decided_at=now(), **answer).where(Approval.id == row.id).execute()
        return self._core.pipelines.resume(pipeline.identifier)


def open_requests() -> list[Approval]:
    """A request that a correction has voided has no answer either, but its run no longer waits for one."""
    query = Approval.select(Approval, Pipeline).join(Pipeline).order_by(Approval.id)
    unanswered = query.where(Approval.approved.is_null() & (Pipeline.status == "paused"))
    return [row for row in unanswered if _key(row) == row.pipeline.question["key"]]


def _key(row: Approval) -> str:
    return bytes(row.address).hex()


def _open(pipeline: Pipeline) -> Approval | None:
    return next((row for row in open_requests() if row.pipeline.id == pipeline.id), None)


def _requests(pipeline: Pipeline) -> list[Approval]:
    return list(Approval.select().where(Approval.pipeline == pipeline.id).order_by(Approval.id))


def _named(pipeline: Pipeline, request: str) -> Approval:
    """A key may be cut short, as the command line shows it."""
    waiting = _open(pipeline)
    named = [row for row in _requests(pipeline) if _key(row).startswith(request.lower())]
    if len(named) != 1:
        raise Refusal(f"The run {pipeline.run_id} has no such request. Look at the run again.")
    if waiting and waiting.id == named[0].id:
        return waiting
    fate = "is no longer open" if named[0].approved is None else f"has already been answered by {named[0].decided_by}"
    raise Refusal(f"“{named[0].title}” {fate}." + (f" The run now asks “{waiting.title}”." if waiting else ""))


def _unmistakable(pipeline: Pipeline, user: str) -> Approval:
    """The open request, unless the last one that this person could answer was settled without them."""
    if (waiting := _open(pipeline)) is None:
        raise Refusal(f"The run {pipeline.run_id} is not waiting for an approval.")
    earlier = [row for row in _requests(pipeline) if row.id != waiting.id and _may_answer(row, user)]
    if earlier and earlier[-1].decided_by != user:
        raise Refusal(
            f"The run has moved on from “{earlier[-1].title}”, and now asks “{waiting.title}”. "
            f"To answer that, add --request {_key(waiting)[: ApprovalRow.KEY_SHOWN]}."
        )
    return waiting


def _may_answer(row: Approval, user: str) -> bool:
    return not row.approvers or user.casefold() in (name.casefold() for name in row.approvers)
