"""An open browser, and what its errors mean."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

from tipeline.connectors.browser.dialogs import Dialogs
from tipeline.connectors.browser.frames import script
from tipeline.connectors.browser.masking import without_secrets
from tipeline.connectors.optional_dependencies import optional_package
from tipeline.sdk import Context, Handle, Row, StepError

if TYPE_CHECKING:
    from playwright.sync_api import CDPSession, Dialog, Frame, Page, Playwright, Request

DEFAULT_MS = 30_000
SAY_WHICH = (
    "Pick the right one on the page. Or add “>> nth=0” for the first, “>> nth=1” for the second, "
    "“>> nth=-1” for the last."
)
_SETTLING_SECONDS = 2

INSTALL_ADVICE = "Install one of them."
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
    "strict mode violation": ("More such elements have appeared on the page.", SAY_WHICH),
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
    live = stateful = True

    def __init__(
        self, path: str | None, headless: bool, options: Row, milliseconds: float = DEFAULT_MS, *,
        is_secret: Callable[[str], bool] = lambda _: False, on_dialog: "Callable[[Dialog], None] | None" = None,
    ) -> None:  # fmt: skip
        self.milliseconds = milliseconds
        self.limit = milliseconds
        """How long the present step waits for the page, in ms."""
        self.is_secret = is_secret
        self.dialogs = Dialogs()
        self.mobile = bool(options.get("is_mobile"))
        self.loading: set[Request] = set()
        self.frame_requests: dict[Frame, Request] = {}
        """Each frame's latest navigation request."""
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
                self.context.on("dialog", lambda dialog: (on_dialog or self.dialogs.respond)(dialog))
                self.context.on("page", lambda page: page.on("framedetached", lambda frame: self._forget(frame)))
                self.context.new_page()
            self._closing: ExitStack | None = opening.pop_all()

    def state(self) -> Any:
        return None

    @classmethod
    def from_state(cls, state: Any) -> Self:
        raise StepError("An open browser cannot be stored.", fix="Open it in the workflow that uses it.")

    @property
    def page(self) -> "Page":
        """The newest tab, which is the tab that a person would look at."""
        if self._closing is None or not self.context.pages:
            raise StepError("The browser has been closed.", fix="Move this step before the one that closes it.")
        return self.context.pages[-1]

    @contextmanager
    def doing(self, run: Context, what: str, milliseconds: float | None = None) -> Iterator["Page"]:
        """Yields the page, with time-outs that end by the step's deadline. Errors are reworded for the user."""
        page, left, accepted = self.page, run.seconds_left, self.dialogs.accepted
        self.limit = min(milliseconds or self.milliseconds, float("inf") if left is None else left * 1000 + 1)
        page.set_default_timeout(self.limit)
        try:
            with explained(what):
                yield page
            if self.dialogs.awaited:
                self._settle(set(self.loading))
            self.dialogs.raise_refused()
        except StepError as error:
            run.check()
            failure = self.dialogs.refusal() or error  # A refused question is why the page did not go on.
            failure.maybe_sent = failure.maybe_sent or self.dialogs.accepted > accepted
            if (said := self.dialogs.messages) and said[-1] not in failure.cause:
                failure.cause = f"{failure.cause} The page had said “{said[-1]}”.".lstrip()
            raise failure from None

    @contextmanager
    def sending(self, run: Context, what: str) -> Iterator["Page"]:
        """Like `doing`, but marks a failure as `maybe_sent`, since the page may already have acted."""
        began = False
        try:
            with self.doing(run, what) as page:
                began, earlier = True, set(self.loading)
                yield page
                self._settle(earlier)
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
            page = self.page
            page.set_default_timeout(5000)
            return without_secrets(page, self.is_secret, page.screenshot)
        return None

    def _settle(self, earlier: "set[Request]") -> None:
        """Waits briefly for the replies to the step's requests.

        A page may ask a question only once its server has replied, and that question belongs to this step.
        """
        give_up, rest = time.monotonic() + _SETTLING_SECONDS, True
        while time.monotonic() < give_up and self.context.pages:
            busy = any(request.resource_type in ("document", "fetch", "xhr") for request in self.loading - earlier)
            if not (rest or busy or self.dialogs.awaited):
                break
            with suppress(StepError), explained(""):  # A click may close its own tab.
                self.page.wait_for_timeout(50)
            rest = busy  # One more turn after the last reply, for the page to act on it.
        self.dialogs.awaited = False

    def _requested(self, request: "Request") -> None:
        self.loading.add(request)
        if request.is_navigation_request():
            frame, posts = None, request.method != "GET"
            with suppress(StepError), explained(""):  # A new tab's first request has no frame yet.
                frame = request.frame
            if frame and frame.parent_frame:
                self.frame_requests[frame] = request
                self.came_by_post |= posts
            else:
                self.came_by_post = posts

    def _forget(self, frame: "Frame") -> None:
        self.frame_requests.pop(frame, None)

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
        raise StepError("This step needs Chrome, Edge or Chromium, and none is installed.", fix=INSTALL_ADVICE)
    return found


@contextmanager
def _driver() -> Iterator["Playwright"]:
    """Yields the thread's Playwright instance. A thread can have only one, so its open browsers share it."""
    api = optional_package("playwright.sync_api", extra="browser")
    if not getattr(_drivers, "users", 0):
        _drivers.playwright, _drivers.users = api.sync_playwright().start(), 0
        _drivers.playwright.selectors.register("labelled", script("labelled"))
    _drivers.users += 1
    try:
        yield _drivers.playwright
    finally:
        _drivers.users -= 1
        if not _drivers.users:
            _drivers.playwright.stop()
