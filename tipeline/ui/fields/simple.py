"""Editors of a choice, a yes or no, a secret, code and a variable's name."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit

from tipeline.features.workflows.actions import ParameterInfo
from tipeline.sdk import display
from tipeline.ui import theme
from tipeline.ui.fields.editor import Editor, ValueChoice
from tipeline.ui.fields.expressions import as_name
from tipeline.ui.text import tr
from tipeline.ui.widgets import Label, column, row
from tipeline.workflow.checks import name_problem
from tipeline.workflow.model import GLOBAL


class ChoiceEditor(Editor):
    def __init__(self, choices: Iterable[tuple[Any, str]], default: Any = None) -> None:
        super().__init__()
        self._default = default
        self.box = ValueChoice("", choices)
        self.box.setPlaceholderText(tr("Choose"))
        self.box.activated.connect(self.edited)
        self.setLayout(column(self.box))
        self.setFocusProxy(self.box)

    def value(self) -> Any:
        return None if self.box.value() == self._default else self.box.value()

    def set_value(self, value: Any) -> None:
        self.box.set_value(self._default if value is None else value)


class CheckEditor(Editor):
    """A tick box with a title of its own, which wraps."""

    def __init__(self, title: str, default: bool | None = False) -> None:
        super().__init__()
        self._default = default
        self.box = QCheckBox()
        label = Label(title)
        label.setWordWrap(True)
        label.mouseReleaseEvent = lambda _: self.box.click()  # type: ignore[method-assign]
        self.box.clicked.connect(self.edited)
        layout = row(self.box, label, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.box)
        self.set_name(title)

    def value(self) -> Any:
        return None if self.box.isChecked() == self._default else self.box.isChecked()

    def set_value(self, value: Any) -> None:
        self.box.setChecked(display(self._default if value is None else value).lower() in ("true", "yes", "on", "1"))


class LineEditor(Editor):
    """Text that is taken as it is typed."""

    def __init__(self, prompt: str = "", *, secret: bool = False) -> None:
        super().__init__()
        self.line = QLineEdit(placeholderText=prompt)
        self.line.setEchoMode(QLineEdit.EchoMode.Password if secret else QLineEdit.EchoMode.Normal)
        self._connect()
        self.setLayout(column(self.line, spacing=4))
        self.setFocusProxy(self.line)

    def value(self) -> Any:
        return self.line.text() or None

    def set_value(self, value: Any) -> None:
        self.line.setText(display(value))

    def _connect(self) -> None:
        self.line.textEdited.connect(self.edited)


class WordsEditor(LineEditor):
    """A short list, with commas between its entries."""

    def value(self) -> Any:
        return [word.strip() for word in self.line.text().split(",") if word.strip()] or None

    def set_value(self, value: Any) -> None:
        super().set_value(", ".join(map(display, value)) if isinstance(value, list) else value)


class NameEditor(LineEditor):
    """Edits a variable's name. The name is reported only when finished, since every use of the variable is renamed."""

    def __init__(self, prompt: str = "", *, required: bool = False) -> None:
        super().__init__(prompt)
        self._name = ""
        self._required = required
        self._problem = Label("", "error", wrap=True)
        self._problem.hide()
        if layout := self.layout():
            layout.addWidget(self._problem)

    def value(self) -> Any:
        return self._name or None

    def set_value(self, value: Any) -> None:
        self._name = display(value)
        self.line.setText(self._name)

    def refuse(self, problem: str) -> None:
        self._problem.say(problem)

    def commit(self) -> None:
        if self.line.text() == self._name:
            return
        name = as_name(self.line.text())
        problem = name_problem(name.removeprefix(GLOBAL)) if name else None
        self.refuse(problem or "")
        changed = name != self._name and not problem and (name or not self._required)
        self.set_value(name if changed else self._name)
        if changed:
            self.edited.emit()

    def _connect(self) -> None:
        self.line.editingFinished.connect(self.commit)


class CodeEditor(Editor):
    def __init__(self, parameter: ParameterInfo) -> None:
        super().__init__()
        self.text = QPlainTextEdit(placeholderText=display(parameter.default) or parameter.help, tabChangesFocus=True)
        self.text.setFont(theme.fixed_font())
        self.text.setFixedHeight(150)
        self.text.textChanged.connect(self.edited)
        self.setLayout(column(self.text))
        self.setFocusProxy(self.text)

    def value(self) -> Any:
        return self.text.toPlainText() or None

    def set_value(self, value: Any) -> None:
        self.text.blockSignals(True)
        self.text.setPlainText(display(value))
        self.text.blockSignals(False)
