"""The list of the columns that an SQL question can use."""

from collections.abc import Callable

from tipeline.features.insights.dictionary import ViewInfo
from tipeline.ui.text import tr
from tipeline.ui.widgets import Card, Cell, Column, DropDown, Notice, Table


class ColumnReference(Card):
    """The data dictionary, a view at a time. A click puts a column's name into the question."""

    def __init__(self, insert: Callable[[str], object]) -> None:
        super().__init__(tr("Columns"))
        self.setFixedWidth(280)
        self._views = DropDown(tr("View"))
        self._views.currentIndexChanged.connect(self._choose)
        self._problem = Notice()
        columns: list[Column[tuple[str, str]]] = [Column(tr("Column"), lambda pair: Cell(*pair, tip=pair[1]))]
        self._table = Table(tr("Column list"), columns, row_height=48, header=False)
        self._table.opened.connect(lambda pair: insert(pair[0]))
        self.heading.addWidget(self._views)
        self.body.addWidget(self._problem)
        self.body.addWidget(self._table)

    def fill(self, views: list[ViewInfo]) -> None:
        chosen = self._views.currentText()
        self._views.clear()
        for view in views:
            self._views.addItem(view.name, view)
        self._views.setCurrentText(chosen)

    def _choose(self) -> None:
        if view := self._views.currentData():
            self._problem.say(view.problem or "")
            self._table.set_rows([pair for pair in view.columns.items() if "." not in pair[0]])
