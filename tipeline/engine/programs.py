"""`run.programs`: running another program within the step's deadline."""

import contextlib
import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tipeline.sdk import Finished, StepError


class Programs:
    def __init__(self, folder: Path, check: Callable[[], None]) -> None:
        self._folder = folder
        self._check = check

    def run(self, command: Sequence[str | Path], *, env: Mapping[str, str] | None = None) -> Finished:
        try:
            process = subprocess.Popen(
                command,
                cwd=self._folder if self._folder.is_dir() else None,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                errors="replace",
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except FileNotFoundError as error:
            raise StepError(f"The program {command[0]} was not found.", fix="Install it, or give its path.") from error
        with process:
            try:
                while True:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        stdout, stderr = process.communicate(timeout=0.1)
                        return Finished(process.returncode, stdout, stderr)
                    self._check()
            finally:
                if process.poll() is None:
                    end_descendants(process.pid)
                    process.kill()


def end_descendants(pid: int) -> None:
    """Kill everything that a process of ours has started."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
