"""The fields in which a person gives a workflow's inputs."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from tipeline.ui.text import tr
from tipeline.ui.widgets import column, field, scrolling
from tipeline.ui.widgets.editors import editor_for
from tipeline.workflow.variables import Variable

_WIDTH, _TALLEST = 436, 440


class InputsForm(QWidget):
    def __init__(
        self, variables: Sequence[Variable], values: Mapping[str, Any] = {}, folder: str = "", *, scrolls: bool = True
    ) -> None:
        super().__init__()
        self._editors = [(v, editor_for(v, values.get(v.name, v.value), folder)) for v in variables]
        self._fields = column(spacing=12)
        for variable, editor in self._editors:
            self._fields.addWidget(field(variable.title, editor.widget, _note(variable)))
        self._fields.addStretch()
        self.setLayout(column(scrolling(self._fields)) if scrolls else self._fields)
        if self._editors:
            self.setFocusProxy(self._editors[0][1].widget)

    def values(self) -> dict[str, Any]:
        """Returns only the values that differ from the default, so that a global or environment value still applies."""
        values = {}
        for variable, editor in self._editors:
            value = editor.read()
            if value is None and variable.type == "boolean" and variable.required:
                value = False
            if value != variable.value:
                values[variable.name] = value
        return values

    def sizeHint(self) -> QSize:
        height = self._fields.totalHeightForWidth(_WIDTH) if self._fields.hasHeightForWidth() else 0
        return QSize(_WIDTH, min(height or self._fields.totalSizeHint().height(), _TALLEST))


def _note(variable: Variable) -> str:
    is_kept = variable.has_outside_source or (variable.secret and not variable.required)
    return " ".join(filter(None, [variable.description, tr("Leave it as it is to use the stored value.") * is_kept]))
