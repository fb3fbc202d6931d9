"""On a step's form: what the step has asked about its data, and the answers."""

from functools import partial

from tipeline.features.runs.schemas import RunChoice
from tipeline.ui.builder.editor_state import DraftQuestion, EditorState
from tipeline.ui.builder.model import edits
from tipeline.ui.runs.questions import choice_button
from tipeline.ui.text import tr
from tipeline.ui.widgets import Card, Label, clear, restyle
from tipeline.workflow.step_edits import merged

_LONGEST_LABEL = 32


class QuestionBox(Card):
    def __init__(self, editor_state: EditorState, step: str) -> None:
        super().__init__(margins=(12, 10, 12, 10))
        self._state, self._step = editor_state, step
        self._shown: DraftQuestion | None = None
        restyle(self, asking=True)
        self.hide()

    def refresh(self) -> None:
        asked = self._state.asked_by(self._step)
        if asked is self._shown:
            return
        self._shown = asked
        clear(self.body)
        self.setVisible(asked is not None)
        if asked is None:
            return
        choices = asked.question.choices
        self.body.setSpacing(6)
        self.body.addWidget(Label(tr("This step has a question"), "strong"))
        self.body.addWidget(Label(asked.question.message, wrap=True))
        for choice in choices:
            self.body.addWidget(choice_button(choice, partial(self._choose, asked, choice), _LONGEST_LABEL))
        if passing := [f"“{choice.label}”" for choice in choices if not choice.params]:
            note = tr("The step cannot keep {}, so a run will ask again.").format(", ".join(passing))
        else:
            note = tr("Your answer is written into the step.")
        self.body.addWidget(Label(note, "small", wrap=True))

    def _choose(self, asked: DraftQuestion, choice: RunChoice) -> None:
        editor_state = self._state
        editor_state.settling.emit()
        if asked is not editor_state.asked_by(self._step):
            return
        editor_state.set_asked(asked.by, None)
        if choice.params:
            node = editor_state.outline.nodes[self._step]
            editor_state.edit(
                edits.change_step(editor_state.outline, node, {"params": merged(node.params, choice.params)})
            )
        asked.go_on(choice)
