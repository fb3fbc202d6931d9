"""`run.programs`: running another program within the step's deadline."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from tipeline.sdk import DataError, Finished, StepError

MAX_OUTPUT_BYTES = 100_000_000

_SPECIAL_TO_CMD = re.compile(r'["%!^&|<>\r\n]')


class Programs:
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
    ) -> Finished:
        name = "The command" if shell else f"The program {command[0]}"
        # Files, not pipes: what the program leaves running would hold a pipe open for ever.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            given.write(stdin.encode(errors="replace"))
            given.seek(0)
            try:
                process = subprocess.Popen(
                    command_line([*map(str, command)], shell=shell, windows=sys.platform == "win32"),
                    shell=shell,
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


def command_line(parts: list[str], *, shell: bool, windows: bool) -> str | list[str]:
    """What to start, so that each argument arrives as the text that it is."""
    first, *arguments = parts
    through_cmd = windows and (shell or first.lower().rstrip(". ").endswith((".bat", ".cmd")))
    if through_cmd and (special := next(filter(None, map(_SPECIAL_TO_CMD.search, arguments)), None)):
        raise DataError(
            f"An argument holds {special.group()!r}, which Windows would take as part of the command.",
            fix="Run the program itself rather than a batch file or the shell, or pass the value in a file.",
        )
    if not shell:
        return parts
    return f"{first} {subprocess.list2cmdline(arguments) if windows else shlex.join(arguments)}" if arguments else first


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
