"""The parent, as a run's process sees it."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import msgspec

from tipeline.connectors.programs import end_descendants
from tipeline.features.runs.process.messages import (
    Cancel,
    Continue,
    Message,
    RollBackFiles,
    StartRun,
    StorageCall,
    StorageReply,
    ToProcess,
)

_decode = msgspec.json.Decoder(ToProcess).decode


class ParentLink:
    """Takes over stdin and stdout, so that nothing an action prints or reads can get in the way."""

    def __init__(self) -> None:
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.proceeds: queue.SimpleQueue[Continue | Cancel] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[StorageReply] = queue.SimpleQueue()
        self._asking = threading.Lock()
        self._cancel: Callable[[], None] | None = None
        self._canceled = False

    def job(self) -> StartRun | RollBackFiles:
        line = self._in.readline()
        if not line:
            sys.exit()
        threading.Thread(target=self._listen, daemon=True).start()
        job: StartRun | RollBackFiles = msgspec.json.decode(line, type=StartRun | RollBackFiles)
        return job

    def listen(self, cancel: Callable[[], None]) -> None:
        """Registers the callback for a cancel. If a cancel has already arrived, the callback is called at once."""
        self._cancel = cancel
        if self._canceled:
            cancel()

    def send(self, message: Message) -> None:
        with suppress(OSError):  # The parent is gone, which the listener deals with.
            self._out.write(message.line())
            self._out.flush()

    def ask(self, call: StorageCall) -> StorageReply:
        """Sends a storage call and waits for the reply. If the server is gone, the parent kills this process."""
        with self._asking:
            self.send(call)
            return self._answers.get()

    def _listen(self) -> None:
        for line in self._in:
            match message := _decode(line):
                case StorageReply():
                    self._answers.put(message)
                case Cancel():
                    self._canceled = True
                    if self._cancel:
                        self._cancel()
                    self.proceeds.put(message)
                case Continue():
                    self.proceeds.put(message)
        # Without its parent, nobody could cancel this run or enforce its time-outs. It can be resumed.
        end_descendants(os.getpid())
        os._exit(1)
