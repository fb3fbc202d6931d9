"""The top of a run's page: how far it got, and the question that it waits on."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox

from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.schemas import PREVIEWED, RESTORED, RunQuestion, RunResult, RunSummary
from tipeline.ui.runs.changes import summarize
from tipeline.ui.runs.commands import RunCommands
from tipeline.ui.runs.item_strip import ItemStrip
from tipeline.ui.runs.questions import DataQuestion
from tipeline.ui.runs.words import progress
from tipeline.ui.text import brief, number, tr
from tipeline.ui.widgets import (
    Button,
    Card,
    Dialog,
    IconTile,
    Label,
    Notice,
    ValueView,
    clear,
    column,
    restyle,
    row,
    scrolling,
)

_MOST_WARNINGS = 3
_LONGEST_WARNING = 1500
_MOST_OUTPUTS = 4


class SummaryCard(Card):
    def __init__(self) -> None:
        super().__init__(margins=(16, 11, 16, 11))
        self._headline = Label("", "heading", elide=True)
        self._facts = Label("", "muted", elide=True)
        self._notice = Notice()
        self._advice = Notice("accent")
        self._warnings: list[str] = []
        self._more = Button("", kind="text", on_click=self._show_warnings)
        self._more.hide()
        self.strip = ItemStrip()
        self.strip.hide()
        top = row(self._headline, self._facts, None, self._more, spacing=4)
        self.body.addLayout(column(top, self.strip, self._notice, self._advice, spacing=10))

    def show_result(self, result: RunResult, outputs: dict[str, Any], advice: str) -> None:
        run = result.summary
        changes = summarize(result.file_counts or result.change_counts, run.preview)
        facts: list[str | None]
        if run.status == "pending":
            headline, facts = run.current_step or tr("Waiting for its turn"), []
        elif run.status in ACTIVE:
            headline, facts = progress(run), [run.current_step and tr("now at “{}”").format(run.current_step)]
        elif run.preview and run.status == "paused":
            headline, facts = tr("Nothing was changed."), [tr("The preview goes on once you have answered.")]
        elif run.preview:
            headline, facts = tr("Nothing was changed."), [f"{changes} {progress(run)}"]
        else:
            results = [f"{name}: {text[:60]}" for name, value in outputs.items() if (text := brief(value))][
                :_MOST_OUTPUTS
            ]
            headline, facts = progress(run), [tr("file changes undone") if run.undone else changes, *results]
        self._headline.setText(headline)
        said = "".join(f" · {fact}" for fact in facts if fact).strip()
        self._facts.setText(said.removeprefix("· ") if headline.endswith(".") else said)
        self._advice.say(advice)
        trouble = _trouble(result)
        restyle(self._notice, tone="bad" if trouble else "warn")
        self._notice.say(trouble or "\n".join(warning[:300] for warning in result.warnings[:_MOST_WARNINGS]))
        self._warnings = result.warnings
        unshown = len(result.warnings) - (0 if trouble else _MOST_WARNINGS)
        self._more.set_text(tr("All warnings ({})").format(number(len(result.warnings))))
        self._more.setVisible(unshown > 0)

    def _show_warnings(self) -> None:
        dialog = Dialog(self.window(), tr("Warnings"), width=760)
        lines = column(*(Label(warning[:_LONGEST_WARNING], wrap=True) for warning in self._warnings), None, spacing=10)
        dialog.body.addWidget(listed := scrolling(lines), 1)
        listed.setMinimumHeight(260)
        dialog.cancel.set_text(tr("Close"))
        dialog.open()


def _trouble(result: RunResult) -> str:
    """Returns what stopped the run, if no step's panel shows that."""
    if result.status == "interrupted":
        return tr("The run was cut off, as by a power cut or by closing the program. What it had finished is kept.")
    stopped_in_step = any(failure.step_result and failure.handled == "stopped" for failure in result.failures)
    return (result.summary.error or "")[:600] if result.status == "failed" and not stopped_in_step else ""


class QuestionCard(Card):
    def __init__(self, commands: RunCommands) -> None:
        super().__init__(margins=(16, 10, 16, 10))
        self._commands = commands
        self._shown: tuple[str, int, RunQuestion] | None = None
        restyle(self, asking=True)
        self.hide()

    def show_run(self, run: RunSummary | None) -> None:
        asked = (run.identifier, run.attempt, run.question) if run and run.question and run.status == "paused" else None
        if asked != self._shown:
            self._shown = asked
            clear(self.body)
            self.setVisible(bool(asked))
            if run and asked:
                self._ask(run, asked[2])

    def _ask(self, run: RunSummary, question: RunQuestion) -> None:
        commands = self._commands
        titles = {
            "approval": tr("Approval is needed"),
            "unknown": tr("Did this step get through?"),
            "changed": tr("This step was done before"),
            "stale": tr("Something has changed in the meantime"),
            "labels": tr("The items are not the same as before"),
            "data": tr("A question about the data"),
        }
        if question.key == PREVIEWED:
            titles["stale"] = tr("Something has changed since the preview")
        if question.key == RESTORED:
            titles["stale"] = tr("Check this before the run goes on")
        place = " · ".join(filter(None, [question.step, question.item]))
        title = row(Label(titles[question.kind], "heading"), Label(place, "muted", elide=True), None)
        words = column(title, Label(question.message, wrap=True), spacing=3)
        icon = "account-check-outline" if question.kind == "approval" else "help-circle-outline"
        tile = IconTile(icon)
        line = row(column(tile, None) if question.kind == "data" else tile, 4, words)
        line.setStretch(2, 1)
        if question.kind == "approval":
            line.addWidget(Button(tr("Reject"), on_click=lambda: commands.decide(run, False)))
            line.addWidget(Button(tr("Approve"), kind="primary", on_click=lambda: commands.decide(run, True)))
        elif question.kind == "data":
            words.addSpacing(6)
            words.addWidget(DataQuestion(run, question, partial(commands.go_on, run)))
        elif question.kind == "labels":
            line.addWidget(
                Button(tr("Go on with these"), kind="primary", on_click=lambda: commands.answer(run, "retry"))
            )
        elif question.key == PREVIEWED:
            line.addWidget(Button(tr("Run all the same"), on_click=lambda: commands.answer(run, "skip")))
            line.addWidget(Button(tr("Preview again"), kind="primary", on_click=lambda: commands.preview_again(run)))
        elif question.key == RESTORED:
            line.addWidget(Button(tr("Go on all the same"), on_click=lambda: commands.answer(run, "skip")))
        elif question.kind == "stale":
            line.addWidget(Button(tr("Go on all the same"), on_click=lambda: commands.answer(run, "skip")))
            line.addWidget(Button(tr("Retry with fresh data"), kind="primary", on_click=lambda: commands.retry(run)))
        else:
            same = QCheckBox(tr("Same answer for the rest"))
            line.addWidget(same)
            line.addWidget(Button(tr("Skip it"), on_click=lambda: commands.answer(run, "skip", same.isChecked())))
            line.addWidget(Button(tr("Run it again"), on_click=lambda: commands.answer(run, "retry", same.isChecked())))
        self.body.addLayout(line)
        if question.lines:
            lines = ValueView(tr("Details"))
            lines.set_value("\n".join(question.lines))
            lines.setFixedHeight(min(len(question.lines), 5) * self.fontMetrics().lineSpacing() + 24)
            self.body.addLayout(row(32, lines))
