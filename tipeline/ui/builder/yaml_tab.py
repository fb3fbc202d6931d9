"""The YAML tab: the same document as text, kept in step both ways."""

import re

from PySide6.QtCore import QTimer
from PySide6.QtGui import QSyntaxHighlighter
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tipeline.services import Services
from tipeline.ui import theme
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model.outline import identify, is_outlined
from tipeline.ui.fields.chips import utf16_length
from tipeline.ui.text import tr
from tipeline.ui.widgets import Notice, column
from tipeline.workflow.problems import InvalidWorkflow, Problem
from tipeline.workflow.source import Document

_PAUSE_MS = 350
_MOST_PROBLEMS = 3
_COLOURS = (
    (re.compile(r"^[\s-]*([\w.-]+):(?=\s|$)"), "accent"),
    (re.compile(r"(\{[{=%].*?[}=%]\})"), "good"),
    (re.compile(r"^[\s-]*(identifier: [\w-]+|#.*)$"), "faint"),
)


class YamlTab(QWidget):
    def __init__(self, editor_state: EditorState) -> None:
        super().__init__()
        self._state = editor_state
        self._shown: Document | None = None
        """The document that the text shows, or showed before the user began to type."""
        self._unread = False
        self._text = QPlainTextEdit(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap, tabChangesFocus=True)
        self._text.setAccessibleName(tr("YAML"))
        self._text.setFont(theme.fixed_font())
        self._colours = _Colours(self._text.document())
        self._notice = Notice()
        self.setLayout(column(self._text, self._notice, margins=(18, 14, 18, 14)))
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._read)
        self._text.textChanged.connect(self._typed)
        for signal in (editor_state.opened, editor_state.changed):
            signal.connect(self._write)
        editor_state.settling.connect(self._read_now)

    @property
    def is_broken(self) -> bool:
        """Whether the editor holds typed text that has not been accepted as the workflow."""
        return self._unread and self._shown is self._state.document

    def showEvent(self, event: object) -> None:
        self._colours.rehighlight()
        self._write()

    def hideEvent(self, event: object) -> None:
        self._read_now()

    def _write(self) -> None:
        document = self._state.document

        def show(text: str) -> None:
            if document is self._state.document:
                position = self._text.verticalScrollBar().value()
                self._text.setPlainText(text)
                self._text.verticalScrollBar().setValue(position)
                self._text.setReadOnly(False)
                self._pause.stop()
                self._shown, self._unread = document, False
                self._notice.say("")

        if self.isVisible() and document is not self._shown:
            self._text.setReadOnly(True)
            self._state.session.load(self, lambda services: services.workflows.to_yaml(document), show, key="write")

    def _typed(self) -> None:
        if self._text.document().isModified():
            self._unread = True
            self._pause.start()

    def _read(self) -> None:
        text, task = self._text.toPlainText(), self._state.task

        def read(services: Services) -> tuple[Document | None, list[Problem]]:
            try:
                return services.workflows.from_yaml(text), services.workflows.validate_text(
                    text, task.identifier if task else None
                )
            except InvalidWorkflow as invalid:
                return None, invalid.problems

        def take(found: tuple[Document | None, list[Problem]]) -> None:
            if text == self._text.toPlainText():
                self._take(*found)

        self._state.session.load(self, read, take)

    def _read_now(self) -> None:
        """Parses pending text without waiting for a pause, so that Save or another tab does not miss the last keys."""
        from tipeline.workflow.yaml_text import parse_yaml

        if self.is_broken and self._text.document().isModified():
            try:
                self._take(parse_yaml(self._text.toPlainText(), "")[0], [])
            except InvalidWorkflow as invalid:
                self._take(None, invalid.problems)

    def _take(self, document: Document | None, problems: list[Problem]) -> None:
        if self._shown is not self._state.document:
            return
        self._text.document().setModified(False)
        lines = [
            tr("Line {}: {}").format(p.line, p.message) if p.line else p.message for p in problems[:_MOST_PROBLEMS]
        ]
        if document is None or not is_outlined(document):
            lines.append(tr("Until this is put right, the workflow stays as it was."))
        else:
            self._unread = False
            if identify(document) != self._state.document:
                self._shown = document
                self._state.edit(document, typing_in="yaml")
        self._notice.say("\n".join(lines))


class _Colours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for pattern, token in _COLOURS:
            for found in pattern.finditer(text[:1000]):
                self.setFormat(utf16_length(text[: found.start(1)]), utf16_length(found[1]), theme.color(token))
