"""The dialog for a workflow's name, project, tags and working folder."""

from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.workflows.projects import ProjectRow
from tipeline.features.workflows.schemas import WorkflowRow
from tipeline.services import Services
from tipeline.ui.fields.editor import ValueChoice
from tipeline.ui.fields.simple import WordsEditor
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Dialog, field
from tipeline.ui.widgets.editors import editor_for
from tipeline.workflow.variables import Variable


class DetailsDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, task: WorkflowRow, projects: list[ProjectRow]) -> None:
        super().__init__(parent, tr("Name, project and tags"))
        self._session, self._task = session, task
        self._name = QLineEdit(task.name)
        self._project = ValueChoice("", [(None, tr("No project")), *((p.identifier, p.name) for p in projects)])
        self._project.set_value(task.project)
        self._tags = WordsEditor()
        self._tags.set_value(task.tags)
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
        name, tags = self._name.text().strip(), self._tags.value() or []
        project, folder = self._project.value(), self._folder.read()

        def save(services: Services) -> None:
            if folder != task.folder:
                services.workflows.set_folder(key, folder)
            if name != task.name:
                services.workflows.rename(key, name)
            if tags != task.tags:
                services.workflows.set_tags(key, tags)
            services.workflows.set_project(key, project)

        self.set_busy(True)
        self._session.call(self, save, lambda _: self.accept(), self.refuse)
