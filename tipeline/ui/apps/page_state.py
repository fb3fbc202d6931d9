"""The values of one open page, and the signals that say when they change."""

from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tipeline.app_document.access import AppWorkflow
from tipeline.app_document.bindings import Values
from tipeline.app_document.document import AppPage
from tipeline.ui.session import Session
from tipeline.workflow.source import Document
from tipeline.workflow.templates import Reference


@dataclass
class OpenApp:
    """What the pages of one open app share."""

    session: Session
    identifier: str
    state: dict[str, Any]
    workflows: dict[str, AppWorkflow] = field(default_factory=dict)
    draft: Document | None = None
    """The app's draft, set only in the builder, where every run is a preview."""
    is_edited: bool = False
    """True while the components are being arranged, so that hidden components show too."""


class PageState(QObject):
    changed = Signal(object)
    """Carries the path of a changed value. A runnable's progress has the path ("runnables", NAME, "run")."""
    remembered = Signal(object)
    """Carries the path of a changed state value, which the other pages share."""
    event_ended = Signal()
    said = Signal(str, str)
    """Carries a message to show, and its variant."""
    navigated = Signal(str, object)

    def __init__(self, parent: QWidget, app: OpenApp, page: AppPage) -> None:
        super().__init__(parent)
        self.widget, self.app, self.session, self.page = parent, app, app.session, page
        self.values = Values(app.state, {})

    def put(self, path: Reference, value: Any) -> None:
        if self.values.put(path, value):
            self.announce(path)

    def remember(self, key: str, value: Any) -> None:
        if self.values.put(path := ("state", key), value):
            self.announce(path)
            self.remembered.emit(path)

    def announce(self, path: Reference) -> None:
        """Signals that the value at `path` has changed."""
        self.changed.emit(path)
