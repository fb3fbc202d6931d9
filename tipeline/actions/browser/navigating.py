"""Opening a browser, and going from page to page."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeAlias
from urllib.request import url2pathname

from tipeline.connectors.browser.dialogs import Confirm, effect_of_confirming
from tipeline.connectors.browser.elements import (
    Element,
    ElementKind,
    Milliseconds,
    WaitFor,
    WaitKind,
    matches,
    shared_help,
    until_quiet,
    waiting,
)
from tipeline.connectors.browser.session import DEFAULT_MS, Browser
from tipeline.connectors.servers import split_address
from tipeline.sdk import Context, DataError, Effect, Field, Html, Row, StepError, Url, action, display, to_boolean
from tipeline.sdk.flow import Branch, Steps

_Until: TypeAlias = Annotated[
    Literal["load", "domcontentloaded", "networkidle0", "networkidle2"], Field(label="Wait until", advanced=True)
]
_Hidden: TypeAlias = Annotated[
    bool, Field(label="Keep it out of sight", convert=lambda value: display(value) == "shell" or to_boolean(value))
]

_BROWSER_NAME = re.compile("chrom|edge|brave", re.IGNORECASE)


@dataclass(frozen=True)
class Viewport:
    width: int = 1280
    height: int = 800
    is_mobile: bool = False
    is_landscape: bool = False
    """Files from the TypeScript program have it. The width and the height decide here."""


@action(
    Effect.SESSION,
    title="Open a browser",
    sentence="Open a browser",
    result="browser",
    everyday=True,
    keywords="web chrome edge website launch",
)
@shared_help
def launch(
    run: Context,
    chrome_path: Annotated[str | None, Field(label="Browser program", literal=True, advanced=True)] = None,
    headless: _Hidden = True,
    timeout: Milliseconds = None,
    viewport: Annotated[Viewport | None, Field(label="Window size", advanced=True)] = None,
) -> Browser:
    """Opens Chrome, Edge or Chromium with an empty profile. It is closed when the run ends.

    Args:
        chrome_path: Where the browser is not found by itself.
        headless: Turn this off to watch it.
        timeout: How long each later step waits for the page; 30 seconds unless set.
        viewport: The size of the page, in pixels.
    """
    if chrome_path and not _BROWSER_NAME.search(Path(chrome_path).name):
        raise DataError(f"{chrome_path} is not Chrome, Edge or Chromium.", fix="Give the path of one of them.")
    size = viewport or Viewport()
    options = {"viewport": {"width": size.width, "height": size.height}, "is_mobile": size.is_mobile}
    browser = Browser(chrome_path, headless, options, timeout or DEFAULT_MS, is_secret=run.secrets.knows)
    run.on_close(browser.close)
    return browser


@action(
    Effect.PURE,
    title="Sign in to a site",
    sentence="Sign in with these steps",
    everyday=True,
    keywords="web login log password cookie banner",
)
def sign_in(actions: Steps = None) -> Branch:
    """Holds the steps that sign in and lead to the right page. Put nothing here that must happen only once.

    A preview does their clicks, and a resume or retry does them again without asking.

    Args:
        actions: The steps inside.
    """
    return Branch(taken=True)


@action(Effect.PURE, title="Close the browser", sentence="Close {browser}", keywords="web quit")
@shared_help
def close(browser: Browser) -> bool:
    """Closes the browser before the run ends."""
    browser.close()
    return True


@action(
    effect_of_confirming,
    title="Go to a web page",
    sentence="Go to {url}",
    everyday=True,
    keywords="navigate open visit url",
)
@shared_help
def go_to(
    run: Context,
    browser: Browser,
    url: Url,
    wait_until: _Until = "load",
    timeout: Milliseconds = None,
    any_status: Annotated[bool, Field(label="Accept an error page", advanced=True)] = False,
    confirm: Confirm = None,
) -> Row:
    """Opens a page, and fails if the site answers with an error. The result has its status, such as 200.

    Args:
        url: Starts with https:// or http://, or is file: and a path.
        wait_until: When the page counts as there: loaded, read, or with no or at most two requests under way.
        any_status: Go on also with a status such as 404 or 500.
    """
    browser.dialogs.allow(confirm)
    with browser.doing(run, f"{url} could not be opened", timeout) as page:
        reply = page.goto(_allowed(run, url.strip()), wait_until=_event(wait_until))
        _settle(run, browser, wait_until, timeout)
        if reply is None:
            return {"status": 200, "statusText": "OK", "ok": True, "url": page.url, "headers": {}}
        # Many sites show their sign-in form under 401 or 403.
        signs_in = reply.status in (401, 403) and matches(page, "input[type=password]", "css")
        if reply.status >= 400 and not (any_status or signs_in):
            raise StepError(
                f"{url} gave an error page: {reply.status} {reply.status_text}".rstrip() + ".",
                fix="Check the address, or try later. If the page is right, turn on “Accept an error page”.",
            )
        server = reply.server_addr()
        return {
            "status": reply.status,
            "statusText": reply.status_text,
            "ok": reply.ok,
            "url": reply.url,
            "headers": reply.headers,
            "remoteAddress": server and {"ip": server["ipAddress"], "port": server["port"]},
            "fromCache": page.evaluate("performance.getEntriesByType('navigation')[0]?.deliveryType === 'cache'"),
            "fromServiceWorker": reply.from_service_worker,
            "timing": dict(reply.request.timing),
        }


@action(effect_of_confirming, title="Reload the page", sentence="Reload the page", keywords="web refresh")
@shared_help
def reload(
    run: Context, browser: Browser, wait_until: _Until = "load", timeout: Milliseconds = None, confirm: Confirm = None
) -> bool:
    """Loads the page again. A form that led to it is not sent again.

    Args:
        wait_until: When the page counts as there.
    """
    browser.dialogs.allow(confirm)
    with browser.doing(run, "The page could not be reloaded", timeout) as page:
        if browser.came_by_post:
            page.goto(page.url, wait_until=_event(wait_until))
        else:
            page.reload(wait_until=_event(wait_until))
        _settle(run, browser, wait_until, timeout)
    return True


@action(effect_of_confirming, title="Go back a page", sentence="Go back a page", keywords="web history previous")
@shared_help
def go_back_page(run: Context, browser: Browser, confirm: Confirm = None) -> bool:
    """As the browser's Back button."""
    browser.dialogs.allow(confirm)
    with browser.doing(run, "Going back failed") as page:
        page.go_back()
    return True


