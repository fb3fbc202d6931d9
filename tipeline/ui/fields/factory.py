"""Which editor a declared parameter gets."""

from functools import partial
from typing import Any

from msgspec.structs import replace

from tipeline.features.workflows.actions import ParameterInfo
from tipeline.sdk.fields import Editor as Kind
from tipeline.ui.fields.completion import GetScope
from tipeline.ui.fields.condition_rows import ConditionEditor
from tipeline.ui.fields.descriptions import choice_label
from tipeline.ui.fields.editor import Editor
from tipeline.ui.fields.element import ElementEditor
from tipeline.ui.fields.mode_switch import SwitchingEditor, Way
from tipeline.ui.fields.paths import PathEditor
from tipeline.ui.fields.rows import RowsEditor
from tipeline.ui.fields.simple import CheckEditor, ChoiceEditor, CodeEditor, LineEditor, NameEditor
from tipeline.ui.fields.text import DateEditor, TextEditor
from tipeline.ui.text import brief, tr
from tipeline.ui.widgets import Label, column
from tipeline.workflow.templates import has_template


def parameter_of(name: str, label: str, editor: Kind, help: str = "", **details: Any) -> ParameterInfo:
    """A declaration for a value that is not an action's parameter."""
    plain = ParameterInfo(
        name=name, label=label, help=help, editor=editor, required=False, default=None, choices=[], item=None,
        options=None, advanced=False, literal=False, minimum=None, maximum=None, provides=[],
    )  # fmt: skip
    return replace(plain, **details)


def make_editor(parameter: ParameterInfo, scope: GetScope, *, nested: bool = False) -> Editor:
    """Returns a parameter's editor, on which `set_value` must be called first.

    A `nested` editor sits in a row, and has no room for the links that switch to another way of giving the value.
    """
    text, nested = partial(TextEditor, parameter, scope), nested or parameter.literal
    variable = Way(tr("Use a variable"), text, _is_template)
    match parameter.editor:
        case "inputFile" | "outputFile" | "folder" | "path":
            return PathEditor(parameter, scope)
        case "element":
            return ElementEditor(parameter, scope)
        case "date":
            return DateEditor(parameter, scope)
        case "variable":
            return NameEditor(brief(parameter.default), required=parameter.required)
        case "condition":
            return ConditionEditor(scope, required=parameter.required)
        case "sql":
            return CodeEditor(parameter)
        case "workflow":
            return ChoiceEditor(scope().workflows.items())
        case "account" if scope().accounts:
            names = [(None, tr("None"))] * (not parameter.required) + [(name, name) for name in scope().accounts]
            listed = Way(tr("Choose an account"), partial(ChoiceEditor, names), lambda value: not _is_template(value))
            return SwitchingEditor([listed, variable])
        case "choice" | "boolean":
            fixed = Way("", partial(_fixed_choice, parameter), lambda value: not _is_template(value))
            return SwitchingEditor([fixed, variable], offers=False)
        case "secret":
            typed = Way(tr("Type it in"), partial(LineEditor, secret=True), lambda value: not _is_template(value))
            return SwitchingEditor([variable, typed] if nested else [typed, variable], offers=not nested)
        case "list" | "table" | "mapping" | "options":
            return _collection(parameter, scope, variable._replace(holds=lambda value: isinstance(value, str)), nested)
        case "any" | "formula":
            ways = [
                Way(tr("One value"), text, lambda value: not isinstance(value, list | dict)),
                Way(tr("A row"), partial(_mapping, parameter, scope), lambda value: isinstance(value, dict)),
                Way(tr("A list"), partial(_list, parameter, scope), lambda value: isinstance(value, list)),
            ]
            return SwitchingEditor(ways, offers=not nested and parameter.editor == "any")
    if parameter.literal and parameter.editor in ("text", "multiline"):
        return CodeEditor(parameter) if parameter.editor == "multiline" else LineEditor(brief(parameter.default))
    return text()


def has_three_states(parameter: ParameterInfo) -> bool:
    """Whether a boolean has an “Automatic” state when left out. A tick box could not tell that state from no."""
    return parameter.editor == "boolean" and parameter.advanced and parameter.default is None and not parameter.required


def _is_template(value: Any) -> bool:
    return isinstance(value, str) and has_template(value)


def _fixed_choice(parameter: ParameterInfo) -> Editor:
    if has_three_states(parameter):
        return ChoiceEditor([(None, tr("Automatic")), (True, tr("Yes")), (False, tr("No"))])
    if parameter.editor == "boolean":
        return CheckEditor(parameter.label, None if parameter.required else bool(parameter.default))
    choices = [(choice, choice_label(choice)) for choice in parameter.choices]
    unset = [(None, tr("Automatic"))] if parameter.default is None and not parameter.required else []
    return ChoiceEditor(unset + choices, parameter.default)


def _collection(parameter: ParameterInfo, scope: GetScope, variable: Way, nested: bool) -> Editor:
    if parameter.editor in ("mapping", "options"):
        make = OptionsEditor if parameter.editor == "options" else _mapping
        ways = [Way(tr("Fill it in"), partial(make, parameter, scope), lambda value: isinstance(value, dict)), variable]
        return SwitchingEditor(ways, offers=not nested)
    rows = Way(tr("Type the items"), partial(_list, parameter, scope), lambda value: not _is_template(value))
    is_data = parameter.editor == "table" or (_item(parameter).editor == "any" and parameter.required)
    variable = variable._replace(holds=_is_template)
    return SwitchingEditor([variable, rows] if is_data else [rows, variable], offers=not nested)


def _item(parameter: ParameterInfo) -> ParameterInfo:
    return replace(
        parameter.item or parameter_of("", "", "any"), label=parameter.label, required=True, literal=parameter.literal
    )


def _list(parameter: ParameterInfo, scope: GetScope) -> Editor:
    item = _item(parameter)
    return RowsEditor(partial(make_editor, item, scope, nested=True), boxed=item.editor in ("options", "mapping"))


def _mapping(parameter: ParameterInfo, scope: GetScope) -> Editor:
    def key() -> Editor:
        editor = TextEditor(parameter_of("", "", "column", literal=True), scope)
        editor.edit.set_prompt(tr("Name"))
        editor.edit.values = lambda: dict(scope().columns or scope().keys)
        return editor

    return RowsEditor(partial(make_editor, _item(parameter), scope, nested=True), key)


class OptionsEditor(Editor):
    """A value with fixed, named parts."""

    def __init__(self, parameter: ParameterInfo, scope: GetScope) -> None:
        super().__init__()
        self._given: dict[str, Any] = {}
        self._options = parameter.options or []
        self._editors = {option.name: make_editor(option, scope, nested=True) for option in self._options}
        layout = column(spacing=8)
        for option in self._options:
            editor = self._editors[option.name]
            titles = [] if option.editor == "boolean" else [Label(option.label, "small")]
            layout.addLayout(column(*titles, editor, spacing=3))
            editor.edited.connect(partial(self._changed, option.name))
        self.setLayout(layout)

    def value(self) -> Any:
        return {name: value for name, value in self._given.items() if value is not None} or None

    def set_value(self, value: Any) -> None:
        self._given = dict(value) if isinstance(value, dict) else {}
        for name, editor in self._editors.items():
            editor.set_value(self._given.get(name))

    def set_name(self, name: str) -> None:
        for option in self._options:
            self._editors[option.name].set_name(f"{name}: {option.label}")

    def _changed(self, name: str) -> None:
        self._given[name] = self._editors[name].value()
        self.edited.emit()
