"""“Needs you”: each run or alert that waits for a person, with the button that deals with it; then the warnings."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tipeline.features.alerts.schemas import AlertRow
from tipeline.features.home.overview import Need, Needs, Warned
from tipeline.features.runs.schemas import RunSummary
from tipeline.ui.runs.commands import RunCommands
from tipeline.ui.runs.words import progress, retry_text
from tipeline.ui.session import Session
from tipeline.ui.text import counted, moment, number, tr
from tipeline.ui.theme import Tone
from tipeline.ui.widgets import Badge, Button, Card, EmptyState, IconTile, Label, Look, clear, column, holding, row

_LONGEST = 220


class NeedsCard(Card):
    def __init__(self, session: Session) -> None:
        super().__init__(tr("Needs you"))
        self._session = session
        self._commands = RunCommands(session, self)
        self._shown: Needs | None = None
        self._count, self._warned = Badge(), Badge()
        self._dismiss = Button(tr("Dismiss all that ended"), kind="text", on_click=self._dismiss_ended)
        self._dismiss.hide()
        self.heading.insertWidget(1, self._count)
        self.heading.insertWidget(2, self._warned)
        self.heading.addWidget(self._dismiss)

    def show_needs(self, needs: Needs) -> None:
        if needs == self._shown:
            return
        self._shown = needs
        self._count.set_look(Look(number(needs.total), "bad") if needs.total else None)
        self._warned.set_look(Look(tr("Warnings"), "warn") if needs.warned_total else None)
        lines = [
            *map(self._run_line, needs.runs),
            *(self._alert_line(alert, needs.updates.get(alert.id)) for alert in needs.alerts),
        ]
        lines += map(self._warned_line, needs.warned)
        more = needs.total + needs.warned_total - len(lines)
        self._dismiss.setVisible(more > 0)
        clear(self.body)
        if not lines:
            text = tr("A run that fails, warns or waits for an answer will be listed here.")
            self.body.addWidget(EmptyState("check", tr("Nothing needs you"), text))
            return
        lines[0].setProperty("role", "")
        if more:
            rest = Label(tr("{} more will follow as you deal with these.").format(number(more)), "small")
            lines.append(holding(row(rest, margins=(16, 10, 16, 6)), "ruled"))
        self.body.addLayout(column(*lines, None, spacing=0))

    def _run_line(self, need: Need) -> QWidget:
        run, commands = need.run, self._commands
        buttons = [Button(tr("Open"), on_click=lambda: commands.open(run))]
        if run.question and run.status == "paused":
            if run.question.kind != "approval":
                buttons = [Button(tr("Answer"), kind="primary", on_click=lambda: commands.open(run))]
                item = run.question.item
                what = tr(" has a question about {}").format(item[:_LONGEST]) if item else tr(" has a question")
                return _line("help-circle-outline", "accent", run.workflow, what, run.question.message, buttons)
            buttons = [
                Button(tr("Reject"), on_click=lambda: commands.decide(run, False)),
                Button(tr("Approve"), on_click=lambda: commands.decide(run, True)),
            ]
            return _line(
                "account-check-outline",
                "accent",
                run.workflow,
                tr(" waits for approval"),
                run.question.message,
                buttons,
            )
        if need.can_resume and not (need.is_outdated and need.can_retry):
            buttons.append(Button(tr("Resume"), kind="primary", on_click=lambda: commands.resume(run, need.failures)))
        elif need.can_retry:
            buttons.append(Button(retry_text(run), on_click=lambda: commands.retry(run)))
        icon, tone, what, why = _story(need)
        if run.warning_count:
            what += " · " + counted(run.warning_count, tr("{} warning"), tr("{} warnings"))
        if need.alike:
            what += tr(" · {} runs").format(number(need.alike + 1))
        return _line(icon, tone, run.workflow, what, why, buttons, lambda: self._dismiss_alike(run))

    def _warned_line(self, warned: Warned) -> QWidget:
        run = warned.run
        what = counted(len(warned.warnings), tr(" finished with {} warning"), tr(" finished with {} warnings"))
        what += f" · {moment(run.finished_at or run.started_at)}"
        if warned.alike:
            what += tr(" · {} runs").format(number(warned.alike + 1))
        buttons = [Button(tr("Open"), on_click=lambda: self._commands.open(run))]
        why = " ".join(warned.warnings)
        return _line("information-outline", "warn", run.workflow, what, why, buttons, lambda: self._dismiss_alike(run))

    def _alert_line(self, alert: AlertRow, update: str | None) -> QWidget:
        session = self._session
        facts = [
            alert.workflow,
            alert.count > 1 and tr("{} times").format(number(alert.count)),
            moment(alert.updated_at),
        ]
        buttons = []
        if alert.run:
            buttons = [Button(tr("Open"), on_click=lambda: session.open("run", run=alert.run))]
        elif alert.workflow:  # An alert with a workflow but no run comes from a schedule or trigger.
            buttons = [Button(tr("See the schedule"), on_click=lambda: session.open("schedules"))]
        elif update:
            buttons = [Button(tr("Review"), kind="primary", on_click=lambda: self._review(update))]
        return _line(
            "bell-outline",
            "accent" if alert.level == "info" else "warn" if alert.level == "warning" else "bad",
            alert.title[:_LONGEST],
            "".join(f" · {fact}" for fact in facts if fact),
            alert.message,
            buttons,
            lambda: session.call(self, lambda services: services.alerts.dismiss(alert.id)),
        )

    def _review(self, item: str) -> None:
        from tipeline.ui.hub.review_dialog import review_update

        review_update(self._session, self, item)

    def _dismiss_alike(self, run: RunSummary) -> None:
        self._session.call(self, lambda services: services.overview.dismiss_alike(run.identifier))

    def _dismiss_ended(self) -> None:
        self._session.call(self, lambda services: services.overview.dismiss_ended())


def _story(need: Need) -> tuple[str, Tone, str, str]:
    run, when = need.run, moment(need.run.finished_at or need.run.started_at)
    if run.status == "partial" and run.items:
        what = counted(run.items.total, tr(": {{}} of {} item failed"), tr(": {{}} of {} items failed"))
        if len({failure.message for failure in need.failures}) == 1 and len(need.failures) == run.items.failed:
            why = f"{', '.join(failure.item or '' for failure in need.failures)}: {need.failures[0].message}"
        else:
            why = "".join(f"{failure.item}: {failure.message}" for failure in need.failures[:1])
            why += tr(" Open the run for the others.") * (bool(why) and run.items.failed > 1)
        return "alert-outline", "warn", what.format(number(run.items.failed)), why
    if run.status == "interrupted":
        why = f"{progress(run)}. " + tr("If you resume it, the finished steps won’t run again.") * need.can_resume
        return "power-plug-off-outline", "bad", tr(" was interrupted · {}").format(when), why
    if need.failures and (failure := need.failures[0]).step:
        what = tr(" stopped at “{}” · {}").format(failure.step, when)
        if run.items and run.items.failed and not failure.item:
            what += " · " + counted(run.items.failed, tr("{} item failed too"), tr("{} items failed too"))
        return "close-circle-outline", "bad", what, f"{failure.message} {failure.details.suggested_fix}"
    return "close-circle-outline", "bad", tr(" failed · {}").format(when), run.error or ""


def _line(
    icon: str,
    tone: Tone,
    name: str,
    what: str,
    why: str,
    buttons: list[Button],
    dismiss: Callable[[], object] | None = None,
) -> QWidget:
    title = Label(f"<span style='font-weight: 600'>{escape(name)}</span>{escape(what)}", wrap=True)
    title.setTextFormat(Qt.TextFormat.RichText)
    reason = Label("", "muted", wrap=True)
    words = column(None, title, reason, None, spacing=2)
    line = row(IconTile(icon, tone), 4, words, 4, *buttons, margins=(16, 11, 8, 11))
    line.setStretch(2, 1)
    if dismiss:
        line.addWidget(Button(tr("Dismiss"), "close", "quiet", dismiss, icon_only=True))
    else:
        line.addSpacing(41)
    frame = holding(line, "ruled")
    reason.say(why if len(why) <= _LONGEST else why[:_LONGEST].rpartition(" ")[0] + "…")
    return frame