@action(effect_of_confirming, title="Go forward a page", sentence="Go forward a page", keywords="web history next")
@shared_help
def go_forward_page(run: Context, browser: Browser, confirm: Confirm = None) -> bool:
    """As the browser's Forward button."""
    browser.dialogs.allow(confirm)
    with browser.doing(run, "Going forward failed") as page:
        page.go_forward()
    return True


@action(Effect.SESSION, title="Show HTML in the browser", sentence="Show {content} in the browser", keywords="web page")
@shared_help
def set_content(run: Context, browser: Browser, content: Html) -> bool:
    """Replaces the page with HTML of your own, for example to print it.

    Args:
        content: The page.
    """
    with browser.doing(run, "The page could not be shown") as page:
        page.set_content(content)
    return True


@action(Effect.SESSION, title="Wait for the page", sentence="Wait for {type} {selector}", keywords="web until appear")
@shared_help
def wait(
    run: Context,
    browser: Browser,
    type: Annotated[WaitKind, Field(label="Wait for")],
    timeout: Milliseconds = None,
    selector: Element | None = None,
    selector_type: ElementKind = "css",
) -> bool:
    """Waits for a time, an element, the page to load, or a quiet network.

    Args:
        type: What to wait for.
    """
    with browser.doing(run, "Waiting failed", timeout) as page:
        if type == "navigation":  # The step before has set it off, so it may be over already.
            page.wait_for_load_state()
        else:
            with waiting(run, browser, WaitFor(type, timeout, selector, selector_type)):
                pass
    return True


def _allowed(run: Context, url: str) -> str:
    parts = split_address(url)
    if parts.scheme == "file":
        return run.files.readable(run.folder / url2pathname(parts.path)).as_uri()
    if parts.scheme in ("http", "https") and parts.hostname:
        run.network.check(parts.hostname, allow_private=True)
    elif parts.scheme not in ("about", "data"):
        raise DataError(f"“{url}” is not a web address.", fix="Start it with https:// or http://.")
    return url


def _event(until: str) -> Literal["domcontentloaded", "load"]:
    return "domcontentloaded" if until == "domcontentloaded" else "load"


def _settle(run: Context, browser: Browser, until: str, milliseconds: float | None) -> None:
    if until.startswith("networkidle"):
        until_quiet(run, browser, int(until[-1]), milliseconds)
