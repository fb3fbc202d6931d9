"""What can be done to the selected steps, by menu, key or mouse."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model import edits
from tipeline.ui.builder.model.lines import heading_key, holds_steps, slot_key, visible_lines
from tipeline.ui.builder.model.names import all_names, read_by, set_by
from tipeline.ui.builder.model.new_steps import handing_on, new_step
from tipeline.ui.builder.model.outline import Node, Outline, Spot, StepBlock
from tipeline.ui.builder.model.scopes import names_at
from tipeline.ui.fields.paths import shortest_path
from tipeline.ui.text import tr
from tipeline.workflow.model import FOLLOWS
from tipeline.workflow.source import Document

TABLE_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".json")

_READERS = {
    **dict.fromkeys(TABLE_SUFFIXES, ("table.read", "path")),
    ".pdf": ("pdf.extractText", "path"),
    ".txt": ("file.read", "src"),
}


def reader_of(path: str) -> tuple[str, str] | None:
    """Returns the action that reads a dropped file or folder, and the name of the action's path parameter."""
    return ("table.readFolder", "folder") if Path(path).is_dir() else _READERS.get(Path(path).suffix.lower())


class Command(NamedTuple):
    text: str
    icon: str
    keys: tuple[str, ...]
    do: Callable[[], object]
    needs_steps: bool = True
    """Whether the context menu offers the command only while steps are selected."""


