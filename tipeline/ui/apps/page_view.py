"""One page of an app: its components, each in its place on the grid."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from tipeline.app_document.bindings import reads_of, touches
from tipeline.app_document.document import COLUMNS, ROW_PIXELS, AppPage, Box
from tipeline.app_document.grid import bottom, settle
from tipeline.ui.apps.components import make_view
from tipeline.ui.apps.components.base import View
from tipeline.ui.apps.page_run import PageRun
from tipeline.ui.apps.page_state import OpenApp
from tipeline.workflow.templates import Reference

_GAP = 12
_MARGIN = 22
_SWITCHES = ("visible", "disabled")


class PageView(QWidget):
    def __init__(self, app: OpenApp, page: AppPage) -> None:
        super().__init__()
        self.run = PageRun(self, app, page)
        self.run.changed.connect(self._notice)
        self.run.event_ended.connect(self._follow_runs)
        self.views: dict[str, View] = {}
        self.boxes: Mapping[str, Box] = {}
        self.spare_rows = 0
        self._changing: set[Reference] = set()

    def set_page(self, page: AppPage) -> None:
        """Shows a new version of the page. Unchanged or only moved components keep their widgets and typed values."""
        self.run.set_page(page)
        old, self.views = self.views, {}
        for component in page.components:
            view = old.get(component.id)
            if view and replace(view.component, layout=component.layout) == component:
                del old[component.id]
            else:
                (view := make_view(self.run, component)).setParent(self)
                view.lower()
                view.show()
            self.views[component.id] = view
        for view in old.values():
            view.hide()
            view.deleteLater()
        self.arrange(settle({component.id: component.layout for component in page.components}))
        self.refresh()
        self._order_tabbing()

    def visit(self, params: dict[str, Any]) -> None:
        self.run.values.put(("page", "params"), params)
        self.refresh()
        self.run.load()

    def arrange(self, boxes: Mapping[str, Box]) -> None:
        self.boxes = boxes
        self.setMinimumHeight((bottom(boxes) + self.spare_rows) * ROW_PIXELS + 2 * _MARGIN - _GAP)
        for name, view in self.views.items():
            view.setGeometry(self.rect_of(boxes[name]))

    def rect_of(self, box: Box) -> QRect:
        left, right = (_MARGIN + round(self.column_width() * x) for x in (box.x, box.x + box.w))
        return QRect(left, _MARGIN + box.y * ROW_PIXELS, right - left - _GAP, box.h * ROW_PIXELS - _GAP)

    def column_width(self) -> float:
        return max(self.width() - 2 * _MARGIN + _GAP, COLUMNS) / COLUMNS

    def cell_at(self, point: QPoint) -> tuple[int, int]:
        return int((point.x() - _MARGIN) / self.column_width()), (point.y() - _MARGIN) // ROW_PIXELS

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange(self.boxes)

    def refresh(self) -> None:
        for view in self.views.values():
            view.refresh()
            view.follow_runs()
        self._show_failures()

    def _follow_runs(self) -> None:
        for view in self.views.values():
            view.follow_runs()

    def _notice(self, path: Reference) -> None:
        if path in self._changing:  # Bindings that read each other would otherwise go round for ever.
            return
        self._changing.add(path)
        try:
            for view in self.views.values():
                view.notice(path)
        finally:
            self._changing.remove(path)
        self._show_failures()

    def _show_failures(self) -> None:
        """Shows each run's failure, unless a component reports that failure by itself.

        The failure appears on the component that started the run, or else on the components that read the run's
        outputs.
        """
        failures: dict[View, str] = {}
        views = [view for view in self.views.values() if not view.isHidden()]
        for name, attempt in self.run.attempts.shown.items():
            if (error := attempt.outcome.error) and not any(_reports(view, name) for view in views):
                readers = [view for view in views if touches(view.reads, ("runnables", name, "outputs"))]
                source = [view for view in views if view.component.id == attempt.source]
                failures |= dict.fromkeys(source or readers or views[:1], error)
        for view in self.views.values():
            view.show_failure(failures.get(view, ""))

    def _order_tabbing(self) -> None:
        names = sorted(self.views, key=lambda name: (self.boxes[name].y, self.boxes[name].x))
        parts = [part for name in names for part in self.views[name].findChildren(QWidget)]
        parts = [part for part in parts if part.window() is self.window() and not part.focusProxy()]
        stops = [part for part in parts if part.focusPolicy().value & Qt.FocusPolicy.TabFocus.value]
        for before, after in pairwise(stops):
            self.setTabOrder(before, after)


def _reports(view: View, runnable: str) -> bool:
    follows = view.component.type == "progress" and view.component.props.get("runnable") == runnable
    shown = reads_of({name: value for name, value in view.component.props.items() if name not in _SWITCHES})
    return follows or any(reference[:3] == ("runnables", runnable, "error") for reference in shown)
