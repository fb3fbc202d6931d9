"""Dialogs for what a workflow is filed under, and for a project."""

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from tipeline.core import Core
from tipeline.core.projects import ProjectForm, ProjectRow
from tipeline.core.tasks import TaskRow
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Dialog, Disclosure, column, confirm, field, holding
from tipeline.ui.widgets.editors import editor_for
from tipeline.workflow.variables import Variable


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


class DetailsDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, task: TaskRow, projects: list[ProjectRow]) -> None:
        super().__init__(parent, tr("Name, project and tags"))
        self._session, self._task = session, task
        self._name = QLineEdit(task.name)
        self._project = QComboBox()
        self._project.addItem(tr("No project"), None)
        for project in projects:
            self._project.addItem(project.name, project.identifier)
        self._project.setCurrentIndex(max(self._project.findData(task.project), 0))
        self._tags = QLineEdit(", ".join(task.tags))
        self._folder = editor_for(Variable(tr("Working folder"), "string", format="folder"), task.folder, task.folder)
        self.body.addWidget(field(tr("Name"), self._name))
        self.body.addWidget(field(tr("Project"), self._project))
        self.body.addWidget(field(tr("Tags"), self._tags, tr("With commas between them.")))
        self.body.addWidget(
            field(
                tr("Working folder"),
                self._folder.widget,
                tr("A file that is named without a folder is looked for here."),
            )
        )
        self.add_button(tr("Save"), self._save)

    def _save(self) -> None:
        task, key = self._task, self._task.identifier
        name, tags = self._name.text().strip(), _names(self._tags.text())
        project, folder = self._project.currentData(), self._folder.read()

        def save(core: Core) -> None:
            if folder != task.folder:
                core.tasks.set_folder(key, folder)
            if name != task.name:
                core.tasks.rename(key, name)
            if tags != task.tags:
                core.tasks.set_tags(key, tags)
            core.tasks.set_project(key, project)

        self.set_busy(True)
        self._session.call(self, save, lambda _: self.accept(), self.refuse)


class ProjectDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, project: ProjectRow | None) -> None:
        title = tr("Edit the project") if project else tr("New project")
        super().__init__(parent, title, tr("A project groups workflows that belong together."))
        self._session, self._project = session, project
        self._old = old = project or ProjectForm("")
        self._name = QLineEdit(old.name)
        self._description = QLineEdit(old.description)
        self._hidden = QLineEdit(", ".join(old.redact))
        self._contacts = QComboBox()
        for text, choice in ((tr("As in the Settings"), None), (tr("Hide them"), True), (tr("Show them"), False)):
            self._contacts.addItem(text, choice)
        self._contacts.setCurrentIndex([None, True, False].index(old.redact_contacts))
        privacy = column(
            field(tr("Fields to hide in run records"), self._hidden, tr("With commas between them.")),
            field(tr("Contact details in run records"), self._contacts),
        )
        self.body.addWidget(field(tr("Name"), self._name))
        self.body.addWidget(field(tr("Description"), self._description))
        self.body.addWidget(Disclosure(tr("More options"), holding(privacy)))
        if project:
            self.buttons.insertWidget(
                0, Button(tr("Delete"), "trash-can-outline", on_click=lambda: self._remove(project))
            )
        self.add_button(tr("Save"), self._save)

    def _save(self) -> None:
        details = (self._description.text(), self._old.color, _names(self._hidden.text()), self._contacts.currentData())
        form, project = ProjectForm(self._name.text(), *details), self._project
        self.set_busy(True)
        self._session.call(
            self,
            lambda core: core.projects.update(project.identifier, form) if project else core.projects.create(form),
            lambda _: self.accept(),
            self.refuse,
        )

    def _remove(self, project: ProjectRow) -> None:
        def remove() -> None:
            self._session.call(self, lambda core: core.projects.remove(project.identifier), lambda _: self.accept())

        title = tr("Delete the project “{}”?").format(project.name)
        confirm(self, title, tr("Its workflows stay, in no project."), tr("Delete"), remove)
