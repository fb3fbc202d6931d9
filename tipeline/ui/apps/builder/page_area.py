"""The middle of the builder: the page as it will look, to arrange or to try."""

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QFrame

from tipeline.app_document.document import Box
from tipeline.app_document.edits import Draft
from tipeline.app_document.from_workflow import binding
from tipeline.app_document.kinds import KINDS
from tipeline.ui.apps.builder.canvas import Canvas
from tipeline.ui.apps.builder.scope import outputs_of
from tipeline.ui.apps.page_state import OpenApp
from tipeline.ui.apps.page_view import PageView
from tipeline.ui.apps.window import scrolled
from tipeline.ui.text import tr
from tipeline.ui.widgets import column, menu
from tipeline.workflow.source import Document

_BOUND = {"table": ("data", "array"), "chart": ("data", "array"), "kpi": ("value", "number")}
"""By kind of component: the prop that a new component gets bound, and the type of output that suits the prop."""


class Stage(QFrame):
    """One page of the app in the builder, with the editing canvas over it."""

    picked = Signal(str)

    def __init__(self, app: OpenApp, draft: Draft, page: str) -> None:
        super().__init__()
        self._draft, self.page = draft, page
        self.sheet = PageView(app, draft.page(page))
        self.canvas = Canvas(self.sheet)
        self.canvas.picked.connect(self.picked)
        self.canvas.placed.connect(lambda name, box: draft.place(page, name, box))
        self.canvas.removed.connect(lambda name: draft.remove_component(page, name))
        self.canvas.menu_wanted.connect(self._offer)
        self._area = scrolled(self.sheet)
        self.setLayout(column(self._area))

    def select(self, component: str) -> None:
        self.canvas.selected = component
        self.canvas.update()

    def add(self, kind: str, box: Box | None = None) -> None:
        name = self._draft.add_component(self.page, kind, box, self._first_props(kind))
        self.picked.emit(name)
        self.canvas.setFocus()
        if box is None:
            self.sheet.resize(self.sheet.width(), max(self.sheet.height(), self.sheet.minimumHeight()))
            self._area.ensureWidgetVisible(self.sheet.views[name])

    def drag(self, kind: str, point: QPoint) -> None:
        self.canvas.hover(KINDS[kind].size, point)

    def drop(self, kind: str, point: QPoint) -> None:
        box = self.canvas.hover(KINDS[kind].size, point)
        self.canvas.let_go()
        if box:
            self.add(kind, box)

    def _first_props(self, kind: str) -> Document:
        """Returns props that bind a new component to a suitable output, if any, so that it shows something at once."""
        run = self.sheet.run
        if kind == "progress":
            return {"runnable": next(iter(run.page.runnables))} if run.page.runnables else {}
        prop, wanted = _BOUND.get(kind, ("", ""))
        for output in outputs_of(run.page, run.values, run.app.workflows):
            if output.type == wanted:
                return {"label": output.note, prop: binding(*map(str, output.path))}
        return {}

    def _offer(self, name: str, point: QPoint) -> None:
        menu(
            self,
            (tr("Duplicate"), "content-copy", lambda: self.picked.emit(self._draft.duplicate(self.page, name))),
            (tr("Remove"), "trash-can-outline", lambda: self._draft.remove_component(self.page, name)),
        ).popup(point)
