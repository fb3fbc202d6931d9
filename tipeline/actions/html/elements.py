"""Picking elements out of a page."""

from typing import TYPE_CHECKING

from tipeline.connectors.html.page import Source, page_help, parsed, select, selector_help, text_of
from tipeline.sdk import Effect, Row, action
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_attribute_help = with_help(attribute="text, for what the element says, or the name of an attribute such as href.")


def _attribute(node: "LexborNode", name: str) -> str | None:
    if name == "text":
        return text_of(node)
    attributes = {key.lower(): value or "" for key, value in node.attributes.items()}
    return attributes.get(name.lower())


@action(Effect.PURE, title="Get an HTML element", sentence="Get the {attribute} of {selector} in {html}",
        result="text", keywords="scrape extract css")  # fmt: skip
@_attribute_help
@selector_help
@page_help
def get_element(html: Source, selector: str, attribute: str) -> str | None:
    """Gives the text or an attribute of the first element that matches, or nothing."""
    return next((_attribute(node, attribute) for node in select(parsed(html), selector)), None)


@action(Effect.PURE, title="Get HTML elements", sentence="Get the {attribute} of every {selector} in {html}",
        result="texts", keywords="scrape extract css all")  # fmt: skip
@_attribute_help
@selector_help
@page_help
def get_elements(html: Source, selector: str, attribute: str) -> list[str]:
    """Lists the text or an attribute of every element that matches. Empty ones are left out."""
    return [value for node in select(parsed(html), selector) if (value := _attribute(node, attribute))]


@action(Effect.PURE, title="Is the element in the HTML?", sentence="Is there a {selector} in {html}?", result="found",
        keywords="exists check css")  # fmt: skip
@selector_help
@page_help
def element_exists(html: Source, selector: str) -> bool:
    """Tells whether any element matches."""
    return bool(select(parsed(html), selector))


@action(Effect.PURE, title="Count HTML elements", sentence="Count {selector} in {html}", result="count",
        keywords="number css")  # fmt: skip
@selector_help
@page_help
def count_elements(html: Source, selector: str) -> int:
    """Gives the number of elements that match."""
    return len(select(parsed(html), selector))


@action(Effect.PURE, title="Get the links in HTML", sentence="Get the links in {html}", result="links",
        keywords="href address anchor scrape")  # fmt: skip
@page_help
def get_links(html: Source, selector: str = "a") -> list[Row]:
    """Lists links, each with its text and its href as the page writes it.

    Args:
        selector: A CSS selector for the links, or for the parts of the page that hold them.
    """
    links = {link.mem_id: link for node in select(parsed(html), selector or "a") for link in node.css("a[href]")}
    return [{"text": text_of(link), "href": _attribute(link, "href")} for link in links.values()]


@action(Effect.PURE, title="Extract fields from HTML", sentence="Extract {schema} from {html}", result="fields",
        keywords="scrape record css")  # fmt: skip
@page_help
def extract_data(html: Source, schema: dict[str, str]) -> Row:
    """Makes an object of texts from a page. A field whose selector matches nothing is empty.

    Args:
        schema: For each field, the CSS selector of its element: {title: h1, price: .price}.
    """
    page = parsed(html)
    return {field: next(map(text_of, select(page, selector)), "") for field, selector in schema.items()}


@action(Effect.PURE, title="Remove HTML elements", sentence="Remove {selector} from {html}", result="html",
        keywords="clean strip delete", encodes="html")  # fmt: skip
@selector_help
@page_help
def remove_elements(html: Source, selector: str) -> str:
    """Gives the whole page without the elements that match."""
    page = parsed(html)
    for node in reversed(select(page, selector)):
        if node.tag == "html":
            return ""
        node.decompose()
    return page.html or ""


@action(Effect.PURE, title="Get the HTML of an element", sentence="Get the HTML of {selector} in {html}",
        result="html", keywords="inner outer markup", encodes="html")  # fmt: skip
@selector_help
@page_help
def get_html(html: Source, selector: str, outer: bool = False) -> str | None:
    """Gives what is inside the first element that matches, as HTML, or nothing.

    Args:
        outer: Include the element's own tags.
    """
    return next(((node.html if outer else node.inner_html) or "" for node in select(parsed(html), selector)), None)


@action(Effect.PURE, title="Find HTML elements by text", sentence="Find {selector} with {text} in {html}",
        result="texts", keywords="search contains")  # fmt: skip
@selector_help
@page_help
def find_by_text(html: Source, selector: str, text: str) -> list[str]:
    """Lists the texts of the elements that match and contain some words.

    Args:
        text: The words. Capitals and small letters differ.
    """
    return [found for found in map(text_of, select(parsed(html), selector)) if text in found]
