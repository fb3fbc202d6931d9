"""The dialog in which a schedule is made or changed. It always shows how it has understood the entries."""

from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QApplication, QWidget

from tipeline.features.schedules.schemas import Preview, ScheduleRequest, ScheduleRow, Timing, Webhook, When
from tipeline.services import Services
from tipeline.ui.runs.inputs import InputsForm
from tipeline.ui.schedules import clock_forms, forms
from tipeline.ui.schedules.answer import ScheduleSummary
from tipeline.ui.schedules.mail_form import MailArrival
from tipeline.ui.schedules.options import ScheduleOptions
from tipeline.ui.schedules.webhook import Called, give_address
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Dialog, Disclosure, DropDown, Label
from tipeline.ui.widgets.layouts import clear, column, field, holding, row, scrolling
from tipeline.workflow.problems import UserError
from tipeline.workflow.variables import Variable


@dataclass
class _Choices:
    workflows: list[tuple[str, str]]
    zones: list[str]
    countries: dict[str, str]
    accounts: list[str]


def edit_schedule(session: Session, parent: QWidget, old: ScheduleRow | None = None, task: str | None = None) -> None:
    def gather(services: Services) -> _Choices:
        workflows = [(found.name, found.identifier) for found in services.workflows.list(limit=100_000).rows]
        accounts = [account.name for account in services.accounts.list() if account.imap]
        return _Choices(workflows, services.schedules.zones(), services.schedules.places(), accounts)

    def show(choices: _Choices) -> None:
        if not choices.workflows:
            templates = (tr("See the templates"), lambda: session.open("workflows", templates=True))
            session.toast(tr("There is no workflow to schedule yet."), templates, "accent")
        elif not QApplication.activeModalWidget():  # A double click asks twice.
            ScheduleDialog(session, parent, choices, old, task).open()

    session.call(parent, gather, show)


