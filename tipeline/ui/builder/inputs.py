"""The Inputs tab: the declared variables, and the form of one."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtWidgets import QWidget

from tipeline.sdk.fields import Editor as EditorKind
from tipeline.ui.builder.bench import Bench
from tipeline.ui.builder.model import edits
from tipeline.ui.builder.model.names import all_names, free_name, rename
from tipeline.ui.fields.editor import Editor
from tipeline.ui.fields.expressions import as_name
from tipeline.ui.fields.factory import make_editor, parameter_of
from tipeline.ui.fields.form import Field
from tipeline.ui.fields.scope import Scope
from tipeline.ui.fields.simple import CheckEditor, ChoiceEditor, LineEditor, NameEditor
from tipeline.ui.text import brief, tr
from tipeline.ui.widgets import (
    Button,
    Card,
    Cell,
    Column,
    Disclosure,
    EmptyState,
    Notice,
    Table,
    clear,
    column,
    holding,
    row,
    scrolling,
)
from tipeline.workflow.secrets import is_secret_declaration
from tipeline.workflow.source import Document


class Kind(NamedTuple):
    title: str
    editor: EditorKind


def _kinds() -> dict[tuple[str, str | None], Kind]:
    """By type and format."""
    return {
        ("string", None): Kind(tr("Text"), "text"),
        ("string", "multiline"): Kind(tr("Long text"), "multiline"),
        ("number", None): Kind(tr("Number"), "number"),
        ("boolean", None): Kind(tr("Yes or no"), "boolean"),
        ("date", None): Kind(tr("Date"), "date"),
        ("string", "file"): Kind(tr("File"), "outputFile"),
        ("string", "folder"): Kind(tr("Folder"), "folder"),
        ("array", None): Kind(tr("List"), "list"),
        ("object", None): Kind(tr("Named values"), "mapping"),
    }


def _roles() -> dict[tuple[str | None, bool | None], str]:
    """By visibility and output."""
    return {
        ("public", None): tr("Asked for at the start"),
        ("protected", None): tr("Given by another workflow"),
        ("public", True): tr("A result of the run"),
        (None, None): tr("Used inside only"),
    }


def _kind_key(variable: Document) -> tuple[str, str | None]:
    return str(variable.get("type")), str(variable["format"]) if variable.get("format") else None


def _kind(variable: Document) -> Kind:
    return _kinds().get(_kind_key(variable)) or Kind(str(variable.get("type")), "any")


def _role_key(variable: Document) -> tuple[str | None, bool | None]:
    visibility = variable.get("visibility")
    return (
        ("public", True)
        if variable.get("output")
        else (visibility if visibility in ("public", "protected") else None, None)
    )


class InputsTab(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._place = 0
        self._shown: Document | None = None
        self._writing = False
        self._problems: Notice | None = None
        columns: list[Column[tuple[int, Document]]] = [
            Column(tr("Input"), lambda entry: _name_cell(entry[1]), share=3),
            Column(tr("Use"), lambda entry: Cell(_roles()[_role_key(entry[1])], _summary(entry[1])), share=3),
        ]
        self._table = Table(tr("Inputs"), columns, row_height=56, header=False)
        text = tr(
            "An input is asked for when the workflow starts: a file, a date, a limit. Steps use it as a variable."
        )
        self._table.set_empty(EmptyState("form-textbox", tr("No inputs yet"), text))
        self._table.selected.connect(lambda entry: self._choose(entry[0]))
        card = Card(tr("Inputs and variables"), self._table)
        card.heading.addWidget(Button(tr("Add an input"), "plus", "text", self._add))
        self._form = column(margins=16)
        self._side = holding(column(scrolling(self._form)))
        self._side.setObjectName("inspector")
        self._side.setFixedWidth(310)
        self.setLayout(row(column(card, margins=(18, 14, 18, 14)), self._side, spacing=0))
        for signal in (bench.opened, bench.changed):
            signal.connect(self._follow)
        bench.marked.connect(self._show_problems)
        bench.settling.connect(self._commit)

    def showEvent(self, event: object) -> None:
        self._follow()

    def _commit(self) -> None:
        for editor in self._side.findChildren(NameEditor) if self._shown else ():
            if editor.isVisible():
                editor.commit()

    def _choose(self, place: int) -> None:
        if place != self._place:
            self._commit()
            self._place = place
            self._follow()

    def _follow(self) -> None:
        if not self.isVisible():
            return
        variables = self._bench.outline.variables
        self._place = max(min(self._place, len(variables) - 1), 0)
        self._table.blockSignals(True)
        self._table.set_rows(list(enumerate(variables)))
        self._table.selectRow(self._place)
        self._table.blockSignals(False)
        variable = variables[self._place] if variables else None
        self._side.setHidden(variable is None)
        if variable is not self._shown and not self._writing:
            self._shown = self._problems = None
            clear(self._form)
            if variable is not None:
                self._form.addWidget(self._form_of(variable))
        self._shown = variable
        self._show_problems()

    def _show_problems(self) -> None:
        here = f"pipeline/variables/{self._place}/"
        if self._problems:
            self._problems.say("\n".join(f.message for f in self._bench.findings if f"{f.place}/".startswith(here)))

    def _form_of(self, variable: Document) -> QWidget:
        def field(
            title: str, editor: Editor, key: str, write: Callable[[Any], object] | None = None, value: Any = None
        ) -> Field:
            editor.edited.connect(lambda: made.isVisible() and (write or partial(self._set, key))(editor.value()))
            is_check = isinstance(editor, CheckEditor)
            return Field(title, editor, variable.get(key) if value is None else value, titled=not is_check)

        def check(title: str, key: str) -> Field:
            return field(title, CheckEditor(title), key, lambda on: self._change({key: on}, rebuild=True))

        def plain(kind: EditorKind, **details: Any) -> Editor:
            folder = self._bench.task.folder if self._bench.task else ""
            return make_editor(parameter_of("", tr("Yes"), kind, literal=True, **details), lambda: Scope(folder=folder))

        kind, role = _kind(variable), _role_key(variable)
        kinds = {key: known.title for key, known in _kinds().items()} | {_kind_key(variable): kind.title}
        self._name = NameEditor(required=True)
        self._problems = Notice()
        start = LineEditor(secret=True) if is_secret_declaration(variable) else plain(kind.editor)
        start_field = Field(tr("Starting value"), start, variable.get("value"))
        start.edited.connect(lambda: self._set("value", start.value()))
        globals_ = [(None, tr("None")), *((name.path[1], str(name.path[1])) for name in self._bench.library.globals)]
        more = [
            field(tr("Help text"), LineEditor(), "description"),
            field(tr("Allowed values"), plain("list", item=parameter_of("", "", kind.editor)), "choices"),
            field(tr("Start with this global variable"), ChoiceEditor(globals_), "valueFromGlobal"),
            field(tr("Start with this environment variable"), LineEditor(), "valueFromEnv"),
            check(tr("Steps cannot change it"), "readonly"),
        ]
        label = field(tr("Label"), LineEditor(tr("What the run form calls it")), "label", self._set_label)
        remove = Button(tr("Delete"), "trash-can-outline", on_click=self._remove)
        moves = [
            Button(text, icon, on_click=partial(self._move, by), icon_only=True)
            for text, icon, by in ((tr("Move up"), "arrow-up", -1), (tr("Move down"), "arrow-down", 1))
        ]
        parts = [
            self._problems,
            label,
            field(tr("Variable"), self._name, "name", self._rename),
            field(tr("Kind"), ChoiceEditor(kinds.items()), "", self._set_kind, _kind_key(variable)),
            field(tr("Use"), ChoiceEditor(_roles().items()), "", self._set_role, role),
            start_field,
            *([check(tr("It must be filled in"), "required")] if role[0] and not role[1] else []),
            check(tr("Keep it secret"), "secret"),
            Disclosure(tr("More options"), holding(column(*more, spacing=14))),
        ]
        made = holding(column(*parts, row(remove, None, *moves), None, spacing=14))
        made.setFocusProxy(label.editor)
        return made

    def _variable(self) -> Document:
        return self._bench.outline.variables[self._place]

    def _write(self, document: Document, typing_in: str | None = None) -> None:
        self._writing = True
        self._bench.edit(document, typing_in=typing_in and ("variable", self._place, typing_in))
        self._writing = False

    def _changed(self, document: Document, changes: Document) -> Document:
        variable = document["pipeline"]["variables"][self._place]
        changed: Document = edits.put(document, ("pipeline", "variables", self._place), edits.merged(variable, changes))
        return changed

    def _set(self, key: str, value: Any) -> None:
        self._write(self._changed(self._bench.document, {key: value}), key)

    def _change(self, changes: Document, *, rebuild: bool) -> None:
        (self._bench.edit if rebuild else self._write)(self._changed(self._bench.document, changes))

    def _set_label(self, label: str | None) -> None:
        """The name follows the label, until someone gives it a name of its own."""
        bench, variable = self._bench, self._variable()
        document, old = bench.document, str(variable.get("name"))
        if old.rstrip("0123456789") == _name_for(variable.get("label")).rstrip("0123456789"):
            new = free_name(_name_for(label), all_names(bench.outline, bench.actions) - {old})
            document = rename(document, bench.actions, old, new)
            self._name.set_value(new)
        self._write(self._changed(document, {"label": label}), "label")

    def _rename(self, new: str) -> None:
        bench, old = self._bench, str(self._variable().get("name"))
        if new in all_names(bench.outline, bench.actions):
            self._name.set_value(old)
            self._name.refuse(tr("There is already a variable “{}”.").format(new))
        else:
            self._write(rename(bench.document, bench.actions, old, new))

    def _set_kind(self, kind: tuple[str, str | None]) -> None:
        unfit = {} if kind[0] == self._variable().get("type") else {"value": None, "choices": None}
        self._change({"type": kind[0], "format": kind[1]} | unfit, rebuild=True)

    def _set_role(self, role: tuple[str | None, bool | None]) -> None:
        is_given = role[0] and not role[1]
        self._change(
            {"visibility": role[0], "output": role[1]} | ({} if is_given else {"required": None}), rebuild=True
        )

    def _add(self) -> None:
        self._commit()
        bench = self._bench
        name = free_name(_name_for(None), all_names(bench.outline, bench.actions))
        self._place = len(bench.outline.variables)
        bench.edit(edits.declare(bench.document, [{"name": name, "type": "string", "visibility": "public"}]))
        if (item := self._form.itemAt(0)) and (form := item.widget()):
            form.show()
            form.setFocus()

    def _remove(self) -> None:
        outline = self._bench.outline
        self._bench.edit(edits.set_variables(outline, [v for v in outline.variables if v is not self._variable()]))

    def _move(self, by: int) -> None:
        variables = list(self._bench.outline.variables)
        if 0 <= self._place + by < len(variables):
            variables.insert(self._place + by, variables.pop(self._place))
            self._place += by
            self._bench.edit(edits.set_variables(self._bench.outline, variables))


def _name_for(label: Any) -> str:
    words = "".join(letter if letter.isalnum() else " " for letter in str(label or "")).lower()
    return as_name(words) or "input"


def _name_cell(variable: Document) -> Cell:
    name = str(variable.get("name"))
    return Cell(str(variable.get("label") or name), name if variable.get("label") else "", strong=True)


def _summary(variable: Document) -> str:
    value = "••••" if is_secret_declaration(variable) else brief(variable.get("value"))
    return " · ".join(filter(None, [_kind(variable).title, value, variable.get("required") and tr("required")]))
