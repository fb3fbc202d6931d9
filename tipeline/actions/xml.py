"""XML, and the news feeds that are written in it."""

from collections import defaultdict
from typing import Annotated, NoReturn, TypeAlias
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from tipeline.actions._shared.decoding import guessed
from tipeline.sdk import DataError, Effect, Field, Row, Value, action

MOST_LEVELS = 100

_Source: TypeAlias = Annotated[str, Field(label="XML", editor="multiline")]


@action(Effect.PURE, title="Read XML text", sentence="Read {xml} as XML", result="data", keywords="parse json convert")
def parse(
    xml: _Source, ignore_attributes: bool = False, keep_text: bool = False, lists: list[str] | None = None
) -> Row:
    """Turns XML into an object.

    An attribute's name starts with @_, text beside attributes or elements is under #text, and an element that is
    repeated gives a list.

    Args:
        xml: The XML text.
        ignore_attributes: Leave the attributes out.
        keep_text: Give every value as text. Otherwise plain numbers, true and false are converted, but not 007.
        lists: Elements that give a list even when there is only one, such as the lines of an invoice.
    """

    def value(element: Element) -> Value:
        pieces = (element.text, *(child.tail for child in element))
        text = " ".join(filter(None, (piece.strip() for piece in pieces if piece)))
        content = text if keep_text or element.tag in codes else guessed(text)
        children: dict[str, list[Value]] = {}
        for child in element:
            children.setdefault(child.tag, []).append(value(child))
        parts = {tag: each if len(each) > 1 or tag in (lists or ()) else each[0] for tag, each in children.items()}
        if not ignore_attributes:
            parts |= {f"@_{name}": given for name, given in element.items()}
        return parts | ({"#text": content} if text else {}) if parts else content

    root = _tree(xml)
    codes = _tags_of_codes(root)
    return {root.tag: value(root)}


def _tags_of_codes(root: Element) -> set[str]:
    """Where 1.1 and 1.10 both occur, they are positions or versions, which as numbers would be the same."""
    spellings: dict[tuple[str, Value], set[str]] = defaultdict(set)
    for element in root.iter():
        if "." in (text := (element.text or "").strip()):
            spellings[element.tag, guessed(text)].add(text)
    return {tag for (tag, _), texts in spellings.items() if len(texts) > 1}


@action(Effect.PURE, title="Read a news feed", sentence="Read {xml} as a news feed", result="feed",
        keywords="rss atom blog articles")  # fmt: skip
def parse_feed(xml: _Source) -> Row:
    """Gives a feed's title, link, description and items. An item also has a pubDate and a guid.

    Args:
        xml: The text of an RSS or Atom feed.
    """
    root = _tree(xml)
    channel = root if root.tag == "feed" else root.find("channel")
    if channel is None:
        raise DataError(f"This is not an RSS or Atom feed: it starts with <{root.tag}>.", fix="Check its address.")
    items = [
        _heading(item)
        | {"pubDate": _text(item, "pubDate", "published", "updated", "dc:date"), "guid": _text(item, "guid", "id")}
        for item in root.iter("entry" if root.tag == "feed" else "item")
    ]
    return _heading(channel) | {"items": items}


def _heading(element: Element) -> Row:
    links = (link.get("href", "") for link in element.iterfind("link") if link.get("rel", "alternate") == "alternate")
    return {
        "title": _text(element, "title"),
        "link": _text(element, "link") or next(links, ""),
        "description": _text(element, "description", "subtitle", "summary", "content", "content:encoded"),
    }


def _text(element: Element, *tags: str) -> str:
    """What is inside the first of the tags that is filled."""
    found = (child for tag in tags for child in element if child.tag == tag)
    texts = ((child.text or "") + "".join(tostring(part, encoding="unicode") for part in child) for child in found)
    return next(filter(None, map(str.strip, texts)), "")


def _tree(xml: str) -> Element:
    """Names keep their prefixes as they are written, which ElementTree's own parser does not offer."""
    parser, builder, depth = expat.ParserCreate(), TreeBuilder(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MOST_LEVELS:
            raise DataError(f"The XML is nested deeper than the limit of {MOST_LEVELS} levels.")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_entity(name: str, *_: object) -> NoReturn:
        raise DataError(
            f"The XML uses an entity of its own, &{name};, which is not read.",
            cause="Entities can pull in other files, or grow without end.",
            fix="Replace it by the text that it stands for.",
        )

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    text = xml.lstrip("\ufeff \t\r\n")
    try:
        parser.Parse(text, True)
    except UnicodeEncodeError as error:
        raise DataError("The text is not valid XML: it has half of a character in it.") from error
    except expat.ExpatError as error:
        line = error.lineno + xml.count("\n", 0, len(xml) - len(text))
        raise DataError(
            f"The text is not valid XML: {expat.ErrorString(error.code)} on line {line}.", fix="Correct the text."
        ) from error
    return builder.close()
