"""A run's process, as its parent sees it."""

import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

import msgspec

from tipeline.features.runs.process.messages import Message, ToParent

_decode = msgspec.json.Decoder(ToParent).decode


class RunProcess:
    """A child process that loads the engine at once, and then waits for a single job."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tipeline.features.runs.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # What libraries print there has not been redacted.
            stderr=None if os.environ.get("TIPELINE_WORKER_STDERR") else subprocess.DEVNULL,
            start_new_session=True,  # Ctrl+C is the parent's to handle.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
            | getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._at_work = self._ended = False
        self.inbox: queue.SimpleQueue[ToParent | None] = queue.SimpleQueue()
        """Messages from the process, followed by None when the process has ended."""
        self._reader = threading.Thread(target=self._read, args=(self._process.stdout,), name="worker", daemon=True)
        self._reader.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: Message) -> None:
        assert self._process.stdin
        self._at_work = True
        with suppress(OSError, ValueError):  # The inbox reports that the process has ended.
            self._process.stdin.write(message.line())
            self._process.stdin.flush()

    def end(self) -> None:
        """Kills the process, if it is still alive, and all processes that it started."""
        if self._ended:
            return  # Its id may be another process's by now.
        self._ended = True
        if self.alive and self._at_work:
            from tipeline.connectors.programs import end_descendants

            end_descendants(self.pid)
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._reader.join()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()

    def _read(self, lines: IO[bytes]) -> None:
        for line in lines:
            if line.endswith(b"\n"):
                self.inbox.put(_decode(line))
        self._at_work = False
        self.inbox.put(None)
