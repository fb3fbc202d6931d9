"""Operations on the background service, which fires the schedules while no window is open."""

from collections.abc import Sequence

from tipeline.db.database import Store
from tipeline.db.paging import Schema
from tipeline.features.admin.autostart import manager_for
from tipeline.features.admin.autostart.environment import forget_environment, keeping_environment
from tipeline.features.admin.autostart.manager import Start
from tipeline.features.background.service import Background
from tipeline.rpc import operation


class ServiceStatus(Schema):
    installed: bool
    starts_at: Start | None
    manager: str
    name: str
    running: bool
    """Some other process, be it the service or a window, is firing this home's schedules."""


class SystemService:
    def __init__(self, store: Store, background: Background) -> None:
        self._store = store
        self._background = background

    @operation("view")
    def status(self) -> ServiceStatus:
        manager = manager_for(self._store.home)
        start = manager.installed()
        return ServiceStatus(bool(start), start, manager.title, manager.name, self._background.status().others > 0)

    def install(self, at_boot: bool = False, options: Sequence[str] = ()) -> ServiceStatus:
        """Installs and starts the service. `at_boot` moves the key to a file: the keyring is locked before login."""
        vault, manager = self._store.vault, manager_for(self._store.home)
        manager.command += ["--as-service", *options]
        with keeping_environment(self._store):
            manager.install("boot" if at_boot else "login")
        if at_boot:
            vault.keep_in_file(self._store.home)
        return self.status()

    def uninstall(self) -> ServiceStatus:
        if (manager := manager_for(self._store.home)).installed():
            manager.uninstall()
        forget_environment(self._store)
        return self.status()
