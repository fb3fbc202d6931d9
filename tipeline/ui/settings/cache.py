"""The results that steps and workflows have kept for reuse."""

from tipeline.features.runs.cache import CacheRow
from tipeline.ui.session import Session
from tipeline.ui.text import file_size, moment, number, tr
from tipeline.ui.widgets import Button, Cell, Column, EmptyState, Table


class CacheTable(Table[CacheRow]):
    def __init__(self, session: Session) -> None:
        columns: list[Column[CacheRow]] = [
            Column(tr("Result of"), lambda entry: Cell(entry.label, entry.owner, strong=True)),
            Column(tr("Size"), lambda entry: Cell(file_size(entry.size_bytes), token="muted"), 100, right=True),
            Column(tr("Reused"), lambda entry: Cell(f"{number(entry.hits)}×", token="muted"), 90, right=True),
            Column(tr("Kept since"), lambda entry: moment(entry.created_at), 160),
            Column(tr("Until"), lambda entry: moment(entry.expires_at), 160),
            Column("", lambda _: Cell(tr("Remove"), button="close"), 60, on_click=lambda entry: self._clear(entry.key)),
        ]
        super().__init__(tr("Cache"), columns, row_height=54)
        self._session = session
        self.clear_all = Button(tr("Clear the cache"), "broom", "text", lambda: self._clear(None))
        self.menu_for = lambda entry: [(tr("Remove"), "close", lambda: self._clear(entry.key))]
        text = tr("A slow step can be set to reuse its result for a while. Those results are listed here.")
        self.set_empty(EmptyState("cached", tr("The cache is empty"), text))
        self.rows.loaded.connect(lambda: self.clear_all.setEnabled(self.rows.rowCount() > 0))
        self.set_source(session, lambda services, offset, limit: services.cache.list(offset, limit))

    def _clear(self, key: str | None) -> None:
        self._session.call(self, lambda services: services.cache.clear(key))
