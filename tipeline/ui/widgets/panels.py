"""Cards, and what stands in for content that is not there yet."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from tipeline.ui.widgets.badges import IconTile
from tipeline.ui.widgets.labels import Label
from tipeline.ui.widgets.layouts import Margins, column, holding, row


class Card(QFrame):
    """Content goes into `body`. With a title it has a `heading` row, which takes more widgets."""

    def __init__(self, title: str = "", *content: QWidget, margins: Margins = 0) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.body = column(*content, spacing=0, margins=margins)
        layout = column(spacing=0, margins=(0, 0, 0, 4))  # Square content stays clear of the round corners.
        if title:
            self.setAccessibleName(title)
            self.heading = row(Label(title, "strong"), None, margins=(16, 0, 16, 0))
            strip = holding(self.heading, "card_top")
            strip.setFixedHeight(44)
            layout.addWidget(strip)
        else:
            layout.addSpacing(4)
        layout.addLayout(self.body, 1)
        layout.addWidget(QWidget())  # Takes what room is left, so that content of a fixed height stays at the top.
        self.setLayout(layout)


class EmptyState(QWidget):
    """Says what a place is for, and offers the first action."""

    def __init__(self, icon: str, title: str, text: str = "", *buttons: QWidget) -> None:
        super().__init__()
        self.title = Label(title, "heading")
        self.text = Label(text, "muted", wrap=True)
        self.text.setMaximumWidth(440)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        centred = row(None, self.text, None)
        centred.setStretch(1, 100)
        tile = row(None, IconTile(icon, "accent", 44), None)
        self.setLayout(column(None, tile, 4, self.title, centred, 6, row(None, *buttons, None), None, margins=16))

    def say(self, title: str, text: str) -> None:
        self.title.setText(title)
        self.text.setText(text)
