"""An open browser, and what its errors mean."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

from tipeline.actions._installed import optional_package
from tipeline.sdk import Context, Handle, Row, StepError

if TYPE_CHECKING:
    from playwright.sync_api import CDPSession, Page, Playwright, Request

DEFAULT_MS = 30_000

_PROGRAMS = (
    *("google-chrome", "chrome", "msedge", "microsoft-edge", "chromium", "chromium-browser"),
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
_ADVICE = {
    "intercepts pointer events": ("Something else on the page covers it.", "Close that banner or dialog first."),
    "element is not enabled": ("It is greyed out.", "Fill in what the page asks for first."),
    "element is not visible": ("It is on the page, but hidden.", "Open the menu or tab that holds it first."),
    "ERR_NAME_NOT_RESOLVED": ("The server's name could not be found.", "Check the address and the network."),
    "ERR_CONNECTION_REFUSED": ("Nothing answers at that address.", "Check the address, and that the site is up."),
    "ERR_CERT_": ("The site's certificate is not trusted.", "Check the address, or ask your IT department."),
    "has been closed": ("The browser was closed.", "Resume the run; it opens a new one."),
    "Timeout": ("The page did not get there in time.", "Look at the screenshot, or give the step more time."),
}
_drivers = threading.local()


class Browser(Handle, kind="browser"):
    live = steered = True

    def __init__(self, path: str | None, headless: bool, options: Row, milliseconds: float = DEFAULT_MS) -> None:
        self.milliseconds = milliseconds
        self.mobile = bool(options.get("is_mobile"))
        self.loading: set[Request] = set()
        self.came_by_post = False
        self._devtools: dict[Page, CDPSession] = {}
        with ExitStack() as opening:
            self.driver = opening.enter_context(_driver())
            with explained("The browser could not be started"):
                # Chromium's own sandbox refuses to run as root, which containers often are.
                sandbox = not hasattr(os, "geteuid") or os.geteuid() != 0
                process = self.driver.chromium.launch(
                    executable_path=path or installed(), headless=headless, chromium_sandbox=sandbox
                )
                opening.callback(process.close)
                self.context = process.new_context(**options)
                self.context.on("request", lambda request: self._requested(request))
                self.context.on("requestfinished", lambda request: self.loading.discard(request))
                self.context.on("requestfailed", lambda request: self.loading.discard(request))
                # Playwright would answer "Are you sure?" with no, and the click would silently do nothing.
                self.context.on("dialog", lambda dialog: dialog.accept())
                self.context.new_page()
            self._closing: ExitStack | None = opening.pop_all()

    def state(self) -> Any:
        return None

    @classmethod
    def from_state(cls, state: Any) -> Self:
        raise StepError("An open browser cannot be stored.", fix="Open it in the workflow that uses it.")

    @property
    def page(self) -> "Page":
        """The newest tab, as a person would look at."""
        if self._closing is None or not self.context.pages:
            raise StepError("The browser has been closed.", fix="Move this step before the one that closes it.")
        return self.context.pages[-1]

    @contextmanager
    def doing(self, run: Context, what: str, milliseconds: float | None = None) -> Iterator["Page"]:
        """The page, with time-outs that end before the step's deadline, and errors in the user's words."""
        page, left = self.page, run.seconds_left
        limit = min(milliseconds or self.milliseconds, float("inf") if left is None else left * 1000 + 1)
        page.set_default_timeout(limit)
        try:
            with explained(what):
                yield page
        except StepError:
            run.check()
            raise

    @contextmanager
    def sending(self, run: Context, what: str) -> Iterator["Page"]:
        """As `doing`, where a failure cannot tell whether the page has acted."""
        began = False
        try:
            with self.doing(run, what) as page:
                began = True
                yield page
        except StepError as error:
            error.maybe_sent = began
            raise

    def devtools(self, command: str, **parameters: Any) -> None:
        if self.page not in self._devtools:
            self._devtools[self.page] = self.context.new_cdp_session(self.page)
        self._devtools[self.page].send(command, parameters)

    def cookies(self, url: str) -> list[Row]:
        with explained("The browser's cookies could not be read"):
            return [dict(cookie) for cookie in self.page.context.cookies(url)]

    def picture(self) -> bytes | None:
        with suppress(StepError), explained(""):
            return self.page.screenshot(timeout=5000)
        return None

    def _requested(self, request: "Request") -> None:
        self.loading.add(request)
        if request.is_navigation_request():
            self.came_by_post = request.method != "GET"

    def close(self) -> None:
        closing, self._closing = self._closing, None
        if closing:
            closing.close()


@contextmanager
def explained(what: str) -> Iterator[None]:
    from playwright.sync_api import Error

    try:
        yield
    except Error as error:
        reason = error.message.partition("\n")[0].partition(": ")[2] or error.message.partition("\n")[0]
        cause, fix = next((advice for sign, advice in _ADVICE.items() if sign in error.message), (None, ""))
        raise StepError(f"{what}. {cause or reason}", cause=reason, fix=fix) from None


def installed() -> str:
    found = next(filter(None, (shutil.which(os.path.expandvars(program)) for program in _PROGRAMS)), None)
    if found is None:
        raise StepError("This step needs Chrome, Edge or Chromium, and none is installed.", fix="Install one of them.")
    return found


@contextmanager
def _driver() -> Iterator["Playwright"]:
    """A thread can have only one, so the browsers that are open in it share it."""
    api = optional_package("playwright.sync_api", extra="browser")
    if not getattr(_drivers, "users", 0):
        _drivers.playwright, _drivers.users = api.sync_playwright().start(), 0
    _drivers.users += 1
    try:
        yield _drivers.playwright
    finally:
        _drivers.users -= 1
        if not _drivers.users:
            _drivers.playwright.stop()
