"""Components that take something from the user: a button, a form, single inputs and a file drop."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLayout, QLineEdit, QPlainTextEdit, QTableWidget, QWidget

from tipeline.apps.data import entries
from tipeline.sdk import Row, display, is_empty
from tipeline.ui.apps.components.base import View
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Label, choose_path, clear, column, field, restyle, row, scrolling
from tipeline.ui.widgets.controls import Kind
from tipeline.ui.widgets.editors import editor_for
from tipeline.workflow.templates.comparing import is_true
from tipeline.workflow.variables import Variable

_LOOKS: dict[str, Kind] = {"primary": "primary", "danger": "danger", "destructive": "danger"}
_VARIABLES: dict[str, dict[str, Any]] = {
    "number": {"type": "number"},
    "date": {"type": "date"},
    "checkbox": {"type": "boolean"},
    "list": {"type": "array"},
    "object": {"type": "object"},
    "textarea": {"format": "multiline"},
    "file": {"format": "file"},
    "folder": {"format": "folder"},
}


class Entry:
    """One field, in the editor that the run form has for its kind."""

    def __init__(self, spec: Row, value: Any, folder: str, changed: Callable[[], object]) -> None:
        self.spec, self.title = spec, display(spec.get("label") or spec["name"])
        kind, options = display(spec.get("type")), spec.get("options")
        listed = options if isinstance(options, list) else []
        self._options = {_option(option, "label"): _option(option, "value") for option in listed}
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

    def value(self) -> Any:
        return self._options.get(self._read()) if self._options else self._read()


def _option(option: Any, part: str) -> Any:
    """A choice is a plain value, or has a `label` and a `value`."""
    if isinstance(option, dict):
        option = option.get(part, next(iter(option.values()), ""))
    return display(option) if part == "label" else option


class _Fields(View):
    """What was typed outlasts a change of the props, unless the field's default is what changed."""

    entries: dict[str, Entry] = {}

    def make_entries(self, specs: list[Row], changed: Callable[[], object]) -> None:
        def start(spec: Row) -> Any:
            old = self.entries.get(spec["name"])
            typed = old.value() if old and old.spec.get("default") == spec.get("default") else None
            return spec.get("default") if typed is None else typed

        folder = next((workflow.folder for workflow in self.page.app.workflows.values()), "")
        self.entries = {spec["name"]: Entry(spec, start(spec), folder, changed) for spec in specs}


class ButtonView(View):
    framed = False

    def build(self) -> QLayout:
        self._button = Button("", on_click=self.fire)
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
        self._submit = Button("", kind="primary", on_click=self._submitted)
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
        if gap := next((entry for entry in required if is_empty(entry.value())), None):
            self.show_fault(tr("Fill in “{}”.").format(gap.title))
            gap.widget.setFocus()
        else:
            self.refresh()
            self.fire()


class InputView(_Fields):
    """An input, a choice or a tick box. Bindings follow each key; its event waits until the typing is done."""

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
        self._announced = entry.value()
        self.give(self._announced)

    def _changed(self) -> None:
        self.give(self.entries["value"].value())
        if not (isinstance(self._editor, QLineEdit) and self._editor.isModified()):
            self._announce()

    def _announce(self) -> None:
        if (value := self.entries["value"].value()) != self._announced:
            self._announced = value
            self.fire()


class FileDropView(View):
    def build(self) -> QLayout:
        self.setAcceptDrops(True)
        restyle(self, role="placeholder")
        self._label, self._file = Label("", "strong", elide=True), Label("", "small", elide=True)
        for label in (self._label, self._file):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        choose = Button(tr("Choose a file"), "tray-arrow-up", on_click=self._choose)
        return column(None, self._label, self._file, row(None, choose, None), None, spacing=5)

    def present(self) -> None:
        self._label.setText(self.title)
        self._file.say(", ".join(self._endings()))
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
        self._file.say(Path(path).name)
        self.give(path)
        self.fire()
