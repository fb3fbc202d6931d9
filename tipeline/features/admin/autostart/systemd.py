"""Linux: a systemd user unit."""

import getpass
import os
from pathlib import Path

from tipeline import APP_NAME
from tipeline.features.admin.autostart.manager import FileManager, Start

_AT_BOOT = "X-AtBoot=yes"
_UNIT = """\
[Unit]
Description={app} schedules
{at_boot}
[Service]
ExecStart={command}
Environment={path}
Restart=on-failure
RestartSec=10
KillMode=mixed

[Install]
WantedBy=default.target
"""


class Systemd(FileManager):
    title = "systemd"

    @property
    def _unit(self) -> Path:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return settings / "systemd" / "user" / f"{self.name}.service"

    def installed(self) -> Start | None:
        if not self._unit.exists():
            return None
        return "boot" if _AT_BOOT.encode() in self._unit.read_bytes() else "login"

    def install(self, start: Start) -> None:
        if start == "boot":
            advice = "An administrator can allow it with “loginctl enable-linger” and your user name."
            self.call("loginctl", "enable-linger", getpass.getuser(), advice=advice)
        program, *arguments = self.command
        unit = _UNIT.format(
            app=APP_NAME,
            at_boot=f"{_AT_BOOT}\n" * (start == "boot"),
            command=" ".join([_quoted(program), *(_quoted(word).replace("$", "$$") for word in arguments)]),
            path=_quoted(f"PATH={os.environ.get('PATH', os.defpath)}"),
        )
        steps = (("daemon-reload",), ("enable", self._unit.name), ("restart", self._unit.name))
        self.register(self._unit, os.fsencode(unit), *(("systemctl", "--user", *step) for step in steps))

    def uninstall(self) -> None:
        """Leaves systemd's lingering turned on, since the user's other services may rely on it."""
        self.call("systemctl", "--user", "disable", "--now", self._unit.name)
        self._unit.unlink()
        self.call("systemctl", "--user", "daemon-reload")


def _quoted(word: str) -> str:
    return '"' + word.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"})) + '"'
