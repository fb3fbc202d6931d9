"""The table of every list in the window."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView, QWidget

from tipeline.ui.session import Session
from tipeline.ui.widgets.cells import CellDelegate, Column, Index
from tipeline.ui.widgets.controls import MenuItem, menu
from tipeline.ui.widgets.layouts import column
from tipeline.ui.widgets.paged_model import Fetch, PagedModel

T = TypeVar("T")

_NARROWEST = 48


class Table(QTableView, Generic[T]):
    """A table, filled from a short list (`set_rows`) or a paged operation (`set_source`). Signals carry the row."""

    opened = Signal(object)
    """Emitted when a row is clicked, or Enter is pressed."""
    selected = Signal(object)

    def __init__(self, name: str, columns: Sequence[Column[T]], *, row_height: int = 35, header: bool = True) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("role", "list")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(row_height)
        self.horizontalHeader().setHidden(not header)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setFixedHeight(32)
        self.rows = PagedModel(self, columns)
        self.setModel(self.rows)
        self.setItemDelegate(CellDelegate(self, self.rows.to_paint))
        self._size_columns()
        self.menu_for: Callable[[T], Sequence[MenuItem]] | None = None
        """What a right click or the menu key offers for a row."""
        self._has_header = header
        self._empty: QWidget | None = None
        self.rows.loaded.connect(self._loaded)
        self.clicked.connect(self._click)

    def set_columns(self, columns: Sequence[Column[T]]) -> None:
        self.rows.beginResetModel()
        self.rows.columns = columns
        self.rows.endResetModel()
        self._size_columns()

    def set_column_shown(self, place: int, shown: bool) -> None:
        self.setColumnHidden(place, not shown)
        self._share_room()

    def set_rows(self, rows: Sequence[T]) -> None:
        self.rows.set_rows(rows)

    def set_source(self, session: Session, fetch: Fetch[T]) -> None:
        self.rows.set_source(session, fetch)

    def refresh(self) -> None:
        self.rows.refresh()

    def set_empty(self, widget: QWidget) -> None:
        """Sets the widget that replaces the rows once it is known that there are none."""
        self._empty = widget
        self.viewport().setLayout(column(widget))
        widget.hide()

    def current(self) -> T | None:
        index = self.currentIndex()
        return self.rows.row(index.row()) if index.isValid() and self.selectionModel().hasSelection() else None

    def fit_height(self) -> None:
        """Makes the table as high as its rows, for a short list that should not scroll by itself."""
        self.ensurePolished()
        header = 0 if self.horizontalHeader().isHidden() else self.horizontalHeader().height()
        self.setFixedHeight(header + self.verticalHeader().length() + 2 * self.frameWidth())

    def show_menu(self, row: T, at: QPoint | None = None) -> None:
        if self.menu_for:
            offered, cell = menu(self, *self.menu_for(row)), self.visualRect(self.currentIndex())
            left = min(cell.left(), self.viewport().width() - offered.sizeHint().width())
            offered.popup(at or self.viewport().mapToGlobal(QPoint(left, cell.bottom())))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_room()
        super().resizeEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (row := self.current()) is not None:
            self.show_menu(row, event.globalPos() if event.reason() == QContextMenuEvent.Reason.Mouse else None)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and (row := self.rows.row(current.row())) is not None:
            self.selected.emit(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.current()
        if row is not None and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit(row)
        elif row is not None and event.matches(QKeySequence.StandardKey.Copy):
            cells = (self.currentIndex().siblingAtColumn(place) for place in range(len(self.rows.columns)))
            QGuiApplication.clipboard().setText("\t".join(cell.data() for cell in cells))
        else:
            super().keyPressEvent(event)

    def _size_columns(self) -> None:
        for place, spec in enumerate(self.rows.columns):
            if spec.width:
                self.setColumnWidth(place, spec.width)
        self._share_room()

    def _share_room(self) -> None:
        shares = {
            place: spec.share
            for place, spec in enumerate(self.rows.columns)
            if not (spec.width or self.isColumnHidden(place))
        }
        taken = sum(self.columnWidth(place) for place in range(len(self.rows.columns)) if place not in shares)
        room, left = self.viewport().width() - taken, sum(shares.values())
        for place, share in shares.items():
            self.setColumnWidth(place, max(room * share // left, _NARROWEST))
            room, left = room - self.columnWidth(place), left - share

    def _click(self, index: QModelIndex) -> None:
        if (row := self.rows.row(index.row())) is not None:
            clicked = self.rows.columns[index.column()]
            (self.show_menu if clicked.opens_menu else clicked.on_click or self.opened.emit)(row)

    def _loaded(self) -> None:
        if self._empty:
            self._empty.setHidden(self.rows.rowCount() > 0)
            self.horizontalHeader().setHidden(not (self._has_header and self.rows.rowCount()))
            policies = Qt.ScrollBarPolicy
            self.setHorizontalScrollBarPolicy(
                policies.ScrollBarAsNeeded if self.rows.rowCount() else policies.ScrollBarAlwaysOff
            )
        self.viewport().update()
