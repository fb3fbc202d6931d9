"""Five ways to look at a run: its steps, items, changes, variables and log."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from tipeline.features.runs.history.step_pages import RunVariable, StepLine
from tipeline.features.runs.schemas import ChangeRow, RunResult
from tipeline.ui.runs.changes import change_columns, change_menu
from tipeline.ui.runs.lines import duration_cell, name_cell, outcome_cell
from tipeline.ui.runs.steps import StepsTable
from tipeline.ui.session import Session
from tipeline.ui.text import number, tr
from tipeline.ui.widgets import Cell, Column, EmptyState, SearchBox, Table, Tabs
from tipeline.ui.widgets.values import value_cell


class RunTabs(Tabs):
    """The tabs of a run's page. Only the visible tab is kept up to date."""

    line_chosen = Signal(object)
    variable_chosen = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._run = ""
        self._outputs: dict[str, object] = {}
        self.steps = StepsTable(session)
        self._items, self._log = _item_table(), _log_table()
        self._is_preview = False
        self._changes: Table[ChangeRow] = Table(tr("Changes"), change_columns(preview=False))
        self._changes.set_empty(
            EmptyState(
                "file-outline",
                tr("No changes"),
                tr("Files that are written, moved or deleted are listed here, with all that is sent."),
            )
        )
        self._changes.menu_for = change_menu
        self._changes.opened.connect(self._changes.show_menu)
        self._variables = _variable_table()
        for table in (self.steps, self._items, self._changes, self._variables, self._log):
            self.add(table.accessibleName(), table)
        self._fold = QCheckBox(tr("Fold items that went well"))
        self._fold.setChecked(True)
        self._only_failed = QCheckBox(tr("Only failed"))
        self._search = SearchBox(tr("Find"))
        self._search.setProperty("flat", True)
        self._search.setMinimumWidth(80)
        self._search.setMaximumWidth(150)
        for widget in (self._search, self._only_failed, self._fold):
            self.corner.addWidget(widget)
        self._fold.toggled.connect(self.steps.set_folding)
        for signal in (self.changed, self._only_failed.toggled, self._search.searched):
            signal.connect(self._query)
        for lines in (self.steps, self._items, self._log):
            lines.selected.connect(self.line_chosen)
        self._variables.selected.connect(self.variable_chosen)

    def show_run(self, run: str) -> None:
        self._run = run
        for table in (self.steps, self._items, self._changes, self._variables, self._log):
            table.set_rows([])
        self._search.clear()
        self.steps.show_run(run)
        self.select(self.steps)
        self._query()

    def show_result(self, result: RunResult, outputs: dict[str, object]) -> None:
        self._outputs = outputs
        self.steps.set_span(result.summary)
        if result.summary.preview != self._is_preview:
            self._is_preview = result.summary.preview
            self._changes.set_columns(change_columns(self._is_preview))
        shown: QWidget = self.current()
        if shown is self._variables or not isinstance(shown, Table):
            self._query()
        else:
            shown.refresh()

    def show_changes(self) -> None:
        self.select(self._changes)

    def _query(self) -> None:
        session, shown = self._session, self.current()
        run, search, failed = self._run, self._search.text().strip(), self._only_failed.isChecked()
        self._fold.setVisible(shown is self.steps)
        self._only_failed.setVisible(shown is self._items)
        self._search.setVisible(shown in (self._items, self._log))
        if shown is self._items:
            self._items.set_source(
                session, lambda services, at, n: services.run_details.items(run, failed, search, at, n)
            )
        elif shown is self._log:
            self._log.set_source(session, lambda services, at, n: services.run_details.log(run, search, at, n))
        elif shown is self._changes:
            self._changes.set_source(session, lambda services, at, n: services.runs.changes(run, at, n))
        elif shown is self._variables:
            session.load(self, lambda services: services.run_details.variables(run), self._show_variables)
        else:
            self.steps.refresh()

    def _show_variables(self, variables: list[RunVariable]) -> None:
        """Lists the run's results first, with their full values, and then its variables."""
        results = [RunVariable(name, "result", value) for name, value in self._outputs.items()]
        self._variables.set_rows(results + variables)


def _item_table() -> Table[StepLine]:
    columns: list[Column[StepLine]] = [
        Column("#", lambda line: Cell(number(line.index or 0), token="muted"), 84),
        Column(tr("Item"), name_cell),
        Column(tr("Outcome"), lambda line: Cell(line.message or "", token="muted"), share=2),
        Column(tr("Took"), duration_cell, 92, right=True),
    ]
    table = Table(tr("Items"), columns)
    text = tr("When a loop gives its items a name, such as the invoice number, each is listed here with how it went.")
    table.set_empty(EmptyState("format-list-numbered", tr("No items to show"), text))
    return table


def _log_table() -> Table[StepLine]:
    columns: list[Column[StepLine]] = [
        Column(tr("Time"), lambda line: Cell(f"{line.started_at.astimezone():%H:%M:%S}", token="muted"), 94),
        Column(tr("Step"), name_cell, share=4),
        Column(tr("Item"), lambda line: Cell(line.item or "", token="muted"), share=2),
        Column(tr("Outcome"), outcome_cell, share=3),
    ]
    table = Table(tr("Log"), columns, row_height=30)
    table.set_empty(EmptyState("text-box-outline", tr("No lines to show"), tr("Every step is listed here, in order.")))
    return table


def _variable_table() -> Table[RunVariable]:
    def name(variable: RunVariable) -> Cell:
        is_result = variable.type == "result"
        return Cell(variable.name, strong=is_result, icon="flag-checkered" if is_result else "variable")

    table = Table(
        tr("Variables"), [Column(tr("Name"), name), Column(tr("Value"), lambda v: value_cell(v.value), share=2)]
    )
    table.set_empty(EmptyState("variable", tr("No variables to show"), tr("They are recorded when the run ends.")))
    return table
