"""The Options tab: the settings of the workflow as a whole."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model.edits import merged
from tipeline.ui.builder.options import Option, cache_option, check_option, time_limit
from tipeline.ui.fields.editor import Editor
from tipeline.ui.fields.factory import parameter_of
from tipeline.ui.fields.form import FormField
from tipeline.ui.fields.scope import FieldScope
from tipeline.ui.fields.simple import ChoiceEditor, LineEditor, WordsEditor
from tipeline.ui.fields.text import TextEditor
from tipeline.ui.text import tr
from tipeline.ui.widgets import Card, Label, clear, column, scrolling
from tipeline.workflow.source import Document

_ACROSS = 2


def _groups() -> dict[str, list[Option]]:
    platforms = [(None, tr("Any system")), ("windows", "Windows"), ("macos", "macOS"), ("linux", "Linux")]
    contacts = [(None, tr("As in its project or the Settings")), (True, tr("Hide them")), (False, tr("Show them"))]
    minutes = partial(TextEditor, parameter_of("", "", "number", literal=True), FieldScope)
    return {
        tr("Running"): [
            Option("minutesSaved", tr("Minutes saved"), minutes,
                   tr("What one item, or one run without items, takes by hand. Insights adds them up.")),
            time_limit(("5m", "15m", "1h", "4h", "12h"), tr("A run that takes longer fails.")),
            Option("platform", tr("Runs only on"), partial(ChoiceEditor, platforms)),
            Option("workerLabel", tr("Worker label"), LineEditor,
                   tr("Where runs are spread over machines, only those with this label take it.")),
        ],
        tr("Run records"): [
            Option("redact", tr("Fields to hide"), WordsEditor, tr("Such as IBAN, Salary. Passwords always are.")),
            Option("redactContacts", tr("E-mail addresses and phone numbers"), partial(ChoiceEditor, contacts)),
        ],
        tr("Called by other workflows"): [
            cache_option(tr("Only for a workflow that changes nothing.")),
            check_option("helper", tr("It is meant to be called by other workflows")),
        ],
        tr("Sharing"): [
            Option("author", tr("Author"), LineEditor),
            Option("version", tr("Version number"), partial(LineEditor, "1.0.0")),
            Option("files", tr("Files that go with it"), WordsEditor,
                   tr("In its folder, with commas between them. An export takes them along.")),
            Option("needs", tr("Global variables that it needs"), WordsEditor,
                   tr("Whoever installs it is told of those that have no value.")),
        ],
    }  # fmt: skip


class OptionsTab(QWidget):
    def __init__(self, editor_state: EditorState) -> None:
        super().__init__()
        self._state = editor_state
        self._shown: Document | None = None
        """The document as the fields last saw or wrote it."""
        self._fields: dict[str, FormField] = {}
        self._cards = column(spacing=14)
        self.setLayout(column(scrolling(column(self._cards, None, margins=(18, 14, 18, 14)))))
        for signal in (editor_state.opened, editor_state.changed):
            signal.connect(self._follow)
        editor_state.marked.connect(self._show_findings)

    def showEvent(self, event: object) -> None:
        self._follow()

    def _follow(self) -> None:
        if self.isVisible() and self._shown is not self._state.document:
            self._shown = self._state.document
            clear(self._cards)
            for title, options in _groups().items():
                self._cards.addWidget(self._card(title, options))
            self._show_findings()

    def _card(self, title: str, options: list[Option]) -> Card:
        card, grid = Card(title, margins=(16, 14, 16, 12)), QGridLayout()
        grid.setSpacing(16)
        for place, option in enumerate(options):
            self._fields[option.key] = field = option.field(self._state.document)
            field.editor.edited.connect(partial(self._write, option, field.editor))
            notes = [Label(option.help, "small", wrap=True)] if option.help else []
            grid.addLayout(column(field, *notes, None, spacing=5), *divmod(place, _ACROSS))
            grid.setColumnStretch(place % _ACROSS, 1)
        card.body.addLayout(grid)
        return card

    def _write(self, option: Option, editor: Editor) -> None:
        document = self._state.document
        self._shown = merged(document, option.changes(document, editor.value()))
        self._state.edit(self._shown, typing_in=("option", option.key))

    def _show_findings(self) -> None:
        for key, field in self._fields.items():
            field.report(" ".join(f.message for f in self._state.findings if f.place.partition("/")[0] == key))
