"""The form for “When a mail arrives”."""

from tipeline.features.schedules.schemas import MailWatch, When
from tipeline.ui.schedules.forms import WhenForm
from tipeline.ui.text import tr
from tipeline.ui.widgets import column, field, row
from tipeline.workflow.problems import UserError


class MailArrival(WhenForm):
    def __init__(self, accounts: list[str]) -> None:
        super().__init__()
        self._account = self._choice(tr("Account"), *((name, name) for name in accounts))
        self._account.setMinimumWidth(160)
        titles = (
            tr("Mail folder"),
            tr("Only from"),
            tr("Only with this in the subject"),
            tr("Only with an attachment like"),
        )
        prompts = ("Inbox", tr("Anyone, or such as @example.com"), tr("Any subject"), tr("Such as *.xlsx"))
        self._lines = [self._line(title, prompt) for title, prompt in zip(titles, prompts, strict=True)]
        folder, sender, subject, attachment = map(field, titles, self._lines)
        self.setLayout(
            column(row(field(tr("Account"), self._account), folder), sender, row(subject, attachment), spacing=12)
        )

    def read(self) -> MailWatch:
        if not self._account.currentData():
            raise UserError(tr("There is no account that reads mail yet. Add one under Variables, Mail accounts."))
        return MailWatch(self._account.currentData(), *(line.text() for line in self._lines))

    def load(self, when: When) -> bool:
        if isinstance(when, MailWatch):
            if self._account.findData(when.account) < 0:
                self._account.addItem(when.account, when.account)
            self._account.setCurrentIndex(self._account.findData(when.account))
            for line, text in zip(self._lines, (when.folder, when.sender, when.subject, when.attachment), strict=True):
                line.setText(text)
        return isinstance(when, MailWatch)
