"""Waiting for a file that another program has open."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from tipeline.sdk import StepError

LOCK_WAIT_SECONDS = 10.0


def wait_until_free(path: Path, sleep: Callable[[float], None]) -> None:
    give_up = time.monotonic() + LOCK_WAIT_SECONDS
    while _is_locked(path):
        if time.monotonic() > give_up:
            raise StepError(
                f"{path.name} is open in another program.",
                cause=f"{path} was still locked after {LOCK_WAIT_SECONDS:g} seconds.",
                fix=f"Close {path.name}, then resume the run.",
            )
        sleep(0.2)


if sys.platform == "win32":

    def _is_locked(path: Path) -> bool:
        try:
            path.open("r+b").close()
        except PermissionError:
            return os.access(path, os.W_OK)  # A read-only file is not waited for.
        return False

else:
    import fcntl

    def _is_locked(path: Path) -> bool:
        # Locks are only advice here, so Office and LibreOffice also leave a marker beside the file.
        folder, name = os.path.split(path)
        if os.path.lexists(f"{folder}/~${name}") or os.path.lexists(f"{folder}/.~lock.{name}#"):
            return True
        try:
            with path.open("r+b", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                fcntl.flock(file, fcntl.LOCK_UN)
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)  # Anything else shows when the change is made.
        return False
