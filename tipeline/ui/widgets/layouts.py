"""Layouts written as expressions."""

from typing import TypeAlias, TypeVar

from PySide6.QtWidgets import QBoxLayout, QComboBox, QFrame, QHBoxLayout, QLayout, QScrollArea, QVBoxLayout, QWidget

from tipeline.ui.widgets.labels import Label

_ANY_WIDTH = 16_777_215
"""Qt's QWIDGETSIZE_MAX, which PySide does not export."""

Part: TypeAlias = QWidget | QLayout | int | None
"""A part of a layout. A number is a gap, and None takes up the room that is left."""
Margins: TypeAlias = int | tuple[int, int, int, int]
Box = TypeVar("Box", bound=QBoxLayout)


def row(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def _filled(box: Box, parts: tuple[Part, ...], spacing: int, margins: Margins) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for part in parts:
        match part:
            case None:
                box.addStretch(1)
            case int():
                box.addSpacing(part)
            case QLayout():
                box.addLayout(part)
            case _:
                box.addWidget(part)
    return box


def holding(layout: QLayout, role: str = "") -> QFrame:
    """A widget around a layout. The roles `ruled` and `panel` give it a line above or a white ground."""
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(holding(layout, "scrolled"))
    area.viewport().setAutoFillBackground(False)
    return area


def field(title: str, editor: QWidget, note: str = "") -> QFrame:
    """An editor under its title, which is also its accessible name."""
    editor.setAccessibleName(title)
    (editor.focusProxy() or editor).setAccessibleName(title)
    if isinstance(editor, QComboBox):  # As wide as the fields around it, however long its choices are.
        editor.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        editor.setMinimumContentsLength(8)
        editor.setMaximumWidth(_ANY_WIDTH)
    notes = [Label(note, "small", wrap=True)] if note else []
    return holding(column(Label(title, "caption"), editor, *notes, spacing=5))


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)
            inner.deleteLater()


def restyle(widget: QWidget, **properties: object) -> None:
    """Change properties that the style sheet selects by."""
    if any(widget.property(name) != value for name, value in properties.items()):
        for name, value in properties.items():
            widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.updateGeometry()
