"""Makes or changes a project."""

from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.workflows.projects import ProjectForm, ProjectRow
from tipeline.ui.fields.editor import ValueChoice
from tipeline.ui.fields.simple import WordsEditor
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Dialog, Disclosure, column, confirm, field, holding


class ProjectDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, project: ProjectRow | None) -> None:
        title = tr("Edit the project") if project else tr("New project")
        super().__init__(parent, title, tr("A project groups workflows that belong together."))
        self._session, self._project = session, project
        self._old = old = project or ProjectForm("")
        self._name = QLineEdit(old.name)
        self._description = QLineEdit(old.description)
        self._hidden = WordsEditor()
        self._hidden.set_value(old.redact)
        self._contacts = ValueChoice(
            "", [(None, tr("As in the Settings")), (True, tr("Hide them")), (False, tr("Show them"))]
        )
        self._contacts.set_value(old.redact_contacts)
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
        details = (self._description.text(), self._old.color, self._hidden.value() or [], self._contacts.value())
        form, project = ProjectForm(self._name.text(), *details), self._project
        self.set_busy(True)
        self._session.call(
            self,
            lambda services: (
                services.projects.update(project.identifier, form) if project else services.projects.create(form)
            ),
            lambda _: self.accept(),
            self.refuse,
        )

    def _remove(self, project: ProjectRow) -> None:
        def remove() -> None:
            self._session.call(
                self, lambda services: services.projects.remove(project.identifier), lambda _: self.accept()
            )

        title = tr("Delete the project “{}”?").format(project.name)
        confirm(self, title, tr("Its workflows stay, in no project."), tr("Delete"), remove)
