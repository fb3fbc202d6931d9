"""Editors of lists and mappings, a row to an entry."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tipeline.sdk import display
from tipeline.ui.fields.editor import Editor
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import Button, Label, clear, column, holding, restyle, row

Make: TypeAlias = Callable[[], Editor]

MOST_ROWS = 50


def remove_button(text: str, do: Callable[[], object]) -> Button:
    button = Button(text, "close", "quiet", do, icon_only=True)
    restyle(button, narrow=True)
    return button


class _Entry(NamedTuple):
    key: Editor | None
    value: Editor
    holder: QWidget
    remove: Button


class RowsEditor(Editor):
    """A list or, with `make_key`, a mapping. Entries past MOST_ROWS are kept, but not shown."""

    def __init__(self, make_value: Make, make_key: Make | None = None, *, boxed: bool = False) -> None:
        super().__init__()
        self._make_value, self._make_key, self._boxed = make_value, make_key, boxed
        self._name = ""
        self._entries: list[_Entry] = []
        self._rest: list[tuple[Any, Any]] = []
        self._rows = column(spacing=6)
        self._note = Label("", "small", wrap=True)
        self._note.hide()
        self._add = Button(tr("Add"), "plus", "text", self._add_by_hand)
        self.setLayout(column(self._rows, self._note, row(self._add, None), spacing=4))

    def value(self) -> Any:
        pairs = [(entry.key.value() if entry.key else None, entry.value.value()) for entry in self._entries]
        if self._make_key:
            named = [(display(key), "" if value is None else value) for key, value in pairs if key is not None]
            return dict(named + self._rest) or None
        return [value for _, value in pairs + self._rest if value is not None] or None

    def set_value(self, value: Any) -> None:
        clear(self._rows)
        self._entries = []
        pairs = list(value.items()) if isinstance(value, dict) else [(None, item) for item in value or ()]
        self._rest = pairs[MOST_ROWS:]
        for key, item in pairs[:MOST_ROWS] or ([] if self._boxed else [(None, None)]):
            self._append(key, item)
        self._say()

    def set_name(self, name: str) -> None:
        self._name = name
        self._add.setAccessibleName(tr("Add to {}").format(name))
        self.setFocusProxy(self._entries[0].key or self._entries[0].value if self._entries else self._add)
        for number, entry in enumerate(self._entries, 1):
            entry.value.set_name(f"{name} {number}")
            entry.remove.set_text(tr("Remove {} {}").format(name, number))
            if entry.key:
                entry.key.set_name(tr("Name of {} {}").format(name, number))

    def _append(self, key: Any, item: Any) -> _Entry:
        editors = [*([self._make_key()] if self._make_key else []), self._make_value()]
        remove = remove_button("", lambda: self._remove(entry))
        content = column(*editors, spacing=4)
        layout = row(content, remove, spacing=2, margins=(6, 6, 2, 6) if self._boxed or self._make_key else 0)
        layout.setAlignment(remove, Qt.AlignmentFlag.AlignTop)
        layout.setStretch(0, 1)
        holder = holding(layout, "entry" if self._boxed or self._make_key else "")
        entry = _Entry(editors[0] if self._make_key else None, editors[-1], holder, remove)
        for editor, value in zip(editors, [key, item][-len(editors) :], strict=True):
            editor.set_value(value)
            editor.edited.connect(self._changed)
        self._entries.append(entry)
        self._rows.addWidget(holder)
        self.set_name(self._name)
        return entry

    def _add_by_hand(self) -> None:
        entry = self._append(None, None)
        (entry.key or entry.value).setFocus()

    def _remove(self, entry: _Entry) -> None:
        self._entries.remove(entry)
        entry.holder.hide()
        entry.holder.deleteLater()
        self.set_name(self._name)
        self._changed()

    def _changed(self) -> None:
        self._say()
        self.edited.emit()

    def _say(self) -> None:
        keys = [entry.key.value() for entry in self._entries if entry.key and entry.key.value() is not None]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            self._note.say(tr("“{}” is there twice. Only the last one counts.").format(twice))
        else:
            more = counted(len(self._rest), tr("{} more is in the YAML tab."), tr("{} more are in the YAML tab."))
            self._note.say(more if self._rest else "")
