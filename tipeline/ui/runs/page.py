"""One run: what it did, what failed and why, and the ways to go on. It follows a run that is under way."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent

from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.history.step_pages import Detail, RunVariable, StepLine, Strip
from tipeline.features.runs.previews import PreviewStanding
from tipeline.features.runs.schemas import RunResult
from tipeline.services import Services
from tipeline.ui.page import BasePage
from tipeline.ui.runs.commands import RunCommands
from tipeline.ui.runs.panel import DetailPanel
from tipeline.ui.runs.summary import QuestionCard, SummaryCard
from tipeline.ui.runs.tabs import RunTabs
from tipeline.ui.runs.words import how_started, preview_advice, retry_text, run_look
from tipeline.ui.session import Session
from tipeline.ui.text import duration, moment, tr
from tipeline.ui.widgets import Badge, Button, Card, Label, Look, row
from tipeline.workflow.problems import UserError

_TICK_MS = 1000
_STEPS_PER_MS = 150
_ROOMY = 1100


class _Content(NamedTuple):
    result: RunResult
    strip: Strip
    outputs: dict[str, Any]
    """The run's outputs by label. A stopped run has none, since its variables hold starting or half-done values."""
    is_outdated: bool
    earlier_stands: bool
    """Whether this is an undone retry, and the file changes of the run before it can still be undone."""
    standing: PreviewStanding | None
    """Whether the preview can be run for real. Set only for a preview that has ended."""


def _read(run: str, services: Services) -> _Content:
    result = services.runs.get(run)
    labels = (
        services.run_details.result_labels(run) if result.outputs and result.status in ("success", "partial") else {}
    )
    outputs = {label: result.outputs.get(name) for name, label in labels.items()}
    is_outdated = result.can_resume and result.can_retry and services.run_details.is_outdated(run)
    earlier_stands = bool(result.summary.undone and result.retry_of and services.runs.get(result.retry_of).can_undo)
    is_previewed = result.summary.preview and result.summary.task and result.status not in (*ACTIVE, "paused")
    standing = services.previews.standing(run) if is_previewed else None
    return _Content(result, services.run_details.strip(run), outputs, is_outdated, earlier_stands, standing)


def _advice(content: _Content) -> str:
    if content.standing:
        return preview_advice(content.standing)
    if content.earlier_stands:
        return tr(
            "Only the retry is undone: the files are as the earlier run left them. "
            "Undo that run too before you run again, or its work is done twice."
        )
    changed = tr("The workflow has been changed since this run. Retry uses the change, and Resume does not.")
    return changed * content.is_outdated


