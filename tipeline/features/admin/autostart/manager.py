"""What the service managers have in common."""

import hashlib
import os
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Literal, TypeAlias

from tipeline.db.home import Home
from tipeline.workflow.problems import UserError

Start: TypeAlias = Literal["login", "boot"]


class Manager(ABC):
    title: ClassVar[str]

    def __init__(self, home: Home) -> None:
        self.home = home
        is_usual = home.root == (Path.home() / "Tipeline").resolve()
        self.name = "tipeline" if is_usual else f"tipeline-{hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"
        self.command = [sys.executable, "-P", "-m", "tipeline", "serve", "--home", str(home.root)]

    @abstractmethod
    def installed(self) -> Start | None: ...

    @abstractmethod
    def install(self, start: Start) -> None:
        """Installs the service and starts it now."""

    @abstractmethod
    def uninstall(self) -> None:
        """Stops the service and removes it."""

    def call(self, *command: str, advice: str = "") -> None:
        if (done := self.attempt(*command)).returncode:
            said = " ".join((done.stderr or done.stdout).split()).rstrip(".") or f"exit code {done.returncode}"
            raise UserError(f"{self.title} refused: {said}. {advice}".strip())

    def attempt(self, *command: str) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=60,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except FileNotFoundError:
            raise UserError(
                f"This computer has no {self.title} ({command[0]} was not found). "
                "Have its own service manager start “tipeline serve”."
            ) from None
        except subprocess.TimeoutExpired:
            raise UserError(f"{self.title} did not answer within a minute.") from None


class FileManager(Manager):
    """A service manager that reads the service's definition from a file."""

    def register(self, path: Path, definition: bytes, *commands: tuple[str, ...]) -> None:
        before = path.read_bytes() if path.exists() else None
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(definition)
        except OSError as error:
            raise UserError(f"{path} cannot be written: {error.strerror}. It may take an administrator.") from error
        try:
            for command in commands:
                self.call(*command)
        except UserError:
            if before is None:
                path.unlink()
            else:
                path.write_bytes(before)
            raise