class ScheduleDialog(Dialog):
    def __init__(
        self, session: Session, parent: QWidget, choices: _Choices, old: ScheduleRow | None, task: str | None
    ) -> None:
        super().__init__(parent, tr("Edit the schedule") if old else tr("New schedule"), width=820)
        self._session, self._old = session, old
        self._workflow = DropDown(tr("Workflow"))
        self._workflow.offer(choices.workflows)
        self._workflow.setCurrentIndex(max(self._workflow.findData(old.task if old else task), 0))
        self._workflow.setEnabled(old is None)
        self._arrival = forms.Arrival()
        self._forms: dict[str, forms.WhenForm] = {
            tr("Every day"): clock_forms.Daily(),
            tr("On days of the week"): clock_forms.Weekly(),
            tr("Every month"): clock_forms.Monthly(),
            tr("At an interval"): clock_forms.Interval(),
            tr("Once"): clock_forms.Once(),
            tr("In my own words"): forms.Words(),
            tr("When a file arrives"): self._arrival,
            tr("When a mail arrives"): MailArrival(choices.accounts),
            tr("After another workflow"): forms.AfterRun(choices.workflows),
            tr("When an address is called"): Called(),
            tr("By a cron expression"): forms.Expression(),
        }
        chosen = self._form_for(old.when) if old else tr("Every day")
        self._kind = DropDown(tr("When"))
        self._kind.addItems(list(self._forms))
        self._kind.setCurrentText(chosen)
        self._options = ScheduleOptions(session, choices.zones, choices.countries, old)
        self._variables: list[Variable] = []
        self._asked: list[Variable] = []
        self._folder = ""
        self._inputs, self._inputs_place = InputsForm([]), column()
        self._answer = ScheduleSummary()

        top = row(field(tr("Workflow"), self._workflow), field(tr("When"), self._kind))
        self._more = Disclosure("", self._options)
        left = column(
            top, *self._forms.values(), self._inputs_place, self._more, None, spacing=14, margins=(0, 0, 12, 0)
        )
        sides = row(scrolling(left), self._answer, spacing=6)
        sides.setStretch(0, 1)
        self.body.addLayout(sides, 1)
        self.add_button(tr("Save"), self._save)
        self.resize(820, min(600, parent.window().height() - 40))

        for form in self._forms.values():
            form.changed.connect(self._preview)
        self._options.changed.connect(self._preview)
        self._arrival.changed.connect(self._ask_for_inputs)
        self._kind.currentIndexChanged.connect(self._show_form)
        self._workflow.currentIndexChanged.connect(self._load_inputs)
        self._show_form()
        self._load_inputs()
        (self._kind if old else self._workflow).setFocus()

    @property
    def _form(self) -> forms.WhenForm:
        return self._forms[self._kind.currentText()]

    def _form_for(self, when: When) -> str:
        """Returns the title of the first form that can show `when`.

        Every form loads what it can, so that the time of day stays when another kind is chosen.
        """
        if fitting := [title for title, form in self._forms.items() if form.load(when)]:
            return fitting[0]
        self._forms = {tr("As it is"): forms.Kept()} | self._forms
        return self._form_for(when)

    def _show_form(self) -> None:
        for form in self._forms.values():
            form.setVisible(form is self._form)
        is_timed = not isinstance(self._form, forms.Arrival | MailArrival | forms.AfterRun | Called)
        self._options.set_timed(is_timed)
        self._more.button.set_text(tr("Holidays, time zone and more options") if is_timed else tr("More options"))
        self._ask_for_inputs()
        self._preview()

    def _load_inputs(self) -> None:
        def show(found: tuple[list[Variable], str]) -> None:
            variables, self._folder = found
            kept = self._old.secret_inputs if self._old else []
            self._variables = [replace(v, required=False) if v.name in kept else v for v in variables]
            self._arrival.offer(variables)
            self._ask_for_inputs()

        task = self._workflow.currentData()
        self._session.load(
            self,
            lambda services: (services.workflows.inputs(task), services.workflows.get(task).folder),
            show,
            self.refuse,
            key="inputs",
        )

    def _ask_for_inputs(self) -> None:
        given = self._arrival.read().input if self._form is self._arrival else None
        if (asked := [variable for variable in self._variables if variable.name != given]) == self._asked:
            return
        values = (self._old.inputs if self._old else {}) | self._inputs.values()
        clear(self._inputs_place)
        self._asked, self._inputs = asked, InputsForm(asked, values, self._folder, scrolls=False)
        if asked:
            heading = Label(tr("Each run starts with"), "muted")
            self._inputs_place.addWidget(holding(column(heading, self._inputs, margins=(0, 12, 0, 0)), "ruled"))

    def _preview(self) -> None:
        self.error.say("")
        try:
            said = self._form.read()
        except UserError as refusal:
            self._answer.refuse(refusal)
            return
        calendar = self._options.calendar()

        def work(services: Services) -> Preview | When:
            when = _settled(services, said, calendar)
            return services.schedules.preview(when, count=6) if isinstance(when, Timing) else when

        ticket = self._answer.ask()
        self._session.load(
            self, work, partial(self._answer.take, ticket), partial(self._answer.take, ticket), "preview"
        )

    def _save(self) -> None:
        try:
            said = self._form.read()
        except UserError as refusal:
            self.refuse(refusal)
            return
        old, calendar = self._old, self._options.calendar()
        shown = {variable.name for variable in self._variables}
        unshown = {name: value for name, value in old.inputs.items() if name not in shown} if old else {}
        request = ScheduleRequest(self._workflow.currentData(), calendar, old.identifier if old else None)
        request = replace(self._options.applied_to(request), inputs=unshown | self._inputs.values())
        self.submit(
            self._session,
            lambda services: services.schedules.save(replace(request, when=_settled(services, said, calendar))),
            self._saved,
        )

    def _saved(self, schedule: ScheduleRow) -> None:
        if isinstance(schedule.when, Webhook) and (parent := self.parentWidget()):
            give_address(self._session, parent, schedule.identifier, only_first=True)


def _settled(services: Services, said: When | str, calendar: Timing) -> When:
    when = services.schedules.read_words(said, calendar.zone) if isinstance(said, str) else said
    if isinstance(when, Timing):
        return replace(when, zone=calendar.zone, holidays=calendar.holidays, days_off=calendar.days_off)
    return replace(when, zone=calendar.zone)
