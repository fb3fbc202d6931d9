"""The card that shows how the schedule dialog has understood the user's entries."""

from zoneinfo import ZoneInfo

from tipeline.features.schedules.schemas import MailWatch, Preview, Watch, Webhook, When
from tipeline.ui.schedules.words import full_moment
from tipeline.ui.text import tr
from tipeline.ui.widgets import Card, IconTile, Label, Notice, clear, column, row
from tipeline.workflow.problems import UserError


class ScheduleSummary(Card):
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
        """Returns a new ticket for `take`. Only the answer with the latest ticket is shown."""
        self._ticket += 1
        return self._ticket

    def refuse(self, refusal: UserError) -> None:
        self.take(self.ask(), refusal)

    def take(self, ticket: int, answer: Preview | When | UserError) -> None:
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
        elif isinstance(answer, MailWatch):
            icon, words = "email-outline", tr("One run for each mail")
            note = tr("Its steps have the mail as _trigger. Mails that are there already are left alone.")
        elif isinstance(answer, Webhook):
            icon, words = "webhook", tr("One run for each call")
            note = tr("Its steps have what was sent as _trigger.body.")
        elif not isinstance(answer, UserError):
            icon, words = "arrow-decision-outline", tr("One run for each of the other’s runs")
            note = tr("Its steps can use the other run’s status, results and error. Previews do not count.")
        self._tile.set_icon(icon, "accent")
        self._words.say(words)
        self._note.say(note)
        self._problem.say(str(answer) if isinstance(answer, UserError) else "")
        self._heading.say(tr("Next runs") if times else "")
        clear(self._times)
        for text in times:
            self._times.addWidget(Label(text))
