"""A chip field that offers the variables in scope, on a button and while one types."""

import re
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent

from tipeline.ui.fields.chips import CHIP, ChipEdit, utf16_length
from tipeline.ui.fields.descriptions import path_label, sample_label
from tipeline.ui.fields.expressions import Chip, Part, lone_chip, plain_value, split, write_path
from tipeline.ui.fields.scope import FieldScope, Name
from tipeline.ui.fields.suggestions import Suggestion, Suggestions
from tipeline.ui.text import brief, tr

GetScope: TypeAlias = Callable[[], FieldScope]
Calculate: TypeAlias = Callable[["VariableEdit", str, Callable[[str], object]], object]
"""Opens the calculation editor on an expression, and calls back with the new one."""

_OPENED = re.compile(rf"\{{[{{=]\s*([^{{}}|{CHIP}]*)$")
_CLOSED = re.compile(rf"\{{[{{=][^{{}}{CHIP}]+[}}=]\}}$")
_WORD = re.compile(r"[^\W\d][\w.]+$")
_SIGNS = {"*": "times", "×": "times", "/": "divided_by", "÷": "divided_by", "+": "plus", "-": "minus"}
_MOST = 200


class VariableEdit(ChipEdit):
    def __init__(
        self, scope: GetScope, lines: int = 1, calculate: Calculate | None = None, *, offers: bool = True
    ) -> None:
        super().__init__(lines)
        self.scope = scope
        self.single = False
        """Whether the field holds only one chip or one typed value, never both."""
        self.arithmetic = False
        """Whether an operator after a chip, or a leading “=”, starts a calculation as it does in a spreadsheet."""
        self.may_be_empty = False
        """Whether to offer a chip for the empty text, since an empty field counts as not filled in."""
        self.suits: Callable[[Name], bool] = lambda _: True
        self.chip_for: Callable[[Name], Chip] = lambda name: Chip(write_path(name.path))
        self.values: Callable[[], dict[str, object]] = dict
        """Plain texts to offer before the variables, such as the names of columns, each with a sample."""
        self.after_sign: Callable[[str], object] | None = None
        """Inside a calculation: called with the operation whose sign was typed after a chip or a number."""
        self._calculate = calculate
        self._list: Suggestions | None = None
        self._picking_from: int | None = None
        if offers:
            self.add_button(tr("Insert a variable"), "code-braces", self.pick)

    def pick(self) -> None:
        """Opens the full list of suggestions."""
        self.setFocus()
        if self.single:
            self.selectAll()
        self._picking_from = self.textCursor().selectionStart()
        self._suggest("", self._picking_from, asked=True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._list and self._list.handle(event):
            return
        if not (self._list and self._list.isVisible()):
            self._picking_from = None
        key, typed = event.key(), event.text() if event.text().isprintable() else ""
        asks = key == Qt.Key.Key_Space and event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if asks or (
            key == Qt.Key.Key_Down and (self.lines == 1 or event.modifiers() & Qt.KeyboardModifier.AltModifier)
        ):
            self.pick()
        elif not self._continues_calculation(typed) and not self._starts_calculation(typed):
            if typed and self.single and CHIP in self.toPlainText():
                if typed.isspace():
                    return
                self.selectAll()
            super().keyPressEvent(event)
            if typed or key == Qt.Key.Key_Backspace:
                self._complete()
            elif self._list and key not in (Qt.Key.Key_Shift, Qt.Key.Key_Control, Qt.Key.Key_AltGr):
                self._list.hide()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self.single and self.document().isEmpty():
            self.pick()
        elif self._list:
            self._list.hide()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint() + QPoint(0, self.verticalScrollBar().value())
        position = self.document().documentLayout().hitTest(point, Qt.HitTestAccuracy.ExactHit)
        if chip := self.chip_at(position):
            self._open_calculation(chip.source, position, position + 1)
        else:
            super().mouseDoubleClickEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._picking_from = None

    def _before_cursor(self, start: int = 0) -> str:
        cursor = self.textCursor()
        cursor.setPosition(cursor.position())
        cursor.setPosition(min(max(start, cursor.position() - 300), cursor.position()), cursor.MoveMode.KeepAnchor)
        return cursor.selectedText()

    def _complete(self) -> None:
        before, position = self._before_cursor(), self.textCursor().position()
        if closed := _CLOSED.search(before):
            self.put(split(closed[0]), position - utf16_length(closed[0]))
        elif opened := _OPENED.search(before):
            return self._suggest(opened[1], position - utf16_length(opened[0]), asked=True)
        elif self._picking_from is not None and position >= self._picking_from:
            return self._suggest(self._before_cursor(self._picking_from), self._picking_from, asked=True)
        elif word := _WORD.search(before):
            return self._suggest(word[0], position - utf16_length(word[0]), asked=False)
        if self._list:
            self._list.hide()
        return None

    def _suggest(self, query: str, start: int, *, asked: bool) -> None:
        """Shows the matching suggestions. Unless `asked`, none is selected in mid-text, so Enter takes nothing."""
        scope, words = self.scope(), re.findall(r"\w+", query.casefold())
        owner = tuple(query.rpartition(".")[0].split("."))

        def fits(label: str) -> bool:
            return all(re.search(rf"(?<![^\W_]){re.escape(word)}", label.casefold()) for word in words)

        found = [
            Suggestion(text, brief(sample), partial(self._take, text, 0 if self.single else start))
            for text, sample in self.values().items()
            if fits(text)
        ]
        members = [name for name in scope.offers() if name.path[:-1] == owner]
        for name in members or scope.offers():
            if len(found) < _MOST and self.suits(name) and fits(label := path_label(name.path)):
                shown = str(name.path[-1]) if members else label
                found.append(Suggestion(shown, sample_label(name), partial(self._take, self.chip_for(name), start)))
        if asked and self._calculate and not query:
            found.append(Suggestion(tr("Calculate or format…"), "", self._calculate_here))
        if asked and self.may_be_empty and self.document().isEmpty():
            found.append(Suggestion(tr("Nothing"), tr("an empty text"), partial(self._take, Chip('""'), start)))
        self._list = self._list or Suggestions(self)
        self._list.offer(found, preselect=asked or self.toPlainText() == query)

    def _take(self, part: Part, start: int) -> None:
        self._picking_from = None
        if self.single:
            self.selectAll()
            self.put([part])
        else:
            self.put([part], start, self.textCursor().selectionEnd())

    def _continues_calculation(self, typed: str) -> bool:
        if not (self.after_sign and typed in _SIGNS and self.textCursor().atEnd()) or self.textCursor().hasSelection():
            return False
        if is_whole := bool(lone_chip(self.parts())) or not isinstance(plain_value(self.toPlainText().strip()), str):
            self.after_sign(_SIGNS[typed])
        return is_whole

    def _starts_calculation(self, typed: str) -> bool:
        if not (self.arithmetic and self._calculate and typed) or self.textCursor().hasSelection():
            return False
        parts, end = self.parts(), self.document().characterCount() - 1
        if not parts and (typed == "=" or (typed == "(" and self.after_sign)):
            self._open_calculation("", 0, 0)
            return True
        chip = lone_chip(parts)
        if chip and typed in _SIGNS and self.textCursor().atEnd():
            # A dash or a slash after a text is punctuation.
            sample = self.scope().sample(f"{{= {chip.source} =}}")
            if typed not in "-/" or isinstance(sample, int | float):
                self._open_calculation(f"{chip.source} | {_SIGNS[typed]}", 0, end)
                return True
        return False

    def _calculate_here(self) -> None:
        """Opens the calculation editor on the chip that is selected or just before the cursor, or on a new chip."""
        cursor = self.textCursor()
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        if start == end and self.chip_at(start - 1):
            start -= 1
        chip = lone_chip(self.parts(start, end))
        self._open_calculation(chip.source if chip else "", start, end)

    def _open_calculation(self, source: str, start: int, end: int) -> None:
        if self._calculate:
            self._calculate(self, source, lambda new: self.put([Chip(new)], start, end))
