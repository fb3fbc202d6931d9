"""Has the system's service manager start `tipeline serve`, at login or when the computer starts."""

import sys

from tipeline.db.home import Home
from tipeline.features.admin.autostart.launchd import Launchd
from tipeline.features.admin.autostart.manager import Manager
from tipeline.features.admin.autostart.systemd import Systemd
from tipeline.features.admin.autostart.windows import TaskScheduler


def manager_for(home: Home) -> Manager:
    managers: dict[str, type[Manager]] = {"darwin": Launchd, "win32": TaskScheduler}
    return managers.get(sys.platform, Systemd)(home)
