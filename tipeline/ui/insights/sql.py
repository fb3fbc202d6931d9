"""Questions in SQL: an editor, its answer, and saved questions."""

from collections.abc import Callable
from datetime import UTC
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from tipeline.features.insights.exports import stored_time
from tipeline.features.insights.queries import MOST_ROWS, Query, QueryResult
from tipeline.features.insights.saved_queries import NamedQuery
from tipeline.services import Services
from tipeline.ui import theme
from tipeline.ui.insights.export_button import ExportButton
from tipeline.ui.insights.reference import ColumnReference
from tipeline.ui.session import Session
from tipeline.ui.text import brief, counted, moment, tr
from tipeline.ui.widgets import (
    Button,
    Card,
    Cell,
    Column,
    Dialog,
    EmptyState,
    Label,
    Notice,
    Table,
    column,
    field,
    row,
)

SHOWN_ROWS = 2000


class SqlTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._query = Query("v_runs")
        self._names: list[str] = []
        self._editor = QPlainTextEdit(tabChangesFocus=True)
        self._editor.setAccessibleName(tr("Question"))
        self._editor.setFont(theme.fixed_font())
        self._editor.setPlaceholderText("SELECT flow_name, count(*) FROM v_failures GROUP BY flow_name")
        self._editor.setFixedHeight(124)
        QShortcut(QKeySequence("Ctrl+Return"), self._editor, self._run, context=Qt.ShortcutContext.WidgetShortcut)
        self._questions = QComboBox(placeholderText=tr("Pick a question…"))
        self._questions.setAccessibleName(tr("Saved questions"))
        self._questions.setMinimumWidth(120)
        self._questions.activated.connect(self._pick)
        self._remove = Button(tr("Delete the question"), "delete-outline", "quiet", self._delete, icon_only=True)
        self._remove.hide()
        self._error = Notice()
        run = Button(tr("Ask"), "play", "primary", self._run)
        run.setToolTip(QKeySequence("Ctrl+Return").toString(QKeySequence.SequenceFormat.NativeText))
        tools = row(self._questions, self._remove, Button(tr("Save…"), on_click=self._ask_name), run)
        tools.setStretch(0, 1)
        asking = Card(margins=(16, 10, 16, 10))
        asking.body.addLayout(column(tools, self._editor, self._error, spacing=10))
        self._table: Table[list[Any]] = Table(tr("Answer"), [])
        self._table.opened.connect(self._open)
        self._empty = EmptyState("database-search-outline", tr("Ask the history anything"), tr("It can only be read."))
        self._table.set_empty(self._empty)
        self._table.set_rows([])
        self._count = Label("", "small", elide=True)
        self._export = ExportButton(session, tr("Answer"), self._exported)
        self._export.hide()
        answer = Card(tr("Answer"), self._table)
        answer.heading.insertWidget(1, self._count)
        answer.heading.addWidget(self._export)
        left = column(asking, spacing=16)
        left.addWidget(answer, 1)
        self._reference = ColumnReference(self._editor.insertPlainText)
        self.setLayout(row(left, self._reference, spacing=16))

    def load(self, select: str = "") -> None:
        select = select or self._questions.currentText()
        self._session.load(
            self, lambda services: services.insights.questions(), partial(self._list, select), key="questions"
        )
        self._session.load(self, lambda services: services.insights.views(), self._reference.fill, key="views")

    def _list(self, select: str, questions: list[NamedQuery]) -> None:
        self._questions.clear()
        for question in questions:
            icon = theme.icon("bookmark-outline" if question.saved else "lightbulb-outline", "muted")
            self._questions.addItem(icon, question.name if question.saved else tr(question.name), question)
        self._questions.setCurrentIndex(self._questions.findText(select))
        self._remove.setVisible(self._saved() is not None)

    def _saved(self) -> NamedQuery | None:
        question: NamedQuery | None = self._questions.currentData()
        return question if question and question.saved else None

    def _pick(self) -> None:
        self._editor.selectAll()  # Unlike setting the text, this can be undone.
        self._editor.insertPlainText(self._questions.currentData().sql)
        self._remove.setVisible(self._saved() is not None)
        self._run()

    def _run(self) -> None:
        query = Query(self._editor.toPlainText().strip() or self._editor.placeholderText(), limit=SHOWN_ROWS)
        self._count.setText(tr("Asking…"))
        self._session.load(
            self, lambda services: services.insights.query(query), partial(self._show, query), self._refuse
        )

    def _show(self, query: Query, answer: QueryResult) -> None:
        self._query, self._names = query, answer.columns
        self._error.say("")
        self._export.show()
        self._empty.say(tr("No rows"), tr("Nothing in the history matches."))
        count = counted(len(answer.rows), tr("{} row"), tr("the first {} rows") if answer.more else tr("{} rows"))
        self._count.setText(" · ".join([count, *answer.notes]))
        self._table.set_rows([])
        self._table.set_columns([self._column(answer, place) for place in range(len(answer.columns))])
        self._table.set_rows(answer.rows)

    def _refuse(self, refusal: Exception) -> None:
        self._error.say(str(refusal))
        self._count.setText("")
        self._export.hide()
        self._empty.say(tr("No answer"), tr("Correct the question, then ask again."))
        self._table.set_rows([])

    def _column(self, answer: QueryResult, place: int) -> Column[list[Any]]:
        name, values = answer.columns[place], [line[place] for line in answer.rows[:50]]
        widest = max(map(self.fontMetrics().horizontalAdvance, [name, *(_cell(value).text for value in values)]))
        numeric = any(isinstance(value, int | float) for value in values)
        return Column(name, lambda line: _cell(line[place]), min(widest + 38, 380), right=numeric)

    def _open(self, line: list[Any]) -> None:
        named = dict(zip(self._names, line, strict=True))
        if run := named.get("execution_id") or named.get("run_id"):
            self._session.open("run", run=str(run), step_result=named.get("step_result_id"))

    def _exported(self) -> Callable[[Services], QueryResult]:
        query = replace(self._query, limit=MOST_ROWS)
        return lambda services: services.insights.query(query)

    def _ask_name(self) -> None:
        saved, sql = self._saved(), self._editor.toPlainText()
        dialog = Dialog(self, tr("Save the question"), tr("A saved question of the same name is replaced."))
        name = QLineEdit(saved.name if saved else "")
        dialog.body.addWidget(field(tr("Name"), name))

        def save() -> None:
            text = name.text().strip()
            dialog.submit(
                self._session, lambda services: services.insights.save_question(text, sql), lambda _: self.load(text)
            )

        dialog.add_button(tr("Save"), save)
        dialog.open()

    def _delete(self) -> None:
        if (question := self._saved()) is None:
            return

        def restore() -> None:
            self._session.call(
                self,
                lambda services: services.insights.save_question(question.name, question.sql),
                lambda _: self.load(),
            )

        def deleted(_: object) -> None:
            self.load()
            self._session.toast(tr("Deleted “{}”.").format(question.name), (tr("Undo"), restore))

        self._session.call(self, lambda services: services.insights.remove_question(question.name), deleted)


def _cell(value: Any) -> Cell:
    if isinstance(value, str) and (at := stored_time(value)):
        return Cell(moment(at.replace(tzinfo=UTC)), tip=f"{value} UTC")
    return Cell(brief(float(f"{value:.10g}") if isinstance(value, float) else value))
