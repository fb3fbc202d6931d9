"""One open page at work: its values, and the look-ups that follow them."""

from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from tipeline.app_document.access import AppWorkflow
from tipeline.app_document.bindings import Values, look_ups_of, touches
from tipeline.app_document.document import AppPage, Reaction
from tipeline.ui.apps.attempts import AppRuns
from tipeline.ui.apps.events import Events
from tipeline.ui.session import Session
from tipeline.workflow.source import Document
from tipeline.workflow.templates import Reference

_TYPING_MS = 400


@dataclass
class OpenApp:
    """What the pages of one open app share."""

    session: Session
    identifier: str
    state: dict[str, Any]
    workflows: dict[str, AppWorkflow] = field(default_factory=dict)
    draft: Document | None = None
    """In the builder, where every run is a preview."""
    is_edited: bool = False
    """Its components are being arranged, so the hidden ones show too."""


class PageRun(QObject):
    changed = Signal(object)
    """The path of a value. A runnable's progress is the path runnables, NAME, run."""
    remembered = Signal(object)
    """The path of a changed state, which the other pages share."""
    event_ended = Signal()
    said = Signal(str, str)
    """A message and its variant."""
    navigated = Signal(str, object)

    def __init__(self, parent: QWidget, app: OpenApp, page: AppPage) -> None:
        super().__init__(parent)
        self.widget, self.app, self.session = parent, app, app.session
        self.values = Values(app.state, {})
        self.events = Events(self)
        self.attempts = AppRuns(self, self.events.notice)
        self._loaded: dict[str, str] = {}
        self._outdated: set[str] = set()
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._pause.timeout.connect(self._look_up_again)
        self.set_page(page)

    def set_page(self, page: AppPage) -> None:
        self.page = page
        self.values.follow_page(page)
        self.attempts.keep_only(set(page.runnables))
        self.events.keep_only(set(page.runnables))
        self._look_ups = look_ups_of(page)

    def load(self, *, only_new: bool = False) -> None:
        """In the builder, a runnable that has not run yet shows what its workflow last gave."""
        self._outdated.clear()
        loaded, self._loaded = self._loaded, {name: part.trigger for name, part in self.page.runnables.items()}
        for name, runnable in self.page.runnables.items():
            if only_new and loaded.get(name) == runnable.trigger:
                continue
            if runnable.trigger == "load":
                self._run(name)
            elif self.app.draft is not None and name not in self.attempts.shown:
                self.attempts.borrow_latest(name)

    def put(self, path: Reference, value: Any) -> None:
        if self.values.put(path, value):
            self.announce(path)

    def remember(self, key: str, value: Any) -> None:
        if self.values.put(path := ("state", key), value):
            self.announce(path)
            self.remembered.emit(path)

    def announce(self, path: Reference) -> None:
        """That value has changed."""
        self.changed.emit(path)
        is_data = path[0] != "runnables" or path[2] == "outputs"
        if is_data and (due := {name for name, reads in self._look_ups.items() if touches(reads, path)}):
            self._outdated |= due
            self._pause.start()

    def _run(self, name: str) -> None:
        self.events.fire("", [Reaction("run", name)])

    def _look_up_again(self) -> None:
        due, self._outdated = self._outdated, set()
        for name in due & self.page.runnables.keys():
            self._run(name)
