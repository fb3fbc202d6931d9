"""Components that only show something: a text, a figure, a message and progress."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QProgressBar

from tipeline.app_document.data import entries
from tipeline.features.run_status import ACTIVE
from tipeline.sdk import display, is_empty, to_number
from tipeline.sdk.by_meaning import SIGNS, comparison, is_true
from tipeline.ui.apps.components.base import View
from tipeline.ui.apps.components.formats import formatted
from tipeline.ui.runs.questions import asks_about_data
from tipeline.ui.runs.words import progress, run_look
from tipeline.ui.text import moment, tooltip, tr
from tipeline.ui.widgets import Badge, Button, Label, Markdown, Notice, column, restyle, row, status_look

TONES = {"success": "good", "warning": "warn", "error": "bad", "info": "accent"}
_COLOURS = {"green": "good", "amber": "warn", "red": "bad", "blue": "accent", "gray": "neutral"}


class TextView(View):
    framed = False

    def build(self) -> QLayout:
        self._text = Markdown()
        return column(self._text)

    def present(self) -> None:
        self._text.setPlainText(content := self.text("content"))
        if content and is_true(self.props.get("markdown", True)):
            self._text.set_text(self.page.values.markdown(display(self.component.props["content"])))
        self._text.setAccessibleName(self._text.toPlainText()[:200])


class FigureView(View):
    def build(self) -> QLayout:
        self._label, self._figure = Label("", "muted", elide=True), Label("", "figure", elide=True)
        return column(None, self._label, self._figure, None, spacing=2)

    def present(self) -> None:
        value = self.props.get("value")
        form = self.text("format", "number" if type(value) in (int, float) and not self.text("currency") else "")
        self._label.setText(self.title)
        self._figure.setText(formatted(value, form, self.text("currency")) or "–")
        self._figure.setToolTip(tooltip(self._figure.text()))
        restyle(self._figure, ink="faint" if is_empty(value) else "")
        for rule in entries(self.props.get("colorRules"), "value") if not is_empty(value) else ():
            if (sign := display(rule.get("operator") or ">")) in SIGNS and comparison(sign)(value, rule["value"]):
                restyle(self._figure, ink=_COLOURS.get(display(rule.get("color") or "green"), ""))
                break


class AlertView(View):
    framed = False

    def build(self) -> QLayout:
        self._message = Notice()
        return column(self._message)

    def present(self) -> None:
        restyle(self._message, tone=TONES.get(self.text("variant"), "accent"))
        self._message.say(self.text("message"))


class ProgressView(View):
    """Shows the progress of a runnable, or else a value out of `max`."""

    margins = (16, 6, 16, 8)

    def build(self) -> QLayout:
        self._badge, self._words = Badge(), Label("", "muted", elide=True)
        self._label = Label("", "strong")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName(tr("Progress"))
        self._stop = Button(tr("Stop"), kind="text", on_click=lambda: self.page.attempts.stop(self.text("runnable")))
        self._reason = Label("", "error", wrap=True)
        self._reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._answer = Button(
            tr("Answer"), kind="primary", on_click=lambda: self.page.attempts.ask(self.text("runnable"))
        )
        top = row(self._label, self._badge, self._words, self._answer, self._stop)
        top.setStretch(2, 1)
        return column(None, top, self._bar, self._reason, None, spacing=7)

    def present(self) -> None:
        self._label.say(self.heading)
        self.follow_runs()
        if not self.text("runnable"):
            whole = to_number(self.props["max"] if self.text("max") else 100)
            share = to_number(self.props.get("value") or 0) / whole if whole else 0
            self._words.setText(formatted(share, "percent"))
            self._fill(share, "accent")

    def follow_runs(self) -> None:
        attempt = self.page.attempts.shown.get(name := self.text("runnable"))
        run, running = attempt.outcome.run if attempt else None, self.page.attempts.is_running(name)
        error = attempt.outcome.error if attempt else None
        look = run_look(run) if run else status_look("pending") if running else None
        look = status_look("failed") if error and (not run or run.status == "success") else look
        self._badge.set_look(look)
        self._badge.setVisible(bool(look))
        self._stop.setVisible(bool(run and running))
        self._answer.setVisible(asks_about_data(run))
        self._reason.say(reason := error or " ".join(attempt.outcome.notes if attempt else ()))
        self._reason.setToolTip(tooltip(reason))
        self._bar.setHidden(bool(reason))
        if not name:
            return
        if run is None:
            self._words.setText("" if look else tr("Not started yet"))
        elif run.status in ACTIVE:
            self._words.setText(progress(run) if run.items else tr("Working…"))
        elif run.status == "paused" and run.question:
            self._words.setText(run.question.message)
        else:
            facts = [progress(run) if run.items else "", moment(run.finished_at or run.started_at)]
            self._words.setText(" · ".join(filter(None, facts)))
        if running:
            items = run.items if run else None
            self._fill((items.done + items.failed) / items.total if items and items.total else None, "accent")
        else:
            self._fill(1 if attempt and attempt.ended and run else 0, look.tone if look else "accent")

    def _fill(self, share: float | None, tone: str) -> None:
        """Fills the bar to `share`. None shows a busy bar, for work of unknown length."""
        self._bar.setRange(0, 0 if share is None else 1000)
        self._bar.setValue(round(1000 * min(max(share or 0, 0), 1)))
        restyle(self._bar, ink=tone)
