"""The switch between ways to give a value, such as typing it and naming a variable."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtWidgets import QWidget

from tipeline.ui.fields.editor import Editor
from tipeline.ui.widgets import Button, clear, column, restyle, row


class Way(NamedTuple):
    """One way to give a value."""

    offer: str
    """The text of the button that switches to this way."""
    make: Callable[[], Editor]
    holds: Callable[[Any], bool]


class SwitchingEditor(Editor):
    """Shows the editor of the first way that can hold the value, or of the first way while there is no value."""

    def __init__(self, ways: Sequence[Way], *, offers: bool = True) -> None:
        super().__init__()
        self._ways, self._offers = ways, offers
        self._name = ""
        self._way: Way
        self._editor: Editor
        self._set_aside: dict[Way, Any] = {}
        """The value that each way held when the user left it, so that switching back loses nothing."""
        self._links = row()
        self.links = QWidget(self)
        """The buttons that switch ways. They are hidden until the editor's owner puts them beside the title."""
        self.links.setLayout(self._links)
        self.links.hide()
        self._content = column()
        self.setLayout(self._content)

    def value(self) -> Any:
        return self._editor.value()

    def set_value(self, value: Any) -> None:
        self._set_aside.clear()
        holding_it = (way for way in self._ways if value is None or way.holds(value))
        self._show(next(holding_it, self._ways[0]), value)

    def set_name(self, name: str) -> None:
        self._name = name
        self._editor.set_name(name)

    def _show(self, way: Way, value: Any) -> None:
        clear(self._content)
        self._way, self._editor = way, way.make()
        self._editor.set_value(value)
        self._editor.set_name(self._name)
        self._editor.edited.connect(self.edited)
        self._content.addWidget(self._editor)
        self.setFocusProxy(self._editor)
        clear(self._links)
        for other in (other for other in self._ways if other is not way and self._offers):
            self._links.addWidget(button := Button(other.offer, kind="text", on_click=partial(self._switch, other)))
            restyle(button, small=True)

    def _switch(self, way: Way) -> None:
        self._set_aside[self._way] = self.value()
        self._show(way, self._set_aside.get(way))
        self.setFocus()
        self.edited.emit()
