"""`run.programs`: running another program within the step's deadline."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from tipeline.sdk import Finished, StepError
from tipeline.sdk.quoting import Filled, Part
from tipeline.sdk.quoting.commands import with_arguments
from tipeline.sdk.quoting.posix_shell import to_shell_line
from tipeline.sdk.quoting.windows_shell import to_cmd_line

MAX_OUTPUT_BYTES = 100_000_000

_WINDOWS = sys.platform == "win32"


class ProgramRunner:
    """Implements `sdk.context.Programs`."""

    def __init__(
        self, folder: Path, check: Callable[[], None], variable: Callable[[str], str | None] = os.environ.get
    ) -> None:
        self._folder = folder
        self._check = check
        self._variable = variable

    def variable(self, name: str) -> str | None:
        return self._variable(name)

    def run(
        self,
        command: Sequence[str | Path],
        *,
        env: Mapping[str, str] | None = None,
        folder: Path | None = None,
        stdin: str = "",
        shell: bool = False,
        seconds: float | None = None,
        name: str = "",
    ) -> Finished:
        """`name` is what a message calls the program."""
        name = name or ("The command" if shell else f"The program {command[0]}")
        first, *arguments = command
        line = command_line(
            first if isinstance(first, str) else str(first), [*map(str, arguments)], shell=shell, windows=_WINDOWS
        )
        # Files, not pipes: a process that the program leaves running would hold a pipe open for ever.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            given.write(stdin.encode(errors="replace"))
            given.seek(0)
            try:
                process = subprocess.Popen(
                    line,
                    shell=shell and not _WINDOWS,
                    cwd=folder or (self._folder if self._folder.is_dir() else None),
                    env={**os.environ, **(env or {})},
                    stdin=given,
                    stdout=out,
                    stderr=errors,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except FileNotFoundError as error:
                raise StepError(f"{name} was not found.", fix="Install it, or give its path.") from error
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", error)
                raise StepError(f"{name} cannot be started: {reason}.", fix="Check it and its arguments.") from error
            with process:
                try:
                    self._wait(process, name, (out, errors), seconds)
                finally:
                    if process.poll() is None:
                        end_descendants(process.pid)
                        process.kill()
            return Finished(process.returncode, _text(out), _text(errors))

    def _wait(
        self, process: "subprocess.Popen[bytes]", name: str, outputs: Sequence[IO[bytes]], seconds: float | None
    ) -> None:
        began = time.monotonic()
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            if sum(os.fstat(output.fileno()).st_size for output in outputs) > MAX_OUTPUT_BYTES:
                message = f"{name} printed more than the limit of {MAX_OUTPUT_BYTES // 1_000_000} MB."
                raise StepError(message, fix="Have it write to a file instead.", maybe_sent=True)
            if process.returncode is not None:
                return
            self._check()
            if seconds is not None and time.monotonic() - began > seconds:
                raise StepError(
                    f"{name} was stopped after {seconds:g} s.",
                    cause="It is slow, or it waits for an answer that nobody can give it.",
                    fix="Check how far it got. If it needs more time, give the step a time limit of its own.",
                    maybe_sent=True,
                )


def command_line(first: str, arguments: list[str], *, shell: bool, windows: bool) -> str | list[str]:
    """Returns the command for Popen, quoted so that each argument reaches the program unchanged."""
    if not shell and not (windows and first.lower().rstrip(". ").endswith((".bat", ".cmd"))):
        return [first, *arguments]
    command = with_arguments(Filled.of(first) if shell else Filled([Part(first)]), arguments)
    if not windows:
        return to_shell_line(command)
    cmd = os.environ.get("COMSPEC") or rf"{os.environ.get('SYSTEMROOT', 'C:/Windows')}\System32\cmd.exe"
    # Whatever the registry says, /d turns off AutoRun commands, and /v:off makes ! a plain character.
    return f'"{cmd}" /d /v:off /s /c "{to_cmd_line(command)}"'


def _text(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read(MAX_OUTPUT_BYTES).decode(errors="replace").replace("\r\n", "\n")


def end_descendants(pid: int) -> None:
    """Kill everything that a process of ours has started."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
