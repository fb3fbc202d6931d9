"""A step's question about its data, with the rows concerned and a button for each answer."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from PySide6.QtWidgets import QCheckBox, QWidget

from tipeline.features.runs.requests import ResumeRequest
from tipeline.features.runs.schemas import RunChoice, RunQuestion, RunSummary
from tipeline.services import Services
from tipeline.ui.session import Session, Work
from tipeline.ui.text import tooltip, tr
from tipeline.ui.widgets import Button, Dialog, Label, ValueView, column, row

GoOn: TypeAlias = Callable[[Work[RunSummary]], object]
"""Carries out an answer. The work returns the run to follow, which is a new run after a preview or a retry."""

_ROWS_IN_SIGHT = 5
_CHARACTERS_ACROSS = 80


def choice_button(choice: RunChoice, on_click: Callable[[], object], longest: int) -> Button:
    is_long = len(choice.label) > longest
    button = Button(f"{choice.label[: longest - 1]}…" if is_long else choice.label, on_click=on_click)
    button.setAccessibleName(choice.label)
    button.setToolTip(tooltip(choice.label * is_long))
    return button


class DataQuestion(QWidget):
    """The rows and the answer buttons of a question. The owner shows the question's message."""

    def __init__(self, run: RunSummary, question: RunQuestion, go_on: GoOn, *, may_edit: bool = True) -> None:
        super().__init__()
        self._run, self._question, self._go_on = run, question, go_on
        self._for_all = QCheckBox(tr("Same answer for the rest of this run"))
        self._remember = QCheckBox(tr("Remember the answer in the step"))
        self._remember.setToolTip(tr("The step is changed, so that no later run asks"))
        self._remember.toggled.connect(self._follow_remember)
        self._buttons = [
            (choice, choice_button(choice, partial(self._choose, choice), _CHARACTERS_ACROSS))
            for choice in question.choices
        ]
        again = Button(tr("Look again"), "refresh", "text", lambda: go_on(self._look_again))
        again.setToolTip(tr("For when you have corrected the data"))
        answers = column(*(row(*line, None) for line in _in_lines([button for _, button in self._buttons])), spacing=6)
        self.setLayout(parts := column(answers, row(self._for_all, self._remember, None, again, spacing=18)))
        if not (may_edit and any(choice.params for choice in question.choices)):
            self._remember.hide()
        if question.rows:
            parts.insertWidget(0, _rows_view(question))

    def _follow_remember(self, remember: bool) -> None:
        self._for_all.setChecked(remember)
        self._for_all.setEnabled(not remember)
        for choice, button in self._buttons:
            button.setEnabled(bool(choice.params) or not remember)

    def _choose(self, choice: RunChoice) -> None:
        run, remember = self._run.identifier, self._remember.isChecked()
        request = ResumeRequest(choice=choice.key, for_all=self._for_all.isChecked(), question=self._question.key)
        self._go_on(
            lambda services: (services.runs.resume_and_remember if remember else services.runs.resume)(run, request)
        )

    def _look_again(self, services: Services) -> RunSummary:
        if self._question.rereads or self._run.preview:
            return services.runs.resume(self._run.identifier, ResumeRequest(question=self._question.key))
        return services.runs.retry(self._run.identifier)


class QuestionDialog(Dialog):
    """Asks a run's question in an app, whose user has no run page and does not edit steps."""

    def __init__(
        self, session: Session, parent: QWidget, run: RunSummary, then: Callable[[RunSummary], object] | None = None
    ) -> None:
        assert run.question
        super().__init__(parent, tr("“{}” has a question").format(run.workflow), width=680)

        def submit(work: Work[RunSummary]) -> None:
            self.submit(session, work, then)

        def stop() -> None:
            self.submit(session, lambda services: services.runs.cancel(run.identifier))

        self.body.addWidget(Label(" · ".join(filter(None, [run.question.item, run.question.message])), wrap=True))
        self._question = DataQuestion(run, run.question, submit, may_edit=False)
        self.body.addWidget(self._question)
        self.cancel.set_text(tr("Later"))
        self.add_button(tr("Cancel the run"), stop, "plain")

    def setVisible(self, visible: bool) -> None:
        super().setVisible(visible)
        self.cancel.setFocus()  # The dialog opens by itself, so a key that was meant for the app must not answer it.

    def set_busy(self, busy: bool) -> None:
        super().set_busy(busy)
        self._question.setEnabled(not busy)


def asks_about_data(run: RunSummary | None) -> bool:
    return bool(run and run.status == "paused" and run.question and run.question.kind == "data")


def _in_lines(buttons: list[Button]) -> list[list[Button]]:
    lines: list[list[Button]] = [[]]
    for button in buttons:
        if sum(len(each.text()) + 5 for each in lines[-1]) + len(button.text()) > _CHARACTERS_ACROSS:
            lines.append([])
        lines[-1].append(button)
    return lines


def _rows_view(question: RunQuestion) -> ValueView:
    """Returns a table of the question's rows. In a low window, the table shrinks to leave room for the buttons."""
    view = ValueView(tr("The rows concerned"))
    table = view.table
    table.setProperty("boxed", True)
    view.set_value(question.rows)
    table.ensurePolished()
    line = table.verticalHeader().defaultSectionSize()
    edges = table.horizontalHeader().height() + table.horizontalScrollBar().sizeHint().height() + 2 * table.frameWidth()
    view.setMinimumHeight(line + edges)
    view.setMaximumHeight(line * min(len(question.rows), _ROWS_IN_SIGHT) + edges)
    return view
