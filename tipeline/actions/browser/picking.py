"""Lets a person click an element, and gives the selector that is most likely to last."""

from contextlib import suppress
from importlib.resources import files

from tipeline.actions.browser.elements import BY_LABEL, matches
from tipeline.actions.browser.session import Browser, explained
from tipeline.sdk import StepError


def open_picker(url: str, *, headless: bool = False) -> Browser:
    browser = Browser(None, headless, {"no_viewport": True})
    browser.context.add_init_script(files("tipeline.resources").joinpath("picker.js").read_text("utf-8"))
    with suppress(StepError), explained(""):  # The page that says why is shown, and the address can be corrected there.
        browser.page.goto(url or "about:blank")
    return browser


def picked(browser: Browser, milliseconds: float) -> str | None:
    """Waits that long for a click. Raises a StepError once the browser has been closed."""
    with explained("Nothing was picked"):
        browser.page.wait_for_timeout(milliseconds)
    with suppress(StepError), explained(""):  # The person may be going to another page just now.
        labels, selectors = browser.page.evaluate("window.picked ?? [[], []]")
        is_it = "found => found.length === 1 && found[0] === window.pickedElement"
        candidates = [*(BY_LABEL + label for label in labels), *selectors]
        return next((one for one in candidates if matches(browser.page, one, "css").evaluate_all(is_it)), None)
    return None
