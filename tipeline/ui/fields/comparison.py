"""The editor of the single typed test of an If step or a search."""

from collections.abc import Mapping
from typing import Any

from tipeline.sdk import display
from tipeline.ui.fields.completion import GetScope
from tipeline.ui.fields.editor import Editor, ValueChoice
from tipeline.ui.fields.scope import UNKNOWN
from tipeline.ui.text import tr
from tipeline.ui.widgets import field, row
from tipeline.workflow.variables import type_of


class ComparisonEditor(Editor):
    """Edits `compareAs` and `operator` together, since `compareAs` decides which operators are offered."""

    def __init__(self, scope: GetScope) -> None:
        super().__init__()
        self._comparisons = {comparison.compare_as: comparison for comparison in scope().comparisons}
        self._kind = ValueChoice("", ((name, comparison.label) for name, comparison in self._comparisons.items()))
        self._operator = ValueChoice()
        layout = row(field(tr("Compare as"), self._kind), field(tr("Test"), self._operator))
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)
        self._kind.activated.connect(self._kind_chosen)
        self._operator.activated.connect(self.edited)

    @property
    def unary(self) -> bool:
        return any(known.unary and known.name == self._operator.value() for known in self._operators())

    def value(self) -> Any:
        return {"compareAs": self._kind.value(), "operator": self._operator.value()}

    def set_value(self, value: Mapping[str, Any]) -> None:
        self._kind.set_value(value.get("compareAs"))
        self._operator.set_choices((known.name, known.wording) for known in self._operators())
        self._operator.set_value(value.get("operator"))

    def suit(self, sample: Any) -> None:
        """Sets `compareAs` to the type of the tested value, so that 90 and 100 are not compared as text."""
        kind = None if sample is UNKNOWN or sample is None else type_of(sample)
        if kind in self._comparisons and kind != self._kind.value():
            self._kind.set_value(kind)
            self._kind_chosen()

    def _operators(self) -> list[Any]:
        comparison = self._comparisons.get(display(self._kind.value()))
        return comparison.operators if comparison else []

    def _kind_chosen(self) -> None:
        names, chosen = [known.name for known in self._operators()], self._operator.value()
        self.set_value(self.value() | {"operator": chosen if chosen in names or not names else names[0]})
        self.edited.emit()
