"""The Inputs tab: the declared variables."""

from functools import partial

from PySide6.QtWidgets import QWidget

from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.input_form import InputForm, kind_of, role_of, roles
from tipeline.ui.builder.model import edits
from tipeline.ui.builder.model.names import all_names, free_name, name_for_label
from tipeline.ui.text import brief, tr
from tipeline.ui.widgets import Button, Card, Cell, Column, EmptyState, Table, clear, column, holding, row, scrolling
from tipeline.workflow.secrets import is_secret_declaration
from tipeline.workflow.source import Document


class InputsTab(QWidget):
    def __init__(self, editor_state: EditorState) -> None:
        super().__init__()
        self._state = editor_state
        self._place = 0
        self._form: InputForm | None = None
        columns: list[Column[tuple[int, Document]]] = [
            Column(tr("Input"), lambda entry: _name_cell(entry[1])),
            Column(tr("Use"), lambda entry: _use_cell(entry[1])),
        ]
        self._table = Table(tr("Inputs"), columns, row_height=56, header=False)
        text = tr(
            "An input is asked for when the workflow starts: a file, a date, a limit. Steps use it as a variable."
        )
        first = Button(tr("Add an input"), on_click=self._add)
        self._table.set_empty(EmptyState("form-textbox", tr("No inputs yet"), text, first))
        self._table.selected.connect(lambda entry: self._choose(entry[0]))
        card = Card(tr("Inputs and variables"), self._table)
        card.heading.addWidget(Button(tr("Add an input"), "plus", "text", self._add))
        self._holder = column()
        buttons = row(
            Button(tr("Delete"), "trash-can-outline", on_click=self._remove),
            None,
            Button(tr("Move up"), "arrow-up", on_click=partial(self._move, -1), icon_only=True),
            Button(tr("Move down"), "arrow-down", on_click=partial(self._move, 1), icon_only=True),
        )
        self._side = holding(column(scrolling(column(self._holder, buttons, None, spacing=14, margins=16))))
        self._side.setObjectName("inspector")
        self._side.setFixedWidth(318)
        self.setLayout(row(column(card, margins=(18, 14, 18, 14)), self._side, spacing=0))
        for signal in (editor_state.opened, editor_state.changed):
            signal.connect(self._follow)
        editor_state.marked.connect(lambda: self._form and self._form.show_findings())
        editor_state.settling.connect(self._commit)

    def showEvent(self, event: object) -> None:
        self._follow()

    def _commit(self) -> None:
        if self._form:
            self._form.commit()

    def _choose(self, place: int) -> None:
        if place != self._place:
            self._commit()
            self._place = place
            self._follow()

    def _follow(self) -> None:
        variables, form = self._state.outline.variables, self._form
        self._place = max(min(self._place, len(variables) - 1), 0)
        if form and not (variables and form.place == self._place and form.shown is variables[self._place]):
            form.retire()
            self._form = None
            clear(self._holder)
        if not self.isVisible():
            return
        self._table.blockSignals(True)
        self._table.set_rows(list(enumerate(variables)))
        self._table.selectRow(self._place)
        self._table.blockSignals(False)
        self._side.setHidden(not variables)
        if variables and not self._form:
            self._form = InputForm(self._state, self._place)
            self._holder.addWidget(self._form)
            self._form.show()

    def _add(self) -> None:
        self._commit()
        editor_state = self._state
        name = free_name(name_for_label(None), all_names(editor_state.outline, editor_state.actions))
        self._place = len(editor_state.outline.variables)
        editor_state.edit(
            edits.declare(editor_state.document, [{"name": name, "type": "string", "visibility": "public"}])
        )
        if self._form:
            self._form.setFocus()

    def _remove(self) -> None:
        outline = self._state.outline
        self._state.edit(
            edits.set_variables(outline, outline.variables[: self._place] + outline.variables[self._place + 1 :])
        )

    def _move(self, by: int) -> None:
        self._commit()
        variables = list(self._state.outline.variables)
        if 0 <= self._place + by < len(variables):
            variables.insert(self._place + by, variables.pop(self._place))
            self._place += by
            self._state.edit(edits.set_variables(self._state.outline, variables))


def _name_cell(variable: Document) -> Cell:
    name = str(variable.get("name"))
    return Cell(str(variable.get("label") or name), name if variable.get("label") else "", strong=True)


def _use_cell(variable: Document) -> Cell:
    value = "••••" if is_secret_declaration(variable) else brief(variable.get("value"))
    notes = [kind_of(variable)[1].title, value, tr("required") if variable.get("required") else ""]
    return Cell(roles()[role_of(variable)], " · ".join(filter(None, notes)))
