"""The panel beside a run's steps: what happened in one of them, and what to do about it."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from tipeline.features.runs.history.lookup import FIRST
from tipeline.features.runs.history.step_pages import Detail, RunVariable
from tipeline.features.runs.schemas import ChangeRow, FailureRow
from tipeline.ui.runs.changes import written_files
from tipeline.ui.runs.lines import line_look, outcome_cell
from tipeline.ui.text import brief, duration, moment, tr
from tipeline.ui.theme import Tone
from tipeline.ui.widgets import (
    Badge,
    Button,
    Card,
    Cell,
    Column,
    Disclosure,
    EmptyState,
    IconTile,
    Label,
    Look,
    Notice,
    Table,
    ValueView,
    clear,
    column,
    holding,
    row,
    scrolling,
)
from tipeline.ui.widgets.dialogs import open_folder
from tipeline.ui.widgets.values import value_cell

_MOST_FIELDS = 40
_MOST_FILES = 8
_LONGEST_TITLE, _LONGEST_TEXT = 120, 1500


class DetailPanel(Card):
    access_wanted = Signal(str)
    """Carries the workflow whose step was refused a permission."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Details"))
        self._parts = column(spacing=14, margins=(16, 12, 16, 12))
        self._shown: object = None
        self.body.addWidget(scrolling(self._parts))
        self.show_nothing()

    def show_nothing(self) -> None:
        if self._begin("nothing"):
            text = tr("Choose a step or an item to see its result, or why it failed.")
            self._parts.addWidget(EmptyState("cursor-default-click-outline", tr("Details"), text))

    def show_written(self, changes: list[ChangeRow]) -> None:
        if not (files := written_files(changes)):
            self.show_nothing()
        elif self._begin(files):
            columns: list[Column[PurePath]] = [
                Column(tr("File"), lambda file: Cell(file.name, str(file.parent), tip=str(file))),
                Column("", lambda _: Cell(tr("Open its folder"), button="folder-outline"), 52),
            ]
            table = Table(tr("Files written"), columns, row_height=52, header=False)
            table.setProperty("boxed", True)
            table.set_rows(files[:_MOST_FILES])
            table.fit_height()
            table.opened.connect(lambda file: open_folder(file.parent))
            is_cut = len(files) > _MOST_FILES or len(changes) >= FIRST
            more = tr("The first few. The rest are under Changes.") * is_cut
            self._parts.addLayout(
                _head("file-check-outline", "good", tr("What it wrote"), more or tr("A click opens the folder."), None)
            )
            self._parts.addLayout(column(table, None), 1)

    def show_variable(self, variable: RunVariable) -> None:
        if self._begin(variable):
            self._parts.addLayout(_head("variable", "accent", variable.name, tr("As the run left it"), None))
            self._add_value(tr("Value"), variable.value)

    def show_step(self, detail: Detail, edit: Callable[[], object] | None, explain: Callable[[], object]) -> None:
        if not self._begin(detail):
            return
        line, failure, look = detail.line, detail.failure, line_look(detail.line)
        place = [detail.number and tr("Step {}").format(detail.number), line.item and tr("item {}").format(line.item)]
        if failure:
            look = (
                Look(tr("Data problem"), "warn") if failure.type == "Business" else Look(tr("Technical problem"), "bad")
            )
        tone = line_look(line).tone
        self._parts.addLayout(_head(line_look(line).icon, tone, line.name, " · ".join(filter(None, place)), look))
        if failure:
            self._add_failure(failure, detail.item_value)
        else:
            self._add_text(tr("When"), " · ".join(filter(None, [moment(line.started_at), duration(line.seconds)])))
            if line.message or line.passes or line.note or line.size is not None:
                self._add_text(tr("Outcome"), outcome_cell(line).text)
            if line.note and line.note not in ("cached", "earlier"):
                self._add_text(tr("Not read as data"), line.note)
        for warning in line.warnings[:5]:
            self._parts.addWidget(notice := Notice("warn"))
            notice.say(warning[:_LONGEST_TEXT])
        has_result = not failure and line.result is not None
        if has_result:
            self._add_value(tr("Result"), line.result)
        self._parts.addWidget(_technical_details(detail))
        buttons = [Button(tr("Edit this step"), "pencil-outline", on_click=edit)] if edit else []
        buttons += [Button(tr("Explain"), "message-text-outline", on_click=explain)] if failure else []
        if buttons:
            self._parts.addLayout(row(*buttons, None))
        self._parts.addStretch(0 if has_result else 1)

    def _begin(self, shown: object) -> bool:
        if shown == self._shown:
            return False
        self._shown = shown
        clear(self._parts)
        return True

    def _add_failure(self, failure: FailureRow, item: Any) -> None:
        details = failure.details
        afterwards = {
            "stopped": tr("The run stopped here."),
            "continued": tr("The run went on with the next step."),
            "fallback": tr("The steps that stand in for this one were run."),
            "next_item": tr("The run went on with the next item."),
        }
        self._add_text(tr("What happened"), failure.message)
        self._add_text(tr("Why"), "" if details.root_cause in failure.message else details.root_cause)
        self._add_text(tr("What to do"), details.suggested_fix)
        if details.exception == "NotAllowed":
            allow = Button(
                tr("Allow it…"), "shield-check-outline", on_click=lambda: self.access_wanted.emit(details.origin)
            )
            self._parts.addLayout(row(allow, None))
        self._add_text(tr("Afterwards"), afterwards.get(failure.handled or "", ""))
        if isinstance(item, dict) and item:
            self._parts.addLayout(column(Label(tr("The item"), "caption"), _fields(item, details.columns), spacing=5))
        else:
            self._add_text(tr("The item"), brief(item))

    def _add_text(self, title: str, text: str) -> None:
        if text:
            self._parts.addLayout(column(Label(title, "caption"), Label(text[:_LONGEST_TEXT], wrap=True), spacing=5))

    def _add_value(self, title: str, value: Any) -> None:
        view = ValueView(title)
        view.set_value(value)
        view.setMinimumHeight(140)
        view.table.setProperty("boxed", True)
        view.text.setProperty("flat", False)
        self._parts.addLayout(column(Label(title, "caption"), view, spacing=5), 1)


