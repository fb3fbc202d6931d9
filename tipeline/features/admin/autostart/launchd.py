"""macOS: a launchd agent or, to start before anyone logs in, a daemon that runs as the user."""

import getpass
import os
import plistlib
from pathlib import Path

from tipeline.features.admin.autostart.manager import FileManager, Start
from tipeline.workflow.problems import UserError

DAEMONS = Path("/Library/LaunchDaemons")


class Launchd(FileManager):
    title = "launchd"

    def installed(self) -> Start | None:
        return "boot" if self._file("boot").exists() else "login" if self._file("login").exists() else None

    def install(self, start: Start) -> None:
        job = {
            "Label": self._label,
            "ProgramArguments": self.command,
            "EnvironmentVariables": {"PATH": os.environ.get("PATH", os.defpath)},
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "StandardErrorPath": str(self.home.logs / "service.log"),
        }
        if start == "boot":
            self._install_daemon(plistlib.dumps(job | {"UserName": getpass.getuser()}))
            self._remove_agent()
            return
        self.uninstall()
        agent = self._file("login")
        self.register(agent, plistlib.dumps(job), ("launchctl", "bootstrap", self._session, str(agent)))

    def uninstall(self) -> None:
        if (daemon := self._file("boot")).exists():
            self.attempt("sudo", "launchctl", "bootout", f"system/{self._label}")
            self.call("sudo", "rm", str(daemon), advice="Run “tipeline service uninstall” in a terminal.")
        self._remove_agent()

    def _install_daemon(self, definition: bytes) -> None:
        """Only these steps run as root, so that nothing in the home comes to belong to root."""
        draft, daemon = self.home.scratch / self._file("boot").name, str(self._file("boot"))
        draft.write_bytes(definition)
        try:
            self.call("sudo", "install", "-m", "644", str(draft), daemon, advice="It takes an administrator.")
        finally:
            draft.unlink()
        self.attempt("sudo", "launchctl", "bootout", f"system/{self._label}")
        try:
            self.call("sudo", "launchctl", "bootstrap", "system", daemon)
        except UserError:
            self.attempt("sudo", "rm", daemon)
            raise

    def _remove_agent(self) -> None:
        if (agent := self._file("login")).exists():
            # This fails if the agent is not loaded.
            self.attempt("launchctl", "bootout", f"{self._session}/{self._label}")
            agent.unlink()

    def _file(self, start: Start) -> Path:
        return (DAEMONS if start == "boot" else Path.home() / "Library" / "LaunchAgents") / f"{self._label}.plist"

    @property
    def _label(self) -> str:
        return f"local.{self.name}"

    @property
    def _session(self) -> str:
        return f"gui/{Path.home().stat().st_uid}"
