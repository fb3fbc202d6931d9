"""A run's request for approval, in full, with a comment and the decision."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.runs.schemas import ApprovalRow
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import Dialog, Label, column, field, scrolling

_MOST_CHARACTERS, _MOST_LINES = 600, 12
"""An approval's details scroll if they are longer than this."""


class ApprovalDialog(Dialog):
    """Shows an approval request, with a button for each of `decisions`: False rejects, and True approves."""

    def __init__(self, session: Session, parent: QWidget, approval: ApprovalRow, *decisions: bool) -> None:
        until = tr("Open until: {}").format(moment(approval.expires_at)) if approval.expires_at else ""
        super().__init__(parent, approval.title, " · ".join(filter(None, [approval.workflow, until])))
        self._session, self._approval = session, approval
        if details := approval.details.strip():
            self.body.addWidget(_text(details))
        if approval.approvers:
            self.body.addWidget(Label(tr("To be decided by {}.").format(", ".join(approval.approvers)), wrap=True))
        self._comment = QLineEdit()
        self.body.addWidget(field(tr("Comment"), self._comment))
        for approved in decisions:
            decide = partial(self._decide, approved)
            self.add_button(tr("Approve") if approved else tr("Reject"), decide, "primary" if approved else "danger")
        self._comment.setFocus()

    def _decide(self, approved: bool) -> None:
        seen, comment = self._approval, self._comment.text()
        self.submit(
            self._session, lambda services: services.approvals.decide(seen.run, approved, comment, seen.request)
        )


def _text(details: str) -> QWidget:
    label = Label(details, wrap=True)
    if len(details) <= _MOST_CHARACTERS and details.count("\n") < _MOST_LINES:
        return label
    area = scrolling(column(label, None))
    area.setFixedHeight(240)
    return area