class RunPage(BasePage):
    topics = {"runs", "tasks"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, "")
        self._commands = RunCommands(
            session, self, lambda new: session.open("run", run=new.identifier, inputs=self._inputs)
        )
        self._run = ""
        self._inputs: dict[str, Any] = {}
        self._result: RunResult | None = None
        self._chosen: str | None = None
        """The key of the line that the panel is about; empty while it shows a variable."""
        self._canceling = self._is_outdated = self._earlier_stands = False
        self._standing: PreviewStanding | None = None
        self._tick = QTimer(self, singleShot=True)  # A slow step sends no notices, yet its bar grows.
        self._tick.timeout.connect(self.refresh_if_shown)
        self.header.lead_back(tr("Runs"), lambda: session.open("runs"))
        self._preview, self._status, self._facts = Badge(), Badge(), Label("", "small", elide=True)
        for note in (self._preview, self._status, self._facts):
            self.header.notes.addWidget(note)
        self._buttons = self._make_buttons()
        self._buttons["resume"].setToolTip(tr("Go on from where it stopped, with the workflow as it was then"))
        self._buttons["retry"].setToolTip(tr("Do what is left in a new run, with today’s workflow and data"))
        self.header.add(*self._buttons.values())
        self._summary, self._question = SummaryCard(), QuestionCard(self._commands)
        self._tabs, self._panel = RunTabs(session), DetailPanel()
        self._panel.access_wanted.connect(self._allow)
        self._summary.strip.picked.connect(self._reveal_item)
        self._tabs.line_chosen.connect(self._choose_line)
        self._tabs.variable_chosen.connect(self._choose_variable)
        lower = row(Card("", self._tabs), self._panel, spacing=16)
        lower.setStretch(0, 1)
        self.body.addWidget(self._question)
        self.body.addWidget(self._summary)
        self.body.addLayout(lower, 1)

    def enter(self, run: str, step_result: int | None = None, inputs: dict[str, Any] | None = None) -> None:
        """Shows a run. `inputs` are the values that the run was started with, to offer for the next run."""
        self._run, self._inputs, self._result, self._chosen = run, inputs or {}, None, None
        self._canceling = False
        self.slow_down(0)
        for button in self._buttons.values():
            button.hide()
        self._question.show_run(None)
        self._panel.show_nothing()
        self._tabs.show_run(run)
        if step_result:
            self._explain(f"a{step_result}", reveal=True)

    def refresh(self) -> None:
        self.session.load(self, partial(_read, self._run), partial(self._show, self._run), self._give_up)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._panel.setFixedWidth(max(round(self.width() * 0.32), 300))
        self._fit_buttons()

    def _give_up(self, refusal: UserError) -> None:
        if self.isVisible():
            self.session.refuse(refusal)
            self.session.open("runs")

    def _make_buttons(self) -> dict[str, Button]:
        def button(text: str, icon: str, do: Callable[[RunResult], object]) -> Button:
            return Button(text, icon, on_click=lambda: self._result and do(self._result))

        commands = self._commands
        return {
            "report": button(tr("Copy report"), "content-copy", lambda result: commands.copy_report(result.summary)),
            "undo": button(tr("Undo file changes"), "undo", lambda result: commands.undo(result)),
            "earlier": button(
                tr("Open the earlier run"), "arrow-left", lambda result: self.session.open("run", run=result.retry_of)
            ),
            "newer": button(
                tr("Open the retry"), "arrow-right", lambda result: self.session.open("run", run=result.retried_by)
            ),
            "cancel": button(tr("Cancel the run"), "stop", self._cancel),
            "again": button(tr("Run again"), "play", lambda result: commands.run_again(result, self._inputs)),
            "real_run": button(tr("Open the real run"), "arrow-right", lambda _: self._open_real_run()),
            "preview": button(
                tr("Preview again"), "eye-outline", lambda result: commands.preview_again(result.summary)
            ),
            "real": button(tr("Run for real"), "play", lambda result: commands.run_for_real(result.summary)),
            "retry": button(tr("Retry"), "refresh", lambda result: commands.retry(result.summary)),
            "resume": button(tr("Resume"), "play", lambda result: commands.resume(result.summary, result.failures)),
        }

    def _show(self, asked_for: str, content: _Content) -> None:
        if asked_for != self._run:
            return
        before, (result, strip, outputs, self._is_outdated, self._earlier_stands, self._standing) = (
            self._result,
            content,
        )
        self._result, run = result, result.summary
        if before and before.summary.attempt != run.attempt:
            self._chosen = None
            self._panel.show_nothing()
        self.header.title.setText(run.workflow)
        self._preview.set_look(Look(tr("Preview"), "accent", "eye-outline") if run.preview else None)
        self._preview.setVisible(run.preview)
        self._status.set_look(run_look(run))
        attempt = run.attempt > 1 and tr("attempt {}").format(run.attempt)
        facts = (moment(run.started_at), how_started(run), duration(run.duration_seconds), attempt)
        self._facts.setText(" · ".join(fact for fact in facts if fact))
        self._summary.show_result(result, outputs, _advice(content))
        self._summary.strip.show_strip(strip)
        self._question.show_run(run)
        self._tabs.show_result(result, outputs)
        self._offer(result)
        if result.status in ACTIVE:
            rest = min(run.step_count // _STEPS_PER_MS, 5000)  # Watching a long run must not slow it down.
            self.slow_down(rest)
            self._tick.start(_TICK_MS + rest)
        is_over = result.status not in ACTIVE
        has_just_ended = is_over and (not before or before.summary.finished_at != run.finished_at)
        if self._chosen:
            self._explain(self._chosen)
        elif self._chosen is None and is_over:
            self._explain(None, reveal=has_just_ended)
            if has_just_ended and run.preview and result.changes and not run.failure_count:
                self._tabs.show_changes()

    def _offer(self, result: RunResult) -> None:
        run, standing = result.summary, self._standing
        is_open = run.status in (*ACTIVE, "paused")
        self._canceling &= run.status in ACTIVE
        resume = result.can_resume and not is_open
        offered = {
            "report": not is_open,
            "undo": result.can_undo,
            "earlier": self._earlier_stands,
            "newer": bool(result.retried_by),
            "cancel": is_open,
            "again": bool(run.task) and not (run.preview or is_open or resume or result.can_retry or result.retried_by),
            "real_run": bool(standing and standing.real_run),
            "preview": bool(standing and (standing.obstacle or standing.is_outdated)),
            "real": bool(standing and not standing.obstacle),
            "retry": result.can_retry and not is_open,
            "resume": resume,
        }
        self._buttons["cancel"].set_text(tr("Stop at once") if self._canceling else tr("Cancel the run"))
        self._buttons["retry"].set_text(retry_text(run))
        preferred = ("retry", "resume") if self._is_outdated else ("resume", "retry", "earlier", "again")
        primary = next((name for name in (*preferred, "real_run", "real", "preview") if offered[name]), None)
        for name, button in self._buttons.items():
            button.setVisible(offered[name])
            button.set_kind("primary" if name == primary else "plain")
        self._fit_buttons()

    def _fit_buttons(self) -> None:
        shown = sum(not button.isHidden() for button in self._buttons.values())
        room = 4 if self.width() >= _ROOMY else 2
        self._buttons["report"].set_icon_only(shown > room)
        self._buttons["undo"].set_icon_only(shown > room + 1)

    def _cancel(self, result: RunResult) -> None:
        """Cancels the run. The first click lets the run tidy up, and a second click stops it at once."""
        self._commands.cancel(result.summary, at_once=self._canceling)
        self._canceling = True
        self._offer(result)

    def _open_real_run(self) -> None:
        if self._standing:
            self.session.open("run", run=self._standing.real_run)

    def _allow(self, origin: str) -> None:
        from tipeline.ui.access import show_access

        show_access(self.session, self, origin, self._result.summary.task if self._result else None)

    def _choose_line(self, line: StepLine) -> None:
        self._explain(line.key)

    def _choose_variable(self, variable: RunVariable) -> None:
        self._chosen = ""
        self._panel.show_variable(variable)

    def _reveal_item(self, place: int) -> None:
        run = self._run

        def key_of(services: Services) -> str:
            return services.run_details.items(run, offset=place, limit=1).rows[0].key

        self._tabs.select(self._tabs.steps)
        self.session.call(self, key_of, partial(self._explain, reveal=True))

    def _explain(self, key: str | None, *, reveal: bool = False) -> None:
        """Shows a line in the panel. With no key, shows the main failure or, if none, the files that the run wrote."""
        run, self._chosen = self._run, key

        def show(detail: Detail | None) -> None:
            if (run, key) != (self._run, self._chosen):
                return
            if detail is None:
                result = self._result
                self._panel.show_written(result.changes if result and not (key or result.summary.preview) else [])
                return
            is_installed = detail.origin and not Path(detail.origin).is_absolute()
            edit = partial(self.session.open, "builder", task=detail.origin, step=detail.step)
            explain = partial(self.session.open, "assistant", explain=run, failure=detail.failure and detail.failure.id)
            self._panel.show_step(detail, edit if is_installed else None, explain)
            if reveal:
                self._tabs.steps.reveal(detail.id)

        self.session.load(self._panel, lambda services: services.run_details.detail(run, key), show)
