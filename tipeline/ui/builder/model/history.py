"""Undo and redo."""

import time
from collections.abc import Callable, Hashable
from typing import NamedTuple

from tipeline.workflow.source import Document

_MOST = 500
_TYPING_PAUSE = 1.5


class _Edit(NamedTuple):
    document: Document
    """The document to go back to: from before the edit for undo, and from after it for redo."""
    selection: tuple[str, ...]


class History:
    def __init__(self, document: Document, clock: Callable[[], float] = time.monotonic) -> None:
        self.document = document
        self._clock = clock
        self._done: list[_Edit] = []
        self._undone: list[_Edit] = []
        self._last: tuple[Hashable, float] = (None, 0)

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def record(self, document: Document, selection: tuple[str, ...] = (), typing_in: Hashable = None) -> None:
        """Records an edit. Edits in quick succession with the same `typing_in` are undone together."""
        field, at = self._last
        if typing_in is None or typing_in != field or self._clock() - at > _TYPING_PAUSE:
            self._done = [*self._done[1 - _MOST :], _Edit(self.document, selection)]
        self._last = (typing_in, self._clock())
        self._undone.clear()
        self.document = document

    def undo(self, selection: tuple[str, ...]) -> tuple[str, ...]:
        """Undoes an edit. Takes the current selection, and returns the selection to restore."""
        return self._shift(self._done, self._undone, selection)

    def redo(self, selection: tuple[str, ...]) -> tuple[str, ...]:
        return self._shift(self._undone, self._done, selection)

    def _shift(self, source: list[_Edit], target: list[_Edit], selection: tuple[str, ...]) -> tuple[str, ...]:
        if source:
            target.append(_Edit(self.document, selection))
            self.document, selection = source.pop()
            self._last = (None, 0)
        return selection
