"""The dialog that shows a hub item before it is installed, and the dialog for what is left to set up afterwards."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.hubs.schemas import CatalogRow, InstallOffer, InstallOutcome
from tipeline.services import Services
from tipeline.ui.access import access_list
from tipeline.ui.plugins.enable_dialog import confirm_enabling
from tipeline.ui.session import Session
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import Button, Dialog, Label, Markdown, column, field, row
from tipeline.workflow.secrets import looks_secret


class OfferDialog(Dialog):
    """Shows an item's description at once, and the item's permissions when they have been fetched."""

    def __init__(self, session: Session, parent: QWidget, item: CatalogRow) -> None:
        facts = [kind_word(item.type), item.version, item.author and tr("by {}").format(item.author), item.hub_name]
        super().__init__(parent, item.name, " · ".join(filter(None, facts)), 580)
        self._session, self._parent, self._item = session, parent, item
        if item.description:
            self.body.addWidget(description := Markdown(item.description))
            description.setFixedHeight(min(30 + len(item.description) // 4, 150))
        self.body.addWidget(waiting := Label("", "muted"))
        self._waiting = waiting
        if item.problem:
            waiting.hide()
            self.error.say(item.problem)
            self.cancel.set_text(tr("Close"))
        else:
            waiting.say(tr("Finding out what it may do…"))
            session.call(
                self,
                lambda services: services.hubs.offer(item.hub, item.type, item.identifier),
                self._show,
                self.refuse,
            )

    def refuse(self, refusal: Exception | str) -> None:
        self._waiting.hide()
        super().refuse(refusal)

    def _show(self, offer: InstallOffer) -> None:
        self._waiting.hide()
        self.body.addWidget(access_list(tr("If you install it, it may"), offer.access))
        brings = [
            *(tr("the workflow “{}”").format(name) for name in offer.sub_workflows),
            *(tr("the plugin “{}”").format(name) for name in offer.plugins),
            *([counted(len(offer.files), tr("{} file"), tr("{} files"))] if offer.files else []),
        ]
        for title, names in ((tr("It brings"), brings), (tr("It needs from you"), offer.needs)):
            if names:
                self.body.addLayout(column(Label(title, "caption"), Label(", ".join(names), wrap=True), spacing=5))
        self.add_button(tr("Accept and install"), partial(self._install, offer.digest))
        self.fit_height()

    def _install(self, digest: str) -> None:
        item = self._item

        def installed(outcome: InstallOutcome) -> None:
            follow_up(self._session, self._parent, outcome, tr("“{}” is installed.").format(outcome.item.name))

        self.submit(
            self._session,
            lambda services: services.hubs.install(item.hub, item.type, item.identifier, digest),
            installed,
        )


def kind_word(kind: str) -> str:
    return {"task": tr("Workflow"), "plugin": tr("Plugin"), "app": tr("App")}.get(kind, kind)


def follow_up(session: Session, parent: QWidget, outcome: InstallOutcome, done: str) -> None:
    if outcome.needs or outcome.disabled_plugins:
        _SetUpDialog(session, parent, outcome, done).open()
    elif outcome.item.type == "task":
        session.toast(done, (tr("Open"), lambda: session.open("builder", task=outcome.item.identifier, step=None)))
    elif outcome.item.type == "app":
        session.toast(done, (tr("Open"), lambda: session.open("apps", app=outcome.item.identifier)))
    else:
        session.toast(done)


class _SetUpDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, outcome: InstallOutcome, done: str) -> None:
        super().__init__(parent, done, tr("Before it can run, it needs the following."), 520)
        self._session = session
        self._values = {name: QLineEdit() for name in outcome.needs}
        self.cancel.set_text(tr("Later") if outcome.needs else tr("Close"))
        for plugin in outcome.disabled_plugins:
            button = Button(tr("Enable…"), "puzzle-outline")
            button.clicked.connect(partial(self._enable, plugin, button))
            self.body.addLayout(row(Label(tr("The plugin “{}”, which is disabled").format(plugin)), None, button))
        for name, editor in self._values.items():
            editor.setEchoMode(QLineEdit.EchoMode.Password if looks_secret(name) else QLineEdit.EchoMode.Normal)
            self.body.addWidget(field(name, editor))
        if outcome.needs:
            note = tr("These become global variables. If one is a mail account, leave it empty and add it there.")
            self.body.addWidget(Label(note, "small", wrap=True))
            self.buttons.insertWidget(0, Button(tr("Go to Variables"), kind="text", on_click=self._to_variables))
            self.add_button(tr("Save"), self._save)

    def _enable(self, plugin: str, button: Button) -> None:
        def enabled() -> None:
            button.set_text(tr("Enabled"))
            button.setEnabled(False)

        confirm_enabling(self._session, self, plugin, plugin, enabled)

    def _to_variables(self) -> None:
        self.accept()
        self._session.open("variables")

    def _save(self) -> None:
        values = {name: editor.text() for name, editor in self._values.items() if editor.text()}

        def save(services: Services) -> None:
            for name, value in values.items():
                services.variables.set(name, value, secret=looks_secret(name) or None)

        self.submit(self._session, save)
