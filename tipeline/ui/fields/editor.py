"""What all editors share."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QWidget

from tipeline.ui.fields.descriptions import choice_label


class Editor(QWidget):
    """Edits one value as it is written in a workflow. None is a value that is not given."""

    edited = Signal()
    """Emitted when the user changes the value, but not by `set_value`."""

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def set_name(self, name: str) -> None:
        """Sets the name that screen readers announce."""
        (self.focusProxy() or self).setAccessibleName(name)

    def commit(self) -> None:
        """Report what was typed, if this editor waits for the focus to leave before it does."""

    def refresh(self) -> None:
        """Called when the variables or samples in scope have changed."""


class ValueChoice(QComboBox):
    """A drop-down list of any values. It fits a narrow form, and scrolling past it does not change it."""

    def __init__(self, name: str = "", choices: Iterable[tuple[Any, str]] = ()) -> None:
        super().__init__()
        self._values: list[Any] = []
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setMaxVisibleItems(14)
        self.set_choices(choices)

    def set_choices(self, choices: Iterable[tuple[Any, str]]) -> None:
        self.clear()
        self._values = []
        for value, label in choices:
            self._values.append(value)
            self.addItem(label)

    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def set_value(self, value: Any) -> None:
        """Selects a value. An unknown value is added to the choices, so that opening a form changes nothing."""
        if value is not None and value not in self._values:
            self._values.append(value)
            self.addItem(choice_label(value))
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
