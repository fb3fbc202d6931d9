"""A text field in which a variable is one chip: it is moved over, copied and deleted like a single letter."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from PySide6.QtCore import QEvent, QMimeData, QRect, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFontMetrics,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPyTextObject,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QSizePolicy, QTextEdit, QToolButton

from tipeline.ui import theme
from tipeline.ui.fields.descriptions import chip_label
from tipeline.ui.fields.expressions import Chip, Part, join, split
from tipeline.ui.text import tooltip, tr
from tipeline.ui.widgets import menu
from tipeline.ui.widgets.badges import paint_rounded

CHIP = "\ufffc"
"""The character that stands for a chip in the plain text."""

_TYPE = QTextFormat.ObjectTypes.UserObject.value + 1
_SOURCE = QTextFormat.Property.UserProperty.value + 1
_PADDING = 6
_BUTTON = 24
_HEIGHT = 34
_LEADING = 6
_TALLEST = 260


@lru_cache(maxsize=2048)
def chip_width(label: str, size: int) -> int:
    return QFontMetrics(theme.font(size, 500)).horizontalAdvance(label) + 2 * _PADDING + 1


def paint_chip(painter: QPainter, box: QRectF, label: str, size: int, tone: str = "accent") -> None:
    paint_rounded(painter, box.toRect(), f"{tone}_soft", 5)
    painter.save()
    painter.setFont(theme.font(size, 500))
    painter.setPen(theme.color(tone))
    shown = painter.fontMetrics().elidedText(label, Qt.TextElideMode.ElideRight, round(box.width()) - 2 * _PADDING + 2)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, shown)
    painter.restore()


class _ChipObject(QPyTextObject):
    """Draws a chip. It claims a letter's height and draws a little beyond it, so that chips do not heighten a line."""

    def intrinsicSize(self, document: QTextDocument, position: int, form: QTextFormat) -> QSizeF:
        width = chip_width(chip_label(form.stringProperty(_SOURCE), short=True), 13) + 2
        return QSizeF(min(width, max(document.textWidth() - 10, 60)), QFontMetrics(theme.font()).ascent() - 1)

    def drawObject(
        self, painter: QPainter, box: QRectF | QRect, document: QTextDocument, position: int, form: QTextFormat
    ) -> None:
        whole = QRectF(box.left() + 1, box.bottom() - 14, box.width() - 2, 19)
        paint_chip(painter, whole, chip_label(form.stringProperty(_SOURCE), short=True), 13)