def _head(icon: str, tone: Tone, title: str, place: str, look: Look | None) -> QLayout:
    words = column(Label(title[:_LONGEST_TITLE], "heading", wrap=True), Label(place, "small", wrap=True), spacing=1)
    head = row(IconTile(icon, tone), words, Badge(look and look._replace(icon="")), spacing=10)
    head.setStretch(1, 1)
    return head


def _fields(item: dict[str, Any], at_fault: list[str]) -> QWidget:
    def tinted(cell: Cell, name: str) -> Cell:
        cell.ground = "bad_soft" if name in at_fault else ""
        return cell

    columns: list[Column[str]] = [
        Column(tr("Column"), lambda name: tinted(Cell(name, token="muted"), name), share=2),
        Column(tr("Value"), lambda name: tinted(value_cell(item[name]), name), share=3),
    ]
    table = Table(tr("The item"), columns, row_height=34, header=False)
    table.setProperty("boxed", True)
    table.set_rows(list(item)[:_MOST_FIELDS])
    table.fit_height()
    return table


def _technical_details(detail: Detail) -> QWidget:
    facts = {tr("Action"): detail.line.action}
    if failure := detail.failure:
        details = failure.details
        facts |= {
            tr("Error"): details.exception or "",
            tr("Path"): details.step_path or "",
            tr("In the workflow"): details.subflow or "",
            tr("Line"): str(details.line or ""),
            tr("Retries"): str(details.retries or ""),
            tr("Screenshot"): details.screenshot,
        }
    text = "\n".join(f"{name}: {fact}" for name, fact in facts.items() if fact)
    return Disclosure(tr("Technical details"), holding(column(Label(text, "small", wrap=True))))
