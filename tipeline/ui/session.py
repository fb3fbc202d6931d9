"""The one way from the window to the services: operations off the GUI thread, change notices and navigation."""

import logging
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeAlias, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from tipeline.services import Services
from tipeline.ui.text import tr
from tipeline.ui.theme import Tone
from tipeline.workflow.problems import UserError

T = TypeVar("T")
Work: TypeAlias = Callable[[Services], T]
Failed: TypeAlias = Callable[[UserError], object]

logger = logging.getLogger(__name__)


class Session(QObject):
    changed = Signal(object)
    """The set of topics, such as tasks or runs, that changed in this process or another."""
    page_wanted = Signal(str, object)
    toast_wanted = Signal(str, str, object)
    search_wanted = Signal()
    restore_wanted = Signal()
    switch_wanted = Signal(object)
    """The services, of this computer or another, that the window is to work on."""
    _arrived = Signal(object)

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services = services
        self._pool = ThreadPoolExecutor(4, "operation")
        self._queue = ThreadPoolExecutor(1, "ordered-operation")
        self._loading: dict[Hashable, Callable[[], None] | None] = {}
        self._pending = 0
        self._closed = False
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._unsubscribe = services.change_feed.subscribe(
            lambda topics: self._post(partial(self.changed.emit, topics))
        )

    @property
    def idle(self) -> bool:
        return not self._pending

    def call(
        self,
        owner: QObject,
        work: Work[T],
        done: Callable[[T], object] | None = None,
        failed: Failed | None = None,
        *,
        in_order: bool = False,
    ) -> None:
        """Runs `work` on another thread, so `work` must touch no widget.

        Then, if `owner` still exists, calls `done` or `failed` on the GUI thread. Without `failed`, the error shows as
        a toast. Calls that are `in_order` never overtake each other.
        """
        self._submit(work, partial(self._answer, owner, done, failed), self._queue if in_order else self._pool)

    def load(
        self, owner: QObject, work: Work[T], done: Callable[[T], object], failed: Failed | None = None, key: str = ""
    ) -> None:
        """Like `call`, for reading what a view shows.

        An owner has one load under way for each `key`. Of the loads requested meanwhile, only the last is run. So
        answers come in order, and a flood of notices builds no queue.
        """
        slot = (owner, key)
        if slot in self._loading:
            self._loading[slot] = partial(self.load, owner, work, done, failed, key)
            return

        def finish(future: Future[T]) -> None:
            if (following := self._loading.pop(slot)) and isValid(owner):
                following()
            self._answer(owner, done, failed, future)

        self._loading[slot] = None
        self._submit(work, finish, self._pool)

    def open(self, page: str, **arguments: Any) -> None:
        """Go to a page of `navigation.PAGES`, whose `enter` gets the arguments."""
        self.page_wanted.emit(page, arguments)

    def toast(self, text: str, action: tuple[str, Callable[[], object]] | None = None, tone: Tone = "good") -> None:
        """Say briefly that something was done, perhaps with a button such as Undo."""
        self.toast_wanted.emit(text, tone, action)

    def refuse(self, refusal: UserError) -> None:
        self.toast(str(refusal), tone="bad")

    def close(self) -> None:
        """Finishes the operations that were asked for, and drops their answers."""
        if not self._closed:
            self._closed = True
            self._unsubscribe()
            self._queue.shutdown()
            self._pool.shutdown()

    def _submit(self, work: Work[T], finish: Callable[[Future[T]], None], threads: ThreadPoolExecutor) -> None:
        def arrive(future: Future[T]) -> None:
            self._pending -= 1
            finish(future)

        if not self._closed:
            self._pending += 1
            threads.submit(work, self._services).add_done_callback(lambda future: self._post(partial(arrive, future)))

    def _post(self, callback: Callable[[], object]) -> None:
        self._arrived.emit(callback)

    def _deliver(self, callback: Callable[[], object]) -> None:
        if not self._closed:
            callback()

    def _answer(
        self, owner: QObject, done: Callable[[T], object] | None, failed: Failed | None, future: Future[T]
    ) -> None:
        error = future.exception()
        if error is None:
            if done and isValid(owner):
                done(future.result())
            return
        (failed if failed and isValid(owner) else self.refuse)(as_refusal(error))


def as_refusal(error: BaseException) -> UserError:
    if isinstance(error, UserError):
        return error
    logger.error("An operation failed", exc_info=error)
    return UserError(tr("Something went wrong inside the program: {}").format(error))


SWITCH_SECONDS = 0.0002
"""The interval for `sys.setswitchinterval`.

Qt takes the GIL for every cell that it paints, so at the usual 5 ms one busy thread makes a repaint take seconds.
"""
