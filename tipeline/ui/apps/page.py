"""The user's apps."""

from pathlib import Path

from tipeline.features.apps.schemas import AppDetails, AppRow
from tipeline.features.workflows.projects import ProjectRow
from tipeline.features.workflows.schemas import WorkflowRow
from tipeline.sdk import legal_filename
from tipeline.ui.apps.window import open_app
from tipeline.ui.apps.workflow_dialog import choose_workflow
from tipeline.ui.hub.publish_dialog import publish
from tipeline.ui.page import BasePage
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import (
    Button,
    Card,
    Cell,
    Column,
    Dialog,
    DropDown,
    EmptyState,
    SearchBox,
    Table,
    choose_path,
    confirm,
    field,
    menu_column,
)
from tipeline.ui.widgets.controls import MenuItem


class AppsPage(BasePage):
    topics = {"apps"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Apps"))
        self._projects: list[ProjectRow] = []
        self._search = SearchBox(tr("Search apps"))
        self._search.setFixedWidth(220)
        self._search.searched.connect(self._query)
        self._project = DropDown(tr("Project"), flat=True)
        self._project.currentIndexChanged.connect(self._query)
        self.header.add(
            self._project,
            self._search,
            Button(tr("Import"), "tray-arrow-down", on_click=self._import),
            Button(tr("Empty app"), "plus", on_click=self._create),
            Button(tr("Make an app"), "auto-fix", "primary", self._make),
        )
        columns: list[Column[AppRow]] = [
            Column(tr("Name"), _name),
            Column(tr("Version"), lambda app: Cell(app.version, token="muted"), 100),
            Column(tr("Changed"), lambda app: Cell(moment(app.updated_at), token="muted"), 165),
            Column("", lambda _: Cell(tr("Edit"), button="pencil-outline"), 42, on_click=self._edit),
            menu_column(),
        ]
        self._table = Table(tr("Apps"), columns, row_height=58)
        self._table.menu_for = self._menu
        self._table.opened.connect(self._open)
        self._first = Button(tr("Choose a workflow"), kind="primary", on_click=self._make)
        self._empty = EmptyState("view-dashboard-outline", "", "", self._first)
        self._table.set_empty(self._empty)
        self.body.addWidget(Card("", self._table))

    def enter(self, app: str | None = None) -> None:
        self._query()
        if app:
            open_app(self.session, self, app)

    def refresh(self) -> None:
        self._table.refresh()
        self.session.load(self, lambda services: services.projects.list(), self._offer_projects)

    def _offer_projects(self, projects: list[ProjectRow]) -> None:
        self._projects = projects
        if self._project.offer([(tr("All projects"), None), *((row.name, row.identifier) for row in projects)]):
            self._query()

    def _query(self) -> None:
        search, project = self._search.text().strip(), self._project.currentData()
        narrowed = bool(search or project)
        self._project.setVisible(bool(self._projects))
        self._first.setHidden(narrowed)
        if narrowed:
            self._empty.say(tr("No app matches"), tr("Try other words, or another project."))
        else:
            purpose = tr("An app puts a form and a dashboard on a workflow, for colleagues who need not see its steps.")
            self._empty.say(tr("No apps yet"), purpose)
        self._table.set_source(self.session, lambda services, at, n: services.apps.list(search, project, at, n))

    def _menu(self, app: AppRow) -> list[MenuItem]:
        def duplicate() -> None:
            self.session.call(self, lambda services: services.apps.duplicate(app.identifier), self._announce)

        move: MenuItem = (tr("Move to a project…"), "folder-move-outline", lambda: self._move(app))
        return [
            (tr("Open"), "open-in-new", lambda: self._open(app)),
            (tr("Edit"), "pencil-outline", lambda: self._edit(app)),
            None,
            *[move] * bool(self._projects),
            (tr("Duplicate"), "content-copy", duplicate),
            (tr("Publish…"), "upload-outline", lambda: publish(self.session, self, app.identifier, apps=True)),
            (tr("Export…"), "export-variant", lambda: self._export(app)),
            None,
            (tr("Delete…"), "trash-can-outline", lambda: self._delete(app)),
        ]

    def _open(self, app: AppRow) -> None:
        open_app(self.session, self, app.identifier)

    def _edit(self, app: AppRow) -> None:
        self.session.open("app_builder", app=app.identifier)

    def _create(self) -> None:
        project = self._project.currentData()
        self.session.call(self, lambda services: services.apps.create(project=project), self._edit)

    def _make(self) -> None:
        def make(task: WorkflowRow) -> None:
            self.session.call(self, lambda services: services.apps.make(task.identifier), self._edit)

        choose_workflow(self.session, self, tr("Make an app from a workflow"), make)

    def _import(self) -> None:
        def install(path: str) -> None:
            self.session.call(self, lambda services: services.apps.install(path, project), self._announce)

        project = self._project.currentData()
        choose_path(self, tr("Import an app"), install, kinds=tr("Apps") + " (*.zip *.yaml *.yml *.json)")

    def _announce(self, app: AppDetails) -> None:
        self.session.toast(tr("Added “{}”.").format(app.name), (tr("Open"), lambda: self._open(app)))

    def _export(self, app: AppRow) -> None:
        def write(path: str) -> None:
            said = tr("Saved as {}, with its workflows and without secrets.").format(Path(path).name)
            self.session.call(
                self,
                lambda services: services.apps.export_file(app.identifier, path),
                lambda _: self.session.toast(said),
            )

        start = Path.home() / legal_filename(f"{app.name}.zip")
        choose_path(self, tr("Export the app"), write, "save", start=str(start))

    def _move(self, app: AppRow) -> None:
        def move() -> None:
            project = choice.currentData()
            dialog.submit(self.session, lambda services: services.apps.set_project(app.identifier, project))

        dialog, choice = Dialog(self, tr("Move “{}”").format(app.name)), DropDown(tr("Project"))
        choice.offer([(tr("No project"), None), *((row.name, row.identifier) for row in self._projects)])
        choice.setCurrentIndex(max(choice.findData(app.project), 0))
        dialog.body.addWidget(field(tr("Project"), choice))
        dialog.add_button(tr("Move"), move)
        dialog.open()

    def _delete(self, app: AppRow) -> None:
        confirm(
            self,
            tr("Delete “{}” for good?").format(app.name),
            tr("Its workflows and their runs stay."),
            tr("Delete for good"),
            lambda: self.session.call(self, lambda services: services.apps.remove(app.identifier)),
        )


def _name(app: AppRow) -> Cell:
    facts = [app.has_draft and tr("Has unsaved changes"), app.project_name, app.description.strip().partition("\n")[0]]
    return Cell(app.name, " · ".join(fact for fact in facts if fact), strong=True)