class StepCommands(QObject):
    added = Signal()
    search_wanted = Signal()
    data_wanted = Signal()
    preview_wanted = Signal(str)

    def __init__(self, editor_state: EditorState) -> None:
        super().__init__(editor_state)
        self._state = editor_state

    def groups(self) -> list[list[Command]]:
        """Returns the menu's commands, in the groups that dividing lines separate."""
        moves = (
            (tr("Move up"), "arrow-up", "Alt+Up", "up"),
            (tr("Move down"), "arrow-down", "Alt+Down", "down"),
            (tr("Move into the step above"), "format-indent-increase", "Alt+Right", "in"),
            (tr("Move out"), "format-indent-decrease", "Alt+Left", "out"),
        )
        return [
            [
                Command(tr("Insert a step above"), "table-row-plus-before", ("Shift+Ins",), partial(self._aim, 0)),
                Command(tr("Insert a step below"), "table-row-plus-after", ("Ins",), partial(self._aim, 1)),
            ],
            [
                Command(tr("Cut"), "content-cut", ("Ctrl+X",), self.cut),
                Command(tr("Copy"), "content-copy", ("Ctrl+C",), self.copy),
                Command(tr("Paste"), "content-paste", ("Ctrl+V",), self.paste, needs_steps=False),
                Command(tr("Duplicate"), "content-duplicate", ("Ctrl+D",), self.duplicate),
            ],
            [Command(text, icon, (keys,), partial(self.nudge, way)) for text, icon, keys, way in moves],
            [
                Command(tr("Turn off or on"), "toggle-switch-outline", ("Ctrl+E",), self.toggle_off),
                Command(tr("Set or clear a breakpoint"), "record-circle-outline", ("F9",), self.toggle_breakpoint),
                Command(tr("Preview up to here"), "flask-outline", ("Ctrl+Return",), self._preview),
            ],
            [Command(tr("Delete"), "trash-can-outline", ("Del", "Backspace"), self.delete)],
        ]

    def target(self, action: str = "") -> Spot:
        """Returns where a new step goes: after the selected step or, if that step holds steps, after its last one."""
        editor_state, outline = self._state, self._state.outline
        key = editor_state.selection[-1] if editor_state.selection else ""
        if editor_state.aim:
            return editor_state.aim
        if node := outline.nodes.get(key):
            if follows := next((outer for outer in node.lineage() if outer.action in FOLLOWS.get(action, ())), None):
                last = outline.chain(follows)[-1]
                return Spot(last.block, last.position + (last.action in FOLLOWS[action]))
            is_open = holds_steps(node, editor_state.actions) and key not in editor_state.folded
            return outline.end_of(StepBlock(key)) if is_open else outline.after(node)
        lines = visible_lines(outline, editor_state.actions, editor_state.folded)
        return outline.end_of(next((line.block for line in lines if line.key == key), StepBlock()))

    def add(self, action: str, spot: Spot | None = None, params: dict[str, Any] | None = None) -> None:
        editor_state = self._state
        editor_state.settling.emit()
        spot = spot or self.target(action)
        names = names_at(editor_state.outline, editor_state.actions, editor_state.samples, spot)
        step, declared = new_step(
            editor_state.actions[action], names, all_names(editor_state.outline, editor_state.actions)
        )
        step["params"] |= params or {}
        outline = editor_state.outline
        for following in outline.children(spot.block)[spot.position :][:1]:
            if changes := handing_on(step, editor_state.actions[action], following):
                outline = Outline(edits.change_step(outline, following, {"params": following.params | changes}))
                editor_state.session.toast(tr("The next step now works on “{}”.").format(step["destination"]))
        self._insert(spot, [step], declared, outline)
        self.added.emit()

    def add_reader(self, path: str, spot: Spot | None = None) -> None:
        if (reader := reader_of(path)) and self._state.task:
            self.add(reader[0], spot, {reader[1]: shortest_path(path, self._state.task.folder)})
            self.data_wanted.emit()

    def move(self, identifiers: Sequence[str], spot: Spot) -> None:
        self._state.settling.emit()
        outline = self._state.outline
        nodes = outline.units(identifiers)
        if (moved := edits.move(outline, nodes, spot)) != outline.document:
            self._state.edit(moved, [key for key in identifiers if key in outline.nodes])

    def nudge(self, direction: str) -> None:
        outline = self._state.outline
        if (nodes := self._chosen()) and (spot := edits.beside(outline, nodes, direction)):
            owner = outline.nodes.get(spot.block.owner)
            if owner is None or spot.block.key == "fallback" or holds_steps(owner, self._state.actions):
                self.move(self._state.selection, spot)

    def copy(self) -> None:
        if nodes := self._chosen():
            QGuiApplication.clipboard().setText(self._as_text(nodes))

    def cut(self) -> None:
        self.copy()
        self.delete()

    def paste(self) -> None:
        steps, declared = edits.from_clipboard(QGuiApplication.clipboard().text())
        if steps:
            self._insert(self.target(), steps, declared)

    def duplicate(self) -> None:
        if nodes := self._chosen():
            self._insert(Spot(nodes[-1].block, nodes[-1].position + 1), *edits.from_clipboard(self._as_text(nodes)))

    def delete(self) -> None:
        if nodes := self._chosen():
            document, first = edits.remove(self._state.outline, nodes), nodes[0]
            left = Outline(document).children(first.block)
            following = left[min(first.position, len(left) - 1)].identifier if left else slot_key(first.block)
            self._state.edit(document, [following])

    def toggle_off(self) -> None:
        nodes, document = self._chosen(), self._state.document
        off = None if all(node.step.get("disabled") for node in nodes) else True
        for node in nodes:
            document = edits.put(document, node.path, edits.merged(node.step, {"disabled": off}))
        self._state.edit(document)

    def toggle_breakpoint(self) -> None:
        self._state.toggle_breakpoints(key for key in self._state.selection if key in self._state.outline.nodes)

    def _preview(self) -> None:
        if node := self._state.current:
            self.preview_wanted.emit(node.identifier)

    def _aim(self, offset: int) -> None:
        if nodes := self._chosen():
            node = nodes[-offset]
            self._state.aim = self._state.outline.after(node) if offset else Spot(node.block, node.position)
        self.search_wanted.emit()

    def _chosen(self) -> list[Node]:
        self._state.settling.emit()
        return self._state.outline.units(self._state.selection)

    def _as_text(self, nodes: list[Node]) -> str:
        outline, actions = self._state.outline, self._state.actions
        chosen = set(nodes)
        inside = [node for node in outline.nodes.values() if chosen.intersection(node.lineage())]
        used = {str(path[0]) for node in inside for _, path in read_by(node, actions)}
        return edits.to_clipboard(outline, nodes, used | {name for node in inside for _, name in set_by(node, actions)})

    def _insert(self, spot: Spot, steps: list[Document], declared: list[Document], into: Outline | None = None) -> None:
        editor_state = self._state
        editor_state.folded -= {heading_key(spot.block)}
        document = edits.declare(edits.insert(into or editor_state.outline, spot, steps), declared)
        editor_state.edit(document, [step["identifier"] for step in steps])
