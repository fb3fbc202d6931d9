"""A parsed page, and the elements that a selector picks from it."""

import re
from itertools import accumulate
from typing import TYPE_CHECKING, Annotated, TypeAlias

from tipeline.sdk import DataError, Field, describe
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

MOST_CHARACTERS = 50_000_000
MOST_LEVELS = 10_000

# Not the `Html` type, which escapes inserted values: here the inserted value is the page itself.
Source: TypeAlias = Annotated[str, Field(label="HTML", editor="multiline")]

page_help = with_help(html="The text of the page.")
selector_help = with_help(selector="A CSS selector, such as h1, .price or #orders a.")

_BLOCK = re.compile(r"<(/?)(?:div|section|article|aside|blockquote|center|nav|main|header|footer|[uod]l)[\s>]", re.I)
_CONTAINS = re.compile(r""":contains\((?:"([^"]*)"|'([^']*)'|([^()]*))\)""")


def parsed(html: str) -> "LexborHTMLParser":
    from selectolax.lexbor import LexborHTMLParser

    if len(html) > MOST_CHARACTERS:
        raise DataError(f"The page is longer than the limit of {MOST_CHARACTERS:,} characters.")
    # The parser's time grows with the square of the depth, and it cannot be interrupted.
    if max(accumulate(-1 if closing else 1 for closing in _BLOCK.findall(html)), default=0) > MOST_LEVELS:
        raise DataError(f"The page is nested deeper than the limit of {MOST_LEVELS:,} levels.")
    return LexborHTMLParser(html.removeprefix("\ufeff"))


def select(page: "LexborHTMLParser", selector: str) -> list["LexborNode"]:
    from selectolax.lexbor import SelectolaxError

    query = _CONTAINS.sub(lambda found: ':lexbor-contains("{}")'.format("".join(found.groups(""))), selector)
    try:
        # An element comes once for each part of "a, b" that it matches.
        return list({node.mem_id: node for node in page.css(query)}.values())
    except SelectolaxError as error:
        raise DataError(
            f"The selector {describe(selector)} is not valid.", fix="Give a CSS selector, such as h1 or .price."
        ) from error


def text_of(node: "LexborNode") -> str:
    """Returns a node's text, with a line break for <br>, so that 1<br>2 does not read as 12."""
    return "".join(
        "\n" if part.tag == "br" else part.text_content or "" for part in node.traverse(include_text=True)
    ).strip()
