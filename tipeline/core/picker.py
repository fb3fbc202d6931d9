"""“Pick on page”: a browser opens on this computer, and the user clicks the element that a step is to use."""

import threading
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from tipeline.actions.browser import picking
from tipeline.core.operations import Operations
from tipeline.sdk import StepError
from tipeline.store.paging import Shape

if TYPE_CHECKING:
    from tipeline.core.core import Core


class Pick(Shape):
    ended: bool = False
    selector: str | None = None
    error: str | None = None


class Picker(Operations):
    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self._pick = Pick(ended=True)
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        core.on_close(self.stop)

    def start(self, url: str) -> None:
        self.stop()
        self._pick, self._stop = Pick(), threading.Event()
        self._thread = threading.Thread(target=self._watch, args=(url, self._stop), name="picker", daemon=True)
        self._thread.start()

    def progress(self) -> Pick:
        """It ends without a selector when the user closes the browser."""
        return self._pick

    def stop(self) -> None:
        self._stop.set()
        if thread := self._thread:
            thread.join()

    def _watch(self, url: str, stop: threading.Event) -> None:
        pick = Pick(ended=True)
        try:
            with closing(picking.Picking(url)) as page, suppress(StepError):
                while not (stop.is_set() or pick.selector):
                    pick.selector = page.picked(150)
        except StepError as error:
            pick.error = f"{error.message} {error.fix}".strip()
        finally:
            self._pick = pick
