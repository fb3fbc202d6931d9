"""The steps to choose from: the everyday ones by topic, and all of them by search."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from PySide6.QtCore import QEvent, QMimeData, QObject, QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tipeline.features.workflows.actions import ActionInfo
from tipeline.ui import theme
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.sentences import action_icon, topic_icon
from tipeline.ui.builder.step_list import ACTION_TYPE
from tipeline.ui.text import tooltip, tr
from tipeline.ui.widgets import Label, SearchBox, column
from tipeline.ui.widgets.badges import paint_rounded
from tipeline.ui.widgets.cells import Index
from tipeline.workflow.summaries import summary_of

_OPEN_AT_FIRST = ("Spreadsheets", "Conditions and loops")


class PaletteEntry(NamedTuple):
    kind: Literal["topic", "action", "found", "more"]
    key: str
    text: str
    icon: str = ""
    is_open: bool = False


class StepPalette(QFrame):
    chosen = Signal(str)
    aiming = Signal(bool)
    """True when the pointer or the focus enters the palette, and False when it leaves."""

    def __init__(self, editor_state: EditorState) -> None:
        super().__init__()
        self._state = editor_state
        self._open, self._whole = set(_OPEN_AT_FIRST), set[str]()
        self._offered: list[str] = []
        self.setObjectName("palette")
        self.search = SearchBox(tr("Find a step"))
        self._list = _Entries()
        self._nothing = Label("", "small", wrap=True)
        self._nothing.hide()
        top = column(self.search, self._nothing, margins=(12, 12, 12, 0))
        self.setLayout(column(top, self._list, spacing=6))
        self.search.searched.connect(self._find)
        self.search.returnPressed.connect(lambda: self._find(self.search.text().strip(), take_first=True))
        self.search.installEventFilter(self)
        self._list.itemClicked.connect(self._take)
        self._list.entered_by_key.connect(self._take)
        editor_state.opened.connect(self._follow_library)

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()
        self.aiming.emit(True)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.aiming.emit(self.underMouse())
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Down:
                self._list.setFocus()
                self._list.setCurrentRow(0)
            elif event.key() == Qt.Key.Key_Escape:
                self.search.clear()
        return False

    def enterEvent(self, event: QEvent) -> None:
        self.aiming.emit(True)

    def leaveEvent(self, event: QEvent) -> None:
        self.aiming.emit(self.search.hasFocus())

    def _follow_library(self) -> None:
        if self._offered != list(self._state.actions) or self.search.text():
            self._offered = list(self._state.actions)
            self.search.clear()
            self._show_topics()

    def _show_topics(self) -> None:
        topics: dict[str, list[ActionInfo]] = {}
        for action in self._state.actions.values():
            topics.setdefault(action.topic, []).append(action)
        entries = []
        for topic, actions in topics.items():
            entries.append(PaletteEntry("topic", topic, tr(topic), topic_icon(topic), topic in self._open))
            if topic in self._open:
                everyday = [action for action in actions if action.everyday]
                rest = [action for action in actions if not action.everyday]
                shown = everyday + rest if topic in self._whole or not everyday else everyday
                entries += [PaletteEntry("action", action.key, action.title) for action in shown]
                entries += [PaletteEntry("more", topic, tr("{} more…").format(len(rest)))] * (len(shown) < len(actions))
        self._nothing.say("")
        self._show(entries)

    def _find(self, text: str, *, take_first: bool = False) -> None:
        def show(found: list[ActionInfo]) -> None:
            if text != self.search.text().strip():
                return
            self._show([PaletteEntry("found", action.key, action.title, action_icon(action)[0]) for action in found])
            self._list.scrollToTop()
            self._nothing.say("" if found else tr("No step matches “{}”. Try another word for it.").format(text))
            if take_first and found:
                self._take(self._list.item(0))

        if text:
            self._state.session.call(self, lambda services: services.actions.search(text), show)
        else:
            self._show_topics()

    def _show(self, entries: Sequence[PaletteEntry]) -> None:
        row, position = self._list.currentRow(), self._list.verticalScrollBar().value()
        self._list.clear()
        self._list.entries = entries
        for entry in entries:
            self._list.addItem(item := QListWidgetItem(entry.text))
            if entry.kind in ("action", "found"):
                item.setToolTip(tooltip(summary_of(self._state.actions[entry.key].help)))
            else:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsDragEnabled)
        self._list.setCurrentRow(min(row, len(entries) - 1))
        self._list.doItemsLayout()
        self._list.verticalScrollBar().setValue(position)

    def _take(self, item: QListWidgetItem) -> None:
        entry = self._list.entries[self._list.row(item)]
        if entry.kind == "topic":
            self._open ^= {entry.key}
            self._whole.discard(entry.key)
        elif entry.kind == "more":
            self._whole.add(entry.key)
        else:
            self.search.clear()
            self.chosen.emit(entry.key)
        self._show_topics()


class _Entries(QListWidget):
    entered_by_key = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[PaletteEntry] = ()
        self.setAccessibleName(tr("Steps to add"))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMouseTracking(True)
        self.setDragDropMode(QListWidget.DragDropMode.DragOnly)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setItemDelegate(_Delegate(self))

    def mimeData(self, items: Any) -> QMimeData:
        data = QMimeData()
        data.setData(ACTION_TYPE, self.entries[self.row(items[0])].key.encode())
        return data

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self.currentRow() >= 0:
            self.entered_by_key.emit(self.currentItem())
        else:
            super().keyPressEvent(event)


class _Delegate(QStyledItemDelegate):
    _WRAPPED = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap

    def __init__(self, entries: _Entries) -> None:
        super().__init__(entries)
        self._list = entries

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        entry = self._list.entries[index.row()]
        room = self._text_box(entry, QRect(0, 0, self._list.viewport().width(), 200))
        height = option.fontMetrics.boundingRect(room, self._WRAPPED, entry.text).height()
        return QSize(0, height + (16 if entry.kind == "topic" else 11))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, box = self._list.entries[index.row()], option.rect
        if option.state & QStyle.StateFlag.State_HasFocus:
            paint_rounded(painter, box.adjusted(8, 0, -6, 0), "accent_soft", 6)
        elif option.state & QStyle.StateFlag.State_MouseOver:
            paint_rounded(painter, box.adjusted(8, 0, -6, 0), "hover", 6)
        if entry.icon:
            token = "text" if entry.kind == "topic" else "muted"
            theme.icon(entry.icon, token).paint(painter, QRect(box.left() + 16, box.center().y() - 7, 16, 16))
        if entry.kind == "topic":
            chevron = theme.icon("chevron-down" if entry.is_open else "chevron-right", "soft_text")
            chevron.paint(painter, QRect(box.right() - 27, box.center().y() - 7, 16, 16))
        painter.setPen(theme.color({"topic": "text", "more": "muted"}.get(entry.kind, "soft_text")))
        painter.drawText(self._text_box(entry, box), self._WRAPPED, entry.text)

    def _text_box(self, entry: PaletteEntry, box: QRect) -> QRect:
        return box.adjusted(42, 0, -28 if entry.kind == "topic" else -10, 0)