class ChipEdit(QTextEdit):
    """A text field with chips, which grows with its content. Undo is left to the owner, which tracks all edits."""

    edited = Signal()

    def __init__(self, lines: int = 1) -> None:
        super().__init__()
        self.lines = lines
        self._buttons: list[QToolButton] = []
        self._setting = False
        self._prompt = ""
        self.setProperty("chips", True)
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.setUndoRedoEnabled(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._drawer = _ChipObject(self)
        self.document().documentLayout().registerHandler(_TYPE, self._drawer)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.textChanged.connect(self._changed)
        self.set_parts([])
        self._fit()
        self.verticalScrollBar().valueChanged.connect(self._stay_at_top)

    def set_prompt(self, prompt: str) -> None:
        """Sets the placeholder that the empty field shows. A one-line field shortens it to fit."""
        self._prompt = prompt
        room = self.viewport().width() - 10 if self.lines == 1 else 1000
        self.setPlaceholderText(self.fontMetrics().elidedText(prompt, Qt.TextElideMode.ElideRight, room))

    def add_button(self, text: str, icon: str, do: Callable[[], object]) -> None:
        """Adds a button inside the field. Buttons line up from the right."""
        button = QToolButton(self)
        button.setIcon(theme.icon(icon, "soft_text"))
        button.setIconSize(QSize(16, 16))
        button.setToolTip(text)
        button.setAccessibleName(text)
        button.setCursor(Qt.CursorShape.PointingHandCursor)
        button.clicked.connect(lambda: do())
        self._buttons.append(button)
        self.setViewportMargins(0, 0, _BUTTON * len(self._buttons) - 4, 0)

    def parts(self, start: int = 0, end: int | None = None) -> list[Part]:
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(self.document().characterCount() - 1 if end is None else end, cursor.MoveMode.KeepAnchor)
        parts: list[Part] = []
        for place, text in enumerate(cursor.selectedText().replace("\u2029", "\n").split(CHIP)):
            if place:
                parts += filter(None, [self.chip_at(start)])
                start += 1
            parts += filter(None, [text])
            start += utf16_length(text)
        return parts

    def set_parts(self, parts: Iterable[Part]) -> None:
        self._setting = True
        self.clear()
        spacing = QTextBlockFormat()
        spacing.setLineHeight(_LEADING, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
        self.textCursor().setBlockFormat(spacing)
        self.put(parts)
        self._setting = False

    def chip_at(self, position: int) -> Chip | None:
        if self.document().characterAt(position) != CHIP:
            return None
        cursor = QTextCursor(self.document())
        cursor.setPosition(position + 1)
        return Chip(source) if (source := cursor.charFormat().stringProperty(_SOURCE)) else None

    def put(self, parts: Iterable[Part], start: int | None = None, end: int | None = None) -> None:
        """Inserts parts in place of the selection, or of the text from `start` to `end` (by default the cursor)."""
        cursor = self.textCursor()
        if start is not None:
            end = cursor.position() if end is None else end
            cursor.setPosition(start)
            cursor.setPosition(end, cursor.MoveMode.KeepAnchor)
        cursor.beginEditBlock()
        cursor.removeSelectedText()
        for part in parts:
            form = QTextCharFormat()
            if isinstance(part, Chip):
                form.setObjectType(_TYPE)
                form.setProperty(_SOURCE, part.source)
                form.setToolTip(tooltip(f"{chip_label(part.source)}\n{tr('Double-click to calculate or format.')}"))
            cursor.insertText(CHIP if isinstance(part, Chip) else part, form)
        cursor.endEditBlock()
        self.setTextCursor(cursor)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            keys = QKeySequence.StandardKey
            if event.matches(keys.Undo) or event.matches(keys.Redo):
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        elif event.matches(QKeySequence.StandardKey.Cut):
            self._cut()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.lines > 1:
                self.put(["\n"])
            else:
                event.ignore()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        cut, copy = (tr("Cut"), "content-cut", self._cut), (tr("Copy"), "content-copy", self._copy)
        menu(self, cut, copy, (tr("Paste"), "content-paste", self.paste)).popup(event.globalPos())

    def insertFromMimeData(self, source: QMimeData) -> None:
        files = [url.toLocalFile() for url in source.urls() if url.isLocalFile()]
        text = files[0] if files else source.text().replace("\r\n", "\n")
        self.put(split(text if self.lines > 1 else text.strip("\n")))  # A copied cell ends in a line break.

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.set_prompt(self._prompt)
        self.document().markContentsDirty(0, self.document().characterCount())
        for place, button in enumerate(self._buttons, 1):
            button.setGeometry(self.width() - 5 - place * _BUTTON, (_HEIGHT - _BUTTON) // 2, _BUTTON, _BUTTON)

    def minimumSizeHint(self) -> QSize:
        return QSize(60, _HEIGHT)

    def sizeHint(self) -> QSize:
        return QSize(120, self.minimumHeight())

    def _copy(self) -> None:
        if (cursor := self.textCursor()).hasSelection():
            QGuiApplication.clipboard().setText(join(self.parts(cursor.selectionStart(), cursor.selectionEnd())))

    def _cut(self) -> None:
        self._copy()
        self.put([])

    def _changed(self) -> None:
        if not self._setting:
            self.edited.emit()

    def _stay_at_top(self) -> None:
        """Keeps a field that fits its text from scrolling to the spacing that is cut off under the last line."""
        if self.height() < _TALLEST:
            self.verticalScrollBar().setValue(0)

    def _fit(self) -> None:
        wanted = round(self.document().size().height()) + 10 - _LEADING
        least = _HEIGHT + (self.lines - 1) * (self.fontMetrics().height() + _LEADING)
        self.setFixedHeight(min(max(wanted, least), _TALLEST))
        policy = Qt.ScrollBarPolicy.ScrollBarAsNeeded if wanted > _TALLEST else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        self.setVerticalScrollBarPolicy(policy)


def utf16_length(text: str) -> int:
    """Returns a text's length in UTF-16 units, in which Qt counts positions."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
