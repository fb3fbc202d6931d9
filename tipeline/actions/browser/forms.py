"""Filling in a page and clicking on it."""

from typing import Annotated

from tipeline.connectors.browser.dialogs import Confirm, effect_of_confirming
from tipeline.connectors.browser.elements import (
    Element,
    ElementKind,
    WaitFor,
    clickable,
    find,
    guard_password,
    named,
    shared_help,
    waiting,
)
from tipeline.connectors.browser.session import Browser
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    InputFile,
    StepError,
    Value,
    action,
    choices_hint,
    plain,
)


@action(
    Effect.EXTERNAL,
    title="Click on the page",
    sentence="Click {selector}",
    everyday=True,
    keywords="web button link submit",
)
@shared_help
def click_element(
    run: Context,
    browser: Browser,
    selector: Element,
    selector_type: ElementKind = "css",
    wait_for: Annotated[WaitFor | None, Field(label="Then wait for", advanced=True)] = None,
    confirm: Confirm = None,
    answer: Annotated[str | None, Field(label="Type into its box", advanced=True)] = None,
) -> bool:
    """Clicks an element, once it can be clicked.

    Args:
        answer: What to type where the page's question has a box for it. Otherwise the box keeps what it holds.
    """
    element = clickable(run, browser, selector, selector_type)
    browser.dialogs.allow(confirm, answer)
    with browser.sending(run, f"After clicking {named(selector)}, the page failed"), waiting(run, browser, wait_for):
        element.click()
    return True


@action(
    effect_of_confirming,
    title="Type into a field",
    sentence="Type {text} into {selector}",
    everyday=True,
    keywords="web fill enter form input",
)
@shared_help
def type_in_element(
    run: Context,
    browser: Browser,
    selector: Element,
    text: str,
    selector_type: ElementKind = "css",
    confirm: Confirm = None,
) -> bool:
    """Replaces what a field holds. It never presses Enter. A password is kept out of records and exports.

    Args:
        text: What to type.
    """
    browser.dialogs.allow(confirm)
    with browser.doing(run, f"Typing into {named(selector)} failed"):
        field = find(run, browser, selector, selector_type)
        guard_password(run, browser, text, field)
        field.fill(text)
        limit = field.get_attribute("maxlength") or ""
        if limit.isdigit() and len(text) > int(limit):
            raise DataError(f"{named(selector)} takes {limit} characters, not {len(text)}.", fix="Shorten the text.")
    return True


@action(
    effect_of_confirming,
    title="Tick a box",
    sentence="Set {selector} to {checked}",
    keywords="web checkbox radio check",
)
@shared_help
def set_check_state(
    run: Context,
    browser: Browser,
    selector: Element,
    checked: bool,
    selector_type: ElementKind = "css",
    confirm: Confirm = None,
) -> bool:
    """Ticks or unticks a box, or picks a radio button.

    Args:
        checked: Whether it is to be ticked.
    """
    browser.dialogs.allow(confirm)
    with browser.doing(run, f"{named(selector)} could not be set"):
        find(run, browser, selector, selector_type).set_checked(checked)
    return True


@action(
    effect_of_confirming,
    title="Choose from a list",
    sentence="Choose {value} in {selector}",
    keywords="web select dropdown",
)
@shared_help
def set_select_state(
    run: Context,
    browser: Browser,
    selector: Element,
    value: list[str],
    selector_type: ElementKind = "css",
    confirm: Confirm = None,
) -> bool:
    """Chooses in a drop-down list.

    Args:
        value: An option's value or text; several for a list that allows it.
    """
    browser.dialogs.allow(confirm)
    with browser.doing(run, f"Choosing in {named(selector)} failed"):
        field = find(run, browser, selector, selector_type)
        try:
            with browser.doing(run, f"Choosing in {named(selector)} failed"):
                field.select_option(value)
        except StepError:
            options = field.evaluate("list => [...list.options ?? []].map(option => [option.value, option.label])")
            for wanted in value if options else ():
                if not any(wanted in option for option in options):
                    hint = choices_hint(wanted, (label for _, label in options))
                    raise DataError(f"{named(selector)} has no “{wanted}”. {hint}", fix="Correct the value.") from None
            raise
    return True


@action(
    effect_of_confirming,
    title="Attach files on the page",
    sentence="Attach {filePaths} to {selector}",
    keywords="web upload",
)
@shared_help
def upload_file(
    run: Context,
    browser: Browser,
    selector: Element,
    file_paths: Annotated[list[InputFile], Field(label="Files")],
    selector_type: ElementKind = "css",
    confirm: Confirm = None,
) -> bool:
    """Chooses files in a page's file field.

    Args:
        file_paths: The files.
    """
    files = [run.files.readable(path) for path in file_paths]
    browser.dialogs.allow(confirm)
    with browser.doing(run, f"Attaching to {named(selector)} failed"):
        find(run, browser, selector, selector_type).set_input_files(files)
    return True


@action(Effect.SESSION, title="Focus a field", sentence="Put the cursor into {selector}", keywords="web select")
@shared_help
def focus_element(run: Context, browser: Browser, selector: Element, selector_type: ElementKind = "css") -> bool:
    """Makes an element the one that keys go to."""
    with browser.doing(run, f"{named(selector)} could not be focused"):
        find(run, browser, selector, selector_type).focus()
    return True


@action(
    Effect.EXTERNAL,
    title="Run JavaScript on the page",
    sentence="Run a script on the page",
    result="result",
    keywords="web evaluate",
)
@shared_help
def run_java_script(
    run: Context,
    browser: Browser,
    script: Annotated[str, Field(editor="multiline", literal=True)],
    context: Value = None,
    confirm: Confirm = None,
) -> Value:
    """Runs the body of a function in the page, and gives what it returns.

    Args:
        script: It may use await and return. Values reach it through `context`, never by a template.
        context: A value that the script sees as `context`.
    """
    browser.dialogs.allow(confirm)
    with browser.sending(run, "The script failed") as page:
        return plain(page.evaluate(f"async context => {{\n{script}\n}}", plain(context)))
