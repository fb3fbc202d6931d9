"""While stepping through: where the run stands, the ways to go on, and its variables."""

from functools import partial
from typing import Any, Literal

from PySide6.QtWidgets import QWidget

from tipeline.features.runs.requests import Halt, Sample
from tipeline.redaction.secret_patterns import MASK
from tipeline.sdk import StepError, plain
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.preview_controller import PreviewController
from tipeline.ui.builder.run_watcher import RunProgress
from tipeline.ui.fields.descriptions import size_label
from tipeline.ui.text import brief, tr
from tipeline.ui.widgets import (
    Button,
    Cell,
    Column,
    Dialog,
    Label,
    Notice,
    Table,
    ValueView,
    column,
    field,
    row,
    scrolling,
)
from tipeline.ui.widgets.editors import editor_for
from tipeline.workflow.variables import Variable, convert_to, type_of

_SIMPLE = ("string", "number", "boolean", "date")
_MOST_COLUMNS = 60


class Stepping(QWidget):
    def __init__(self, editor_state: EditorState, previewer: PreviewController) -> None:
        super().__init__()
        self._previewer = previewer
        self._halt: Halt | None = None
        self._left: Halt | None = None
        """The halt that the run last continued from. A poll that was already under way may still report this halt."""
        self._changes: dict[str, Any] = {}
        self._where = Label("", "strong", elide=True)
        self._refusal = Notice()
        ways: list[tuple[str, str, str, Literal["into", "over", "continue"]]] = [
            (tr("Next step"), "debug-step-into", "F11", "into"),
            (tr("Step over"), "debug-step-over", "F10", "over"),
            (tr("Continue"), "play", "F5", "continue"),
        ]
        self._buttons = []
        for place, (text, icon, key, how) in enumerate(ways):
            button = Button(text, icon, "plain" if place else "primary", partial(self._go, how), icon_only=bool(place))
            button.setShortcut(key)
            button.setToolTip(f"{text} ({key})")
            self._buttons.append(button)
        stop = Button(tr("Stop"), "stop", on_click=previewer.stop, icon_only=True)
        columns: list[Column[Sample]] = [
            Column(tr("Variable"), lambda sample: Cell(sample.name, token="accent"), 150),
            Column(tr("Value"), self._value_cell),
            Column(
                "", lambda sample: Cell(tr("Open"), icon="pencil-outline" if _can_change(sample) else "eye-outline"), 44
            ),
        ]
        self._variables = Table(tr("Variables"), columns, row_height=30, header=False)
        self._variables.opened.connect(self._open)
        head = row(self._where, *self._buttons, stop, spacing=6, margins=(16, 8, 12, 4))
        head.setStretch(0, 1)
        self.setLayout(column(head, self._refusal, self._variables, spacing=0))
        previewer.started.connect(lambda: self._show(None))
        previewer.progressed.connect(self._progress)

    def _progress(self, progress: RunProgress) -> None:
        if progress.halt is not self._halt and progress.halt is not self._left:
            self._show(progress.halt)

    def _show(self, halt: Halt | None) -> None:
        self._halt, self._changes = halt, {}
        for button in self._buttons:
            button.setEnabled(halt is not None)
        self._refusal.say((halt and halt.refusal) or "")
        if halt is None:
            self._where.setText(tr("Running…"))
            return
        self._where.setText(" · ".join(filter(None, [tr("Before “{}”").format(halt.name), halt.item])))
        self._variables.set_rows(halt.variables[::-1])  # The newest first.

    def _go(self, how: Literal["into", "over", "continue"]) -> None:
        self._left = self._halt
        self._previewer.proceed(how, self._changes)
        self._show(None)

    def _value_cell(self, sample: Sample) -> Cell:
        if sample.name in self._changes:
            return Cell(tr("{} (changed)").format(brief(self._changes[sample.name])), strong=True)
        return Cell(size_label(sample.value, sample.size) if isinstance(sample.value, list) else brief(sample.value))

    def _open(self, sample: Sample) -> None:
        value, dialog = self._changes.get(sample.name, sample.value), Dialog(self, sample.name, width=560)
        if not _can_change(sample) or self._halt is None:
            dialog.body.addWidget(view := ValueView(sample.name))
            view.set_value(value)
            view.setMinimumHeight(280)
            dialog.cancel.set_text(tr("Close"))
            dialog.open()
            return
        is_row = isinstance(value, dict)
        parts = value if is_row else {tr("Value"): value}
        kinds: dict[str, Any] = {name: type_of(part) if is_row else sample.type for name, part in parts.items()}
        editors = {name: editor_for(Variable(name, kinds[name]), part) for name, part in parts.items()}
        dialog.body.addWidget(area := scrolling(column(*(field(name, e.widget) for name, e in editors.items()), None)))
        area.setMinimumHeight(min(64 * len(parts) + 50 * (sample.type == "array"), 380))

        def change() -> None:
            try:
                typed = {name: plain(convert_to(kinds[name], editor.read())) for name, editor in editors.items()}
            except StepError as error:
                dialog.refuse(error.message)
                return
            self._changes[sample.name] = typed if is_row else typed[tr("Value")]
            self._variables.viewport().update()
            dialog.accept()

        dialog.add_button(tr("Change"), change)
        dialog.open()


def _can_change(sample: Sample) -> bool:
    """Whether a variable may be edited. A value that was masked or shortened for display must not be written back."""
    value = sample.value
    if not isinstance(value, list | dict):
        return sample.type in _SIMPLE and not str(value).endswith("…")
    parts = list(value.values()) if isinstance(value, dict) else value
    is_whole = len(parts) <= _MOST_COLUMNS and (sample.size or 0) <= len(parts)
    return is_whole and not any(isinstance(p, list | dict) or MASK in str(p) or str(p).endswith("…") for p in parts)
