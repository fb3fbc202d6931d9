"""Screenshots in which secrets show as dots."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from tipeline.connectors.browser.frames import in_frames, script
from tipeline.sdk import StepError

if TYPE_CHECKING:
    from playwright.sync_api import Frame, JSHandle, Page

_TRIES = 3


def without_secrets(page: "Page", is_secret: Callable[[str], bool], take: Callable[[], bytes]) -> bytes:
    """Calls `take` while the page's secrets are covered.

    The search runs in Python, so that no secret is handed to the page, which may belong to another site.
    """
    with ExitStack() as undoing:

        def cover(frame: "Frame") -> bool:
            texts = frame.evaluate_handle(script("masking"))
            undoing.callback(_uncover, texts)
            places = _secret_places(texts.evaluate("texts => texts.lines"), is_secret)
            texts.evaluate("(texts, places) => texts.cover(places)", places)
            return bool(places)

        in_frames(page, cover)
        for _ in range(_TRIES):
            picture = take()
            if not any(in_frames(page, cover)):  # Otherwise the page has drawn a secret anew in the meantime.
                return picture
    raise StepError(
        "No picture was taken, because the page keeps drawing a secret anew.",
        fix="Wait until the page is still, or hide that part with “Add styles to the page”.",
    )


def _secret_places(lines: list[list[str]], is_secret: Callable[[str], bool]) -> list[list[int]]:
    """Returns the [line, piece] index of each piece of text to cover.

    If a secret is spread over several pieces, the whole line is covered.
    """
    places = []
    for number, pieces in enumerate(lines):
        if is_secret("".join(pieces)) or (len(pieces) > 1 and is_secret("\n".join(pieces))):
            holding = {index for index, piece in enumerate(pieces) if is_secret(piece)}
            rest = "".join("\n" if index in holding else piece for index, piece in enumerate(pieces))
            places += [[number, index] for index in (range(len(pieces)) if is_secret(rest) else holding)]
    return places


def _uncover(texts: "JSHandle") -> None:
    from playwright.sync_api import Error

    with suppress(Error):  # The frame has gone, and its covers with it.
        texts.evaluate("texts => texts.uncover()")
        texts.dispose()
