"""What failed, where, and what to do."""

from collections.abc import Callable

from tipeline.features.insights.queries import Query, QueryResult
from tipeline.features.insights.statistics import FailureLine
from tipeline.services import Services
from tipeline.ui.insights.export_button import ExportButton
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import Card, Cell, Column, EmptyState, Look, Table


class FailuresTab(Card):
    def __init__(self, session: Session) -> None:
        super().__init__(tr("What failed, and where"))
        self._session = session
        self._query: Query | None = None
        columns: list[Column[FailureLine]] = [
            Column(tr("When"), lambda failure: Cell(moment(failure.failed_at), token="muted"), 140),
            Column(tr("Where"), _where, 240),
            Column(tr("What happened"), _what),
            Column(tr("Then"), lambda failure: Cell(badge=_then(failure.handled)), 150),
        ]
        self._table = Table(tr("Failures"), columns, row_height=56)
        self._table.opened.connect(lambda row: session.open("run", run=row.run, step_result=row.step_result))
        self._table.set_empty(
            EmptyState(
                "check", tr("Nothing failed in this period"), tr("A failure appears here with its cause and fix.")
            )
        )
        self.body.addWidget(self._table)
        self.heading.addWidget(ExportButton(session, tr("Failures"), self._exported))

    def load(self, since: str, flow: str | None) -> None:
        query = Query("v_failures", since, flow=flow)
        if query == self._query:
            self._table.refresh()
        else:
            self._query = query
            self._table.set_source(
                self._session, lambda services, *page: services.insights.failures(since, flow, *page)
            )

    def _exported(self) -> Callable[[Services], QueryResult]:
        query = self._query or Query("v_failures")
        return lambda services: services.insights.query(query)


def _where(failure: FailureLine) -> Cell:
    place = " · ".join(filter(None, (failure.step, failure.item)))
    return Cell(failure.workflow, place, strong=True, tip=f"{failure.workflow}\n{place}".strip())


def _what(failure: FailureLine) -> Cell:
    return Cell(failure.message, failure.fix, tip=f"{failure.message}\n{failure.fix}".strip())


def _then(handled: str | None) -> Look:
    return {
        "stopped": Look(tr("Run stopped"), "bad", "close"),
        "next_item": Look(tr("Next item"), "warn", "skip-next-outline"),
        "fallback": Look(tr("Fallback ran"), "neutral", "call-split"),
    }.get(handled or "", Look(tr("Went on"), "neutral", "arrow-right"))
