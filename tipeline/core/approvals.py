"""Runs that wait for a person's yes or no."""

from typing import Any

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
    def list(self) -> list[ApprovalRow]:
        with self._store.reading():
            return [
                ApprovalRow(
                    row.pipeline.identifier, row.pipeline.flow_name, row.title,
                    self._store.vault.unseal(bytes(row.details)), row.approvers, row.created_at, row.expires_at,
                )
                for row in _open()
            ]  # fmt: skip

    def decide(self, run: str, approved: bool, comment: str = "") -> RunSummary:
        """Answer, and let the run go on. When the time is up, the answer that the workflow has set holds instead."""
        user = user_name()
        with self._store.writing():
            pipeline = find_run(run)
            row = _open().where(Pipeline.id == pipeline.id).first()
            if row is None:
                raise Refusal(f"The run {pipeline.run_id} is not waiting for an approval.")
            if row.approvers and user.casefold() not in (name.casefold() for name in row.approvers):
                raise Refusal(f"Only {', '.join(row.approvers)} may answer this, and you are logged in as {user}.")
            if approved and not row.allow_self_approval and user == pipeline.started_by:
                raise Refusal("You started this run, so someone else has to approve it.")
            if row.expires_at is None or now() < row.expires_at:
                answer = {"approved": approved, "comment": Redactor(contacts=False).text(comment)}
                Approval.update(decided_by=user, decided_at=now(), **answer).where(Approval.id == row.id).execute()
        return self._core.pipelines.resume(pipeline.identifier)


def _open() -> Any:
    query = Approval.select(Approval, Pipeline).join(Pipeline).order_by(Approval.id)
    return query.where(Approval.approved.is_null() & (Pipeline.status == "paused"))
