"""Status as an icon and a word, never as colour alone."""

from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tipeline.ui import theme
from tipeline.ui.text import tr
from tipeline.ui.theme import Tone

_HEIGHT = 22


class Look(NamedTuple):
    text: str
    tone: Tone = "neutral"
    icon: str = ""


def status_look(state: str) -> Look:
    """Returns the badge for a run's status."""
    return {
        "pending": Look(tr("Waiting"), "neutral", "clock-outline"),
        "running": Look(tr("Running"), "accent", "progress-clock"),
        "paused": Look(tr("Needs you"), "accent", "pause"),
        "success": Look(tr("Done"), "good", "check"),
        "partial": Look(tr("Partly done"), "warn", "alert-outline"),
        "failed": Look(tr("Failed"), "bad", "close"),
        "interrupted": Look(tr("Interrupted"), "bad", "power-plug-off-outline"),
        "canceled": Look(tr("Canceled"), "neutral", "cancel"),
    }[state]


def badge_width(look: Look) -> int:
    return QFontMetrics(theme.font(12, 600)).horizontalAdvance(look.text) + (36 if look.icon else 19)


def paint_badge(painter: QPainter, within: QRect, look: Look) -> None:
    """Draws a badge at the left of `within`, centred vertically."""
    box = QRect(within.left(), within.center().y() - _HEIGHT // 2 + 1, badge_width(look), _HEIGHT)
    paint_rounded(painter, box, f"{look.tone}_soft", _HEIGHT / 2)
    if look.icon:
        theme.paint_icon(painter, QRect(box.left() + 9, box.top() + 4, 14, 14), look.icon, look.tone)
    painter.save()
    painter.setFont(theme.font(12, 600))
    painter.setPen(theme.color(look.tone))
    painter.drawText(box.adjusted(26 if look.icon else 9, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, look.text)
    painter.restore()


def paint_rounded(painter: QPainter, box: QRect, token: str, radius: float) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.color(token))
    painter.drawRoundedRect(box, radius, radius)
    painter.restore()


class Badge(QWidget):
    def __init__(self, look: Look | None = None) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.set_look(look)

    def set_look(self, look: Look | None) -> None:
        self.look = look
        self.setAccessibleName(look.text if look else "")
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(badge_width(self.look) if self.look else 0, _HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.look:
            with QPainter(self) as painter:
                paint_badge(painter, self.rect(), self.look)


class IconTile(QWidget):
    """An icon on a tinted, rounded square."""

    def __init__(self, icon: str, tone: Tone = "accent", size: int = 30) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(icon, tone)

    def set_icon(self, icon: str, tone: Tone) -> None:
        self._icon, self._tone = icon, tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        inset = round(self.width() * 0.23)
        with QPainter(self) as painter:
            paint_rounded(painter, self.rect(), f"{self._tone}_soft", self.width() / 4)
            theme.paint_icon(painter, self.rect().adjusted(inset, inset, -inset, -inset), self._icon, self._tone)
