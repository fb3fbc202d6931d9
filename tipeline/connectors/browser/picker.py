"""Lets a person click an element, and gives the selector that is most likely to last."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tipeline.connectors.browser.elements import BY_LABEL, matches
from tipeline.connectors.browser.frames import in_frames, script
from tipeline.connectors.browser.session import Browser, explained
from tipeline.sdk import Row, StepError
from tipeline.sdk.field_names import names_password

if TYPE_CHECKING:
    from playwright.sync_api import Dialog, Frame


class Picking:
    """A browser in which a click presses nothing, until the person switches to using the page."""

    def __init__(self, url: str, *, headless: bool = False) -> None:
        self._picking = True
        self._clicked: tuple[Frame, Row] | None = None
        self.browser = browser = Browser(None, headless, {"no_viewport": True}, on_dialog=self._respond)
        browser.context.expose_binding("tipelinePicker", lambda source, *told: self._hear(source["frame"], *told))
        browser.context.add_init_script(script("picker"))
        with suppress(StepError), explained(""):  # The browser shows the error, and the user can correct the address.
            browser.page.goto(url or "about:blank")

    def picked(self, milliseconds: float) -> str | None:
        """Waits `milliseconds`, and returns the selector of the element that was clicked, if any.

        Raises a StepError once the browser has been closed.
        """
        with explained("Nothing was picked"):
            self.browser.page.wait_for_timeout(milliseconds)
        clicked, self._clicked = self._clicked, None
        with suppress(StepError), explained(""):  # The page may be navigating just now.
            return _selector(*clicked) if clicked else None
        return None

    def close(self) -> None:
        self.browser.close()

    def _hear(self, frame: "Frame", what: str, element: Any = None) -> bool:
        if what == "pick":
            self._clicked = (frame, element)
        elif what == "switch":
            self._picking = not self._picking
            # The main frame comes last, so that its button says “pick” only once all frames block clicks.
            for each in (each for page in self.browser.context.pages for each in page.frames[::-1] if each.url):
                with suppress(StepError), explained(""):  # A frame that is being replaced asks for the mode itself.
                    each.evaluate("on => window.tipelineSetPicking?.(on)", self._picking)
        return self._picking

    def _respond(self, dialog: "Dialog") -> None:
        """Dismisses the page's dialogs while picking. A person who is using the page answers them instead."""
        if self._picking and dialog.type != "beforeunload":
            dialog.dismiss()


def _selector(frame: "Frame", element: Row) -> str | None:
    labels, selectors = [BY_LABEL + label for label in element["labels"]], element["selectors"]
    if element["password"]:  # The selector is how an export knows that the step's text is a password.
        labels = list(filter(names_password, labels))
        selectors = [one if names_password(one) else f"{one}[type=password]" for one in selectors]
    in_frames(frame.page, lambda other: other is frame or other.evaluate("delete window.tipelinePicked"))

    def found(selector: str, *, pressing: bool = False) -> list[bool]:
        groups = matches(frame.page, selector, "css", pressing=pressing)
        return [
            one for group in groups for one in group.evaluate_all("all => all.map(e => e === window.tipelinePicked)")
        ]

    for one in (*labels, *selectors):
        if found(one) == found(one, pressing=True) == [True]:
            return str(one)
    twins = found(selectors[-1])  # Another frame is built the same way.
    return f"{selectors[-1]} >> nth={twins.index(True)}" if True in twins else None
