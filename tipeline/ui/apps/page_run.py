"""One open page at work: its events, and the look-ups that follow its values."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from tipeline.app_document.bindings import look_ups_of, touches
from tipeline.app_document.document import AppPage, Reaction
from tipeline.ui.apps.events import Events
from tipeline.ui.apps.page_state import OpenApp, PageState
from tipeline.workflow.templates import Reference

_TYPING_MS = 400


class PageRun(PageState):
    def __init__(self, parent: QWidget, app: OpenApp, page: AppPage) -> None:
        super().__init__(parent, app, page)
        self.events = Events(self)
        self.attempts = self.events.attempts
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
        """Starts the runnables that run on load. In the builder, the others show their workflow's latest outputs."""
        self._outdated.clear()
        loaded, self._loaded = self._loaded, {name: part.trigger for name, part in self.page.runnables.items()}
        for name, runnable in self.page.runnables.items():
            if only_new and loaded.get(name) == runnable.trigger:
                continue
            if runnable.trigger == "load":
                self._run(name)
            elif self.app.draft is not None and name not in self.attempts.shown:
                self.attempts.borrow_latest(name)

    def announce(self, path: Reference) -> None:
        super().announce(path)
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
