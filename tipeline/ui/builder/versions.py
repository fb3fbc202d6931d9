"""The Versions tab: what each save changed, step by step, and the way back to it."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from tipeline.features.workflows.schemas import VersionRow
from tipeline.services import Services
from tipeline.ui.builder.drafts import Drafts
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.sentences import SentenceWord, condition_words, plain_text, value_words
from tipeline.ui.builder.step_painter import paint_words
from tipeline.ui.fields.editor import ValueChoice
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import Button, Card, Cell, Column, EmptyState, Look, Table, column, confirm, row
from tipeline.workflow.diff import Difference

_LONG_START = 20
_PIECES = {True: r"\S+\s*|\s+", False: r".+"}
"""Text is compared word by word, and a chip as a whole."""


class DifferenceLine(NamedTuple):
    look: Look | None
    name: str
    field: str = ""
    before: list[SentenceWord] = []
    after: list[SentenceWord] = []


class VersionsTab(QWidget):
    def __init__(self, editor_state: EditorState, drafts: Drafts) -> None:
        super().__init__()
        self._state, self._drafts = editor_state, drafts
        self._listed: tuple[str, int] | None = None
        self._versions: Table[VersionRow] = Table(
            tr("Versions"), [Column(tr("Version"), _version_cell)], row_height=56, header=False
        )
        self._versions.selected.connect(self._compare)
        self._versions.rows.loaded.connect(self._choose_newest)
        listing = Card("", self._versions)
        listing.setFixedWidth(210)
        self._mode = ValueChoice(
            tr("Comparison"), [(False, tr("What this version changed")), (True, tr("What has changed since"))]
        )
        self._mode.setFixedWidth(220)
        self._mode.activated.connect(self._compare)
        self._restore = Button(tr("Restore this version"), "backup-restore", on_click=self._ask_to_restore)
        self._changes = Table(tr("Differences"), difference_columns(), row_height=56)
        self._changes.set_empty(EmptyState("equal", tr("No differences")))
        right = column(row(self._mode, None, self._restore), Card("", self._changes), spacing=10)
        self.setLayout(row(listing, right, spacing=14, margins=(18, 14, 18, 14)))
        drafts.status_changed.connect(self._follow)

    def showEvent(self, event: object) -> None:
        self._follow()

    def _choose_newest(self) -> None:
        if self._versions.current() is None:
            self._versions.selectRow(0)

    def _follow(self) -> None:
        task = self._state.task
        if not task or not self.isVisible():
            return
        if self._listed != (task.identifier, task.revision):
            self._listed = (task.identifier, task.revision)
            self._versions.clearSelection()
            self._versions.set_source(
                self._state.session, lambda services, at, most: services.workflows.versions(task.identifier, at, most)
            )
        if self._drafts.is_draft:
            self._mode.set_value(True)
        self._compare()

    def _compare(self, *_: object) -> None:
        model, index = self._versions.rows, self._versions.currentIndex()
        version, task = model.row(index.row()) if index.isValid() else None, self._state.task
        self._restore.setEnabled(version is not None and (not version.current or self._drafts.is_draft))
        if version is None or task is None:
            return
        since, document, number = self._mode.value(), self._state.document, version.number

        def compare(services: Services) -> list[Difference]:
            own = services.workflows.version(task.identifier, number)
            if since:
                return services.workflows.compare(own, document)
            return services.workflows.compare(
                services.workflows.version(task.identifier, number - 1) if number > 1 else own | {"pipeline": {}}, own
            )

        wordings = self._state.library.wordings()
        self._state.session.load(
            self,
            compare,
            lambda found: self._changes.set_rows([line for d in found for line in difference_lines(d, wordings)]),
        )

    def _ask_to_restore(self) -> None:
        if version := self._versions.current():
            text = tr("It is saved as a new version, so the others stay. Schedules will run it from now on.")
            text += f" {tr('It replaces your draft.')}" if self._drafts.is_draft else ""
            title = tr("Restore version {}?").format(version.number)
            confirm(self, title, text, tr("Restore"), partial(self._drafts.restore, version.number), "primary")


def _version_cell(version: VersionRow) -> Cell:
    title = (tr("Version {} · in use") if version.current else tr("Version {}")).format(version.number)
    note = " · ".join(filter(None, [moment(version.created_at), version.note]))
    return Cell(title, note, strong=True, tip=note)


def difference_columns() -> list[Column[DifferenceLine]]:
    return [
        Column(tr("Change"), lambda line: Cell(line.look.text, badge=line.look) if line.look else Cell(), 124),
        Column(tr("Step"), lambda line: Cell(line.name, line.field, strong=True), share=2),
        Column(tr("Before and after"), _values_cell, share=3),
    ]


def difference_lines(difference: Difference, wordings: dict[str, str]) -> Iterator[DifferenceLine]:
    look = {
        "added": Look(tr("Added"), "good", "plus"),
        "removed": Look(tr("Removed"), "bad", "minus"),
        "changed": Look(tr("Changed"), "accent", "pencil-outline"),
        "moved": Look(tr("Moved"), "warn", "swap-vertical"),
    }[difference.kind]
    labels = {
        "when": tr("Only if"),
        "onError": tr("If this step fails"),
        "destination": tr("Call the result"),
        "disabled": tr("Off"),
    }
    wordings = wordings | {
        "nextItem": tr("go to the next item"),
        "continue": tr("carry on"),
        "throw": tr("stop the run"),
    }

    def words(key: str, value: Any) -> list[SentenceWord]:
        if value is None:
            return [SentenceWord(tr("not set"))]
        if key in ("when", "params.where"):
            return list(condition_words(value))
        is_worded = key in ("onError", "params.operator", "params.identifier")
        return list(value_words(wordings.get(str(value), value) if is_worded else value))

    if not difference.fields:
        yield DifferenceLine(look, difference.name, tr("Input or variable") if difference.subject == "variable" else "")
    for key, label, before, after in ((f.key, f.label, f.before, f.after) for f in difference.fields):
        yield DifferenceLine(
            look,
            difference.name,
            labels.get(key, label),
            *_from_first_difference(words(key, before), words(key, after)),
        )


def _from_first_difference(before: list[SentenceWord], after: list[SentenceWord]) -> list[list[SentenceWord]]:
    """Cuts off a long shared beginning, since the two texts would otherwise look the same in a cell."""
    sides = [
        [
            SentenceWord(piece, word.style)
            for word in words
            for piece in re.findall(_PIECES[word.style == "text"], word.text)
        ]
        for words in (before, after)
    ]
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(*sides, strict=False)))
    is_long = len(plain_text(sides[0][:shared])) > _LONG_START and shared > 1
    return [[SentenceWord("… "), *side[shared - 1 :]] for side in sides] if is_long else [before, after]


def _values_cell(line: DifferenceLine) -> Cell:
    def paint(painter: QPainter, box: QRect) -> None:
        paint_words(
            painter, QRect(box.left(), box.top() + 8, box.width(), 18), [SentenceWord(f"{tr('Was')}  "), *line.before]
        )
        paint_words(
            painter,
            QRect(box.left(), box.top() + 29, box.width(), 18),
            [SentenceWord(f"{tr('Now')}  "), *line.after],
            "text",
        )

    text = f"{plain_text(line.before)} → {plain_text(line.after)}"
    return Cell(text, paint=paint, tip=text) if line.before or line.after else Cell()
