"""A webhook's form, and showing its secret address."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.schedules.schemas import Webhook, When
from tipeline.ui.schedules.forms import WhenForm
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.theme import fixed_font
from tipeline.ui.widgets import Dialog, Label, column, confirm, field


class Called(WhenForm):
    def __init__(self) -> None:
        super().__init__()
        note = tr("Saving gives it a secret address. Calls arrive only while “tipeline serve --listen” is running.")
        self.setLayout(column(Label(note, "small", wrap=True)))

    def read(self) -> Webhook:
        return Webhook()

    def load(self, when: When) -> bool:
        return isinstance(when, Webhook)


def give_address(session: Session, parent: QWidget, schedule: str, *, only_first: bool = False) -> None:
    def show(path: str | None) -> None:
        if path:
            _address_dialog(parent, path).open()

    session.call(parent, lambda services: services.webhooks.new_address(schedule, only_first), show)


def renew_address(session: Session, parent: QWidget, schedule: str) -> None:
    title, text = tr("Make a new address?"), tr("The present one stops working at once.")
    confirm(parent, title, text, tr("Make it"), lambda: give_address(session, parent, schedule))


def _address_dialog(parent: QWidget, path: str) -> Dialog:
    text = tr("Whoever has it can start the workflow. Copy it now: it cannot be shown again.")
    dialog = Dialog(parent, tr("The webhook’s address"), text, 640)
    line = QLineEdit(path, readOnly=True)
    line.setFont(fixed_font())
    dialog.body.addWidget(field(tr("Path"), line, tr("Put the server’s address before it, and call it with POST.")))
    dialog.cancel.set_text(tr("Close"))
    dialog.add_button(tr("Copy"), lambda: QGuiApplication.clipboard().setText(path))
    return dialog
