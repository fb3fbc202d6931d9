"""The form of one step: the action's own fields, then what every step has."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.workflows.schemas import WorkflowDetails
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model import branches, edits
from tipeline.ui.builder.model.findings import QUESTION
from tipeline.ui.builder.model.names import all_names, introduces, rename
from tipeline.ui.builder.model.outline import Node, Outline
from tipeline.ui.builder.options import Option
from tipeline.ui.builder.question_box import QuestionBox
from tipeline.ui.builder.sentences import action_icon
from tipeline.ui.builder.step_options import common_options
from tipeline.ui.fields.editor import Editor
from tipeline.ui.fields.form import FormField, ParameterForm
from tipeline.ui.fields.simple import NameEditor
from tipeline.ui.text import tooltip, tr
from tipeline.ui.widgets import Button, Disclosure, IconTile, Label, Notice, column, holding, row
from tipeline.workflow.model import GLOBAL
from tipeline.workflow.problems import UserError
from tipeline.workflow.summaries import summary_of

_MOST_WARNINGS = 5


class StepForm(QWidget):
    focus_moved = Signal(QWidget)
    replaced = Signal()

    def __init__(self, editor_state: EditorState, node: Node, preview: Callable[[str], object]) -> None:
        super().__init__()
        self._state = editor_state
        self.identifier = node.identifier
        self.shown = node.step
        """The step as this form last saw or wrote it."""
        self.writing = False
        action, scope = editor_state.actions.get(node.action), partial(editor_state.scope, node.identifier)
        self._variables = [p.name for p in action.parameters if p.editor == "variable"] if action else []
        parameters, values = action.parameters if action else [], node.params
        if branches.has_several_tests(node):
            parameters, values = [], {}
        self._form = ParameterForm(parameters, values, scope)
        self._form.edited.connect(self._parameters_edited)
        self._fields: dict[str, FormField] = {}
        self._notice, self._warnings = Notice(), Notice("warn")
        self._question = QuestionBox(editor_state, node.identifier)
        self._more = column(spacing=14)
        self._later: list[Option] = []
        self._more_content = holding(self._more)
        self._disclosure = Disclosure(tr("More options"), self._more_content)
        self._disclosure.button.clicked.connect(self._make_more)
        self.setLayout(main := column(self._head(node), self._notice, self._question, self._form, spacing=14))
        self._form.setHidden(not self._form.fields)
        if node.action in branches.IFS and parameters:
            main.addLayout(row(Button(tr("Add another test"), "plus", "text", self._add_test), None))
        for option, is_everyday in common_options(node, action, scope):
            if is_everyday:
                main.addWidget(self._field(option, node))
            else:
                self._later.append(option)
        try_it = Button(tr("Preview this step"), "flask-outline", on_click=lambda: preview(self.identifier))
        main.addLayout(column(self._disclosure, row(try_it, None), self._warnings, None, spacing=14), 1)
        self.show_findings()
        self._learn_of_callee(node.params)

    @property
    def more_is_open(self) -> bool:
        return not self._more_content.isHidden()

    def open_more(self) -> None:
        self._make_more()
        self._disclosure.set_open(True)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Moves the focus from top to bottom, although some rows and options are created after the fields below."""
        stops = [w for w in self.findChildren(QWidget) if w.focusPolicy() & Qt.FocusPolicy.TabFocus and w.isVisible()]
        stops.sort(key=lambda widget: (widget.mapTo(self, QPoint()).y(), widget.mapTo(self, QPoint()).x()))
        focused = self.window().focusWidget()
        place = stops.index(focused) + (1 if forward else -1) if focused in stops else -1
        if not 0 <= place < len(stops):
            return super().focusNextPrevChild(forward)
        stops[place].setFocus(Qt.FocusReason.TabFocusReason)
        self.focus_moved.emit(stops[place])
        return True

    def retire(self) -> None:
        """Detaches an outdated form, so that what its fields report as they lose the focus is ignored."""
        self.identifier = ""

    def focus_first_gap(self) -> bool:
        if (node := self._node()) and branches.has_several_tests(node):
            self._fields["when"].editor.setFocus()
            return True
        return self._form.focus_first_gap()

    def commit(self) -> None:
        for editor in self.findChildren(NameEditor):
            editor.commit()

    def refresh(self) -> None:
        self._question.refresh()
        for editor in self.findChildren(Editor):
            editor.refresh()

    def show_findings(self) -> None:
        self._question.refresh()
        findings = self._state.findings_on.get(self.identifier, [])
        tucked = [*(parameter.name for parameter in self._form.advanced), *(option.key for option in self._later)]
        if any(finding.field in tucked for finding in findings):
            self.open_more()
        fields = self._form.fields | self._fields
        for name, field in fields.items():
            own = [f for f in findings if f.field == name or (f.field, name) == ("retry", "onError")]
            message = " ".join(finding.message for finding in own)
            if own and all(finding.is_missing for finding in own):
                message = tr("This is needed.")
            field.report(message, blocks=any(finding.blocks for finding in own))
        others = [finding for finding in findings if finding.field not in (*fields, "retry", QUESTION)]
        self._notice.say("\n".join(finding.message for finding in others if finding.blocks))
        self._warnings.say("\n\n".join([finding.message for finding in others if not finding.blocks][:_MOST_WARNINGS]))

    def _make_more(self) -> None:
        """Builds the fields under “More options” on first use, since they are most of the form."""
        if not self._more.count() and (node := self._node()):
            options = (self._field(option, node) for option in self._later)
            for field in (*self._form.make_fields(self._form.advanced), *options):
                self._more.addWidget(field)
            if branches.has_several_tests(node):
                again = Button(tr("Start again with one test"), "restore", "text", self._keep_one_test)
                self._more.addLayout(row(again, None))
            self._more.addWidget(Label(tr("Action: {}").format(node.action), "small"))

    def _head(self, node: Node) -> QWidget:
        action = self._state.actions.get(node.action)
        title = QLineEdit(str(node.step.get("label") or ""), placeholderText=action.title if action else node.action)
        title.setObjectName("stepTitle")
        title.setAccessibleName(tr("Name of the step"))
        title.setToolTip(tr("Type a name of your own for this step"))
        title.setCursorPosition(0)
        title.textEdited.connect(lambda text: self._write({"label": text.strip() or None}, "label"))
        about = Label(summary_of(action.help) if action else "", "small", wrap=True)
        about.setToolTip(tooltip(action.help if action else ""))
        return holding(column(row(IconTile(*action_icon(action)), title, spacing=6), about, spacing=6))

    def _field(self, option: Option, node: Node) -> FormField:
        self._fields[option.key] = field = option.field(node.step)
        field.editor.edited.connect(partial(self._option_edited, option, field.editor))
        return field

    def _add_test(self) -> None:
        if node := self._node():
            if changes := branches.with_another_test(node):
                self._reshape(node, changes)
            else:
                self.open_more()
                words = tr("This kind of test stands alone. Put further ones under “Only if”; all must then hold.")
                self._state.session.refuse(UserError(words))

    def _keep_one_test(self) -> None:
        if node := self._node():
            self._reshape(node, branches.with_one_test(node))

    def _reshape(self, node: Node, changes: dict[str, Any]) -> None:
        """Applies an edit that changes which fields the step has, so that the inspector builds a new form."""
        self._state.edit(edits.change_step(self._state.outline, node, changes))
        self.replaced.emit()

    def _node(self) -> Node | None:
        return self._state.outline.nodes.get(self.identifier)

    def _option_edited(self, option: Option, editor: Editor) -> None:
        if node := self._node():
            value = editor.value()
            renamed = (node.step.get("destination"), value) if option.key == "destination" else None
            self._write(option.changes(node.step, value), option.key if option.key == "when" else None, renamed)

    def _parameters_edited(self, changes: dict[str, Any]) -> None:
        if node := self._node():
            name = next(iter(changes))
            renamed = (node.params.get(name), changes[name]) if name in self._variables else None
            self._write({"params": edits.merged(node.params, changes)}, name, renamed)
            self._learn_of_callee(changes)

    def _learn_of_callee(self, params: dict[str, Any]) -> None:
        """Loads the sub-workflow that the step calls, so that the form can offer its inputs and results by name."""

        def offer(task: WorkflowDetails) -> None:
            declared = [v for v in Outline(task.document).variables if v.get("visibility") in ("public", "protected")]
            inputs = {v["name"]: v.get("label") for v in declared if not v.get("output")}
            results = {v["name"]: v.get("label") for v in declared if v.get("output")} or inputs
            self._form.hints = {"props": {"keys": inputs}, "outputs": {"words": results, "names": []}}

        node, callee = self._node(), str(params.get("identifier"))
        if node and node.action == "subtask.exec" and callee in self._state.library.workflows:
            self._state.session.load(self, lambda services: services.workflows.get(callee), offer)

    def _write(self, changes: dict[str, Any], field: str | None, renamed: tuple[Any, Any] | None = None) -> None:
        editor_state, node = self._state, self._node()
        if node is None:
            return
        if renamed and self._is_renaming(node, *renamed):
            document, field = rename(editor_state.document, editor_state.actions, *renamed), None
            rewritten = Outline(document).nodes[self.identifier]
            self._form.follow(rewritten.params)
        elif edits.merged(node.step, changes) != node.step:
            document = edits.change_step(editor_state.outline, node, changes)
        else:
            return
        self.writing = True
        editor_state.edit(document, typing_in=field and (self.identifier, field))
        self.writing = False
        self.shown = editor_state.outline.nodes[self.identifier].step

    def _is_renaming(self, node: Node, old: Any, new: Any) -> bool:
        """Whether a new name renames the variable everywhere. If not, only this step switches to another variable."""
        editor_state = self._state
        if not old or not new or GLOBAL in old + new or new in all_names(editor_state.outline, editor_state.actions):
            return False
        is_own = node.action != "variable.set" and not any(
            v.get("name") == old and v.get("visibility") for v in editor_state.outline.variables
        )
        return is_own or introduces(editor_state.outline, editor_state.actions, node, old)
