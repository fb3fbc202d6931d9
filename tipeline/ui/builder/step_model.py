"""The lines of the list of steps, as Qt's views and screen readers ask for them."""

from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QMimeData,
    QModelIndex,
    Qt,
)

from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model.lines import Line, visible_lines
from tipeline.ui.builder.sentences import plain_text, sentence, title_of
from tipeline.ui.builder.step_labels import badges, line_text
from tipeline.ui.text import tooltip, tr
from tipeline.ui.widgets.cells import Index

STEPS_TYPE = "application/x-tipeline-steps"

_TOP = QModelIndex()


class StepModel(QAbstractListModel):
    """The model of the step list. A line's text is built only when the line is drawn or read out."""

    def __init__(self, editor_state: EditorState) -> None:
        super().__init__(editor_state)
        self._state = editor_state
        self.lines: list[Line] = []
        self.rows: dict[str, int] = {}
        self.wordings: dict[str, str] = {}

    def follow(self) -> bool:
        """Rebuilds the lines from the editor's state, and returns whether they changed."""
        editor_state = self._state
        self.wordings = editor_state.library.wordings()
        lines = (
            visible_lines(editor_state.outline, editor_state.actions, editor_state.folded) if editor_state.task else []
        )
        if lines == self.lines:
            return False
        self.beginResetModel()
        self.lines, self.rows = lines, {line.key: row for row, line in enumerate(lines)}
        self.endResetModel()
        return True

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return (
            flags | Qt.ItemFlag.ItemIsDragEnabled
            if index.isValid() and self.lines[index.row()].kind == "step"
            else flags
        )

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        editor_state, line = self._state, self.lines[index.row()]
        if (node := editor_state.outline.nodes.get(line.key)) is None:
            return (
                line_text(line, editor_state) if role == Qt.ItemDataRole.DisplayRole and line.kind != "step" else None
            )
        action = editor_state.actions.get(node.action)
        words = plain_text(sentence(node, action, self.wordings))
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(
                "\n".join([words, *(finding.message for finding in editor_state.findings_on.get(line.key, ()))])
            )
        marks = [look.text for look in badges(node, editor_state)] + [tr("Breakpoint")] * (
            line.key in editor_state.breakpoints
        )
        return " · ".join([f"{node.number} {title_of(node, action)}: {words}", *marks])

    def supportedDragActions(self) -> Qt.DropAction:
        return Qt.DropAction.MoveAction

    def mimeTypes(self) -> list[str]:
        return [STEPS_TYPE]

    def mimeData(self, indexes: Any) -> QMimeData:
        data = QMimeData()
        data.setData(STEPS_TYPE, "\n".join(self.lines[index.row()].key for index in indexes).encode())
        return data
