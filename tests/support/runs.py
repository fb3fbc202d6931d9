"""Running workflows in tests, through a real Core."""

import queue
import sqlite3
import textwrap
import threading
import time
from contextlib import closing
from types import SimpleNamespace

from tipeline.features.runs.process.attempt import work
from tipeline.features.runs.process.messages import Cancel, Job, StorageReply
from tipeline.features.runs.requests import ResumeRequest, RunRequest

_KILLED = StorageReply(error=("StorageError", ["The worker was killed."]))


class ThreadWorker:
    """A worker and its link in a thread of the test's own process: the same code, less a second of start-up."""

    alive = True

    def __init__(self):
        self.inbox, self.proceeds = queue.SimpleQueue(), queue.SimpleQueue()
        self._answers, self._asking, self._ended = queue.SimpleQueue(), threading.Lock(), False
        self._thread, self._cancel, self._canceled = None, None, False

    def send(self, message):
        if isinstance(message, Job):
            self._thread = threading.Thread(target=self._work, args=(message,), daemon=True)
            self._thread.start()
        elif isinstance(message, StorageReply):
            self._answers.put(message)
        else:
            self._canceled = self._canceled or isinstance(message, Cancel)
            if self._canceled and self._cancel:
                self._cancel()
            self.proceeds.put(message)

    def end(self):
        self._ended = True
        self._answers.put(_KILLED)
        if self._thread:
            self._thread.join(0.5)
            if self._thread.is_alive():  # A thread cannot be killed.
                self.send(Cancel())
            self._thread.join(30)

    def _listen(self, cancel):
        self._cancel = cancel
        if self._canceled:
            cancel()

    def _ask(self, call):
        with self._asking:
            if self._ended:
                return _KILLED
            self.inbox.put(call)
            return self._answers.get()

    def _work(self, order):
        try:
            work(
                order, SimpleNamespace(send=self.inbox.put, listen=self._listen, ask=self._ask, proceeds=self.proceeds)
            )
        finally:
            self.inbox.put(None)


class Flows:
    """Writes workflows into a folder, and runs them to their end."""

    def __init__(self, services, folder):
        self.services, self.folder = services, folder

    def write(self, steps, *, name="flow", variables="[]", top="", on_error="[]", finally_="[]"):
        sections = {"variables": variables, "actions": steps, "onError": on_error, "finally": finally_}
        body = "".join(
            f"  {key}:\n{textwrap.indent(textwrap.dedent(text), '    ')}\n" for key, text in sections.items()
        )
        path = self.folder / f"{name}.yaml"
        path.write_text(f"name: {name}\n{top}\npipeline:\n{body}", encoding="utf-8")
        return path

    def start(self, name="flow", **request):
        return self.services.runs.start(RunRequest(file=str(self.folder / f"{name}.yaml"), **request)).identifier

    def again(self, name="flow", **request):
        return self.wait(self.start(name, **request))

    def run(self, steps, *, inputs=None, preview=False, **parts):
        self.write(steps, **parts)
        return self.again(parts.get("name", "flow"), inputs=inputs or {}, preview=preview)

    def wait(self, run):
        result = self.services.runs.wait(run, 120)
        assert result.status not in ("pending", "running")
        return result

    def start_resuming(self, result, **request):
        return self.services.runs.resume(result.identifier, ResumeRequest(**request)).identifier

    def resume(self, result, **request):
        return self.wait(self.start_resuming(result, **request))

    def retry(self, result, **options):
        return self.wait(self.services.runs.retry(result.identifier, **options).identifier)

    def said(self, result):
        return self.services.runs.messages(result.identifier)

    def text(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def sql(self, query, *parameters):
        with closing(sqlite3.connect(self.services.home.database)) as connection:
            return connection.execute(query, parameters).fetchall()

    def until_step(self, run, name):
        until(lambda: self.services.runs.summary(run).current_step == name)


def until(condition, seconds=60):
    """The first true value of the condition. The longer that takes, the less often it looks."""
    began = time.monotonic()
    while not (found := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "it did not happen in time"
        time.sleep(min(0.01 + waited / 50, 0.05))
    return found


def contents(folder):
    """Every file and folder under it, with the bytes of each file."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
