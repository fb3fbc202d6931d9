"""The fields for one mail server."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from tipeline.connectors.mail.account import MailServer
from tipeline.ui.text import tr
from tipeline.ui.widgets import DropDown, field, row


class ServerFields(QWidget):
    changed = Signal()

    def __init__(self, title: str, example: str, ports: dict[str, int], server: MailServer | None) -> None:
        """`ports` has the usual port for each kind of security, with the most common kind first."""
        super().__init__()
        self._ports = ports
        self._host = QLineEdit(server.host if server else "", placeholderText=example)
        self._security = DropDown("")
        kinds = [("TLS", "tls"), ("STARTTLS", "starttls"), (tr("None"), "none")]
        self._security.offer(kinds + [(tr("Automatic"), "auto")] * bool(server and server.security == "auto"))
        self._security.setCurrentIndex(self._security.findData(server.security if server else next(iter(ports))))
        self._port = QSpinBox(minimum=1, maximum=65535, value=server.port if server else next(iter(ports.values())))
        self._port.setFixedWidth(90)
        line = row(field(title, self._host), field(tr("Security"), self._security), field(tr("Port"), self._port))
        line.setStretch(0, 1)
        self.setLayout(line)
        self._security.setAccessibleName(tr("{}: security").format(title))
        self._port.setAccessibleName(tr("{}: port").format(title))
        self._security.currentIndexChanged.connect(self._follow_security)
        for signal in (self._host.textChanged, self._security.currentIndexChanged, self._port.valueChanged):
            signal.connect(lambda: self.changed.emit())

    def read(self) -> MailServer | None:
        host = self._host.text().strip()
        return MailServer(host, self._port.value(), self._security.currentData()) if host else None

    def _follow_security(self) -> None:
        if self._port.value() in self._ports.values():
            self._port.setValue(self._ports.get(self._security.currentData(), self._port.value()))
