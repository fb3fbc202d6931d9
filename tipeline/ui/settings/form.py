"""The settings, made from their declarations. A change is saved at once."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QSpinBox, QWidget

from tipeline.db.settings import Setting
from tipeline.features.settings.service import SettingRow
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Card, DropDown, Label, column, holding, row


def setting_line(title: str, text: str, *controls: QWidget) -> QFrame:
    words = column(Label(title), Label(text, "small", wrap=True), spacing=2)
    line = row(words, *controls, spacing=8, margins=(16, 11, 16, 11))
    line.setStretch(0, 1)
    return holding(line, "ruled")


class SettingsForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._setters: dict[str, tuple[QWidget, Callable[[Any], object]]] = {}
        self._sections: dict[str, Card] = {}
        self._cards = column(spacing=16)
        self.setLayout(self._cards)

    def refresh(self) -> None:
        self._session.load(self, lambda services: services.settings.list(), self._show)

    def _show(self, rows: list[SettingRow]) -> None:
        for found in rows:
            if found.setting.key not in self._setters:
                self._add(found.setting)
            control, show = self._setters[found.setting.key]
            if not control.hasFocus():
                with QSignalBlocker(control):
                    show(found.value)

    def _add(self, setting: Setting) -> None:
        control, _ = self._setters[setting.key] = self._control(setting)
        control.setAccessibleName(tr(setting.label))
        line = setting_line(tr(setting.label), tr(setting.help), control)
        if setting.section not in self._sections:
            line.setProperty("role", "")
            self._sections[setting.section] = Card(tr(setting.section))
            self._cards.addWidget(self._sections[setting.section])
        self._sections[setting.section].body.addWidget(line)

    def _control(self, setting: Setting) -> tuple[QWidget, Callable[[Any], object]]:
        def save(value: Any) -> None:
            self._session.call(self, lambda services: services.settings.set(setting.key, value), in_order=True)

        if setting.type == "boolean":
            box = QCheckBox(tr("On"))
            box.toggled.connect(save)
            return box, box.setChecked
        if setting.type == "choice":
            choice = DropDown(tr(setting.label))
            choice.setFixedWidth(150)
            choice.addItems([tr(text.capitalize()) for text in setting.choices])
            choice.currentIndexChanged.connect(lambda place: save(setting.choices[place]))
            return choice, lambda value: choice.setCurrentIndex(setting.choices.index(value))
        if setting.type == "integer":
            spin = _Number(minimum=setting.minimum, maximum=setting.maximum)
            spin.setKeyboardTracking(False)
            spin.setFixedWidth(150)
            spin.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            spin.valueChanged.connect(save)
            return spin, spin.setValue
        line = QLineEdit(placeholderText=tr("With commas between them") * (setting.type == "list"))
        line.setFixedWidth(260)
        line.editingFinished.connect(lambda: save(line.text()))
        return line, lambda value: line.setText(", ".join(value) if isinstance(value, list) else value)


class _Number(QSpinBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the page must not change a setting on the way.
