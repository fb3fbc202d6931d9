"""The app builder: a palette, the live page and a form for what is selected."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QTabBar

from tipeline.app_document.checks import starting_state
from tipeline.app_document.document import empty_app
from tipeline.app_document.edits import Draft
from tipeline.features.apps.schemas import AppCheck, AppDetails
from tipeline.features.workflows.schemas import WorkflowRow
from tipeline.ui.apps.builder.inspector import ComponentInspector, Selection
from tipeline.ui.apps.builder.page_area import Stage
from tipeline.ui.apps.builder.palette import ComponentPalette
from tipeline.ui.apps.page_state import OpenApp
from tipeline.ui.apps.window import open_app, tone_of
from tipeline.ui.apps.workflow_dialog import choose_workflow
from tipeline.ui.page import BasePage
from tipeline.ui.session import Session
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import Button, Cell, Column, Label, Table, clear, column, holding, row
from tipeline.workflow.problems import Problem, UserError

_PAUSE_MS = 300
_PROBLEM_ROW = 30


class AppBuilderPage(BasePage):
    topics = {"tasks"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, "")
        self.draft = Draft(empty_app(""), self._changed)
        self.stage: Stage | None = None
        self._app = OpenApp(session, "", {})
        self._saved = self._kept = self.draft.document
        self._selection, self._trying = Selection(), False
        self._problems: list[Problem] = []
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._keep_and_check)
        self._make_header()
        self._make_body()

    def enter(self, app: str) -> None:
        def refused(refusal: UserError) -> None:
            self.session.open("apps")
            self.session.refuse(refusal)

        self.setEnabled(False)
        self.session.call(self, lambda services: services.apps.get(app), self._begin, refused, in_order=True)

    def refresh(self) -> None:
        if self.stage:
            self._keep_and_check()

    def leave(self) -> None:
        self._pause.stop()
        self._keep()
        self._inspector.empty()
        clear(self._middle)
        self.stage = None

    def _make_header(self) -> None:
        self.header.lead_back(tr("Apps"), lambda: self.session.open("apps"))
        self._status = Label("", "small")
        self._discard = Button(tr("Discard"), kind="text", on_click=lambda: self.draft.replace(self._saved))
        for note in (self._status, self._discard):
            self.header.notes.addWidget(note)
        self._undo = Button(tr("Undo"), "undo", on_click=lambda: self.draft.undo(), icon_only=True)
        self._redo = Button(tr("Redo"), "redo", on_click=lambda: self.draft.redo(), icon_only=True)
        self._try = Button("", "eye-outline", on_click=lambda: self._set_trying(not self._trying))
        self._save = Button(tr("Save"), "content-save-outline", on_click=self._store)
        self.header.add(
            self._undo, self._redo, self._try, self._save, Button(tr("Open"), "open-in-new", "primary", self._open)
        )
        keys = QKeySequence.StandardKey
        for key, button in ((keys.Undo, self._undo), (keys.Redo, self._redo), (keys.Save, self._save)):
            QShortcut(key, self, button.click)

    def _make_body(self) -> None:
        self._palette, self._inspector = ComponentPalette(), ComponentInspector()
        self._palette.chosen.connect(lambda kind: self.stage.add(kind) if self.stage else None)
        self._palette.dragged.connect(lambda kind, point: self.stage.drag(kind, point) if self.stage else None)
        self._palette.dropped.connect(lambda kind, point: self.stage.drop(kind, point) if self.stage else None)
        self._inspector.selected.connect(self._select)
        self._inspector.removal_wanted.connect(self._remove)
        self._inspector.workflow_wanted.connect(
            lambda: choose_workflow(self.session, self, tr("Use a workflow on this page"), self._use)
        )
        self._tabs = QTabBar(expanding=False, drawBase=False, usesScrollButtons=False)
        self._tabs.currentChanged.connect(lambda place: self._show_page(self.draft.app.pages[place].id))
        add = Button(tr("Add a page"), "plus", "quiet", self._add_page, icon_only=True)
        self._note = Label("", "small", elide=True)
        strip = holding(row(self._tabs, add, None, self._note, spacing=2, margins=(6, 0, 16, 0)), "page_tabs")
        columns: list[Column[Problem]] = [
            Column("", lambda p: Cell(p.place.rpartition("/")[2], icon="alert-circle-outline", icon_token="bad"), 170),
            Column("", lambda p: p.message),
        ]
        self._problem_list = Table(tr("Problems"), columns, row_height=_PROBLEM_ROW, header=False)
        self._problem_list.opened.connect(self._go_to)
        self._problem_count = Label("", "caption")
        self._foot = holding(column(row(self._problem_count, margins=(16, 10, 16, 0)), self._problem_list, spacing=4))
        self._foot.setObjectName("results")
        self._middle = column()
        middle = column(strip, self._middle, self._foot, spacing=0)
        middle.setStretch(1, 1)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.addLayout(row(self._palette, middle, self._inspector, spacing=0))

    def _begin(self, details: AppDetails) -> None:
        if not self.isVisible():
            return
        self.draft = Draft(details.draft or details.document, self._changed)
        self._saved, self._kept = details.document, self.draft.document
        state = starting_state(self.draft.app)
        self._app = OpenApp(self.session, details.identifier, state, details.checked.workflows, self.draft.document)
        self._problems, self._trying = [], False
        self._show_page(self.draft.app.pages[0].id)
        self.setEnabled(True)
        self._keep_and_check()

    def _show_page(self, page: str, params: dict[str, object] | None = None) -> None:
        if self.draft.app.page(page) is None:
            self.session.refuse(UserError(tr("This app has no page “{}”.").format(page)))
            return
        clear(self._middle)
        self.stage = stage = Stage(self._app, self.draft, page)
        stage.picked.connect(lambda name: self._select(Selection("components" if name else "", name)))
        stage.sheet.run.said.connect(self._repeat)
        stage.sheet.run.navigated.connect(self._navigate, Qt.ConnectionType.QueuedConnection)
        self._middle.addWidget(stage)
        self._selection = Selection()
        self._set_trying(self._trying)
        self._show_document()
        stage.sheet.visit(params or {})

    def _navigate(self, page: str, params: dict[str, object]) -> None:
        if self._trying and self.stage:
            self._show_page(page, params)

    def _repeat(self, text: str, variant: str) -> None:
        if self._trying:
            self.session.toast(text, tone=tone_of(variant))

    def _changed(self) -> None:
        self._app.draft = self.draft.document
        self._app.state |= starting_state(self.draft.app) | self._app.state
        self._pause.start()
        if self.stage and self.draft.app.page(self.stage.page):
            self._show_document()
        else:
            self._show_page(self.draft.app.pages[0].id)

    def _show_document(self) -> None:
        if not (stage := self.stage):
            return
        page, pages = self.draft.page(stage.page), self.draft.app.pages
        stage.sheet.set_page(page)
        with QSignalBlocker(self._tabs):
            while self._tabs.count():
                self._tabs.removeTab(0)
            for each in pages:
                self._tabs.addTab(each.title.replace("&", "&&"))
            self._tabs.setCurrentIndex(pages.index(page))
        self._show_status()
        if not self._inspector.is_editing:
            there = page.runnables if self._selection.group == "runnables" else stage.sheet.views
            self._select(self._selection if self._selection.name in there else Selection())

    def _show_status(self) -> None:
        unsaved = self.draft.document != self._saved
        self.header.title.setText(self.draft.app.name)
        self._status.setText(tr("Draft") if unsaved else tr("Saved"))
        self._discard.setVisible(unsaved)
        self._save.setEnabled(unsaved)
        self._undo.setEnabled(self.draft.can_undo)
        self._redo.setEnabled(self.draft.can_redo)

    def _select(self, selection: Selection) -> None:
        if stage := self.stage:
            self._selection = selection
            stage.select(selection.name if selection.group == "components" else "")
            self._inspector.inspect(self.draft, stage.sheet.run, selection)
            self._show_problems()

    def _set_trying(self, trying: bool) -> None:
        self._trying, self._app.is_edited = trying, not trying
        if self.stage:
            self.stage.sheet.refresh()
        self._try.set_text(tr("Back to editing") if trying else tr("Try it"))
        self._note.setText(tr("Runs are previews here: nothing is changed or sent.") if trying else "")
        for part in (self._palette, self._inspector, *([self.stage.canvas] if self.stage else [])):
            part.setHidden(trying)

    def _add_page(self) -> None:
        self._show_page(self.draft.add_page(tr("Page {}").format(len(self.draft.app.pages) + 1)))

    def _use(self, task: WorkflowRow) -> None:
        if self.stage:
            self._select(Selection("runnables", self.draft.add_runnable(self.stage.page, task.identifier, task.name)))
            self._keep_and_check()

    def _remove(self, selection: Selection) -> None:
        if not self.stage:
            return
        if selection.group == "components":
            self.draft.remove_component(self.stage.page, selection.name)
        elif selection.group == "runnables":
            self.draft.remove_runnable(self.stage.page, selection.name)
        else:
            self.draft.remove_page(self.stage.page)

    def _keep(self) -> None:
        app, document = self._app.identifier, self.draft.document
        if document != self._kept:
            self._kept = document
            self.session.call(self, lambda services: services.apps.save_draft(app, document), in_order=True)

    def _keep_and_check(self) -> None:
        def show(checked: AppCheck) -> None:
            if self.stage and app == self._app.identifier:
                others = checked.workflows != self._app.workflows
                self._problems, self._app.workflows = checked.problems, checked.workflows
                if others:
                    self._select(self._selection)
                self.stage.sheet.run.load(only_new=True)
                self._show_problems()

        self._keep()
        app, document = self._app.identifier, self.draft.document
        self.session.load(self, lambda services: services.apps.check(app, document), show)

    def _show_problems(self) -> None:
        if not (stage := self.stage):
            return
        self._foot.setVisible(bool(self._problems))
        self._problem_count.setText(counted(len(self._problems), tr("{} problem"), tr("{} problems")))
        self._problem_list.set_rows(self._problems)
        self._problem_list.setFixedHeight(_PROBLEM_ROW * min(len(self._problems), 4) + 2)
        stage.canvas.faulty = {problem.place.removeprefix(f"{stage.page}/components/") for problem in self._problems}
        stage.canvas.update()
        place = "/".join((stage.page, *self._selection))
        self._inspector.problems.say("\n".join(problem.message for problem in self._problems if problem.place == place))

    def _go_to(self, problem: Problem) -> None:
        for page in self.draft.app.pages:
            names = {"components": [part.id for part in page.components], "runnables": list(page.runnables)}
            for selection in (Selection(group, name) for group in names for name in names[group]):
                if problem.place == "/".join((page.id, *selection)):
                    if self.stage and self.stage.page != page.id:
                        self._show_page(page.id)
                    self._set_trying(False)
                    self._select(selection)

    def _store(self, *, then_open: bool = False) -> None:
        def saved(details: AppDetails) -> None:
            if app == self._app.identifier:
                self._saved = details.document
                if self.stage and self.draft.document == document:
                    self._kept = details.document
                    self.draft.replace(details.document)  # Saving may have numbered a name that was taken.
                self._show_status()
            if then_open:
                open_app(self.session, self, app)

        app, document = self._app.identifier, self.draft.document
        self.session.call(self, lambda services: services.apps.save(app, document), saved, in_order=True)

    def _open(self) -> None:
        if self.draft.document == self._saved:
            open_app(self.session, self, self._app.identifier)
        else:
            self._store(then_open=True)
