"""Finding an element, by a selector or by the label that a person sees, and waiting for the page."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from tipeline.actions._help import with_help
from tipeline.actions.browser.session import Browser
from tipeline.sdk import Context, DataError, Field, Number, StepError

if TYPE_CHECKING:
    from playwright.sync_api import Locator, Page

BY_LABEL = "label="
Kind: TypeAlias = Literal["css", "xpath", "text", "aria", "label"]
Element: TypeAlias = Annotated[str, Field(label="Element", editor="element")]
ElementKind: TypeAlias = Annotated[Kind, Field(label="Find it by", advanced=True)]
Milliseconds: TypeAlias = Annotated[Number | None, Field(label="Time-out in ms", minimum=0, advanced=True)]
WaitKind: TypeAlias = Literal["timeout", "selector", "navigation", "networkidle"]

shared_help = with_help(
    browser="The result of “Open a browser”.",
    selector="label= followed by what the page calls it, as in label=Customer name; or a CSS selector.",
    selector_type="How a selector is meant: as CSS, XPath, a part of the text, an ARIA name, or a visible label.",
    timeout="How long to wait at most.",
    wait_for="What to wait for as well: a time, an element, a new page, or a quiet network.",
    steps="In how many small moves the pointer travels.",
)

_NEXT_FIELD = "xpath=following::*[self::input[@type!='hidden' or not(@type)] or self::select or self::textarea][1]"
_IDLE_SECONDS = 0.5


@dataclass(frozen=True)
class WaitFor:
    type: WaitKind
    timeout: Milliseconds = None
    selector: Element | None = None
    selector_type: ElementKind = "css"


def matches(within: "Page | Locator", selector: str, kind: Kind) -> "Locator":
    """All that match now, without waiting."""
    ways = _ways(within, selector, kind)
    return next((way for way in ways if len(ways) == 1 or way.count()), ways[0])


def find(page: "Page", selector: str, kind: Kind) -> "Locator":
    """Waits for it. Of several, a selector means the first; a label must mean just one."""
    from playwright.sync_api import TimeoutError as TookTooLong

    first, *others = _ways(page, selector, kind)
    for other in others:
        first = first.or_(other)
    try:
        first.first.wait_for(state="attached")
    except TookTooLong:
        raise StepError(
            f"The page has no element {named(selector)}.",
            cause=f"It did not appear on {page.url} in time.",
            fix="Look at the screenshot. If the page has changed, pick the element again.",
        ) from None
    found = matches(page, selector, kind)
    if others and (count := found.count()) > 1:
        raise StepError(f"The page has {count} elements {named(selector)}.", fix="Pick the right one on the page.")
    return found.first


def clickable(run: Context, browser: Browser, selector: str, kind: Kind) -> "Locator":
    """Whatever would keep a click from landing fails here, where it is certain that nothing has happened."""
    with browser.doing(run, f"{named(selector)} could not be clicked") as page:
        element = find(page, selector, kind)
        element.click(trial=True)
    return element


def hide_if_password(run: Context, field: "Locator", text: str) -> None:
    if field.count() and field.first.get_attribute("type") == "password":
        run.secrets.hide(text)


def named(selector: str) -> str:
    return f"“{selector.removeprefix(BY_LABEL)}”"


@contextmanager
def waiting(run: Context, browser: Browser, wait: WaitFor | None) -> Iterator[None]:
    """Waits after the block, for what the block has set off."""
    if wait and wait.type == "navigation":
        with browser.page.expect_navigation(timeout=wait.timeout or None):
            yield
        return
    yield
    if wait is None:
        return
    if wait.type == "timeout":
        run.sleep((1000 if wait.timeout is None else wait.timeout) / 1000)
    elif wait.type == "networkidle":
        until_quiet(run, browser, 0, wait.timeout)
    elif not wait.selector:
        raise DataError("To wait for an element, say which.", fix="Give “selector”.")
    else:
        with browser.doing(run, f"Waiting for {named(wait.selector)} failed", wait.timeout) as page:
            find(page, wait.selector, wait.selector_type)


def until_quiet(run: Context, browser: Browser, most: int, milliseconds: float | None) -> None:
    """Until no more than `most` requests have been under way for half a second."""
    quiet_since, give_up = time.monotonic(), time.monotonic() + (milliseconds or browser.milliseconds) / 1000
    while time.monotonic() - quiet_since < _IDLE_SECONDS:
        browser.page.wait_for_timeout(50)
        run.check()
        if len(browser.loading) > most:
            quiet_since = time.monotonic()
            if quiet_since > give_up:
                raise StepError("The page did not stop loading in time.", fix="Wait for an element instead.")


def _ways(within: "Page | Locator", selector: str, kind: Kind) -> "list[Locator]":
    """The most telling way first."""
    if kind == "label" or (kind == "css" and selector.startswith(BY_LABEL)):
        words = r"\s+".join(map(re.escape, selector.removeprefix(BY_LABEL).split())).replace("/", r"\/")
        label = re.compile(rf"^\s*{words}[\s:*]*$", re.IGNORECASE)
        ways = [
            within.get_by_label(label),
            within.get_by_role("button", name=label),
            within.get_by_role("link", name=label),
            within.get_by_placeholder(label),
            within.locator("label").filter(has_text=label).locator(_NEXT_FIELD),  # Not tied to its field.
            within.get_by_text(label),
        ]
        return [way.filter(visible=True) for way in ways]
    if kind == "text":
        return [within.get_by_text(selector)]
    if kind == "aria":
        name, _, role = selector.partition("[role=")
        roles = [role.strip("\"']")] if role else ["button", "link", "heading", "img", "tab", "menuitem"]
        found = within.get_by_label(name, exact=True) if not role else None
        for one in roles:
            way = within.get_by_role(one, name=name or None, exact=True)  # type: ignore[arg-type]
            found = way if found is None else found.or_(way)
        assert found
        return [found]
    return [within.locator(f"{kind}={selector}")]
