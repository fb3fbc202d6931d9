"""What a page shows."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from tipeline.actions.html import tables
from tipeline.connectors.browser.elements import (
    Element,
    ElementKind,
    WaitFor,
    find,
    matches,
    named,
    only,
    shared_help,
    until_frames_are_there,
    waiting,
)
from tipeline.connectors.browser.frames import shown_text, steadily
from tipeline.connectors.browser.session import Browser
from tipeline.sdk import Context, Effect, Field, Row, Value, action, display

_Attribute: TypeAlias = Annotated[str, Field(label="What to read")]
_READ = """(element, name) => {
  const isField = element.matches("input, textarea, select");
  switch (name) {
    case "text": return (isField ? element.value : element.textContent).trim();
    case "exists": return true;
    case "enabled": return !element.matches(":disabled");
    case "visible": return element.checkVisibility({visibilityProperty: true});
    case "ordinal": return [...element.parentNode.children].indexOf(element);
    case "href": case "src": case "value": case "innerHTML": case "innerText":
      return element[name] ?? element.getAttribute(name);
    default: return element.getAttribute(name);
  }
}"""


@dataclass(frozen=True)
class ElementPart:
    selector: str
    selector_type: ElementKind = "css"
    attribute: _Attribute = "text"


@action(
    Effect.READS,
    title="Read from the page",
    sentence="Read the {attribute} of {selector}",
    result="text",
    everyday=True,
    keywords="web scrape get element",
)
@shared_help
def get_element(
    run: Context,
    browser: Browser,
    selector: Element,
    attribute: _Attribute = "text",
    selector_type: ElementKind = "css",
    wait_for: Annotated[WaitFor | None, Field(label="First wait for", advanced=True)] = None,
) -> Value:
    """Gives an element's text, or something else about it.

    Args:
        attribute: text, exists, visible, enabled, ordinal, innerHTML, innerText, or an attribute such as href.
    """
    with browser.doing(run, f"Reading {named(selector)} failed") as page:
        with waiting(run, browser, wait_for if wait_for and wait_for.type != "navigation" else None):
            page.wait_for_load_state()
        if attribute == "exists":
            until_frames_are_there(run, browser)
            return bool(matches(page, selector, selector_type))
        return find(run, browser, selector, selector_type).evaluate(_READ, attribute)


@action(
    Effect.READS,
    title="Read several elements",
    sentence="Read the {attribute} of each {selector}",
    result="texts",
    keywords="web scrape list all",
)
@shared_help
def get_elements(
    run: Context,
    browser: Browser,
    selector: Element,
    attribute: _Attribute = "text",
    selector_type: ElementKind = "css",
) -> list[str]:
    """Gives a list with the text of every element that matches now, less the empty ones.

    Args:
        attribute: text, or an attribute such as href.
    """
    with browser.doing(run, f"Reading {named(selector)} failed") as page:
        script = f"(all, name) => all.map(element => ({_READ})(element, name))"
        groups = steadily(
            lambda: [one.evaluate_all(script, attribute) for one in matches(page, selector, selector_type)]
        )
    return [text for group in groups for text in map(display, group) if text]


@action(
    Effect.READS,
    title="Read a list from the page",
    sentence="Read each {itemSelector}",
    result="rows",
    keywords="web scrape structured cards",
)
@shared_help
def extract_structured_data(
    run: Context,
    browser: Browser,
    item_selector: Element,
    field_selectors: Annotated[list[ElementPart], Field(label="Parts")],
    selector_type: ElementKind = "css",
) -> list[list[Value]]:
    """Gives, for each element that matches, a list of its parts. A part that is not there is empty.

    Args:
        item_selector: What repeats, such as a product's card.
        field_selectors: What to read inside each.
    """
    rows = []
    with browser.doing(run, f"Reading {named(item_selector)} failed") as page:
        items = [item for group in matches(page, item_selector, selector_type) for item in group.all()]
        for number, item in enumerate(items, 1):
            run.check()
            row = []
            for part in field_selectors:
                found = only(matches(item, part.selector, part.selector_type), part.selector, f"Entry {number}")
                row.append(found.evaluate(_READ, part.attribute) if found else None)
            rows.append(row)
    return rows


@action(
    Effect.READS,
    title="Read a table from the page",
    sentence="Read the table {selector}",
    result="rows",
    keywords="web scrape rows",
)
@shared_help
def get_table(
    run: Context, browser: Browser, selector: Element = "table", selector_type: ElementKind = "css"
) -> list[Row]:
    """Gives a table's rows, with the text of each cell under its column's heading."""
    with browser.doing(run, f"Reading {named(selector)} failed"):
        html = find(run, browser, selector, selector_type).evaluate(
            "element => (element.closest('table') ?? element).outerHTML"
        )
    rows: list[Row] = tables.table_to_json.function(run, html, "table")
    return rows


@action(
    Effect.READS, title="Is a box ticked?", sentence="See whether {selector} is ticked", result="ticked", keywords="web"
)
@shared_help
def get_check_state(run: Context, browser: Browser, selector: Element, selector_type: ElementKind = "css") -> bool:
    """Gives true or false."""
    with browser.doing(run, f"Reading {named(selector)} failed"):
        return find(run, browser, selector, selector_type).is_checked()


@action(
    Effect.READS,
    title="What is chosen in a list?",
    sentence="See what is chosen in {selector}",
    result="chosen",
    keywords="web select",
)
@shared_help
def get_select_state(
    run: Context, browser: Browser, selector: Element, selector_type: ElementKind = "css"
) -> list[str]:
    """Gives the values of the chosen options."""
    with browser.doing(run, f"Reading {named(selector)} failed"):
        return list(
            find(run, browser, selector, selector_type).evaluate("list => [...list.selectedOptions].map(o => o.value)")
        )


@action(
    Effect.READS,
    title="Does the page have it?",
    sentence="See whether the page does {mode} {value}",
    result="found",
    keywords="web check exists",
)
@shared_help
def contains(
    run: Context,
    browser: Browser,
    mode: Literal["contain-element", "not-contain-element", "contain-text", "not-contain-text"],
    value: str,
    selector_type: ElementKind = "css",
) -> bool:
    """Gives true or false, for the page as it is now. Its frames and its message boxes count too.

    Args:
        mode: What to look for, and whether it should be there.
        value: The text, or the element's selector.
    """
    with browser.doing(run, "Looking at the page failed") as page:
        until_frames_are_there(run, browser)
        if mode.endswith("text"):
            text = "\n".join([shown_text(page), *browser.dialogs.messages])
            there = " ".join(value.split()) in " ".join(text.split())
        else:
            there = bool(matches(page, value, selector_type))
    return there != mode.startswith("not")


@action(
    Effect.READS,
    title="Get the page's address",
    sentence="Get the page's address",
    result="address",
    keywords="web url",
)
@shared_help
def get_url(run: Context, browser: Browser) -> str:
    """Gives the address that the browser is at."""
    with browser.doing(run, "Reading the address failed") as page:
        return str(page.evaluate("location.href"))


@action(Effect.READS, title="Get the page's title", sentence="Get the page's title", result="title", keywords="web")
@shared_help
def get_page_title(run: Context, browser: Browser) -> str:
    """Gives the title that the tab shows."""
    with browser.doing(run, "Reading the title failed") as page:
        return page.title()


@action(Effect.READS, title="Get the page's HTML", sentence="Get the page's HTML", result="html", keywords="web source")
@shared_help
def source(run: Context, browser: Browser) -> str:
    """Gives the page as it is now, with what scripts have added."""
    with browser.doing(run, "Reading the page failed") as page:
        return page.content()


@action(
    Effect.READS, title="Read a page's meta tags", sentence="Read the meta tag {name}", result="values", keywords="web"
)
@shared_help
def metadata(run: Context, browser: Browser, name: str) -> list[str]:
    """Gives the content of each meta tag of that name.

    Args:
        name: Its name or property, such as description or og:title.
    """
    script = "(tags, name) => tags.filter(t => [t.name, t.getAttribute('property')].includes(name)).map(t => t.content)"
    with browser.doing(run, "Reading the page failed") as page:
        return list(page.locator("meta").evaluate_all(script, name))
