"""Text on screen. None of it is ever read as HTML."""

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QFontInfo, QPainter, QPaintEvent, QTextDocument
from PySide6.QtWidgets import QFrame, QLabel, QTextBrowser


class Label(QLabel):
    """`role` picks a style from the style sheet: title, headline, heading, strong, caption, muted, small or error."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False, elide: bool = False) -> None:
        super().__init__()
        self._elide = elide
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        if wrap:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def say(self, text: str) -> None:
        """Sets the text, and hides the label if the text is empty."""
        self.setText(text)
        self.setHidden(not text)

    def minimumSizeHint(self) -> QSize:
        size = super().minimumSizeHint()
        return QSize(min(size.width(), 40), size.height()) if self._elide or self.wordWrap() else size

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._elide or self.width() >= self.sizeHint().width():
            super().paintEvent(event)
            return
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), text)


class Notice(Label):
    """A tinted paragraph, hidden until it has something to `say`."""

    def __init__(self, tone: str = "bad") -> None:
        super().__init__("", "notice", wrap=True)
        self.setProperty("tone", tone)
        self.hide()


class Markdown(QTextBrowser):
    """Markdown without HTML or images. Only web and mail links open."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setProperty("flat", True)
        self.setOpenLinks(False)
        self.document().setDocumentMargin(0)
        self.anchorClicked.connect(self._follow)
        self.set_text(text)

    def set_text(self, text: str) -> None:
        features = QTextDocument.MarkdownFeature
        font = self.font()
        # Qt spaces paragraphs by the point size, but the theme gives pixels.
        font.setPointSizeF(QFontInfo(font).pointSizeF())
        self.document().setDefaultFont(font)
        # Qt reads an image from the disk by itself, whatever `loadResource` says, so an image becomes a link.
        self.document().setMarkdown(
            text.replace("![", "!\u200b["), features.MarkdownDialectGitHub | features.MarkdownNoHTML
        )

    def _follow(self, url: QUrl) -> None:
        if url.scheme() in ("http", "https", "mailto"):
            QDesktopServices.openUrl(url)
