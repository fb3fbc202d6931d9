"""The builder: the palette, the steps with their results below, and the form of the selected one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QSplitter, QWidget

from tipeline.ui.builder.commands import StepCommands
from tipeline.ui.builder.drafts import Drafts
from tipeline.ui.builder.editor_state import EditorState
from tipeline.ui.builder.inputs import InputsTab
from tipeline.ui.builder.inspector import Inspector
from tipeline.ui.builder.options_tab import OptionsTab
from tipeline.ui.builder.palette import StepPalette
from tipeline.ui.builder.preview_controller import PreviewController
from tipeline.ui.builder.problem_checker import Checker
from tipeline.ui.builder.results import Results
from tipeline.ui.builder.sampler import Sampler
from tipeline.ui.builder.schedule_tab import ScheduleTab
from tipeline.ui.builder.step_list import StepList
from tipeline.ui.builder.toolbar import Toolbar
from tipeline.ui.builder.versions import VersionsTab
from tipeline.ui.builder.yaml_tab import YamlTab
from tipeline.ui.page import BasePage
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Label, Tabs, column, holding, row
from tipeline.workflow.problems import UserError

_ROOMY = 1080


class BuilderPage(BasePage):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "")
        self.editor_state = editor_state = EditorState(session, self)
        self._run: str | None = None
        self._drafts, self._checker, self._commands = (
            Drafts(editor_state),
            Checker(editor_state),
            StepCommands(editor_state),
        )
        self._sampler, self._previewer = (
            Sampler(editor_state, self._checker),
            PreviewController(editor_state, self._checker, self),
        )
        self._toolbar = Toolbar(self, editor_state, self._drafts, self._previewer, self._save)
        self._palette, self._steps = StepPalette(editor_state), StepList(editor_state, self._commands)
        self._inspector, self._results = Inspector(editor_state, self._commands), Results(editor_state, self._previewer)
        self._yaml = YamlTab(editor_state)
        self._lay_out()
        self._connect()

    def enter(self, task: str, step: str | None = None, preview: bool = False) -> None:
        """Opens a workflow. If `step` is given and the last run had failures, a banner leads back to that run."""

        def opened() -> None:
            self._sampler.set_active(self.isVisible())
            last = self.editor_state.task.last_run if self.editor_state.task and step else None
            self._run = last.identifier if last and last.status in ("failed", "partial") else None
            self._way_back.setHidden(self._run is None)
            self.editor_state.point_at(step)
            if preview:
                self._previewer.preview()

        def failed(refusal: UserError) -> None:
            self.session.refuse(refusal)
            self.session.open("workflows")

        self._way_back.hide()
        self._tabs.select(self._steps_tab)
        self._steps.setFocus()
        self._drafts.open(task, opened, failed)

    def leave(self) -> None:
        self.editor_state.settling.emit()
        self._drafts.flush()
        self._sampler.set_active(False)
        self._previewer.abandon()
        self._results.forget_trial()

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_roomy = self.width() >= _ROOMY
        self._toolbar.fit(is_roomy)
        self._palette.setFixedWidth(214 if is_roomy else 186)
        self._inspector.setMinimumWidth(318 if is_roomy else 284)

    def _lay_out(self) -> None:
        back = Button(tr("Save and go back to the run"), on_click=lambda: self._save(self._go_back))
        hint = Label(tr("The last run had failures."), wrap=True)
        banner = row(hint, back, margins=(18, 8, 18, 8))
        banner.setStretch(0, 1)
        self._way_back = holding(banner, "banner")
        self._steps_tab = _splitter(
            Qt.Orientation.Vertical, holding(column(self._way_back, self._steps, spacing=0)), self._results
        )
        self._steps_tab.setSizes([540, 210])
        self._results.setObjectName("results")
        self._results.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._results.setMinimumHeight(130)
        self._tabs = Tabs()
        self._tabs.setObjectName("builderTabs")
        self._tabs.add(tr("Steps"), self._steps_tab)
        self._tabs.add(tr("Inputs"), _OnDemand(partial(InputsTab, self.editor_state)))
        self._tabs.add(tr("Schedule"), _OnDemand(partial(ScheduleTab, self.editor_state, self._drafts)))
        self._tabs.add(tr("Options"), _OnDemand(partial(OptionsTab, self.editor_state)))
        self._tabs.add(tr("Versions"), _OnDemand(partial(VersionsTab, self.editor_state, self._drafts)))
        self._tabs.add(tr("YAML"), self._yaml)
        self._tabs.stack.setMinimumWidth(320)
        across = _splitter(Qt.Orientation.Horizontal, self._tabs, self._inspector)
        across.setSizes([2000, 1])
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.addLayout(row(self._palette, across, spacing=0))

    def _connect(self) -> None:
        commands = self._commands
        self._palette.chosen.connect(commands.add)
        self._palette.aiming.connect(self._steps.show_target)
        self._steps.form_wanted.connect(self._inspector.focus_form)
        self._tabs.changed.connect(self._tab_changed)
        self.session.changed.connect(self._notice_tasks)
        commands.added.connect(self._added)
        commands.search_wanted.connect(self._palette.start_search)
        commands.data_wanted.connect(lambda: self._results.select(self._results.data))
        commands.preview_wanted.connect(self._previewer.preview)
        self._drafts.refused.connect(self._show_problems)
        self._previewer.blocked.connect(self._show_problems)
        self._previewer.started.connect(lambda: self._tabs.select(self._steps_tab))
        QShortcut(QKeySequence(QKeySequence.StandardKey.Find), self, self._palette.start_search)

    def _save(self, then: Callable[[], object] | None = None) -> None:
        self.editor_state.settling.emit()
        if self._yaml.is_broken:
            self._tabs.select(self._yaml)
            self.session.refuse(UserError(tr("The YAML cannot be read yet, so nothing was saved.")))
        else:
            self._drafts.save(then)

    def _notice_tasks(self, topics: frozenset[str]) -> None:
        if "tasks" in topics and self.isVisible():
            self._drafts.catch_up()

    def _go_back(self) -> None:
        self.session.open("run", run=self._run)

    def _tab_changed(self) -> None:
        self.editor_state.settling.emit()
        if (focused := self.window().focusWidget()) and self._inspector.isAncestorOf(focused):
            self.setFocus()  # Qt would move the focus to a field of the new tab, and select its text.
        self._inspector.setHidden(self._tabs.current() is not self._steps_tab)

    def _added(self) -> None:
        self._tabs.select(self._steps_tab)
        self._steps.show_target(False)
        if not (self._inspector.form and self._inspector.form.focus_first_gap()):
            self._steps.setFocus()

    def _show_problems(self) -> None:
        def show() -> None:
            self._tabs.select(self._steps_tab)
            self._results.select(self._results.problems)
            if first := next((finding for finding in self.editor_state.findings if finding.blocks), None):
                self.session.refuse(UserError(tr("Put this right first: {}").format(first.message)))
                self.editor_state.point_at(first.step)

        self._checker.check(show)


class _OnDemand(QWidget):
    """A tab that is made when it is first shown, so that the page opens sooner."""

    def __init__(self, make: Callable[[], QWidget]) -> None:
        super().__init__()
        self._make, self._content = make, column()
        self.setLayout(self._content)

    def showEvent(self, event: object) -> None:
        if not self._content.count():
            self._content.addWidget(tab := self._make())
            tab.show()


def _splitter(direction: Qt.Orientation, main: QWidget, side: QWidget) -> QSplitter:
    splitter = QSplitter(direction, childrenCollapsible=False, handleWidth=1)
    splitter.addWidget(main)
    splitter.addWidget(side)
    splitter.setStretchFactor(0, 1)
    return splitter
