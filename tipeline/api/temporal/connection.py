"""Keeps a listening server connected to Temporal, while the settings give a Temporal address."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

from tipeline.api.temporal import require_extra
from tipeline.db.errors import StorageError
from tipeline.db.settings import read_setting
from tipeline.services import Services
from tipeline.workflow.problems import UserError

RETRY_SECONDS = 5.0
_ALERT = "temporal"

logger = logging.getLogger(__name__)


@contextmanager
def dispatching(services: Services) -> Iterator[None]:
    keeper = _Connection(services)
    unsubscribe = services.change_feed.subscribe(keeper.notice)
    keeper.start()
    try:
        yield
    finally:
        unsubscribe()
        keeper.stop()


class _Connection(threading.Thread):
    def __init__(self, services: Services) -> None:
        super().__init__(name="dispatch", daemon=True)
        self._services = services
        self._wakeup, self._stopping = threading.Event(), threading.Event()
        self._complaint: str | None = None
        """The current connection error: empty if there is no error, and None until the first attempt."""

    def notice(self, topics: frozenset[str]) -> None:
        if topics & {"assignments", "settings"}:
            self._wakeup.set()

    def stop(self) -> None:
        self._stopping.set()
        self._wakeup.set()
        self.join()

    def run(self) -> None:
        while not self._stopping.is_set():
            self._wakeup.clear()
            try:
                self._dispatch()
            except Exception as error:
                if str(error) != self._complaint:
                    logger.warning("%s", error, exc_info=not isinstance(error, UserError))
                with suppress(StorageError):  # The next try raises it again.
                    self._complain(str(error))
                self._stopping.wait(RETRY_SECONDS)

    def _dispatch(self) -> None:
        if address := self._address():
            require_extra()
            from tipeline.api.temporal.dispatcher import Dispatch

            asyncio.run(Dispatch(self._services, address).go_on(self._rounds(address)))
        else:
            self._complain("")
            self._wakeup.wait()

    async def _rounds(self, address: str) -> AsyncIterator[None]:
        while not self._stopping.is_set() and await asyncio.to_thread(self._address) == address:
            yield
            await asyncio.to_thread(self._complain, "")
            await asyncio.to_thread(self._wakeup.wait, RETRY_SECONDS)
            self._wakeup.clear()

    def _address(self) -> str:
        return str(read_setting(self._services.store, "temporalAddress")).strip()

    def _complain(self, complaint: str) -> None:
        if complaint and complaint != self._complaint:
            self._services.alerts.raise_(
                _ALERT, "Runs cannot be handed to the workers", f"{complaint} They wait meanwhile."
            )
        elif complaint != self._complaint:
            self._services.alerts.resolve(_ALERT)
        self._complaint = complaint
