"""The user's workflows, with the templates and the Trash beside them."""

from PySide6.QtGui import QCursor

from tipeline.features.workflows.projects import ProjectRow, TagRow
from tipeline.features.workflows.schemas import WorkflowRow
from tipeline.ui.hub.publish_dialog import publish
from tipeline.ui.page import BasePage
from tipeline.ui.runs.words import last_run_cell
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import (
    Button,
    Card,
    Cell,
    Column,
    DropDown,
    EmptyState,
    Label,
    SearchBox,
    Table,
    Tabs,
    column,
    confirm,
    scrolling,
)
from tipeline.ui.workflows.commands import WorkflowCommands
from tipeline.ui.workflows.gallery import GalleryView
from tipeline.ui.workflows.project_dialog import ProjectDialog


class WorkflowsPage(BasePage):
    topics = {"tasks", "runs"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Workflows"))
        self._commands = commands = WorkflowCommands(session, self)
        self._projects: list[ProjectRow] = []
        self._search = SearchBox(tr("Search workflows"))
        self._search.setFixedWidth(260)
        self._search.searched.connect(self._query)
        self._project = DropDown(tr("Project"), flat=True)
        self._tag = DropDown(tr("Tag"), flat=True)
        for choice in (self._project, self._tag):
            choice.currentIndexChanged.connect(self._query)
        self.header.add(
            self._search,
            Button(tr("Publish"), "storefront-outline", on_click=lambda: publish(session, self, None)),
            Button(
                tr("Import"), "tray-arrow-down", on_click=lambda: commands.choose_import(self._project.currentData())
            ),
            Button(tr("New workflow"), "plus", "primary", lambda: commands.create(self._project.currentData())),
        )
        self._edit_project = Button("", kind="text", on_click=self._open_project)
        self._empty_trash = Button(tr("Empty the Trash"), "delete-forever-outline", "text", self._confirm_emptying)
        self._gallery = GalleryView(commands)
        intro = Label(tr("Each template comes with sample data and runs as it is."), "muted")
        self._templates = scrolling(column(intro, self._gallery, None, spacing=14, margins=16))
        self._table, self._trash = self._workflow_table(), self._trash_table()
        self._tabs = Tabs()
        self._tabs.add(tr("My workflows"), self._table)
        self._tabs.add(tr("Templates"), self._templates)
        self._tabs.add(tr("Trash"), self._trash)
        self._tabs.changed.connect(self._query)
        for widget in (self._edit_project, self._project, self._tag, self._empty_trash):
            self._tabs.corner.addWidget(widget)
        self.body.addWidget(Card("", self._tabs))
        session.call(
            self, lambda services: services.actions.list()
        )  # Loads the actions early, which halves the time of the builder's first visit.

    def enter(self, templates: bool = False) -> None:
        self._tabs.select(self._templates if templates else self._table)
        self.session.load(self._gallery, lambda services: services.gallery.list(), self._gallery.show_templates)
        self._query()

    def refresh(self) -> None:
        self._table.refresh()
        self._trash.refresh()
        self.session.load(
            self, lambda services: (services.projects.list(), services.projects.tags()), self._offer_filters
        )

    def _workflow_table(self) -> Table[WorkflowRow]:
        commands = self._commands
        columns: list[Column[WorkflowRow]] = [
            Column(tr("Name"), _name),
            Column(tr("Last run"), lambda task: last_run_cell(task.last_run), 165),
            Column(
                "", lambda task: Cell(moment(task.last_run.started_at) if task.last_run else "", token="muted"), 165
            ),
            Column(
                "", lambda _: Cell(tr("Run"), button="play"), 42, on_click=lambda task: commands.run(task.identifier)
            ),
            Column(
                "",
                lambda _: Cell(tr("More"), button="dots-horizontal"),
                56,
                on_click=lambda task: self._table.show_menu(task, QCursor.pos()),
            ),
        ]
        table = Table(tr("Workflows"), columns, row_height=58)
        table.menu_for = commands.menu
        table.opened.connect(lambda task: commands.edit(task.identifier))
        self._to_templates = Button(tr("Browse the templates"), kind="primary", on_click=lambda: self.enter(True))
        self._empty = EmptyState("sitemap-outline", "", "", self._to_templates)
        table.set_empty(self._empty)
        return table

    def _trash_table(self) -> Table[WorkflowRow]:
        restore, purge = self._commands.restore, self._confirm_purge
        columns: list[Column[WorkflowRow]] = [
            Column(tr("Name"), _name),
            Column(tr("Deleted"), lambda task: Cell(moment(task.trashed_at or task.updated_at), token="muted"), 180),
            Column("", lambda _: Cell(tr("Restore"), button="restore"), 42, on_click=restore),
            Column("", lambda _: Cell(tr("Delete for good"), button="delete-forever-outline"), 56, on_click=purge),
        ]
        table = Table(tr("Trash"), columns, row_height=58)
        table.menu_for = lambda task: [
            (tr("Restore"), "restore", lambda: restore(task)),
            (tr("Delete for good…"), "delete-forever-outline", lambda: purge(task)),
        ]
        table.opened.connect(table.show_menu)
        text = tr("A workflow that you delete waits here until you restore it or empty the Trash.")
        table.set_empty(EmptyState("trash-can-outline", tr("Nothing in the Trash"), text))
        table.rows.loaded.connect(lambda: self._empty_trash.setEnabled(table.rows.rowCount() > 0))
        return table

    def _offer_filters(self, found: tuple[list[ProjectRow], list[TagRow]]) -> None:
        self._projects, tags = found
        projects = [(tr("All projects"), None), *((project.name, project.identifier) for project in self._projects)]
        labels = [(tr("All tags"), None), *((tag.label, tag.label) for tag in tags)]
        if self._project.offer(projects) | self._tag.offer(labels):
            self._query()

    def _query(self) -> None:
        search, project, tag = self._search.text().strip(), self._project.currentData(), self._tag.currentData()
        listing, narrowed = self._tabs.current() is self._table, bool(search or project or tag)
        self._edit_project.setVisible(listing)
        self._edit_project.set_text(tr("Edit project") if project else tr("New project"))
        for choice in (self._project, self._tag):
            choice.setVisible(listing and choice.count() > 1)
        self._empty_trash.setVisible(self._tabs.current() is self._trash)
        self._search.setEnabled(self._tabs.current() is not self._templates)
        self._to_templates.setHidden(narrowed)
        self._empty.title.setText(tr("No workflow matches") if narrowed else tr("No workflows yet"))
        self._empty.text.setText(
            tr("Try other words, or another project or tag.")
            if narrowed
            else tr(
                "A workflow is a list of steps that does a job for you. "
                "Start from a template, make a new one, or drop a workflow file on this window."
            )
        )
        self._table.set_source(
            self.session, lambda services, at, n: services.workflows.list(search, project, tag, offset=at, limit=n)
        )
        self._trash.set_source(
            self.session, lambda services, at, n: services.workflows.list(search, trashed=True, offset=at, limit=n)
        )

    def _open_project(self) -> None:
        chosen = next(
            (project for project in self._projects if project.identifier == self._project.currentData()), None
        )
        ProjectDialog(self.session, self, chosen).open()

    def _confirm_purge(self, task: WorkflowRow) -> None:
        confirm(
            self,
            tr("Delete “{}” for good?").format(task.name),
            tr("Its versions and schedules go with it. Its runs and files stay."),
            tr("Delete for good"),
            lambda: self.session.call(self, lambda services: services.workflows.purge(task.identifier)),
        )

    def _confirm_emptying(self) -> None:
        confirm(
            self,
            tr("Empty the Trash?"),
            tr("The workflows in it are deleted for good. Their runs and files stay."),
            tr("Delete for good"),
            lambda: self.session.call(self, lambda services: services.workflows.empty_trash()),
        )


def _name(task: WorkflowRow) -> Cell:
    facts = [
        task.has_draft and tr("Has unsaved changes"),
        task.project_name,
        task.helper and tr("Used by other workflows"),
        ", ".join(task.tags),
        task.description.strip().partition("\n")[0],
    ]
    return Cell(task.name, " · ".join(fact for fact in facts if fact), strong=True)
