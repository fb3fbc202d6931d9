"""The dialog in which a schedule is made or changed. It always says back what it has understood."""

from dataclasses import dataclass
from functools import partial
from zoneinfo import ZoneInfo

from msgspec.structs import replace
from PySide6.QtWidgets import QApplication, QWidget

from tipeline.core import Core
from tipeline.schedules.shapes import Preview, ScheduleRequest, ScheduleRow, Timing, Watch, When
from tipeline.ui.runs.inputs import InputsForm
from tipeline.ui.schedules import forms
from tipeline.ui.schedules.options import Options
from tipeline.ui.schedules.words import full_moment
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Card, Choice, Dialog, Disclosure, IconTile, Label, Notice
from tipeline.ui.widgets.layouts import clear, column, field, row, scrolling
from tipeline.workflow.problems import Refusal
from tipeline.workflow.variables import Variable


@dataclass
class _Choices:
    workflows: list[tuple[str, str]]
    zones: list[str]
    countries: dict[str, str]


def edit_schedule(session: Session, parent: QWidget, old: ScheduleRow | None = None, task: str | None = None) -> None:
    def gather(core: Core) -> _Choices:
        workflows = [(found.name, found.identifier) for found in core.tasks.list(limit=100_000).rows]
        if not workflows:
            raise Refusal(tr("There is no workflow to schedule yet. Make or import one first."))
        return _Choices(workflows, core.schedules.zones(), core.schedules.places())

    def show(choices: _Choices) -> None:
        if not QApplication.activeModalWidget():  # A double click asks twice.
            ScheduleDialog(session, parent, choices, old, task).open()

    session.call(parent, gather, show)


class ScheduleDialog(Dialog):
    def __init__(
        self, session: Session, parent: QWidget, choices: _Choices, old: ScheduleRow | None, task: str | None
    ) -> None:
        super().__init__(parent, tr("Edit the schedule") if old else tr("New schedule"), width=820)
        self._session, self._old = session, old
        self._workflow = Choice(tr("Workflow"))
        self._workflow.offer(choices.workflows)
        self._workflow.setCurrentIndex(max(self._workflow.findData(old.task if old else task), 0))
        self._workflow.setEnabled(old is None)
        self._arrival = forms.Arrival()
        self._forms: dict[str, forms.WhenForm] = {
            tr("Every day"): forms.Daily(),
            tr("On days of the week"): forms.Weekly(),
            tr("Every month"): forms.Monthly(),
            tr("At an interval"): forms.Interval(),
            tr("Once"): forms.Once(),
            tr("In my own words"): forms.Words(),
            tr("When a file arrives"): self._arrival,
            tr("After another workflow"): forms.AfterRun(choices.workflows),
            tr("By a cron expression"): forms.Expression(),
        }
        chosen = self._form_for(old.when) if old else tr("Every day")
        self._kind = Choice(tr("When"))
        self._kind.addItems(list(self._forms))
        self._kind.setCurrentText(chosen)
        self._options = Options(session, choices.zones, choices.countries, old)
        self._variables: list[Variable] = []
        self._asked: list[Variable] = []
        self._inputs, self._inputs_place = InputsForm([]), column()
        self._answer = _Answer()

        top = row(field(tr("Workflow"), self._workflow), field(tr("When"), self._kind))
        more = Disclosure(tr("Holidays, time zone and more options"), self._options)
        left = column(top, *self._forms.values(), self._inputs_place, more, None, spacing=14, margins=(0, 0, 12, 0))
        sides = row(scrolling(left), self._answer, spacing=6)
        sides.setStretch(0, 1)
        self.body.addLayout(sides, 1)
        self.add_button(tr("Save"), self._save)
        self.resize(820, min(600, parent.window().height() - 40))

        for source in (*self._forms.values(), self._options):
            source.changed.connect(self._preview)
        self._arrival.changed.connect(self._ask_for_inputs)
        self._kind.currentIndexChanged.connect(self._show_form)
        self._workflow.currentIndexChanged.connect(self._load_inputs)
        self._show_form()
        self._load_inputs()

    @property
    def _form(self) -> forms.WhenForm:
        return self._forms[self._kind.currentText()]

    def _form_for(self, when: When) -> str:
        if title := next((title for title, form in self._forms.items() if form.load(when)), None):
            return title
        self._forms = {tr("As it is"): forms.Kept()} | self._forms
        return self._form_for(when)

    def _show_form(self) -> None:
        for form in self._forms.values():
            form.setVisible(form is self._form)
        self._options.set_timed(not isinstance(self._form, forms.Arrival | forms.AfterRun))
        self._ask_for_inputs()
        self._preview()

    def _load_inputs(self) -> None:
        def show(variables: list[Variable]) -> None:
            kept = self._old.secret_inputs if self._old else []
            self._variables = [replace(v, required=False) if v.name in kept else v for v in variables]
            files = [v for v in variables if v.format == "file"]
            self._arrival.offer([(v.title, v.name) for v in sorted(files, key=lambda v: not v.required)])
            self._ask_for_inputs()

        task = self._workflow.currentData()
        self._session.load(self, lambda core: core.tasks.inputs(task), show, self.refuse, key="inputs")

    def _ask_for_inputs(self) -> None:
        given = self._arrival.read().input if self._form is self._arrival else None
        if (asked := [variable for variable in self._variables if variable.name != given]) == self._asked:
            return
        values = (self._old.inputs if self._old else {}) | self._inputs.values()
        clear(self._inputs_place)
        self._asked, self._inputs = asked, InputsForm(asked, values)
        self._inputs.setMinimumHeight(self._inputs.sizeHint().height() if asked else 0)
        self._inputs.setVisible(False)
        self._inputs_place.addWidget(self._inputs)
        self._inputs.setVisible(bool(asked))

    def _preview(self) -> None:
        self.error.say("")
        try:
            said = self._form.read()
        except Refusal as refusal:
            self._answer.refuse(refusal)
            return
        calendar = self._options.calendar()

        def work(core: Core) -> Preview | When:
            when = _settled(core, said, calendar)
            return core.schedules.preview(when, count=6) if isinstance(when, Timing) else when

        ticket = self._answer.ask()
        self._session.load(
            self, work, partial(self._answer.take, ticket), partial(self._answer.take, ticket), "preview"
        )

    def _save(self) -> None:
        try:
            said = self._form.read()
        except Refusal as refusal:
            self.refuse(refusal)
            return
        old, calendar = self._old, self._options.calendar()
        shown = {variable.name for variable in self._variables}
        unshown = {name: value for name, value in old.inputs.items() if name not in shown} if old else {}
        request = ScheduleRequest(self._workflow.currentData(), calendar, old.identifier if old else None)
        request = replace(self._options.applied_to(request), inputs=unshown | self._inputs.values())
        self.set_busy(True)
        self._session.call(
            self,
            lambda core: core.schedules.save(replace(request, when=_settled(core, said, calendar))),
            lambda _: self.accept(),
            self.refuse,
        )


