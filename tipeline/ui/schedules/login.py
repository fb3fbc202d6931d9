"""The switch in Settings that starts the schedules at login."""

from PySide6.QtWidgets import QCheckBox

from tipeline.features.admin.system_service import ServiceStatus
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.workflow.problems import UserError


class LoginSwitch(QCheckBox):
    def __init__(self, session: Session) -> None:
        super().__init__(tr("On"))
        self.setAccessibleName(tr("Start at login"))
        self._session = session
        self.clicked.connect(self._turn)

    def refresh(self) -> None:
        self._session.load(self, lambda services: services.system_service.status(), self._show)

    def _show(self, status: ServiceStatus) -> None:
        self.setEnabled(True)
        self.setChecked(status.installed)

    def _turn(self, on: bool) -> None:
        def refused(refusal: UserError) -> None:
            self._session.refuse(refusal)
            self.setEnabled(True)
            self.setChecked(not on)

        self.setEnabled(False)
        self._session.call(
            self,
            lambda services: services.system_service.install() if on else services.system_service.uninstall(),
            self._show,
            refused,
        )
