"""The editor of an element on a web page, which can be clicked there instead of described."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.workflows.actions import ParameterInfo
from tipeline.ui.fields.completion import GetScope
from tipeline.ui.fields.text import TextEditor
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Dialog, Label

if TYPE_CHECKING:
    from tipeline.features.workflows.picker import Pick


class ElementEditor(TextEditor):
    def __init__(self, parameter: ParameterInfo, scope: GetScope) -> None:
        super().__init__(parameter, scope)
        self.edit.add_button(tr("Pick on page"), "cursor-default-click-outline", self._pick)

    def _pick(self) -> None:
        session: Session = self.window().session  # type: ignore[attr-defined]
        PickDialog(self, session, self._scope().page, self._take).open()

    def _take(self, selector: str) -> None:
        self.edit.selectAll()
        self.edit.put([selector])


class PickDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, page: str, take: Callable[[str], None]) -> None:
        super().__init__(parent, tr("Pick on page"), tr("A browser opens. Click the field, button or text you mean."))
        self._session = session
        self._take = take
        self._address = QLineEdit(page, placeholderText="https://")
        self._address.setAccessibleName(tr("Address"))
        self.body.addWidget(Label(tr("Address"), "small"))
        self.body.addWidget(self._address)
        self.body.setSpacing(4)
        self.add_button(tr("Open the page"), self._start)
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(lambda: session.load(self, lambda services: services.picker.progress(), self._show))
        self.rejected.connect(self._stop)

    def _start(self) -> None:
        address = self._address.text().strip()
        address = address if "://" in address or not address else f"https://{address}"
        self.set_busy(True)
        self._session.call(
            self,
            lambda services: services.picker.start(address),
            lambda _: self._timer.start(),
            self.refuse,
            in_order=True,
        )

    def _stop(self) -> None:
        if self._timer.isActive():
            self._session.call(self._session, lambda services: services.picker.stop(), in_order=True)

    def _show(self, pick: "Pick") -> None:
        if not pick.ended or not self._timer.isActive():
            return
        self._timer.stop()
        if pick.selector:
            self._take(pick.selector)
            self.accept()
        else:
            self.refuse(pick.error or tr("The browser was closed before anything was picked."))
