"""Text as JSON, web pages and web addresses need it."""

import html
import re
from typing import Annotated
from urllib.parse import parse_qs, quote, unquote, urlencode

from tipeline.actions.string.fields import Text, text_help
from tipeline.sdk import DataError, Effect, Field, Row, Value, action, describe, display, to_json

_UNESCAPED = "!*'()"


@action(Effect.PURE, title="Write as JSON", sentence="Write {value} as JSON", result="text",
        keywords="serialize encode", encodes="json")  # fmt: skip
def stringify(
    value: Value, pretty: bool = False, indent: Annotated[int, Field(minimum=0, maximum=10, advanced=True)] = 2
) -> str:
    """Turns any value into JSON text.

    Args:
        value: An object, a list or any other value.
        pretty: Spread it over lines, for people to read.
        indent: The spaces for each level, when it is spread over lines.
    """
    return to_json(value, indent if pretty else None)


@action(Effect.PURE, name="encodeHTMLEntities", title="Escape for HTML", sentence="Escape {string} for HTML",
        result="html", keywords="entities encode", encodes="html")  # fmt: skip
@text_help
def encode_html_entities(string: Text) -> str:
    """Makes text safe to put in a web page: < becomes &lt;."""
    return html.escape(string).replace("&#x27;", "&#39;")


@action(Effect.PURE, name="decodeHTMLEntities", title="Unescape HTML", sentence="Unescape the HTML in {string}",
        result="text", keywords="entities decode")  # fmt: skip
@text_help
def decode_html_entities(string: Text) -> str:
    """Turns codes such as &amp; and &euro; back into characters."""
    # Only complete codes: the &copy in ?a=1&copy=2 is part of an address.
    return re.sub(r"&#?\w{1,32};", lambda code: html.unescape(code[0]), string)


@action(Effect.PURE, name="encodeURIComponent", title="Escape for a web address",
        sentence="Escape {string} for a web address", result="text", keywords="url percent encode",
        encodes="url")  # fmt: skip
@text_help
def encode_uri_component(string: Text) -> str:
    """Makes text safe to put in a web address: a space becomes %20."""
    return quote(string, safe=_UNESCAPED)


@action(Effect.PURE, name="decodeURIComponent", title="Unescape a web address",
        sentence="Unescape the address part {string}", result="text", keywords="url percent decode")  # fmt: skip
@text_help
def decode_uri_component(string: Text) -> str:
    """Turns codes such as %20 back into characters."""
    malformed = DataError(
        f"There is an incomplete % code in {describe(string)}.", fix="A percent sign itself is written %25."
    )
    if re.search("%(?![0-9A-Fa-f]{2})", string):
        raise malformed
    try:
        return unquote(string, errors="strict")
    except UnicodeDecodeError as error:
        raise malformed from error


@action(Effect.PURE, title="Read a query string", sentence="Read the query {string}", result="query",
        keywords="url parameters")  # fmt: skip
@text_help
def parse_query_string(string: Text) -> Row:
    """Turns a=1&b=2, or a whole web address, into an object. A name that is repeated gives a list."""
    query = string.partition("#")[0].partition("?")[2] if re.match(r"\?|https?://", string) else string
    return {
        name: found if len(found) > 1 else found[0] for name, found in parse_qs(query, keep_blank_values=True).items()
    }


@action(Effect.PURE, title="Write a query string", sentence="Write {object} as a query", result="query",
        keywords="url parameters", encodes="url")  # fmt: skip
def stringify_query_object(object: Row) -> str:
    """Turns an object into a=1&b=2, for a web address.

    Args:
        object: The names and values. A list repeats its name.
    """
    pairs = [
        (name, display(item))
        for name, value in object.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    return urlencode(pairs, safe=_UNESCAPED, quote_via=quote)
