"""The keyboard and the mouse, for pages that the other steps cannot handle."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

from tipeline.connectors.browser.dialogs import Confirm, effect_of_confirming
from tipeline.connectors.browser.elements import (
    Element,
    ElementKind,
    clickable,
    find,
    guard_password,
    named,
    shared_help,
)
from tipeline.connectors.browser.session import Browser
from tipeline.sdk import Context, Effect, Field, Number, action

_Steps: TypeAlias = Annotated[int, Field(minimum=1, advanced=True)]
_HARMLESS_KEYS = ("Tab", "Shift+Tab", "Shift", "Control", "Alt", "Meta", "Escape", "Home", "End", "Backspace")


@dataclass(frozen=True)
class Typing:
    delay: Number = 0


@dataclass(frozen=True)
class Clicking:
    button: Literal["left", "right", "middle"] = "left"
    count: int = 1
    delay: Number = 0


@dataclass(frozen=True)
class Moving:
    steps: _Steps = 1


@dataclass(frozen=True)
class Scrolling:
    delta_x: Number = 0
    delta_y: Number = 0


@dataclass(frozen=True)
class Point:
    x: Number
    y: Number


def _of_key(arguments: Mapping[str, Any]) -> Effect:
    """Enter, the space bar and any shortcut may send a form."""
    key = arguments.get("key", "")
    harmless = key in _HARMLESS_KEYS or key.startswith(("Arrow", "Page"))
    return effect_of_confirming(arguments) if harmless else Effect.EXTERNAL


def _of_text(arguments: Mapping[str, Any]) -> Effect:
    return Effect.EXTERNAL if set(arguments.get("text", "")) & set("\r\n") else effect_of_confirming(arguments)


@action(_of_text, title="Type on the keyboard", sentence="Type {text}", keywords="web keys")
@shared_help
def keyboard_type(
    run: Context,
    browser: Browser,
    text: str,
    selector: Element | None = None,
    selector_type: ElementKind = "css",
    options: Typing | None = None,
    confirm: Confirm = None,
) -> bool:
    """Types key by key, after what is there. A line break is Enter.

    Args:
        text: What to type.
        options: The delay between keys, in ms.
    """
    with browser.doing(run, "Typing failed") as page:
        if selector:
            find(run, browser, selector, selector_type).focus()
        guard_password(run, browser, text)
    browser.dialogs.allow(confirm)
    with browser.sending(run, "Typing failed"):
        page.keyboard.type(text, delay=(options or Typing()).delay)
    return True


@action(_of_key, title="Press a key", sentence="Press {key}", keywords="web keyboard enter")
@shared_help
def keyboard_press(run: Context, browser: Browser, key: str, confirm: Confirm = None) -> bool:
    """Presses a key and lets it go.

    Args:
        key: Such as Enter, Tab or Control+A.
    """
    browser.dialogs.allow(confirm)
    with browser.sending(run, f"Pressing {key} failed") as page:
        page.keyboard.press(key)
    return True


@action(_of_key, title="Hold a key down", sentence="Hold {key} down", keywords="web keyboard")
@shared_help
def keyboard_down(run: Context, browser: Browser, key: str) -> bool:
    """Presses a key and keeps it down.

    Args:
        key: Such as Shift.
    """
    with browser.sending(run, f"Pressing {key} failed") as page:
        page.keyboard.down(key)
    return True


@action(_of_key, title="Let a key go", sentence="Let {key} go", keywords="web keyboard release")
@shared_help
def keyboard_up(run: Context, browser: Browser, key: str) -> bool:
    """Lets go of a key that is held down.

    Args:
        key: Such as Shift.
    """
    with browser.sending(run, f"Letting {key} go failed") as page:
        page.keyboard.up(key)
    return True


@action(Effect.SESSION, title="Insert a character", sentence="Insert {char}", keywords="web keyboard")
@shared_help
def keyboard_send_character(run: Context, browser: Browser, char: Annotated[str, Field(label="Character")]) -> bool:
    """Inserts text at the cursor without pressing a key.

    Args:
        char: Any character, also one that no key has.
    """
    with browser.doing(run, "Inserting failed") as page:
        guard_password(run, browser, char)
        page.keyboard.insert_text(char)
    return True


@action(Effect.SESSION, title="Point at an element", sentence="Point at {selector}", keywords="web hover mouse menu")
@shared_help
def hover_element(run: Context, browser: Browser, selector: Element, selector_type: ElementKind = "css") -> bool:
    """Moves the pointer over an element, as to open a menu."""
    with browser.doing(run, f"Pointing at {named(selector)} failed"):
        find(run, browser, selector, selector_type).hover()
    return True


@action(Effect.EXTERNAL, title="Click at a position", sentence="Click at {x}, {y}", keywords="web mouse")
@shared_help
def mouse_click(
    run: Context, browser: Browser, x: Number, y: Number, options: Clicking | None = None, confirm: Confirm = None
) -> bool:
    """Clicks whatever is there.

    Args:
        x: Pixels from the left.
        y: Pixels from the top.
        options: Which button, how often, and how long it is held in ms.
    """
    how = options or Clicking()
    browser.dialogs.allow(confirm)
    with browser.sending(run, "Clicking failed") as page:
        page.mouse.click(x, y, button=how.button, click_count=how.count, delay=how.delay)
    return True


@action(Effect.EXTERNAL, title="Hold the mouse button", sentence="Hold the mouse button down", keywords="web")
@shared_help
def mouse_down(run: Context, browser: Browser, options: Clicking | None = None) -> bool:
    """Presses a mouse button where the pointer is.

    Args:
        options: Which button.
    """
    with browser.sending(run, "Pressing the mouse button failed") as page:
        page.mouse.down(button=(options or Clicking()).button)
    return True


@action(Effect.EXTERNAL, title="Let the mouse button go", sentence="Let the mouse button go", keywords="web release")
@shared_help
def mouse_up(run: Context, browser: Browser, options: Clicking | None = None, confirm: Confirm = None) -> bool:
    """Lets go of a mouse button where the pointer is.

    Args:
        options: Which button.
    """
    browser.dialogs.allow(confirm)
    with browser.sending(run, "Letting the mouse button go failed") as page:
        page.mouse.up(button=(options or Clicking()).button)
    return True


@action(Effect.SESSION, title="Move the pointer", sentence="Move the pointer to {x}, {y}", keywords="web mouse")
@shared_help
def mouse_move(run: Context, browser: Browser, x: Number, y: Number, options: Moving | None = None) -> bool:
    """Moves the pointer.

    Args:
        x: Pixels from the left.
        y: Pixels from the top.
        options: In how many small moves.
    """
    with browser.doing(run, "Moving the pointer failed") as page:
        page.mouse.move(x, y, steps=(options or Moving()).steps)
    return True


@action(Effect.SESSION, title="Scroll", sentence="Scroll the page", keywords="web mouse wheel")
@shared_help
def mouse_wheel(run: Context, browser: Browser, options: Scrolling | None = None) -> bool:
    """Turns the mouse wheel.

    Args:
        options: How many pixels to the right and down.
    """
    by = options or Scrolling()
    with browser.doing(run, "Scrolling failed") as page:
        page.mouse.wheel(by.delta_x, by.delta_y)
    return True


@action(Effect.EXTERNAL, title="Drag between positions", sentence="Drag from {start} to {target}", keywords="web drop")
@shared_help
def drag_and_drop_by_coordinates(
    run: Context, browser: Browser, start: Point, target: Point, steps: _Steps = 5, confirm: Confirm = None
) -> bool:
    """Drags with the left button.

    Args:
        start: Where to take hold, in pixels.
        target: Where to let go.
    """
    mouse = browser.page.mouse
    browser.dialogs.allow(confirm)
    with browser.sending(run, "Dragging failed"):
        mouse.move(start.x, start.y)
        mouse.down()
        mouse.move(target.x, target.y, steps=steps)
        mouse.up()
    return True


@action(
    Effect.EXTERNAL, title="Drag an element", sentence="Drag {sourceSelector} to {targetSelector}", keywords="web drop"
)
@shared_help
def drag_and_drop_by_elements(
    run: Context,
    browser: Browser,
    source_selector: Element,
    target_selector: Annotated[Element, Field(label="Onto")],
    selector_type: ElementKind = "css",
    steps: _Steps = 5,
    confirm: Confirm = None,
) -> bool:
    """Drags one element onto another.

    Args:
        source_selector: What to drag.
        target_selector: Where to drop it.
    """
    target = clickable(run, browser, target_selector, selector_type)
    source = clickable(run, browser, source_selector, selector_type)
    browser.dialogs.allow(confirm)
    with browser.sending(run, "Dragging failed"):
        source.drag_to(target, steps=steps)
    return True
