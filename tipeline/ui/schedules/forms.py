"""The base class of the forms that say when a schedule runs, and the forms that do not pick a clock time."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from tipeline.features.schedules.schemas import Following, Timing, Watch, When
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, DropDown, Label, choose_path, column, field, holding, row
from tipeline.workflow.problems import UserError
from tipeline.workflow.variables import Variable


class WhenForm(QWidget):
    changed = Signal()

    def read(self) -> When | str:
        """Returns the timing, or plain words for the service to parse. The dialog adds the zone and the days off."""
        raise NotImplementedError

    def load(self, when: When) -> bool:
        """Shows `when`, and returns False if this form cannot show it without losing something."""
        return False

    def _choice(self, name: str, *choices: tuple[str, Any]) -> DropDown:
        choice = DropDown(name)
        choice.offer(choices)
        choice.currentIndexChanged.connect(lambda: self.changed.emit())
        return choice

    def _number(self, name: str, most: int) -> QSpinBox:
        number = QSpinBox(minimum=1, maximum=most)
        number.setAccessibleName(name)
        number.valueChanged.connect(lambda: self.changed.emit())
        return number

    def _line(self, name: str, prompt: str) -> QLineEdit:
        line = QLineEdit(placeholderText=prompt)
        line.setAccessibleName(name)
        line.textChanged.connect(lambda: self.changed.emit())
        return line


class Words(WhenForm):
    def __init__(self) -> None:
        super().__init__()
        self._words = self._line(tr("In words"), "last working day of the month at 17:00")
        self.setLayout(column(self._words))

    def read(self) -> str:
        if not self._words.text().strip():
            raise UserError(tr("Type it in English, such as “every weekday at 8:30” or “tomorrow at 8”."))
        return self._words.text()


class Kept(WhenForm):
    """Keeps a timing that came from words or cron, and that no other form can show."""

    def __init__(self) -> None:
        super().__init__()
        self._timing = Timing()

    def read(self) -> Timing:
        return self._timing

    def load(self, when: When) -> bool:
        assert isinstance(when, Timing)
        self._timing = when
        return True


class Expression(WhenForm):
    def __init__(self) -> None:
        super().__init__()
        self._cron = self._line(tr("Cron expression"), "30 8 * * 1-5")
        note = Label(
            tr("Minute, hour, day, month and weekday. With six fields, the first is seconds."), "small", wrap=True
        )
        self.setLayout(column(self._cron, note, spacing=5))

    def read(self) -> Timing:
        return Timing(self._cron.text())

    def load(self, when: When) -> bool:
        self._cron.setText(when.cron or "" if isinstance(when, Timing) else "")
        return False


class Arrival(WhenForm):
    def __init__(self) -> None:
        super().__init__()
        self._folder = self._line(tr("Folder"), "")
        self._pattern = self._line(tr("Only these files"), tr("All files, or such as *.csv, *.xlsx"))
        self._input = self._choice(tr("Give the file to"))
        self._stored: Watch | None = None
        title = tr("Choose the folder")
        pick = Button(
            title,
            "folder-outline",
            on_click=lambda: choose_path(self, title, self._folder.setText, "folder"),
            icon_only=True,
        )
        folder = holding(row(self._folder, pick, spacing=6))
        folder.setFocusProxy(self._folder)
        details = row(field(tr("Only these files"), self._pattern), field(tr("Give the file to"), self._input))
        self.setLayout(column(field(tr("Folder"), folder), details, spacing=12))

    def offer(self, inputs: list[Variable]) -> None:
        """Offers the text inputs that can take the file's path, and preselects the likeliest file input."""
        texts = [variable for variable in inputs if variable.type == "string" and not variable.secret]
        files = sorted((variable for variable in texts if variable.format == "file"), key=lambda v: not v.required)
        self._input.offer([(tr("No input"), ""), *((variable.title, variable.name) for variable in texts)])
        wanted = self._stored.input if self._stored else files[0].name if files else ""
        self._input.setCurrentIndex(max(self._input.findData(wanted), 0))

    def read(self) -> Watch:
        return Watch(self._folder.text().strip().strip('"'), self._pattern.text(), self._input.currentData() or "")

    def load(self, when: When) -> bool:
        if isinstance(when, Watch):
            self._folder.setText(when.folder)
            self._pattern.setText("" if when.pattern == "*" else when.pattern)
            self._stored = when
        return isinstance(when, Watch)


class AfterRun(WhenForm):
    def __init__(self, workflows: list[tuple[str, str]]) -> None:
        super().__init__()
        self._leader = self._choice(tr("Other workflow"), (tr("Choose a workflow"), ""), *workflows)
        endings = (tr("finishes"), "finishes"), (tr("finishes with no failed item"), "succeeds"), (tr("fails"), "fails")
        self._on = self._choice(tr("Ending"), *endings)
        self._leader.setMaximumWidth(200)
        self.setLayout(row(self._leader, self._on, None))

    def read(self) -> Following:
        if not self._leader.currentData():
            raise UserError(tr("Choose the workflow that comes first."))
        return Following(self._leader.currentData(), self._on.currentData())

    def load(self, when: When) -> bool:
        if isinstance(when, Following):
            self._leader.setCurrentIndex(max(self._leader.findData(when.task), 0))
            self._on.setCurrentIndex(self._on.findData(when.on))
        return isinstance(when, Following)
