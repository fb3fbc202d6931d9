"""“Pick on page”: a browser opens on this computer, and the user clicks the element that a step is to use."""

import threading
from contextlib import closing, suppress

from tipeline.connectors.browser import picker
from tipeline.db.paging import Schema
from tipeline.sdk import StepError


class Pick(Schema):
    ended: bool = False
    selector: str | None = None
    error: str | None = None


class Picker:
    def __init__(
        self,
    ) -> None:

        self._pick = Pick(ended=True)
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, url: str) -> None:
        self.stop()
        self._pick, self._stop = Pick(), threading.Event()
        self._thread = threading.Thread(target=self._watch, args=(url, self._stop), name="picker", daemon=True)
        self._thread.start()

    def progress(self) -> Pick:
        """Returns the pick so far. If the user closes the browser, the pick ends without a selector."""
        return self._pick

    def stop(self) -> None:
        self._stop.set()
        if thread := self._thread:
            thread.join()

    def close(self) -> None:
        self.stop()

    def _watch(self, url: str, stop: threading.Event) -> None:
        pick = Pick(ended=True)
        try:
            with closing(picker.Picking(url)) as page, suppress(StepError):
                while not (stop.is_set() or pick.selector):
                    pick.selector = page.picked(150)
        except StepError as error:
            pick.error = f"{error.message} {error.fix}".strip()
        finally:
            self._pick = pick
