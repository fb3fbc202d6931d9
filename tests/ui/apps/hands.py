"""Dragging, as a mouse does it."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest


def drag(widget, start, end):
    """Both points are in the widget's own terms."""
    QTest.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
    for point in ((start + end) / 2, end):
        QTest.mouseMove(widget, point)
    QTest.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=end)


def drag_from_palette(user, title, box):
    piece, sheet = user.find(f"Add {title}"), user.window.page.stage.sheet
    rect = sheet.rect_of(box)
    spot = rect.topLeft() + type(rect.topLeft())(round(sheet.column_width() * (box.w // 2 + 0.5)), 15)
    drag(piece, piece.rect().center(), piece.mapFromGlobal(sheet.mapToGlobal(spot)))