def _settled(core: Core, said: When | str, calendar: Timing) -> When:
    when = core.schedules.read_words(said, calendar.zone) if isinstance(said, str) else said
    if isinstance(when, Timing):
        return replace(when, zone=calendar.zone, holidays=calendar.holidays, days_off=calendar.days_off)
    return replace(when, zone=calendar.zone)


class _Answer(Card):
    """The schedule in words, with its next runs."""

    def __init__(self) -> None:
        super().__init__(margins=(16, 12, 16, 12))
        self.setFixedWidth(270)
        self._ticket = 0
        self._tile = IconTile("calendar-clock-outline")
        self._words, self._note, self._problem = (
            Label("", "strong", wrap=True),
            Label("", "small", wrap=True),
            Notice("warn"),
        )
        self._heading, self._times = Label("", "caption"), column(spacing=7)
        self.body.addLayout(
            column(row(self._tile, None), self._words, self._note, self._problem, 4, self._heading, self._times, None)
        )

    def ask(self) -> int:
        """Only the answer to the latest question is shown."""
        self._ticket += 1
        return self._ticket

    def refuse(self, refusal: Refusal) -> None:
        self.take(self.ask(), refusal)

    def take(self, ticket: int, answer: Preview | When | Refusal) -> None:
        if ticket != self._ticket:
            return
        words = note = ""
        icon, times = "calendar-clock-outline", []
        if isinstance(answer, Preview):
            words, note = answer.description, tr("Time zone: {}").format(answer.timing.zone.replace("_", " "))
            times = [full_moment(moment.astimezone(ZoneInfo(answer.timing.zone))) for moment in answer.times]
        elif isinstance(answer, Watch):
            icon, words = "folder-download-outline", tr("One run for each file")
            note = tr(
                "It starts once the file has stopped growing. Files that are in the folder already are left alone."
            )
        elif not isinstance(answer, Refusal):
            icon, words = "arrow-decision-outline", tr("One run for each of the other’s runs")
            note = tr("Its steps can use the other run’s status, results and error. Previews do not count.")
        self._tile.set_icon(icon, "accent")
        self._words.say(words)
        self._note.say(note)
        self._problem.say(str(answer) if isinstance(answer, Refusal) else "")
        self._heading.say(tr("Next runs") if times else "")
        clear(self._times)
        for text in times:
            self._times.addWidget(Label(text))
