"""The panel under the steps: data, the preview, problems and, while stepping through, the variables."""

from tipeline.ui.builder.data_view import DataView
from tipeline.ui.builder.debugger_panel import Stepping
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.model.findings import QUESTION, Finding
from tipeline.ui.builder.preview_controller import PreviewController
from tipeline.ui.builder.preview_view import PreviewView, note
from tipeline.ui.builder.run_watcher import RunProgress
from tipeline.ui.builder.sentences import title_of
from tipeline.ui.text import tr
from tipeline.ui.widgets import Cell, Column, Table, Tabs


class Results(Tabs):
    def __init__(self, editor_state: EditorState, previewer: PreviewController) -> None:
        super().__init__()
        self._state, self._previewer = editor_state, previewer
        self.data = DataView(editor_state)
        self.preview = PreviewView(editor_state, previewer)
        self.stepping = Stepping(editor_state, previewer)
        columns: list[Column[Finding]] = [
            Column(tr("Where"), self._where, share=2),
            Column(tr("Problem"), _problem, share=5),
        ]
        self.problems = Table(tr("Problems"), columns, header=False)
        self.problems.set_empty(note(tr("No problems were found.")))
        self.problems.opened.connect(lambda finding: editor_state.point_at(finding.step))
        self.add(tr("Data"), self.data)
        self.add(tr("Preview"), self.preview)
        self.add(tr("Problems"), self.problems)
        self.add(tr("Step through"), self.stepping)
        self._show_stepping(False)
        editor_state.marked.connect(self._list_problems)
        editor_state.opened.connect(self._reset)
        previewer.started.connect(self._started)
        previewer.progressed.connect(self._progress)

    def forget_trial(self) -> None:
        if self.preview.is_waiting:
            self.preview.reset()
        self._show_stepping(False)

    def _reset(self) -> None:
        self.preview.reset()
        self._list_problems()
        self.select(self.data)

    def _started(self) -> None:
        self._show_stepping(self._previewer.is_stepping)
        self.select(self.stepping if self._previewer.is_stepping else self.preview)

    def _progress(self, progress: RunProgress) -> None:
        if progress.samples is None:
            return
        self._show_stepping(False)
        until = self._previewer.request.until
        gives_data = until in progress.samples.results and progress.samples.results[until].value is not None
        is_quiet = not progress.result.failures and not progress.result.changes
        question = progress.result.summary.question
        if question and self._state.asked_by(question.step_id):
            self._state.point_at(question.step_id)
            self.select(self.data if question.rows else self.preview)
        else:
            self.select(self.data if gives_data and is_quiet and not question else self.preview)

    def _show_stepping(self, shown: bool) -> None:
        self.bar.setTabVisible(self.stack.indexOf(self.stepping), shown)

    def _list_problems(self) -> None:
        findings = self._state.findings
        self.problems.set_rows(findings)
        self.rename(self.problems, tr("Problems ({})").format(len(findings)) if findings else tr("Problems"))

    def _where(self, finding: Finding) -> Cell:
        if node := self._state.outline.nodes.get(finding.step or ""):
            return Cell(f"{node.number}  {title_of(node, self._state.actions.get(node.action))}")
        return Cell(tr("Inputs") if finding.place.startswith("pipeline/variables") else tr("The workflow"))


def _problem(finding: Finding) -> Cell:
    icon, token = ("alert-circle-outline", "bad") if finding.blocks else ("alert-outline", "warn")
    if finding.field == QUESTION:
        icon, token = "help-circle-outline", "accent"
    return Cell(finding.message, icon=icon, icon_token=token, tip=finding.message)
