"""Components that take something from the user: a button, a form, single inputs and a file drop."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent, QMouseEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLayout, QLineEdit, QPlainTextEdit, QTableWidget, QWidget

from tipeline.app_document.data import entries
from tipeline.sdk import DataError, Row, describe, display, is_empty
from tipeline.sdk.by_meaning import is_blank, is_true
from tipeline.ui.apps.components.base import View
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Label, choose_path, clear, column, field, restyle, row, scrolling
from tipeline.ui.widgets.controls import Kind
from tipeline.ui.widgets.editors import editor_for
from tipeline.workflow.variables import Variable

_LOOKS: dict[str, Kind] = {"primary": "primary", "danger": "danger"}
_VARIABLES: dict[str, dict[str, Any]] = {
    "number": {"type": "number"},
    "date": {"type": "date"},
    "checkbox": {"type": "boolean"},
    "list": {"type": "array"},
    "object": {"type": "object"},
    "password": {"secret": True},
    "textarea": {"format": "multiline"},
    "file": {"format": "file"},
    "folder": {"format": "folder"},
}


class InputField:
    """One field, in the editor that the run form has for its kind."""

    def __init__(self, spec: Row, value: Any, folder: str, changed: Callable[[], object]) -> None:
        self.spec, self.title = spec, display(spec.get("label") or spec["name"])
        kind, options = display(spec.get("type")), spec.get("options")
        self._options = _options(options) if kind != "password" else {}
        variable = replace(Variable(spec["name"], "string", label=self.title), **_VARIABLES.get(kind, {}))
        if self._options or kind == "select":
            variable.choices = list(self._options) or [""]
            value = next((label for label, own in self._options.items() if display(own) == display(value)), None)
        self.widget, self._read = editor_for(variable, is_true(value) if kind == "checkbox" else value, folder)
        for part in (self.widget, *self.widget.findChildren(QWidget)):
            if isinstance(part, QLineEdit | QPlainTextEdit):
                part.textChanged.connect(lambda *_: changed())
            elif isinstance(part, QComboBox):
                part.currentIndexChanged.connect(lambda _: changed())
            elif isinstance(part, QCheckBox):
                part.toggled.connect(lambda _: changed())
            elif isinstance(part, QTableWidget):
                part.cellChanged.connect(lambda *_: changed())

    @property
    def is_missing(self) -> bool:
        return not self.widget.isChecked() if isinstance(self.widget, QCheckBox) else is_blank(self.value())

    def value(self) -> Any:
        return self._options.get(self._read()) if self._options else self._read()


def _options(options: Any) -> dict[str, Any]:
    """Returns the choices' values by label. Choices with the same label get their value added to the label."""
    if not (is_empty(options) or isinstance(options, list)):
        raise DataError(tr("The choices must be a list, not {}.").format(describe(options)))
    pairs = [(_option(option, "label"), _option(option, "value")) for option in options or ()]
    times = Counter(label for label, _ in {(label, display(value)) for label, value in pairs})
    return {label if times[label] == 1 else f"{label} ({display(value)})": value for label, value in pairs}


def _option(option: Any, part: str) -> Any:
    """A choice is a plain value, or has a `label` and a `value`."""
    if isinstance(option, dict):
        option = option.get(part, next(iter(option.values()), ""))
    return display(option) if part == "label" else option


class _Fields(View):
    """A component with input fields. Typed values survive a change of props, unless the field's default changed."""

    entries: dict[str, InputField] = {}

    def make_entries(self, specs: list[Row], changed: Callable[[], object]) -> None:
        def start(spec: Row) -> Any:
            old = self.entries.get(spec["name"])
            typed = old.value() if old and old.spec.get("default") == spec.get("default") else None
            return spec.get("default") if typed is None else typed

        folder = next((workflow.folder for workflow in self.page.app.workflows.values()), "")
        self.entries = {spec["name"]: InputField(spec, start(spec), folder, changed) for spec in specs}


class _EventButton(Button):
    """A button that ignores the second click of a double click, which could start a quick run a second time."""

    def __init__(self, view: View, kind: Kind, on_click: Callable[[], object]) -> None:
        super().__init__("", kind=kind, on_click=on_click)
        self._view = view

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._view.page.events.does_work(self._view.reactions):
            super().mouseDoubleClickEvent(event)


class ButtonView(View):
    framed = False

    def build(self) -> QLayout:
        self._button = _EventButton(self, "plain", self.fire)
        return column(self._button, None)

    def present(self) -> None:
        self._button.set_text(self.title)
        self._button.set_kind(_LOOKS.get(self.text("variant", "primary"), "plain"))
        self.follow_runs()

    def follow_runs(self) -> None:
        self._button.setEnabled(not (is_true(self.props.get("disabled")) or self.is_busy))


