"""Operations on the background service, which fires the schedules while no window is open."""

from collections.abc import Sequence

from tipeline.db.paging import Schema
from tipeline.features.admin.autostart import manager_for
from tipeline.features.admin.autostart.environment import forget_environment, keeping_environment
from tipeline.features.admin.autostart.manager import Start
from tipeline.features.operations import Operations


class ServiceStatus(Schema):
    installed: bool
    starts_at: Start | None
    manager: str
    name: str
    running: bool
    """Some other process, be it the service or a window, is firing this home's schedules."""


class SystemService(Operations):
    def status(self) -> ServiceStatus:
        manager = manager_for(self._services.home)
        start = manager.installed()
        return ServiceStatus(
            bool(start), start, manager.title, manager.name, self._services.background.status().others > 0
        )

    def install(self, at_boot: bool = False, options: Sequence[str] = ()) -> ServiceStatus:
        """It also starts now. Before login the system's keyring is locked, so `at_boot` moves the key to a file."""
        vault, manager = self._store.vault, manager_for(self._services.home)
        manager.command += ["--as-service", *options]
        with keeping_environment(self._store):
            manager.install("boot" if at_boot else "login")
        if at_boot:
            vault.keep_in_file(self._services.home)
        return self.status()

    def uninstall(self) -> ServiceStatus:
        if (manager := manager_for(self._services.home)).installed():
            manager.uninstall()
        forget_environment(self._store)
        return self.status()
