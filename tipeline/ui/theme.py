"""Light and dark, from one table of colour tokens, and icons that follow them."""

import json
import re
from functools import cache
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, TypeAlias

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

Tone: TypeAlias = Literal["accent", "good", "warn", "bad", "neutral"]
"""Each tone has three tokens: `<tone>` for text, `<tone>_soft` behind text, and `<tone>_solid` for bars and marks."""

TOKENS = {
    "canvas": ("#f4f5f9", "#14161c"),
    "surface": ("#ffffff", "#1d2029"),
    "hover": ("#f4f5f9", "#262a35"),
    "selected": ("#eef1ff", "#252d4a"),
    "line": ("#eceef2", "#292d38"),
    "border": ("#e2e5eb", "#303542"),
    "outline": ("#d3d7e0", "#434959"),
    "text": ("#1b2130", "#e8eaf0"),
    "soft_text": ("#3d4558", "#c3c8d4"),
    "muted": ("#626c80", "#98a0b3"),
    "faint": ("#a0a7b6", "#646c7e"),
    "on_solid": ("#ffffff", "#ffffff"),
    "accent": ("#2f4bc4", "#9db1ff"),
    "accent_soft": ("#e8ecff", "#28325a"),
    "accent_solid": ("#3b5bdb", "#4868e8"),
    "accent_pressed": ("#2f4bc4", "#3b5bdb"),
    "good": ("#1c7a38", "#74d48f"),
    "good_soft": ("#e3f6e8", "#1b3626"),
    "good_solid": ("#4fb068", "#3fa35a"),
    "warn": ("#8f5a00", "#f2c063"),
    "warn_soft": ("#fff0d4", "#3d3016"),
    "warn_solid": ("#e5a233", "#d9982b"),
    "bad": ("#b92525", "#ff9a96"),
    "bad_soft": ("#fde8e7", "#442326"),
    "bad_solid": ("#d43d3d", "#cf4040"),
    "neutral": ("#525b6e", "#b4bbca"),
    "neutral_soft": ("#eceef3", "#2d323f"),
    "neutral_solid": ("#b4bac7", "#596073"),
}

_ROLES = {
    QPalette.ColorRole.Window: "surface",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Base: "surface",
    QPalette.ColorRole.AlternateBase: "canvas",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Button: "surface",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.Highlight: "accent_solid",
    QPalette.ColorRole.HighlightedText: "on_solid",
    QPalette.ColorRole.Link: "accent",
    QPalette.ColorRole.ToolTipBase: "text",
    QPalette.ColorRole.ToolTipText: "surface",
}
_RESOURCES = resources.files("tipeline.resources")


def application() -> QApplication:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    return app


@cache
def is_dark() -> bool:
    return bool(application().property("dark"))


def color(token: str) -> QColor:
    """Returns a token's colour. Call this while painting, not earlier, since the theme can change."""
    return QColor(TOKENS[token][is_dark()])


def font(size: int = 13, weight: int = 400) -> QFont:
    chosen = QFont(QApplication.font())
    chosen.setPixelSize(size)
    chosen.setWeight(QFont.Weight(weight))
    return chosen


def fixed_font() -> QFont:
    chosen = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    chosen.setPixelSize(12)
    return chosen


def apply_theme(choice: str) -> None:
    """`choice` is light, dark or system."""
    app = application()
    dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark if choice == "system" else choice == "dark"
    if app.property("dark") == dark:
        return
    if app.property("dark") is None:
        app.setStyle("Fusion")
        base = font()
        base.setFamilies(["Inter", base.family()])
        app.setFont(base)
    app.setProperty("dark", dark)
    is_dark.cache_clear()
    palette = QPalette(color("surface"))
    for role, token in _ROLES.items():
        palette.setColor(role, color(token))
    for role in (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text, QPalette.ColorRole.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, color("faint"))
    app.setPalette(palette)
    app.setStyleSheet(_style_sheet())


def _style_sheet() -> str:
    sheets = sorted((sheet for sheet in (_RESOURCES / "styles").iterdir()), key=lambda sheet: sheet.name)
    values = {token: color(token).name() for token in TOKENS} | {"icons": str(_RESOURCES / "icons").replace("\\", "/")}
    return re.sub(r"@(\w+)", lambda found: values[found[1]], "\n".join(sheet.read_text("utf-8") for sheet in sheets))


def logo() -> QIcon:
    return QIcon(str(_RESOURCES / "icons" / "tipeline.svg"))


@cache
def icon(name: str, token: str = "text") -> QIcon:
    """A Material Design icon, such as `play`, in the colour that the token has whenever it is drawn."""
    return QIcon(_TokenIcon(name, token))


def paint_icon(painter: QPainter, box: QRect, name: str, token: str = "text") -> None:
    """Like `icon(...).paint`, but without a call from Qt back into Python, since a table draws dozens of icons."""
    size = box.size() * painter.device().devicePixelRatioF()
    painter.drawPixmap(box, _glyph(name, TOKENS[token][is_dark()], size.width(), size.height()))


def has_icon(name: str) -> bool:
    return name in _icon_font()[1]


class _TokenIcon(QIconEngine):
    def __init__(self, name: str, token: str) -> None:
        super().__init__()
        self._name = name
        self._token = token

    def clone(self) -> QIconEngine:
        return _TokenIcon(self._name, self._token)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        painter.drawPixmap(rect, self.pixmap(rect.size() * painter.device().devicePixelRatioF(), mode, state))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        shade = color("faint" if mode == QIcon.Mode.Disabled else self._token).name()
        return QPixmap(_glyph(self._name, shade, size.width(), size.height()))


@cache
def _glyph(name: str, shade: str, width: int, height: int) -> QPixmap:
    family, characters = _icon_font()
    pixmap = QPixmap(width, height)
    pixmap.fill(Qt.GlobalColor.transparent)
    glyphs = QFont(family)
    glyphs.setPixelSize(max(round(height * 0.96), 1))
    glyphs.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    with QPainter(pixmap) as painter:
        painter.setFont(glyphs)
        painter.setPen(QColor(shade))
        painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(characters[name], 16)))
    return pixmap


@cache
def _icon_font() -> tuple[str, dict[str, str]]:
    """Loads the icon font from QtAwesome's files.

    Importing QtAwesome would load QtPy and twelve fonts at each start.
    """
    package = find_spec("qtawesome")
    assert package
    assert package.origin
    folder = Path(package.origin).with_name("fonts")
    (outlines,), (names,) = (folder.glob(f"materialdesignicons6-*.{suffix}") for suffix in ("ttf", "json"))
    (family, *_) = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(outlines)))
    return family, json.loads(names.read_bytes())
