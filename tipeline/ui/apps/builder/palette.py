"""The kinds of component, to click or to drag onto the page."""

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QPushButton

from tipeline.app_document.kinds import KINDS
from tipeline.ui import theme
from tipeline.ui.text import tr
from tipeline.ui.widgets import Label, column, scrolling

_SECTIONS = {"text": "Show", "form": "Ask", "runs": "Follow"}
"""The palette's section titles, by the first kind of component in each section."""


class ComponentPalette(QFrame):
    chosen = Signal(str)
    dragged = Signal(str, QPoint)
    dropped = Signal(str, QPoint)
    """`dragged` and `dropped` carry the kind of component and a point on the screen."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("palette")
        self.setFixedWidth(148)
        layout = column(spacing=1, margins=(8, 0, 8, 8))
        for kind in KINDS:
            if kind in _SECTIONS:
                layout.addWidget(Label(tr(_SECTIONS[kind]), "section"))
            layout.addWidget(_Piece(self, kind))
        layout.addStretch()
        self.setLayout(column(scrolling(layout)))


class _Piece(QPushButton):
    def __init__(self, palette: ComponentPalette, kind: str) -> None:
        super().__init__(theme.icon(KINDS[kind].icon, "soft_text"), f"  {tr(KINDS[kind].title)}")
        self._palette, self._kind = palette, kind
        self.setProperty("kind", "link")
        self.setAccessibleName(tr("Add {}").format(tr(KINDS[kind].title)))
        self.setIconSize(QSize(17, 17))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.clicked.connect(lambda: palette.chosen.emit(kind))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._palette.dragged.emit(self._kind, event.globalPosition().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self._palette.dropped.emit(self._kind, event.globalPosition().toPoint())
