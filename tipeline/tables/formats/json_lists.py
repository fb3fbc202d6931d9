"""Tables in JSON."""

import json
import math
import re

from tipeline.sdk import Choice, Context, DataError, Question, Row, Value
from tipeline.tables.common import limits
from tipeline.tables.common.grid import Grid, listed
from tipeline.tables.common.names import columns_of
from tipeline.tables.formats.sheet_choice import ask_which

_SPACE = re.compile(r"\s*")
_HEADINGS = ("columns", "headers", "header", "fields")
_USUAL_LISTS = ("items", "data", "rows", "records", "results", "result", "value", "values")
_NEXT_PAGE = re.compile(r"(odata)?(has|is)?(next(page|link|cursor|recordsurl)?(token|url)?|more|truncated)")
_COUNT = re.compile(r"(odata)?count|total(count|results|size|items|records|rows|elements)")
_PAGING = {"page", "limit", "offset", "skip", "perpage", "pagesize", "startat"}


def parse_json(run: Context, name: str, text: str, key: str = "") -> Grid:
    """A list of objects or of lists, an object that holds such a list under `key`, or one object on each line."""
    if not (documents := _documents(name, text)):
        return Grid(name, [])  # Unlike [], it does not say that there are no rows.
    items = documents[0] if len(documents) == 1 else documents
    if isinstance(items, dict):
        items = _list_within(run, name, items, key)
    if _is_list_of(list, items) and items:
        limits.check_cells(name, len(items), max(map(len, items)))
        return Grid(name, [[_cell(value) for value in item] for item in items])
    if not _is_list_of(dict, items):
        raise DataError(f"{name} does not hold a table.", fix='Give a list of objects: [{"name": "Ann"}, …].')
    names = columns_of(items)
    limits.check_cells(name, len(items), len(names))
    rows = [[_cell(item.get(column)) for column in names] for item in items]
    return Grid(name, [list(names), *rows], "item", range(len(items) + 1))


def _documents(name: str, text: str) -> list[Value]:
    def to_object(pairs: list[tuple[str, Value]]) -> Row:
        row = dict(pairs)
        if len(row) < len(pairs) and (lost := next(((k, v) for k, v in pairs if v != row[k]), None)):
            values = " and ".join(json.dumps(value, ensure_ascii=False)[:40] for value in (lost[1], row[lost[0]]))
            raise DataError(
                f"An object in {name} has “{lost[0]}” twice, as {values}.", fix="Remove or rename one of the two."
            )
        return row

    decoder = json.JSONDecoder(object_pairs_hook=to_object, parse_constant=str, parse_float=_finite, strict=False)
    documents, text, position = [], text.rstrip(), 0
    try:
        while position < len(text):
            space = _SPACE.match(text, position)
            document, position = decoder.raw_decode(text, space.end() if space else position)
            documents.append(document)
    except json.JSONDecodeError as error:
        found = text[error.pos : error.pos + 20].partition("\n")[0]
        raise DataError(
            f"{name} is not valid JSON: line {error.lineno} " + (f"has “{found}”." if found else "ends too early."),
            cause=str(error),
            fix="Correct that place. JSON allows no comments, no text around it, and no comma before ] or }.",
        ) from error
    except (ValueError, RecursionError) as error:
        raise DataError(f"{name} is nested too deeply, or has too long a number, to be read as JSON.") from error
    return documents


def _finite(text: str) -> float | str:
    return number if math.isfinite(number := float(text)) else text


def _is_list_of(kind: type, value: Value) -> bool:
    return isinstance(value, list) and all(type(item) is kind for item in value)


def _list_within(run: Context, name: str, document: Row, key: str) -> Value:
    lists = _lists(document) or {
        f"{outer}.{inner}": items
        for outer, value in document.items()
        if isinstance(value, dict)
        for inner, items in _lists(value).items()
        if outer.lower() in _USUAL_LISTS or len(document) == 1
    }
    if key:
        if key not in lists:
            raise DataError(f"The tables in {name} are: {listed(list(lists)) or 'none'}.", fix="Name one as the Sheet.")
        return lists[key]
    filled = [title for title, items in lists.items() if items]
    # An empty list under a usual name is a result without rows, whatever stands beside it.
    usual = [title for title in lists if title.rpartition(".")[2].lower() in _USUAL_LISTS or len(document) == 1]
    likely = [title for title in lists if title in filled or title in usual]
    if not likely:
        return [] if lists and (0 in document.values() or len(lists) == len(document)) else [document]
    if len(likely) > 1:
        shown = {title: [list(item) for item in lists[title][:1]] for title in likely}
        return lists[ask_which(run, f"{name} has several lists. Which one is to be read?", shown)]
    if sign := _sign_of_more(document, len(lists[likely[0]])):
        message = f"{name} seems to hold only a part of the rows: it has {len(lists[likely[0]]):,}, and says {sign}."
        run.ask(Question("more rows", message, [Choice("read", "Read these rows", {"sheet": likely[0]})]))
    return lists[likely[0]]


def _lists(document: Row) -> dict[str, list[Value]]:
    """Rows that are lists get the headings that stand beside them."""
    lists = {key: value for key, value in document.items() if _is_list_of(dict, value) or _is_list_of(list, value)}
    for key in document.keys() & _HEADINGS:
        names = document[key] if isinstance(document[key], list) else []
        names = [name.get("name") if isinstance(name, dict) else name for name in names]
        for title, items in list(lists.items()):
            if items and _is_list_of(str, names) and _is_list_of(list, items) and len(items[0]) == len(names):
                lists[title] = [names, *items]
                lists.pop(key, None)
    return lists


def _sign_of_more(document: Row, count: int) -> str:
    """What shows that this is one page of a web service's longer answer."""
    beside = [document, *(value for value in document.values() if isinstance(value, dict))]
    facts = {re.sub("[^a-z]", "", key.lower()): (key, value) for place in beside for key, value in place.items()}
    for word, (key, value) in facts.items():
        is_count = _COUNT.fullmatch(word) or (word == "total" and facts.keys() & _PAGING)
        if is_count and type(value) is int and value > count:
            return f"“{key}: {value}”"
        if _NEXT_PAGE.fullmatch(word) and value:
            return f"“{key}”"
    return ""


def _cell(value: Value) -> Value:
    return "" if value is None else value
