"""The list of steps: selecting, folding, and dragging in and out of loops and branches."""

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    QPoint,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QAction,
    QContextMenuEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QFrame, QListView

from tipeline.ui import theme
from tipeline.ui.builder.commands import TABLE_SUFFIXES, Command, StepCommands, reader_of
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model import edits
from tipeline.ui.builder.model.lines import Line, gaps_below, holds_steps
from tipeline.ui.builder.model.outline import Spot
from tipeline.ui.builder.step_model import STEPS_TYPE, StepModel
from tipeline.ui.builder.step_painter import (
    GAP,
    INDENT,
    MARGIN,
    StepPainter,
    card_of,
    fold_area,
    indent_of,
    number_area,
)
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, EmptyState, choose_path, column, menu
from tipeline.ui.widgets.badges import paint_rounded

ACTION_TYPE = "application/x-tipeline-action"

_EDGE = 28
_EMPTY_LINES = 110


class StepList(QListView):
    form_wanted = Signal()

    def __init__(self, editor_state: EditorState, commands: StepCommands) -> None:
        super().__init__()
        self._state, self._commands = editor_state, commands
        self._following = False
        self._mark: tuple[int, int] | None = None
        """Where a step would land: under this row, at this depth."""
        self.steps = StepModel(editor_state)
        self.setObjectName("steps")
        self.setAccessibleName(tr("Steps"))
        self.setModel(self.steps)
        self.setItemDelegate(StepPainter(self.steps, editor_state))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setViewportMargins(0, GAP, 0, GAP)
        self.setMouseTracking(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setDragDropMode(QListView.DragDropMode.DragDrop)
        self.verticalScrollBar().setSingleStep(20)
        start = Button(tr("Choose a spreadsheet…"), "table", "primary", self._choose_file)
        several = Button(tr("Choose a folder…"), "folder-outline", on_click=self._choose_folder)
        text = tr("Drop a spreadsheet here, or a folder of them. Or choose a first step on the left.")
        self._invitation = EmptyState("tray-arrow-down", tr("Start with your data"), text, start, several)
        self.viewport().setLayout(column(self._invitation, margins=(0, _EMPTY_LINES, 0, 0)))
        self._invitation.hide()
        self._menu = [[(command, self._action(command)) for command in group] for group in commands.groups()]
        for signal in (editor_state.opened, editor_state.changed, editor_state.folded_changed):
            signal.connect(self._follow)
        for signal in (editor_state.marked, editor_state.sampled):
            signal.connect(self.viewport().update)
        editor_state.opened.connect(self.scrollToTop)
        editor_state.selected.connect(self._show_selection)

    def show_target(self, shown: bool) -> None:
        """Mark where a step from the palette would go."""
        outline, spot = self._state.outline, self._commands.target()
        rows = range(-1, len(self.steps.lines)) if shown and self.steps.lines and outline.children(spot.block) else ()
        places = (
            (row, depth) for row in rows for depth, gap in gaps_below(outline, self.steps.lines, row) if gap == spot
        )
        self._set_mark(next(places, None))

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._following:
            self._state.select([self.steps.lines[row].key for row in self._selected_rows()])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        index, was_dragging = self.indexAt(point), self.state() == QListView.State.DragSelectingState
        super().mouseReleaseEvent(event)
        if (
            index.isValid()
            and event.button() == Qt.MouseButton.LeftButton
            and not event.modifiers()
            and not was_dragging
        ):
            line = self.steps.lines[index.row()]
            card = card_of(line, self.visualRect(index))
            if line.kind != "step":
                self._activate(line)
            elif number_area(card).contains(point):
                self._state.toggle_breakpoints([line.key])
            elif fold_area(card).contains(point):
                self._fold(line, line.key not in self._state.folded)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        line = self.steps.lines[self.currentIndex().row()] if self.currentIndex().isValid() else None
        if line and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._activate(line)
        elif line and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._fold(line, event.key() == Qt.Key.Key_Left)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        popup, has_steps = menu(self), bool(self._state.outline.units(self._state.selection))
        for group in self._menu:
            popup.addActions([action for command, action in group if has_steps or not command.needs_steps])
            popup.addSeparator()
        popup.popup(event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        data = event.mimeData()
        event.setAccepted(data.hasFormat(ACTION_TYPE) or data.hasFormat(STEPS_TYPE) or bool(_readable_files(data)))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        point, bar = event.position().toPoint(), self.verticalScrollBar()
        bar.setValue(bar.value() + 14 * ((point.y() > self.viewport().height() - _EDGE) - (point.y() < _EDGE)))
        row, depth, spot = self._landing(point)
        moved = self._state.outline.units(_text(event.mimeData(), STEPS_TYPE).split("\n"))
        allowed = not moved or edits.can_move(self._state.outline, moved, spot)
        self._set_mark((row, depth) if allowed else None)
        if event.mimeData().hasUrls():  # With a move action, the file manager would delete the file.
            event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(allowed)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._set_mark(None)

    def dropEvent(self, event: QDropEvent) -> None:
        data, spot = event.mimeData(), self._landing(event.position().toPoint())[2]
        self._set_mark(None)
        if data.hasFormat(STEPS_TYPE):
            self._commands.move(_text(data, STEPS_TYPE).split("\n"), spot)
        elif (action := _text(data, ACTION_TYPE)) in self._state.actions:
            self._commands.add(action, spot)
        for path in reversed(_readable_files(data)):
            self._commands.add_reader(path, spot)
        event.setDropAction(Qt.DropAction.CopyAction)  # So that the source removes nothing.
        event.accept()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._mark and self._mark[0] < len(self.steps.lines):
            row, depth = self._mark
            top = (self.visualRect(self.steps.index(row)).bottom() + 1 if row >= 0 else 0) + GAP // 2
            with QPainter(self.viewport()) as painter:
                left = indent_of(depth)
                paint_rounded(
                    painter, QRect(left, top - 1, self.viewport().width() - left - MARGIN, 3), "accent_solid", 1.5
                )
                paint_rounded(painter, QRect(left - 4, top - 4, 9, 9), "accent_solid", 4.5)

    def _landing(self, point: QPoint) -> tuple[int, int, Spot]:
        """Returns the row, depth and spot of the nearest gap. Among gaps under one line, the pointer's x decides."""
        lines, outline, index = self.steps.lines, self._state.outline, self.indexAt(QPoint(MARGIN, point.y()))
        if not index.isValid():
            row = next(row for row, line in enumerate(lines) if line.kind == "slot" and not line.depth) - 1
            return (
                (-1, *gaps_below(outline, lines, -1)[0])
                if point.y() < 0
                else (row, *gaps_below(outline, lines, row)[-1])
            )
        row, line = index.row(), lines[index.row()]
        if line.kind == "slot" and not line.depth:
            return row - 1, *gaps_below(outline, lines, row)[0]
        if line.kind == "step" and point.y() < self.visualRect(index).center().y():
            row -= 1
        gaps = gaps_below(outline, lines, row)
        return row, *next((gap for gap in gaps if point.x() >= indent_of(gap[0]) + INDENT // 2), gaps[-1])

    def _set_mark(self, mark: tuple[int, int] | None) -> None:
        self._mark = mark
        self.viewport().update()

    def _action(self, command: Command) -> QAction:
        action = QAction(theme.icon(command.icon, "muted"), command.text, self)
        action.setShortcuts(command.keys)  # type: ignore[arg-type]
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.setShortcutVisibleInContextMenu(True)
        action.triggered.connect(lambda _=False: command.do())
        self.addAction(action)
        return action

    def _choose_file(self) -> None:
        folder = self._state.task.folder if self._state.task else ""
        kinds = f"{tr('Spreadsheets')} ({' '.join(f'*{suffix}' for suffix in TABLE_SUFFIXES)})"
        choose_path(self, tr("Choose a spreadsheet"), self._commands.add_reader, kinds=kinds, start=folder)

    def _choose_folder(self) -> None:
        folder = self._state.task.folder if self._state.task else ""
        choose_path(self, tr("Choose a folder of spreadsheets"), self._commands.add_reader, "folder", start=folder)

    def _activate(self, line: Line) -> None:
        if line.kind == "heading":
            self._fold(line, line.key not in self._state.folded)
        else:
            (self._commands.search_wanted if line.kind == "slot" else self.form_wanted).emit()

    def _fold(self, line: Line, folded: bool) -> None:
        node = self._state.outline.nodes.get(line.key)
        if line.kind == "heading" or (node and holds_steps(node, self._state.actions)):
            self._state.fold([line.key], folded)

    def _selected_rows(self) -> list[int]:
        return sorted(index.row() for index in self.selectionModel().selectedIndexes())

    def _follow(self) -> None:
        position, self._following = self.verticalScrollBar().value(), True
        if self.steps.follow():
            self._mark = None
            self.executeDelayedItemsLayout()
            self.verticalScrollBar().setValue(position)
            self._show_selection(scroll=False)
        self._following = False
        self._invitation.setVisible(len(self.steps.lines) == 3 and not self._state.outline.nodes)
        self._repaint_changed()

    def _repaint_changed(self) -> None:
        """Repaints the list, or only the step's line while the user types in that step's form."""
        node = self._state.current
        if node and self._state.is_typing and self.isVisible() and node.identifier in self.steps.rows:
            self.update(self.steps.index(self.steps.rows[node.identifier]))
        else:
            self.viewport().update()

    def _show_selection(self, *, scroll: bool = True) -> None:
        rows = sorted(self.steps.rows[key] for key in self._state.selection if key in self.steps.rows)
        if rows != self._selected_rows():
            self._following, selection = True, QItemSelection()
            for row in rows:
                selection.select(self.steps.index(row), self.steps.index(row))
            self.setAutoScroll(False)
            self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
            if rows:
                self.selectionModel().setCurrentIndex(
                    self.steps.index(rows[0]), QItemSelectionModel.SelectionFlag.NoUpdate
                )
            self.setAutoScroll(True)
            self._following = False
        if scroll and len(rows) == 1:
            self.scrollTo(self.steps.index(rows[0]))


def _text(data: QMimeData, kind: str) -> str:
    return bytes(data.data(kind).data()).decode()


def _readable_files(data: QMimeData) -> list[str]:
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile() and reader_of(url.toLocalFile())]
