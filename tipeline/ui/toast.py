"""A short message at the foot of the window."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QWidget

from tipeline.ui.text import tr
from tipeline.ui.theme import Tone
from tipeline.ui.widgets import Button, IconTile, Label, row

_SHOWN_MS = 6000
_MOST_CHARACTERS = 1200


class Toast(QFrame):
    """A message that hides by itself after a few seconds. An error stays until it is closed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("toast")
        self._over = parent
        self._do: Callable[[], object] | None = None
        self._tile = IconTile("check", "good", 26)
        self.text = Label(wrap=True)
        self._action = Button("", on_click=self._act)
        close = Button(tr("Close"), "close", "quiet", self.hide, icon_only=True)
        self._row = row(self._tile, self.text, self._action, close, spacing=10, margins=(12, 8, 8, 8))
        self._row.setStretch(1, 1)
        self.setLayout(self._row)
        self._timer = QTimer(self, singleShot=True, interval=_SHOWN_MS)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def say(self, text: str, tone: Tone, action: tuple[str, Callable[[], object]] | None) -> None:
        self._tile.set_icon("check" if tone == "good" else "alert-circle-outline", tone)
        self.text.setText(text[:_MOST_CHARACTERS])
        self.setAccessibleName(text)
        title, self._do = action or ("", None)
        self._action.set_text(title)
        self._action.setVisible(bool(action))
        if tone == "bad":
            self._timer.stop()
        else:
            self._timer.start()
        self.show()
        self.raise_()
        self.place()

    def place(self) -> None:
        wanted = self.fontMetrics().size(0, self.text.text()).width() + 110
        width = min(wanted + (self._action.sizeHint().width() + 10 if self._do else 0), 640)
        height = self._row.totalHeightForWidth(width)
        self.setGeometry((self._over.width() - width) // 2, self._over.height() - height - 28, width, height)

    def _act(self) -> None:
        self.hide()
        if self._do:
            self._do()
