"""The form of one declared variable."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from PySide6.QtWidgets import QWidget

from tipeline.sdk.fields import Editor as EditorKind
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model import edits
from tipeline.ui.builder.model.names import all_names, free_name, name_for_label, rename
from tipeline.ui.fields.editor import Editor
from tipeline.ui.fields.factory import make_editor, parameter_of
from tipeline.ui.fields.form import FormField
from tipeline.ui.fields.scope import FieldScope
from tipeline.ui.fields.simple import CheckEditor, ChoiceEditor, LineEditor, NameEditor
from tipeline.ui.text import tr
from tipeline.ui.widgets import Disclosure, Notice, column, holding
from tipeline.workflow.secrets import is_secret_declaration
from tipeline.workflow.source import Document

KindKey: TypeAlias = tuple[str, str | None]
"""A variable's type and format."""
Role: TypeAlias = tuple[str | None, bool | None]
"""A variable's visibility, and whether the variable is an output."""


class InputKind(NamedTuple):
    title: str
    editor: EditorKind


def kinds() -> dict[KindKey, InputKind]:
    return {
        ("string", None): InputKind(tr("Text"), "text"),
        ("string", "multiline"): InputKind(tr("Long text"), "multiline"),
        ("number", None): InputKind(tr("Number"), "number"),
        ("boolean", None): InputKind(tr("Yes or no"), "boolean"),
        ("date", None): InputKind(tr("Date"), "date"),
        ("string", "file"): InputKind(tr("File"), "outputFile"),
        ("string", "folder"): InputKind(tr("Folder"), "folder"),
        ("array", None): InputKind(tr("List"), "list"),
        ("object", None): InputKind(tr("Names and values"), "mapping"),
    }


def roles() -> dict[Role, str]:
    return {
        ("public", None): tr("Asked for at the start"),
        ("protected", None): tr("Given by another workflow"),
        ("public", True): tr("A result of the run"),
        (None, None): tr("Used inside only"),
    }


def kind_of(variable: Document) -> tuple[KindKey, InputKind]:
    key = str(variable.get("type")), str(variable["format"]) if variable.get("format") else None
    return key, kinds().get(key) or InputKind(key[0], "any")


def role_of(variable: Document) -> Role:
    if variable.get("output"):
        return "public", True
    return (visibility if (visibility := variable.get("visibility")) in ("public", "protected") else None), None


class InputForm(QWidget):
    def __init__(self, editor_state: EditorState, place: int) -> None:
        super().__init__()
        self._state, self.place = editor_state, place
        self.shown = variable = editor_state.outline.variables[place]
        """The declaration as this form last saw or wrote it."""
        self._retired = False
        (key, kind), role = kind_of(variable), role_of(variable)
        self._name, self._problems, label = NameEditor(required=True), Notice(), LineEditor(tr("As on the run form"))
        titles = {other: known.title for other, known in kinds().items()} | {key: kind.title}
        start = LineEditor(secret=True) if is_secret_declaration(variable) else self._plain(kind.editor)
        stored = [(None, tr("None")), *((name.path[1], str(name.path[1])) for name in editor_state.library.globals)]
        more = column(
            self._keyed(tr("Help text"), LineEditor(), "description"),
            self._keyed(tr("Allowed values"), self._plain("list", item=parameter_of("", "", kind.editor)), "choices"),
            self._keyed(tr("Start with this global variable"), ChoiceEditor(stored), "valueFromGlobal"),
            self._keyed(tr("Start with this environment variable"), LineEditor(), "valueFromEnv"),
            self._check(tr("Steps cannot change it"), "readonly"),
            spacing=14,
        )
        layout = column(
            self._problems,
            self._field(tr("Label"), label, variable.get("label"), self._set_label),
            self._field(tr("Variable"), self._name, variable.get("name"), self._rename),
            self._field(tr("Kind"), ChoiceEditor(titles.items()), key, self._set_kind),
            self._field(tr("Use"), ChoiceEditor(roles().items()), role, self._set_role),
            self._keyed(tr("Starting value"), start, "value"),
            *([self._check(tr("It must be filled in"), "required")] if role[0] and not role[1] else []),
            self._field(tr("Keep it secret"), CheckEditor(tr("Keep it secret")), variable.get("secret"), self._hide),
            Disclosure(tr("More options"), holding(more)),
            spacing=14,
        )
        self.setLayout(layout)
        self.setFocusProxy(label)
        self.show_findings()

    def commit(self) -> None:
        self._name.commit()

    def retire(self) -> None:
        """Ignores further edits from this form's fields, which report once more as they lose the focus."""
        self._retired = True

    def show_findings(self) -> None:
        here = f"pipeline/variables/{self.place}/"
        self._problems.say("\n".join(f.message for f in self._state.findings if f"{f.place}/".startswith(here)))

    def _field(self, title: str, editor: Editor, value: Any, write: Callable[[Any], object]) -> FormField:
        editor.edited.connect(lambda: self._retired or write(editor.value()))
        return FormField(title, editor, value, titled=not isinstance(editor, CheckEditor))

    def _keyed(self, title: str, editor: Editor, key: str) -> FormField:
        return self._field(title, editor, self.shown.get(key), partial(self._set, key))

    def _check(self, title: str, key: str) -> FormField:
        return self._keyed(title, CheckEditor(title), key)

    def _plain(self, kind: EditorKind, **details: Any) -> Editor:
        """Returns an editor for a literal value, since a declaration cannot refer to variables."""
        scope = FieldScope(folder=self._state.task.folder if self._state.task else "")
        return make_editor(parameter_of("", tr("Yes"), kind, literal=True, **details), lambda: scope)

    def _write(self, document: Document, typing_in: str | None = None) -> None:
        self.shown = document["pipeline"]["variables"][self.place]
        self._state.edit(document, typing_in=typing_in and ("variable", self.place, typing_in))

    def _set(self, key: str, value: Any) -> None:
        self._write(edits.change_variable(self._state.document, self.place, {key: value}), key)

    def _reshape(self, changes: Document) -> None:
        """Applies an edit that changes which fields the form has, so that the form is rebuilt."""
        self._state.edit(edits.change_variable(self._state.document, self.place, changes))

    def _set_label(self, label: str | None) -> None:
        """Sets the label. The variable's name follows the label until the user gives it a name of its own."""
        editor_state, document, old = self._state, self._state.document, str(self.shown.get("name"))
        if old.rstrip("0123456789") == name_for_label(self.shown.get("label")).rstrip("0123456789"):
            new = free_name(name_for_label(label), all_names(editor_state.outline, editor_state.actions) - {old})
            document = rename(document, editor_state.actions, old, new)
            self._name.set_value(new)
        self._write(edits.change_variable(document, self.place, {"label": label}), "label")

    def _rename(self, new: str) -> None:
        editor_state, old = self._state, str(self.shown.get("name"))
        if new in all_names(editor_state.outline, editor_state.actions):
            self._name.set_value(old)
            self._name.refuse(tr("There is already a variable “{}”.").format(new))
        else:
            self._write(rename(editor_state.document, editor_state.actions, old, new))

    def _set_kind(self, kind: KindKey) -> None:
        unfit = {} if kind[0] == self.shown.get("type") else {"value": None, "choices": None}
        self._reshape({"type": kind[0], "format": kind[1]} | unfit)

    def _set_role(self, role: Role) -> None:
        is_given = role[0] and not role[1]
        self._reshape({"visibility": role[0], "output": role[1]} | ({} if is_given else {"required": None}))

    def _hide(self, secret: bool | None) -> None:
        self._reshape({"secret": secret})
