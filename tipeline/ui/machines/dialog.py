"""The dialog in which a connection is added."""

from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.machines.connections import ConnectionForm
from tipeline.services import Services
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Dialog, DropDown, choose_path, field, holding, row
from tipeline.workflow.problems import UserError


class ConnectionDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        text = tr("The other machine runs “tipeline serve --listen”, and makes tokens with “tipeline token add”.")
        super().__init__(parent, tr("Add a connection"), text, 520)
        self._session = session
        self._name = QLineEdit(placeholderText=tr("Office server"))
        self._address = QLineEdit(placeholderText="office-pc:8765")
        self._token = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._certificate = QLineEdit()
        self._use = DropDown(tr("Use it to"))
        self._use.offer([(tr("Work on that machine"), False), (tr("Report this computer’s runs"), True)])
        title = tr("Choose the certificate")
        pick = Button(
            title,
            "folder-outline",
            on_click=lambda: choose_path(self, title, self._certificate.setText),
            icon_only=True,
        )
        certificate = holding(row(self._certificate, pick, spacing=6))
        certificate.setFocusProxy(self._certificate)
        self.body.addLayout(row(field(tr("Name"), self._name), field(tr("Address"), self._address), spacing=12))
        for part in (
            field(tr("Use it to"), self._use),
            field(tr("Token"), self._token),
            field(tr("Certificate"), certificate, tr("Only if that machine has made its own.")),
        ):
            self.body.addWidget(part)
        self.add_button(tr("Test and save"), self._save)

    def _save(self) -> None:
        texts = (line.text().strip() for line in (self._name, self._address, self._token, self._certificate))
        name, address, token, certificate = texts
        form = ConnectionForm(name, address, token, certificate.strip('"'), self._use.currentData())

        def save(services: Services) -> None:
            from tipeline.api.remote_services import try_connection

            if any(known.name.casefold() == name.casefold() for known in services.connections.list()):
                raise UserError(tr("There is already a connection “{}”.").format(name))
            try_connection(form)
            services.connections.save(form)

        self.set_busy(True)
        self._session.call(self, save, lambda _: self.accept(), self.refuse)
