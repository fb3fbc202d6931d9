"""Publishes a workflow to a folder hub."""

from typing import TypeAlias

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from tipeline.features.apps.schemas import AppRow
from tipeline.features.hubs.schemas import HubRow, Publication
from tipeline.features.workflows.schemas import WorkflowRow
from tipeline.services import Services
from tipeline.ui.hub.hub_sources import HubDialog
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Dialog, confirm, field

Rows: TypeAlias = list[WorkflowRow] | list[AppRow]

_MOST_LISTED = 5_000


def publish(session: Session, parent: QWidget, task: str | None, *, apps: bool = False) -> None:
    def read(services: Services) -> tuple[list[HubRow], Rows]:
        rows = (services.apps if apps else services.workflows).list(limit=_MOST_LISTED).rows
        return [hub for hub in services.hubs.list() if hub.can_publish], rows

    def add_hub() -> None:
        dialog = HubDialog(session, parent)
        dialog.accepted.connect(lambda: publish(session, parent, task, apps=apps))
        dialog.open()

    def ask(found: tuple[list[HubRow], Rows]) -> None:
        hubs, tasks = found
        if not tasks:
            session.toast(tr("There is no workflow to publish yet."))
        elif not hubs:
            text = tr("A workflow is published to a folder that your colleagues can read. An empty one will do.")
            confirm(parent, tr("First add a hub"), text, tr("Add a hub"), add_hub, "primary")
        else:
            PublishDialog(session, parent, hubs, tasks, task).open()

    session.call(parent, read, ask)


class PublishDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, hubs: list[HubRow], tasks: Rows, task: str | None) -> None:
        text = tr("Its saved version goes to the hub with its sub-workflows, files and plugins, and never a secret.")
        if is_app := isinstance(tasks[0], AppRow):
            text = tr("Its saved version goes to the hub with its workflows, and never a secret.")
        super().__init__(parent, tr("Publish an app") if is_app else tr("Publish a workflow"), text)
        self._session = session
        self._task, self._hub, self._version = QComboBox(), QComboBox(), QLineEdit()
        for each in tasks:
            self._task.addItem(each.name, each.identifier)
        for hub in hubs:
            self._hub.addItem(hub.name, hub.id)
        self._task.setCurrentIndex(max(self._task.findData(task), 0))
        note = tr(
            "An update installs on its own, unless its first number is higher, it asks for more access, "
            "or a colleague has edited their copy."
        )
        self.body.addWidget(field(tr("App") if is_app else tr("Workflow"), self._task))
        self.body.addWidget(field(tr("Hub"), self._hub))
        self.body.addWidget(field(tr("Version"), self._version, note))
        self.add_button(tr("Publish"), self._publish)
        for choice in (self._task, self._hub):
            choice.currentIndexChanged.connect(self._suggest)
        self._suggest()

    def _suggest(self) -> None:
        hub, task = self._hub.currentData(), self._task.currentData()
        self._session.load(
            self, lambda services: services.hubs.next_version(hub, task), self._version.setText, self.refuse
        )

    def _publish(self) -> None:
        hub, task, version = self._hub.currentData(), self._task.currentData(), self._version.text()

        def published(done: Publication) -> None:
            self._session.toast(tr("“{}” {} is published.").format(done.name, done.version))

        self.submit(self._session, lambda services: services.hubs.publish(hub, task, version), published)
