"""Finding an element, by a selector or by the label that a person sees, and waiting for the page."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from tipeline.connectors.browser.frames import in_frames
from tipeline.connectors.browser.session import SAY_WHICH, Browser
from tipeline.sdk import Context, DataError, Field, Number, StepError
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    from playwright.sync_api import Frame, Locator, Page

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
    confirm="Words of each question that the page may ask, such as Delete order, or Leave this page. Any other "
    "question is answered with Cancel, and the step fails.",
    steps="In how many small moves the pointer travels.",
)

_POSITION = re.compile(r">>\s*nth=(-?\d{1,9})\s*$")
_BOXES = "[type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch]"
_FIELDS = f"input, select, textarea, [contenteditable], [role=textbox], [role=combobox], [role=listbox], {_BOXES}"
_LOAD_FRAMES = "document.querySelectorAll('iframe[loading=lazy]').forEach(frame => frame.loading = 'eager')"
_IDLE_SECONDS = 0.5


@dataclass(frozen=True)
class WaitFor:
    type: WaitKind
    timeout: Milliseconds = None
    selector: Element | None = None
    selector_type: ElementKind = "css"


def matches(within: "Page | Locator", selector: str, kind: Kind, *, pressing: bool = False) -> "list[Locator]":
    """Returns the elements that match now, without waiting, as one locator for each frame that has a match."""
    from playwright.sync_api import Page

    position = _POSITION.search(selector)
    plain = selector[: position.start()].rstrip() if position else selector

    def counted(scope: "Frame | Locator") -> "list[tuple[Locator, int]]":
        ways = _ways(scope, plain, kind, pressing)
        first = next(((rank, count) for rank, way in enumerate(ways) if (count := way.count())), None)
        return [(way, first[1] if first and first[0] == rank else 0) for rank, way in enumerate(ways)]

    by_frame = in_frames(within, counted) if isinstance(within, Page) else [counted(within)]
    by_way = ([(way, count) for way, count in ways if count] for ways in zip(*by_frame, strict=True))
    found = next(filter(None, by_way), [])
    if not position:
        return [way for way, _ in found]
    each, index = [way.nth(index) for way, count in found for index in range(count)], int(position[1])
    return [each[index]] if -len(each) <= index < len(each) else []


def only(found: "list[Locator]", selector: str, where: str = "The page") -> "Locator | None":
    if (count := sum(group.count() for group in found)) > 1:
        raise StepError(f"{where} has {count} elements {named(selector)}, and the step is for one.", fix=SAY_WHICH)
    return found[0] if found else None


def appeared(run: Context, browser: Browser, selector: str, kind: Kind, *, pressing: bool = False) -> "list[Locator]":
    """Waits until an element matches in any frame. Playwright can wait only within one frame."""
    from playwright.sync_api import Error

    give_up = time.monotonic() + browser.limit / 1000
    while True:
        page = browser.page
        try:
            if found := matches(page, selector, kind, pressing=pressing):
                return found
        except Error:
            if not page.is_closed():  # If the tab was closed, the next pass searches the previous tab.
                raise
        run.check()
        browser.dialogs.raise_refused()
        if time.monotonic() >= give_up:
            raise StepError(
                f"The page has no element {named(selector)}.",
                cause=f"It did not appear on {browser.page.url} in time.",
                fix="Look at the screenshot. If the page has changed, pick the element again.",
            )
        time.sleep(0.05)


def find(run: Context, browser: Browser, selector: str, kind: Kind, *, pressing: bool = False) -> "Locator":
    """Waits for the element, and fails if there are several."""
    element = only(appeared(run, browser, selector, kind, pressing=pressing), selector)
    assert element
    return element


def clickable(run: Context, browser: Browser, selector: str, kind: Kind) -> "Locator":
    """Finds the element and makes a trial click, so that a blocked click fails before anything has happened."""
    with browser.doing(run, f"{named(selector)} could not be clicked"):
        element = find(run, browser, selector, kind, pressing=True)
        element.click(trial=True)
    return element


def guard_password(run: Context, browser: Browser, text: str, field: "Locator | None" = None) -> None:
    """Refuses to type text that is not kept secret into a password field: `field`, or else the focused field."""
    if field:
        is_password = field.evaluate("field => (field.closest('label')?.control ?? field).type === 'password'")
    else:
        is_password = bool(matches(browser.page, "input[type=password]:focus", "css"))
    if is_password and text.strip():
        was_secret = run.secrets.knows(text)
        run.secrets.hide(text)
        if not was_secret:
            raise DataError(
                "This is a password field, but the step's text is not kept secret, so it was not typed.",
                cause="Nothing in the step shows that its text is a password, so records and exports would have it.",
                fix="Take the text from a secret variable. Or pick the field on the page again, or add "
                "[type=password] to its CSS selector.",
            )


def named(selector: str) -> str:
    return f"“{selector.removeprefix(BY_LABEL)}”"


@contextmanager
def waiting(run: Context, browser: Browser, wait: WaitFor | None) -> Iterator[None]:
    """Runs the block, then waits for the time, element, new page or quiet network that `wait` names."""
    if wait and wait.type == "navigation":
        with browser.page.expect_navigation(timeout=wait.timeout or None):
            yield
            browser.dialogs.raise_refused()  # After a refused question, no new page will load.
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
        with browser.doing(run, f"Waiting for {named(wait.selector)} failed", wait.timeout):
            appeared(run, browser, wait.selector, wait.selector_type)


def until_quiet(run: Context, browser: Browser, most: int, milliseconds: float | None) -> None:
    """Waits until no more than `most` requests have been under way for half a second."""
    quiet_since, give_up = time.monotonic(), time.monotonic() + (milliseconds or browser.milliseconds) / 1000
    while time.monotonic() - quiet_since < _IDLE_SECONDS:
        browser.page.wait_for_timeout(50)
        run.check()
        if len(browser.loading) > most:
            quiet_since = time.monotonic()
            if quiet_since > give_up:
                raise StepError("The page did not stop loading in time.", fix="Wait for an element instead.")


def until_frames_are_there(run: Context, browser: Browser) -> None:
    """Waits for the visible frames to load.

    Call this before concluding that a page lacks something. Lazy frames, far down the page, are told to load.
    """
    page, give_up = browser.page, time.monotonic() + browser.limit / 1000
    if not page.main_frame.child_frames:
        return
    in_frames(page, lambda frame: frame.evaluate(_LOAD_FRAMES))

    # Frames that have loaded once, so that a frame that keeps reloading is not awaited again.
    there: set[Frame] = set()

    def awaits_frame(frame: "Frame") -> bool:
        if frame.url:
            frame.wait_for_load_state("domcontentloaded")
        there.update(child for child in frame.child_frames if browser.frame_requests.get(child) not in browser.loading)
        return any(child not in there and child.frame_element().is_visible() for child in frame.child_frames)

    while True:
        page.wait_for_timeout(50)
        run.check()
        if not any(in_frames(page, awaits_frame)):
            return
        if time.monotonic() > give_up:
            raise StepError(
                "A frame on the page did not load in time.", fix="Try later, or give the browser more time."
            )


def _ways(within: "Frame | Locator", selector: str, kind: Kind, pressing: bool) -> "list[Locator]":
    """Returns alternative locators, best first.

    The first locator with a match is used. So the label “Search” means the button for a click, and the field for
    typing.
    """
    if kind == "label" or (kind == "css" and selector.startswith(BY_LABEL)):
        words = r"\s+".join(map(re.escape, selector.removeprefix(BY_LABEL).split())).replace("/", r"\/")
        label = re.compile(rf"^\s*{words}[\s:*]*$", re.IGNORECASE)
        labelled = within.get_by_label(label).or_(within.locator(f"labelled={json.dumps(label.pattern)}"))
        fields = labelled.and_(within.locator(_FIELDS)).or_(within.get_by_placeholder(label))
        buttons = within.get_by_role("button", name=label).or_(within.get_by_role("link", name=label))
        boxes = labelled.and_(within.locator(_BOXES))
        ways = [buttons.or_(boxes), fields] if pressing else [fields, buttons]
        return [way.filter(visible=True) for way in (*ways, labelled, within.get_by_text(label))]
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
