"""What can be done with a workflow from a list of them."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from tipeline.features.runs.requests import RunRequest
from tipeline.features.workflows.actions import ActionInfo
from tipeline.features.workflows.schemas import Exported, WorkflowDetails, WorkflowRow
from tipeline.services import Services
from tipeline.ui.hub.publish_dialog import publish
from tipeline.ui.runs.start_dialog import start_run, start_saved
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Dialog, Markdown, choose_path
from tipeline.ui.widgets.controls import MenuItem
from tipeline.ui.widgets.dialogs import open_folder
from tipeline.ui.workflows.details import DetailsDialog
from tipeline.workflow.problems import UserError

_MOST_LINES = 12


class WorkflowCommands:
    def __init__(self, session: Session, parent: QWidget) -> None:
        self._session = session
        self._parent = parent

    def menu(self, task: WorkflowRow) -> list[MenuItem]:
        key = task.identifier
        return [
            (tr("Edit"), "pencil-outline", lambda: self.edit(key)),
            (tr("Run"), "play", lambda: self.run(key)),
            (tr("Preview"), "eye-outline", lambda: self.run(key, preview=True)),
            (tr("Show its runs"), "history", lambda: self._session.open("runs", task=key)),
            (tr("Schedule…"), "calendar-clock-outline", lambda: self._session.open("schedules", task=key)),
            (tr("Make an app"), "view-dashboard-outline", lambda: self.make_app(key)),
            (tr("Open its folder"), "folder-outline", lambda: open_folder(Path(task.folder))),
            None,
            (tr("Name, project and tags…"), "tag-outline", lambda: self.describe(task)),
            (tr("Duplicate"), "content-copy", lambda: self.duplicate(key)),
            (tr("Export…"), "export-variant", lambda: self.export(key)),
            (tr("Publish…"), "storefront-outline", lambda: publish(self._session, self._parent, key)),
            None,
            (tr("Move to the Trash"), "trash-can-outline", lambda: self.trash(task)),
        ]

    def edit(self, task: str) -> None:
        self._session.open("builder", task=task, step=None)

    def run(self, task: str, *, preview: bool = False) -> None:
        start_saved(self._session, self._parent, RunRequest(task=task, preview=preview))

    def create(self, project: str | None = None) -> None:
        self._session.call(self._parent, lambda services: services.workflows.create(project=project), self._edit_made)

    def make_app(self, task: str) -> None:
        self._session.call(
            self._parent,
            lambda services: services.apps.make(task),
            lambda app: self._session.open("app_builder", app=app.identifier),
        )

    def use_template(self, key: str) -> None:
        self._session.call(self._parent, lambda services: services.gallery.install(key), self._edit_made)

    def try_template(self, key: str) -> None:
        """Runs a template on its sample data, after installing the template if it is not among the workflows yet."""

        def installed(services: Services) -> str:
            known = next(template.installed for template in services.gallery.list() if template.key == key)
            return known or services.gallery.install(key).identifier

        def run(task: str) -> None:
            start_run(self._session, self._parent, RunRequest(task=task), ask=False)

        self._session.call(self._parent, installed, run, in_order=True)

    def explain_step(self, key: str) -> None:
        def show(action: ActionInfo) -> None:
            dialog = Dialog(
                self._parent, action.title, tr("A step under “{}” in the builder.").format(action.topic), 560
            )
            fields = (f"- **{parameter.label}**: {parameter.help}" for parameter in action.parameters)
            dialog.body.addWidget(Markdown("\n".join([action.help, "", *fields])))
            dialog.cancel.set_text(tr("Close"))
            dialog.open()

        self._session.call(self._parent, lambda services: services.actions.get(key), show)

    def describe(self, task: WorkflowRow) -> None:
        session, parent = self._session, self._parent
        session.call(
            parent,
            lambda services: services.projects.list(),
            lambda all: DetailsDialog(session, parent, task, all).open(),
        )

    def duplicate(self, task: str) -> None:
        self._session.call(self._parent, lambda services: services.workflows.duplicate(task), self._announce)

    def choose_import(self, project: str | None = None) -> None:
        kinds = tr("Workflows") + " (*.yaml *.yml *.json *.zip)"
        choose_path(self._parent, tr("Import a workflow"), lambda path: self.import_files([path], project), kinds=kinds)

    def import_files(self, paths: Sequence[str], project: str | None = None) -> None:
        def install(path: str) -> None:
            def refused(refusal: UserError) -> None:
                lines = str(refusal).splitlines()
                dialog = Dialog(self._parent, tr("“{}” was not imported").format(Path(path).name), width=600)
                dialog.cancel.set_text(tr("Close"))
                dialog.error.say("\n".join(lines[:_MOST_LINES] + ["…"] * (len(lines) > _MOST_LINES)))
                dialog.open()

            self._session.call(
                self._parent,
                lambda services: services.workflows.install(path, project),
                self._announce,
                refused,
                in_order=True,
            )

        for path in paths:
            install(path)

    def export(self, task: str) -> None:
        def write(path: str) -> None:
            self._session.call(self._parent, lambda services: services.workflows.export_file(task, path), done)

        def done(exported: Exported) -> None:
            text = tr("Saved as {}, without its secrets.") if exported.secrets_left_out else tr("Saved as {}.")
            self._session.toast(text.format(Path(exported.path).name))

        def ask(name: str) -> None:
            choose_path(self._parent, tr("Export the workflow"), write, "save", start=str(Path.home() / name))

        self._session.call(self._parent, lambda services: services.workflows.export_name(task), ask)

    def trash(self, task: WorkflowRow) -> None:
        def done(_: None) -> None:
            self._session.toast(tr("“{}” is in the Trash.").format(task.name), (tr("Undo"), lambda: self.restore(task)))

        self._session.call(self._parent, lambda services: services.workflows.trash(task.identifier), done)

    def restore(self, task: WorkflowRow) -> None:
        self._session.call(
            self._parent,
            lambda services: services.workflows.restore(task.identifier),
            lambda back: self._session.toast(tr("“{}” is back among the workflows.").format(back.name)),
        )

    def _edit_made(self, task: WorkflowDetails) -> None:
        self.edit(task.identifier)

    def _announce(self, task: WorkflowDetails) -> None:
        self._session.toast(tr("Added “{}”.").format(task.name), (tr("Open"), lambda: self._edit_made(task)))
