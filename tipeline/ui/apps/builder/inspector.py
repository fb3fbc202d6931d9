"""The form of what is selected: a component, a runnable, or else the page and the app."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget

from tipeline.app_document.access import AppWorkflow
from tipeline.app_document.edits import Draft
from tipeline.app_document.kinds import KINDS
from tipeline.features.workflows.actions import ParameterInfo
from tipeline.ui.apps.builder.forms import Own, parameter, reactions_editor
from tipeline.ui.apps.builder.scope import outputs_of, page_scope
from tipeline.ui.apps.page_run import PageRun
from tipeline.ui.fields.editor import Editor
from tipeline.ui.fields.factory import parameter_of
from tipeline.ui.fields.form import FormField, ParameterForm
from tipeline.ui.fields.scope import FieldScope, Name
from tipeline.ui.fields.simple import ChoiceEditor
from tipeline.ui.fields.text import TextEditor
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, IconTile, Label, Notice, clear, column, row, scrolling
from tipeline.workflow.problems import UserError


class Selection(NamedTuple):
    group: str = ""
    """"components", "runnables", or "" for the page itself."""
    name: str = ""


class ComponentInspector(QFrame):
    selected = Signal(object)
    removal_wanted = Signal(object)
    workflow_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("inspector")
        self.setFixedWidth(300)
        self.problems = Notice()
        self.is_editing = False
        """True while one of the inspector's own fields makes a change, so that the form is not rebuilt."""
        self._head, self._body = column(), column(spacing=14)
        self.setLayout(column(scrolling(column(self._head, self.problems, self._body, None, spacing=14, margins=16))))

    def inspect(self, draft: Draft, run: PageRun, selection: Selection) -> None:
        self._draft, self._run, self._selection = draft, run, selection
        self.empty()
        {"components": self._component, "runnables": self._runnable, "": self._page}[selection.group](selection.name)

    def empty(self) -> None:
        clear(self._head)
        clear(self._body)

    def _component(self, name: str) -> None:
        place = (self._run.page.id, "components", name)
        written = self._draft.part(*place)
        if (kind := KINDS.get(written["type"])) is None:
            self._title("help-box-outline", written["type"], name)
            return
        self._title(kind.icon, tr(kind.title), name)
        self._form((*place, "props"), [parameter(prop, self._own()) for prop in kind.props])
        if kind.event:
            titles = {
                "click": tr("When it is clicked"),
                "submit": tr("When it is submitted"),
                "rowClick": tr("When a row is clicked"),
                "change": tr("When it changes"),
            }
            self._reactions((*place, "events"), kind.event, titles[kind.event])

    def _runnable(self, name: str) -> None:
        place, runnable = (self._run.page.id, "runnables", name), self._run.page.runnables[name]
        workflow = self._run.app.workflows.get(runnable.workflow, AppWorkflow(name=runnable.workflow))
        self._title("sitemap-outline", workflow.name, name)
        modes = [("run", tr("Runs the workflow")), ("history", tr("Shows its latest result"))]
        triggers = [("manual", tr("When a component asks for it")), ("load", tr("When the page opens"))]
        self._field(place, "mode", tr("What it does"), ChoiceEditor(modes, "run"))
        self._field(place, "trigger", tr("When"), ChoiceEditor(triggers, "manual"))
        self._form((*place, "inputs"), [parameter_of(v.name, v.title, "formula") for v in workflow.inputs])
        look_up = tr("Turn it off for a look-up, which stays out of the history and cannot change anything.")
        keep = parameter_of("persist", tr("Keep its runs"), "boolean", look_up, default=True)
        self._form(place, [keep, parameter_of("confirm", tr("Ask this first"), "text")], only=True)
        outputs = outputs_of(self._run.page, self._run.values, self._run.app.workflows)
        results = [Name(("result", o.path[3]), o.sample, o.type, note=o.note) for o in outputs if o.path[1] == name]
        self._reactions(place, "onSuccess", tr("When it has succeeded"), *results)
        self._reactions(place, "onError", tr("When it has failed"), Name(("error",), type="string"))

    def _page(self, _: str) -> None:
        def plain(name: str, label: str) -> ParameterInfo:
            return parameter_of(name, label, "text", literal=True)

        self._title("view-dashboard-outline", tr("This page"), tr("Click a component to change it."))
        self._form((self._run.page.id,), [plain("name", tr("Page name"))], only=True)
        uses: list[QWidget] = []
        for name, runnable in self._run.page.runnables.items():
            title = self._run.app.workflows.get(runnable.workflow, AppWorkflow(name=name)).name
            icon, title = (
                ("history", tr("Latest of {}").format(title)) if runnable.mode == "history" else ("play", title)
            )
            show = partial(self.selected.emit, Selection("runnables", name))
            title = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, 215)
            uses.append(button := Button(title, icon, on_click=show))
            button.setProperty("leading", True)
        add = Button(tr("Use a workflow"), "plus", "text", self.workflow_wanted.emit)
        self._body.addLayout(column(Label(tr("Workflows on this page"), "caption"), *uses, row(add, None), spacing=5))
        self._body.addSpacing(6)
        self._body.addWidget(Label(tr("The whole app"), "heading"))
        details = {
            "name": tr("App name"),
            "version": tr("Version"),
            "author": tr("Author"),
        }
        self._form((), [plain(*pair) for pair in details.items()], only=True)
        prose = TextEditor(parameter_of("", "", "multiline", literal=True), FieldScope)
        self._field((), "description", tr("Description"), prose)

    def _title(self, icon: str, title: str, note: str) -> None:
        words = column(Label(title, "heading", elide=True), Label(note, "small", elide=True), spacing=1)
        head = row(IconTile(icon), words, spacing=10)
        head.setStretch(1, 1)
        if self._selection.group or len(self._draft.app.pages) > 1:
            remove = partial(self.removal_wanted.emit, self._selection)
            head.addWidget(Button(tr("Remove"), "trash-can-outline", "quiet", remove, icon_only=True))
        if self._selection.group:
            back = partial(self.selected.emit, Selection())
            head.addWidget(Button(tr("Back to the page"), "close", "quiet", back, icon_only=True))
        self._head.addLayout(head)

    def _form(self, place: tuple[str, ...], parameters: Sequence[ParameterInfo], *, only: bool = False) -> None:
        """Adds a form for `parameters`. Unless `only`, undeclared keys show too, so that the user can empty them."""
        names = {parameter.name for parameter in parameters}
        values = {key: value for key, value in self._draft.part(*place).items() if key in names or not only}
        form = ParameterForm(parameters, values, self._scope)
        form.edited.connect(partial(self._change, place))
        self._body.addWidget(form)

    def _field(self, place: tuple[str, ...], key: str, title: str, editor: Editor) -> None:
        self._body.addWidget(FormField(title, editor, self._draft.part(*place).get(key)))
        editor.edited.connect(lambda: self._change(place, {key: editor.value()}))

    def _reactions(self, place: tuple[str, ...], key: str, title: str, *extra: Name) -> None:
        scope: Callable[[], FieldScope] = partial(self._scope, *extra)
        self._field(place, key, title, reactions_editor(self._own, scope))

    def _own(self) -> Own:
        app = self._draft.app
        pages = [page.id for page in app.pages]
        return {"runnable": list(self._run.page.runnables), "page": pages, "workflow": list(app.workflows)}

    def _scope(self, *extra: Name) -> FieldScope:
        return page_scope(self._draft.app, self._run.page, self._run.values, self._run.app.workflows, *extra)

    def _change(self, place: tuple[str, ...], values: dict[str, Any]) -> None:
        if not place and "name" in values:
            values = values | {"name": values["name"] or ""}
        self.is_editing = True
        try:
            self._draft.change(place, values)
        except UserError as refusal:
            self.problems.say(str(refusal))
        finally:
            self.is_editing = False
