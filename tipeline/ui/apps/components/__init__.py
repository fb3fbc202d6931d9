"""The widget of each kind of component."""

from tipeline.app_document.document import Component
from tipeline.ui.apps.components.base import Unknown, View
from tipeline.ui.apps.components.chart import ChartView
from tipeline.ui.apps.components.displays import AlertView, FigureView, ProgressView, TextView
from tipeline.ui.apps.components.history import ApprovalsView, RunsView
from tipeline.ui.apps.components.inputs import ButtonView, FileDropView, FormView, InputView
from tipeline.ui.apps.components.table import TableView
from tipeline.ui.apps.page_run import PageRun

VIEWS: dict[str, type[View]] = {
    "text": TextView,
    "kpi": FigureView,
    "table": TableView,
    "chart": ChartView,
    "alert": AlertView,
    "progress": ProgressView,
    "form": FormView,
    "button": ButtonView,
    "input": InputView,
    "select": InputView,
    "checkbox": InputView,
    "fileDrop": FileDropView,
    "runs": RunsView,
    "approvals": ApprovalsView,
}


def make_view(page: PageRun, component: Component) -> View:
    return VIEWS.get(component.type, Unknown)(page, component)
