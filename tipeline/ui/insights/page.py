"""The Insights page: a period and a workflow to choose, and a tab for each kind of question."""

from tipeline.ui.insights.failures import FailuresTab
from tipeline.ui.insights.overview import OverviewTab
from tipeline.ui.insights.sql import SqlTab
from tipeline.ui.insights.steps import StepsTab
from tipeline.ui.page import MARGINS, BasePage
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import DropDown

_REST_MS = 700
"""An extra pause between refreshes: an active run sends notices too often to add up the whole history each time."""


class InsightsPage(BasePage):
    topics = {"runs"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Insights"))
        self._flow = DropDown(tr("Workflow"))
        self._flow.setFixedWidth(220)
        self._flow.addItem(tr("All workflows"))
        self._period = DropDown(tr("Period"))
        self._period.setMinimumWidth(160)
        self._period.addItem(tr("Since last night"), "last night")
        self._period.addItem(tr("Since yesterday"), "yesterday")
        for days in (7, 30, 90):
            self._period.addItem(tr("Last {} days").format(days), f"{days}d")
        self._period.setCurrentIndex(self._period.findData("30d"))
        self.header.add(self._flow, self._period)
        self._overview, self._failures = OverviewTab(session), FailuresTab(session)
        self._steps, self._sql = StepsTab(session), SqlTab(session)
        self._tabs = self.add_tabs()
        self._tabs.add(tr("Overview"), self._overview)
        self._tabs.add(tr("Failures"), self._failures)
        self._tabs.add(tr("Steps"), self._steps)
        self._tabs.add(tr("SQL"), self._sql)
        self._tabs.stack.setContentsMargins(*MARGINS)
        self._tabs.changed.connect(self._change_tab)
        self._flow.currentIndexChanged.connect(self.refresh)
        self._period.currentIndexChanged.connect(self.refresh)
        self._overview.focused.connect(self._flow.setCurrentText)
        self.slow_down(_REST_MS)

    def refresh(self) -> None:
        since, flow, tab = self._period.currentData(), self._flow.currentData(), self._tabs.current()
        self.session.load(self, lambda services: services.insights.workflows(), self._add_workflows, key="names")
        if isinstance(tab, OverviewTab | FailuresTab | StepsTab):
            tab.load(since, flow)

    def _change_tab(self) -> None:
        in_sql = self._tabs.current() is self._sql
        self._flow.setHidden(in_sql)
        self._period.setHidden(in_sql)
        if in_sql:
            self._sql.load()
        self.refresh()

    def _add_workflows(self, names: list[str]) -> None:
        for name in names:
            if self._flow.findData(name) < 0:
                self._flow.addItem(name, name)
