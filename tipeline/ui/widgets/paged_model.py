"""A table model that holds only the rows near those on screen."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal

from tipeline.db.paging import PAGE_SIZE, Page
from tipeline.services import Services
from tipeline.ui.session import Session
from tipeline.ui.text import tooltip
from tipeline.ui.widgets.cells import Cell, Column, Index

T = TypeVar("T")
Fetch: TypeAlias = Callable[[Services, int, int], Page[T]]
"""Fetches one page, given an offset and a limit. It runs off the GUI thread."""

_ROOT = QModelIndex()
_KEPT_PAGES = 12
_TEXT_ROLES = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)


class PagedModel(QAbstractTableModel, Generic[T]):
    """A model with as many rows as the whole list, which it loads a page at a time.

    A row is blank until its page arrives. After a refresh, a row keeps its old content until then, so nothing flickers
    or jumps.
    """

    loaded = Signal()

    def __init__(self, parent: QObject, columns: Sequence[Column[T]]) -> None:
        super().__init__(parent)
        self.columns = columns
        self._total = 0
        self._pages: dict[int, Sequence[T]] = {}
        self._asked: set[int] = set()
        self._source: tuple[Session, Fetch[T]] | None = None
        self._generation = self._cleared_at = 0
        self._in_sight = 0

    def set_rows(self, rows: Sequence[T]) -> None:
        self._source, self._in_sight = None, 0
        self._generation = self._cleared_at = self._generation + 1
        self._pages = {start // PAGE_SIZE: rows[start : start + PAGE_SIZE] for start in range(0, len(rows), PAGE_SIZE)}
        self._settle(len(rows))

    def set_source(self, session: Session, fetch: Fetch[T]) -> None:
        self._source = (session, fetch)
        self._generation += 1
        self.refresh()

    def refresh(self) -> None:
        self._asked.clear()
        self._ask(self._in_sight)

    def row(self, number: int) -> T | None:
        page, place = divmod(number, PAGE_SIZE)
        if page not in self._asked:
            self._ask(page)
        rows = self._pages.get(page, ())
        return rows[place] if place < len(rows) else None

    def cell(self, index: Index) -> Cell:
        row = self.row(index.row())
        cell = "" if row is None else self.columns[index.column()].cell(row)
        return Cell(cell) if isinstance(cell, str) else cell

    def to_paint(self, index: Index) -> tuple[Cell, Qt.AlignmentFlag]:
        return self.cell(index), self.columns[index.column()].alignment

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._total

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self.columns[index.column()].alignment.value
        if role in _TEXT_ROLES:
            cell = self.cell(index)
            return cell.text or (cell.badge.text if cell.badge else "")
        if role == Qt.ItemDataRole.ToolTipRole:
            cell = self.cell(index)
            text = cell.tip or f"{cell.text}\n{cell.note}".strip()
            return tooltip(text) if cell.tip or cell.button or len(text) > 24 else None
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self.columns):
            if role == Qt.ItemDataRole.DisplayRole:
                return self.columns[section].title
            if role == Qt.ItemDataRole.TextAlignmentRole:
                return self.columns[section].alignment.value
        return None

    def _ask(self, page: int) -> None:
        if self._source is None or page < 0:
            return
        (session, fetch), self._in_sight = self._source, page
        # Two neighbouring pages can be on screen. A page that is scrolled past before it loads is forgotten.
        self._asked = {asked for asked in self._asked if asked % 2 != page % 2} | {page}
        arrive = partial(self._arrive, self._generation, page)
        session.load(self, lambda services: fetch(services, page * PAGE_SIZE, PAGE_SIZE), arrive, key=str(page % 2))

    def _arrive(self, generation: int, number: int, page: Page[T]) -> None:
        # While the table is empty, the answer to the previous query is better than a longer wait.
        if generation == self._generation or (not self._total and generation > self._cleared_at):
            self._pages.pop(number, None)
            self._pages[number] = page.rows
            if len(self._pages) > _KEPT_PAGES:
                del self._pages[next(old for old in self._pages if old not in self._asked)]
            self._settle(page.total)

    def _settle(self, total: int) -> None:
        if total > self._total:
            self.beginInsertRows(_ROOT, self._total, total - 1)
            self._total = total
            self.endInsertRows()
        elif total < self._total:
            self.beginRemoveRows(_ROOT, total, self._total - 1)
            self._total = total
            self.endRemoveRows()
        self.loaded.emit()
