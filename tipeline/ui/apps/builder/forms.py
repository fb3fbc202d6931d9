"""Fields for props and events, made of the workflow builder's editors."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias, cast

from tipeline.app_document.kinds import REACTIONS, Prop
from tipeline.features.workflows.actions import ParameterInfo
from tipeline.sdk.fields import Editor as EditorKind
from tipeline.ui.fields.completion import GetScope
from tipeline.ui.fields.editor import Editor, ValueChoice
from tipeline.ui.fields.factory import OptionsEditor, parameter_of
from tipeline.ui.fields.rows import RowsEditor
from tipeline.ui.text import tr
from tipeline.ui.widgets import clear, column

Own: TypeAlias = Mapping[str, list[str]]
"""The names of the app's runnables, pages and workflows."""


def parameter(prop: Prop, own: Own) -> ParameterInfo:
    if prop.editor in own:
        return parameter_of(prop.name, tr(prop.label), "choice", choices=own[prop.editor])
    options = [parameter(part, own) for part in prop.parts]
    item = parameter_of("", "", "options", options=options) if options else parameter_of("", "", "text")
    details = {"choices": list(prop.choices), "default": prop.default, "item": item if prop.editor == "list" else None}
    return parameter_of(prop.name, tr(prop.label), cast(EditorKind, prop.editor), **details)


def reactions_editor(own: Callable[[], Own], scope: GetScope) -> Editor:
    return RowsEditor(partial(_ReactionEditor, own, scope), boxed=True)


class _ReactionEditor(Editor):
    def __init__(self, own: Callable[[], Own], scope: GetScope) -> None:
        super().__init__()
        self._own, self._scope, self._name = own, scope, ""
        self._type = ValueChoice("", [(name, tr(title)) for name, (title, _) in REACTIONS.items()])
        self._type.setPlaceholderText(tr("Choose what happens"))
        self._type.activated.connect(self._retype)
        self._details: Editor
        self._holder = column()
        self.setLayout(column(self._type, self._holder))
        self.setFocusProxy(self._type)

    def value(self) -> Any:
        return self._type.value() and {"type": self._type.value()} | (self._details.value() or {})

    def set_value(self, value: Any) -> None:
        given = dict(value or {})
        self._type.set_value(kind := given.pop("type", None))
        options = [parameter(prop, self._own()) for prop in REACTIONS.get(kind, ("", ()))[1]]
        for option in options:
            option.required = option.default is None
        clear(self._holder)
        self._details = OptionsEditor(parameter_of("", "", "options", options=options), self._scope)
        self._details.set_value(given)
        self._details.edited.connect(self.edited)
        self._holder.addWidget(self._details)
        self.set_name(self._name)

    def set_name(self, name: str) -> None:
        self._name = name
        self._type.setAccessibleName(name)
        self._details.set_name(name)

    def _retype(self) -> None:
        kind, runnables = self._type.value(), self._own()["runnable"]
        self.set_value({"type": kind} | ({"runnable": runnables[0]} if kind == "run" and runnables else {}))
        self.edited.emit()
