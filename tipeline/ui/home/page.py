"""The first page: what happened while the user was away or, at first, a sample to try."""

from datetime import date
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QStackedWidget

from tipeline import APP_NAME
from tipeline.features.home.overview import Activity, Needs, WorkflowGlances
from tipeline.features.schedules.schemas import Upcoming
from tipeline.features.workflows.gallery import TemplateRow
from tipeline.services import Services
from tipeline.ui.home.attention_list import NeedsCard
from tipeline.ui.home.results import DaysCard, WorkflowsCard
from tipeline.ui.page import BasePage
from tipeline.ui.schedules.words import state_look
from tipeline.ui.session import Session
from tipeline.ui.text import clock, counted, day, moment, number, tr
from tipeline.ui.widgets import (
    Button,
    Card,
    Cell,
    Column,
    EmptyState,
    IconTile,
    Label,
    Table,
    clear,
    column,
    restyle,
    row,
    scrolling,
)
from tipeline.ui.workflows.commands import WorkflowCommands
from tipeline.ui.workflows.gallery import GalleryView

_COMING = 4
_MARGINS = (22, 22, 22, 18)


class _Content(NamedTuple):
    needs: Needs
    activity: Activity
    workflows: WorkflowGlances
    templates: list[TemplateRow]
    """Filled only while the page has nothing else to show."""


def _read(services: Services) -> _Content:
    needs, activity, workflows = services.overview.needs(), services.overview.activity(), services.overview.workflows()
    templates = [] if workflows.total or needs.total or activity.runs else services.gallery.list()
    return _Content(needs, activity, workflows, templates)


def _read_plans(services: Services) -> tuple[list[Upcoming], dict[str, str]]:
    plans = services.schedules.list().rows
    timings = {plan.task: state_look(plan).text for plan in plans if not plan.enabled}
    timings |= {plan.task: plan.description for plan in reversed(plans) if plan.enabled}
    return services.schedules.upcoming(_COMING), timings


class HomePage(BasePage):
    topics = {"runs", "tasks", "alerts", "schedules"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Home"))
        self._commands = WorkflowCommands(session, self)
        search = Button(tr("Search or ask…"), "magnify", "quiet", session.search_wanted.emit)
        restyle(search, kind="search")
        shortcut = QKeySequence("Ctrl+K").toString(QKeySequence.SequenceFormat.NativeText)
        search.setLayout(row(None, Label(shortcut, "small"), margins=(0, 0, 10, 0)))
        self.header.add(search, Button(tr("New workflow"), "plus", "primary", self._commands.create))
        self._headline, self._subline = Label("", "headline", elide=True), Label("", "muted", elide=True)
        self._needs, self._workflows, self._days = (
            NeedsCard(session),
            WorkflowsCard(session, self._commands),
            DaysCard(),
        )
        self._coming = self._coming_table()
        self._coming_card = Card(tr("Coming up"), self._coming)
        grid = QGridLayout()
        grid.setSpacing(16)
        for place, card in enumerate((self._needs, self._coming_card, self._workflows, self._days)):
            grid.addWidget(card, *divmod(place, 2))
        self._welcome = column(spacing=4, margins=_MARGINS)
        self._views = QStackedWidget()
        self._views.addWidget(
            scrolling(column(self._headline, self._subline, 12, grid, None, spacing=4, margins=_MARGINS))
        )
        self._views.addWidget(scrolling(self._welcome))
        self._views.hide()
        clock_tick = QTimer(self, interval=60_000)  # So that “Today” is still true after midnight.
        clock_tick.timeout.connect(self.refresh_if_shown)
        clock_tick.start()
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.addLayout(row(self._views, 0), 1)

    def refresh(self) -> None:
        self.session.load(self, _read, self._show)

    def resizeEvent(self, event: QResizeEvent) -> None:
        for card in (self._coming_card, self._days):
            card.setFixedWidth(min(round(self.width() * 0.292), 420))

    def _coming_table(self) -> Table[Upcoming]:
        def when(slot: Upcoming) -> Cell:
            return Cell(clock(slot.at) if slot.at.astimezone().date() == date.today() else day(slot.at), strong=True)

        columns: list[Column[Upcoming]] = [
            Column(tr("When"), when, 118),
            Column(tr("Workflow"), lambda slot: Cell(slot.workflow, slot.description)),
        ]
        table = Table(tr("Next runs"), columns, row_height=50, header=False)
        table.setFixedHeight(_COMING * 50)
        table.opened.connect(lambda _: self.session.open("schedules"))
        plan = Button(tr("Set a schedule"), on_click=lambda: self.session.open("schedules", new=True))
        table.set_empty(
            EmptyState(
                "calendar-clock-outline", tr("Nothing is scheduled"), tr("Workflows can run by themselves."), plan
            )
        )
        return table

    def _show(self, content: _Content) -> None:
        self._views.show()
        self._views.setCurrentIndex(bool(content.templates))
        if content.templates:
            self._greet(content.templates)
            return
        self._headline.setText(_headline(content.activity))
        self._needs.show_needs(content.needs)
        self._workflows.show_workflows(content.workflows)
        self._days.show_activity(content.activity)
        # The schedules load afterwards, since reading them for the first time takes as long as all the rest.
        self.session.load(self._coming, _read_plans, partial(self._show_plans, content.activity.items))

    def _show_plans(self, items: int, plans: tuple[list[Upcoming], dict[str, str]]) -> None:
        coming, timings = plans
        facts = [counted(items, tr("{} item processed"), tr("{} items processed"))] * bool(items)
        facts += [tr("Next run: {}, {}").format(moment(slot.at), slot.workflow) for slot in coming[:1]]
        self._subline.say(" · ".join(facts))
        self._coming.set_rows(coming)
        self._workflows.show_timings(timings)

    def _greet(self, templates: list[TemplateRow]) -> None:
        sample, *others = templates
        run = Button(tr("Run the sample"), "play", "primary", lambda: self._commands.try_template(sample.key))
        look = Button(tr("See its steps"), on_click=lambda: self._commands.use_template(sample.key))
        words = column(Label(sample.name, "heading"), Label(sample.summary, "muted", wrap=True), spacing=3)
        offer = row(IconTile("rocket-launch-outline", "accent", 44), 6, words, 6, look, run)
        offer.setStretch(2, 1)
        card, gallery = Card(margins=(16, 14, 16, 14)), GalleryView(self._commands)
        card.body.addLayout(offer)
        gallery.show_templates(others)
        title = Label(tr("Welcome to {}").format(APP_NAME), "headline")
        text = Label(tr("Start with the sample. It brings its own data, and touches none of your files."), "muted")
        clear(self._welcome)
        self._welcome.addLayout(
            column(title, text, 12, card, 18, Label(tr("More templates"), "heading"), 6, gallery, None, spacing=4)
        )


def _headline(activity: Activity) -> str:
    runs, left = activity.runs, activity.since.astimezone().date()
    counts = {
        tr("{} failed"): runs.get("failed", 0) + runs.get("interrupted", 0),
        tr("{} partly done"): runs.get("partial", 0),
        tr("{} with warnings"): activity.warned,
    }
    parts = [counted(sum(runs.values()), tr("{} run"), tr("{} runs")) if runs else tr("no runs")]
    parts += [text.format(number(count)) for text, count in counts.items() if count]
    openings = {0: tr("Today"), 1: tr("Since you left yesterday")}
    return (
        f"{openings.get((date.today() - left).days, tr('Since you left on {}').format(day(left)))}: {', '.join(parts)}"
    )