class FormView(_Fields):
    margins = (16, 14, 6, 14)

    def build(self) -> QLayout:
        self._heading = Label("", "strong", elide=True)
        self._fields = column(spacing=12, margins=(0, 0, 10, 0))
        self._submit = _EventButton(self, "primary", self._submitted)
        layout = column(self._heading, scrolling(self._fields), row(self._submit, margins=(0, 0, 10, 0)), spacing=10)
        layout.setStretch(1, 1)
        return layout

    def present(self) -> None:
        self._heading.say(self.heading)
        self._submit.set_text(self.text("submitLabel", tr("Submit")))
        specs = entries(self.props.get("fields"), "name")
        if specs != [entry.spec for entry in self.entries.values()]:
            self.make_entries(specs, self._collect)
            clear(self._fields)
            for entry in self.entries.values():
                self._fields.addWidget(titled := field(entry.title, entry.widget, display(entry.spec.get("help"))))
                titled.setMinimumWidth(1)  # A long title must not push the fields out of a narrow form.
            self._fields.addStretch()
        self._collect()

    def follow_runs(self) -> None:
        self._submit.setEnabled(not self.is_busy)

    def _collect(self) -> None:
        self.give({name: entry.value() for name, entry in self.entries.items()})

    def _submitted(self) -> None:
        required = (entry for entry in self.entries.values() if is_true(entry.spec.get("required")))
        if gap := next((entry for entry in required if entry.is_missing), None):
            self.show_fault(
                (tr("Tick “{}”.") if isinstance(gap.widget, QCheckBox) else tr("Fill in “{}”.")).format(gap.title)
            )
            gap.widget.setFocus()
        else:
            self.refresh()
            self.fire()


class InputView(_Fields):
    """A single input, choice or tick box. Bindings update on each key, but the event fires when typing is done."""

    framed = False

    def build(self) -> QLayout:
        self._holder = column()
        self._announced: Any = None
        return column(self._holder, None, spacing=0)

    def present(self) -> None:
        kind = self.text("inputType") if self.component.type == "input" else self.component.type
        self.make_entries([self.props | {"name": "value", "label": self.title, "type": kind}], self._changed)
        entry = self.entries["value"]
        clear(self._holder)
        if isinstance(entry.widget, QCheckBox):
            entry.widget.setText(self.title.replace("&", "&&"))
            self._holder.addWidget(entry.widget)
        else:
            self._holder.addWidget(field(self.title, entry.widget))
        self._editor = entry.widget.focusProxy() or entry.widget
        if isinstance(self._editor, QLineEdit):
            self._editor.editingFinished.connect(self._announce)
        elif isinstance(self._editor, QPlainTextEdit):
            self._editor.installEventFilter(self)
        self._announced = entry.value()
        self.give(self._announced)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self._announce()
        return False

    def _changed(self) -> None:
        self.give(self.entries["value"].value())
        is_typed = isinstance(self._editor, QLineEdit) and self._editor.isModified()
        if not (is_typed or isinstance(self._editor, QPlainTextEdit)):
            self._announce()

    def _announce(self) -> None:
        if (value := self.entries["value"].value()) != self._announced:
            self._announced = value
            self.fire()


class FileDropView(View):
    def build(self) -> QLayout:
        self._taken = ""
        self.setAcceptDrops(True)
        restyle(self, role="placeholder")
        self._label, self._file = Label("", "strong", elide=True), Label("", "small", elide=True)
        for label in (self._label, self._file):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        choose = Button(tr("Choose a file"), "tray-arrow-up", on_click=self._choose)
        return column(None, self._label, self._file, row(None, choose, None), None, spacing=5)

    def present(self) -> None:
        self._label.setText(self.title)
        self._file.say(self._taken or ", ".join(self._endings()))
        self.setAccessibleName(self.title)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))
        restyle(self, lit=event.isAccepted())

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        restyle(self, lit=False)

    def dropEvent(self, event: QDropEvent) -> None:
        restyle(self, lit=False)
        first, *others = (url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())
        if others:
            self.show_fault(tr("Drop one file at a time."))
        else:
            self._take(first)

    def _endings(self) -> list[str]:
        accept = self.props.get("accept")
        words = " ".join(map(display, accept if isinstance(accept, list) else [accept]))
        return [f".{word.lstrip('*.').lower()}" for word in words.replace(",", " ").replace(";", " ").split()]

    def _choose(self) -> None:
        patterns = " ".join(f"*{ending}" for ending in self._endings())
        choose_path(self, self.title, self._take, kinds=patterns and f"{tr('Files')} ({patterns})")

    def _take(self, path: str) -> None:
        if (endings := self._endings()) and not path.lower().endswith(tuple(endings)):
            self.show_fault(tr("“{}” is not one of these: {}.").format(Path(path).name, ", ".join(endings)))
            return
        self.show_fault("")
        self._taken = Path(path).name
        self._file.say(self._taken)
        self.give(path)
        self.fire()
