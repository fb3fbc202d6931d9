"""Has the system's service manager start `tipeline serve`, at login or when the computer starts."""

import sys

from tipeline.schedules.autostart.launchd import Launchd
from tipeline.schedules.autostart.manager import Manager
from tipeline.schedules.autostart.systemd import Systemd
from tipeline.schedules.autostart.windows import TaskScheduler
from tipeline.store.home import Home


def manager_for(home: Home) -> Manager:
    managers: dict[str, type[Manager]] = {"darwin": Launchd, "win32": TaskScheduler}
    return managers.get(sys.platform, Systemd)(home)
