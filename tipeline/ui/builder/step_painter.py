"""Draws the lines of the list of steps."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tipeline.ui import theme
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model.lines import Line, holds_steps
from tipeline.ui.builder.model.outline import Node
from tipeline.ui.builder.sentences import SentenceWord, action_icon, sentence, title_of
from tipeline.ui.builder.step_labels import badges, line_text
from tipeline.ui.builder.step_model import StepModel
from tipeline.ui.fields.chips import chip_width, paint_chip
from tipeline.ui.widgets.badges import Look, badge_width, paint_badge, paint_rounded
from tipeline.ui.widgets.cells import Index

MARGIN = 18
INDENT = 34
GAP = 7
_HEIGHTS = {"step": 54 + GAP, "slot": 37 + GAP, "heading": 24 + GAP}
_DEEPEST = 8
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


def indent_of(depth: int) -> int:
    return MARGIN + INDENT * min(depth, 3) + 14 * max(min(depth, _DEEPEST) - 3, 0)


def card_of(line: Line, within: QRect) -> QRect:
    return within.adjusted(indent_of(line.depth), GAP, -MARGIN, 0)


def number_area(card: QRect) -> QRect:
    return QRect(card.left(), card.top(), 42, card.height())


def fold_area(card: QRect) -> QRect:
    return QRect(card.right() - 34, card.top(), 34, card.height())


class StepPainter(QStyledItemDelegate):
    def __init__(self, model: StepModel, editor_state: EditorState) -> None:
        super().__init__(model)
        self._model, self._state = model, editor_state
        self._sizes = {kind: QSize(0, height) for kind, height in _HEIGHTS.items()}

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._sizes[self._model.lines[index.row()].kind]

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        line = self._model.lines[index.row()]
        card, selected = card_of(line, option.rect), bool(option.state & QStyle.StateFlag.State_Selected)
        hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_rails(painter, option.rect, index.row())
        if line.kind == "step":
            self._paint_step(painter, card, self._state.outline.nodes[line.key], selected, hovered)
        elif line.kind == "slot":
            _frame(painter, card, "accent_solid" if selected or hovered else "faint", style=Qt.PenStyle.DashLine)
            token = "accent" if selected or hovered else "muted"
            _write(painter, card, f"+  {line_text(line, self._state)}", token, 13, 400, Qt.AlignmentFlag.AlignCenter)
        else:
            self._paint_heading(painter, card, line, selected or hovered)
        painter.restore()

    def _paint_rails(self, painter: QPainter, box: QRect, row: int) -> None:
        """Draws the vertical lines beside nested steps, and between the steps of a chain."""
        line, outline = self._model.lines[row], self._state.outline
        above = self._model.lines[row - 1].depth if row else 0
        shade = theme.color("accent_solid")
        shade.setAlphaF(0.55 if theme.is_dark() else 0.3)
        for depth in range(min(line.depth, _DEEPEST)):
            top = box.top() + (GAP if depth >= above else 0)
            painter.fillRect(QRect(indent_of(depth) + 18, top, 2, box.bottom() - top + 1), shade)
        if line.kind == "step" and outline.is_link(outline.nodes[line.key]):
            painter.fillRect(QRect(indent_of(line.depth) + 18, box.top(), 2, GAP), shade)

    def _paint_heading(self, painter: QPainter, box: QRect, line: Line, lit: bool) -> None:
        token, is_folded = "accent" if lit else "muted", line.key in self._state.folded
        chevron = theme.icon("chevron-right" if is_folded else "chevron-down", token)
        chevron.paint(painter, QRect(box.left() - 3, box.center().y() - 7, 16, 16))
        _write(painter, box.adjusted(16, 0, 0, 0), line_text(line, self._state), token, 13, 600)

    def _paint_step(self, painter: QPainter, card: QRect, node: Node, selected: bool, hovered: bool) -> None:
        editor_state, action = self._state, self._state.actions.get(node.action)
        paint_rounded(painter, card, "selected" if editor_state.halted_at == node.identifier else "surface", 9)
        _frame(painter, card, "accent_solid" if selected else "outline" if hovered else "border", 2 if selected else 1)
        left = card.left() + max(42, QFontMetrics(theme.font(11)).horizontalAdvance(node.number) + 20)
        if node.identifier in editor_state.breakpoints:
            theme.icon("record-circle", "bad_solid").paint(
                painter, QRect(card.left() + 12, card.center().y() - 7, 16, 16)
            )
        else:
            _write(painter, card.adjusted(13, 0, 0, 0), node.number, "muted", 11)
        right = card.right() - 12
        if holds_steps(node, editor_state.actions):
            chevron = theme.icon("chevron-right" if node.identifier in editor_state.folded else "chevron-down", "muted")
            chevron.paint(painter, QRect(right - 15, card.center().y() - 7, 16, 16))
            right -= 24
        words, looks = sentence(node, action, self._model.wordings), badges(node, editor_state)
        # If room is short, the badges move up to the title's line, so that the sentence gets a whole line.
        is_narrow = sum(map(_width, words)) + sum(badge_width(look) + 6 for look in looks) > right - left - 40
        strip = QRect(left + 40, card.top() - 10 * is_narrow, right - left - 40, card.height())
        title_end = _paint_badges(painter, strip, looks)
        painter.setOpacity(0.45 if node.is_off else 1)
        (icon, tone), tile = action_icon(action), QRect(left, card.top() + 12, 30, 30)
        paint_rounded(painter, tile, f"{tone}_soft", 8)
        theme.icon(icon, tone).paint(painter, tile.adjusted(7, 7, -7, -7))
        title = QRect(left + 40, card.top() + 9, title_end - left - 40, 18)
        _write(painter, title, title_of(node, action), "text", 13, 600)
        below = QRect(
            title.left(),
            title.top() + 19 + (is_narrow and bool(looks)),
            strip.width() if is_narrow else title.width(),
            18,
        )
        paint_words(painter, below, words)


def _paint_badges(painter: QPainter, strip: QRect, looks: Sequence[Look]) -> int:
    """Draws badges from the right, in at most 55% of the strip. Returns the x at which the free part ends."""
    right, limit = strip.right(), strip.right() - strip.width() * 55 // 100
    for look in looks:
        room = right - limit
        if badge_width(look) > room and look is looks[0]:
            metrics = QFontMetrics(theme.font(12, 600))
            look = look._replace(text=metrics.elidedText(look.text, Qt.TextElideMode.ElideRight, room - 37))
        if badge_width(look) <= room:
            paint_badge(painter, QRect(right - badge_width(look), strip.top(), room, strip.height()), look)
            right -= badge_width(look) + 6
    return right


def paint_words(painter: QPainter, box: QRect, words: Sequence[SentenceWord], token: str = "muted") -> None:
    left = box.left()
    for word in (word for word in words if word.text):
        width, room = _width(word), box.right() - left
        place = QRect(left, box.top(), min(width + (word.style == "text"), room), box.height())
        if word.style == "text" or room < min(width, 50):
            _write(painter, place, word.text if word.style == "text" else "…", token, 12)
        else:
            paint_chip(painter, QRectF(place), word.text, 12, "accent" if word.style == "chip" else "neutral")
        if width >= room:
            return
        left += width


def _width(word: SentenceWord) -> int:
    return (
        QFontMetrics(theme.font(12)).horizontalAdvance(word.text) if word.style == "text" else chip_width(word.text, 12)
    )


def _frame(
    painter: QPainter, box: QRect, token: str, width: int = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine
) -> None:
    painter.setPen(QPen(theme.color(token), width, style))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(QRectF(box).adjusted(width / 2, width / 2, -width / 2, -width / 2), 9, 9)


def _write(
    painter: QPainter, box: QRect, text: str, token: str, size: int, weight: int = 400, at: Qt.AlignmentFlag = _MIDDLE
) -> None:
    painter.setFont(theme.font(size, weight))
    painter.setPen(theme.color(token))
    painter.drawText(box, at, painter.fontMetrics().elidedText(text[:400], Qt.TextElideMode.ElideRight, box.width()))
