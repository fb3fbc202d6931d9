"""Reading a page together with its visible frames."""

from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from playwright.sync_api import Frame, Page

T = TypeVar("T")

_TRIES = 5
_REPLACED = (
    "context was destroyed",
    "was detached",
    "has been detached",
    "Cannot find context",
    "Unable to adopt element",
)
_WRITTEN = "holder => holder.contentDocument?.body?.hasChildNodes()"

_TEXT = """root => {
  const texts = [document.body?.innerText ?? root.textContent];
  const look = scope => scope.querySelectorAll("*").forEach(({shadowRoot}) => {
    if (!shadowRoot) return;
    texts.push(...[...shadowRoot.children].filter(child => child.checkVisibility()).map(child => child.innerText));
    look(shadowRoot);
  });
  look(root);
  return texts.join("\\n");
}"""


@cache
def script(name: str) -> str:
    return files("tipeline.resources").joinpath("browser", f"{name}.js").read_text("utf-8")


def steadily(read: Callable[[], T]) -> T:
    """Calls `read` again if a frame is replaced during the call, as advertisements and dashboards often are."""
    from playwright.sync_api import Error

    for _ in range(_TRIES - 1):
        try:
            return read()
        except Error as error:
            if not any(sign in error.message for sign in _REPLACED):
                raise
    return read()


def in_frames(page: "Page", read: "Callable[[Frame], T]") -> list[T]:
    """Returns the results of `read` for the main frame, and then for each visible frame."""
    from playwright.sync_api import Error

    def visit(frame: "Frame") -> list[T]:
        try:
            if frame.parent_frame:
                holder = frame.frame_element()
                # Playwright would wait for ever on a frame that has nothing in it yet.
                if not holder.is_visible() or not (frame.url or holder.evaluate(_WRITTEN)):
                    return []
            frame.locator(":root").wait_for(state="attached")  # Unlike count(), wait_for() times out on a frozen page.
            own = read(frame)
        except Error:
            if frame.parent_frame and frame.is_detached():
                return []
            raise
        return [own, *(found for child in frame.child_frames for found in steadily(partial(visit, child)))]

    return steadily(partial(visit, page.main_frame))


def shown_text(page: "Page") -> str:
    return "\n".join(in_frames(page, lambda frame: frame.locator(":root").evaluate(_TEXT)))
