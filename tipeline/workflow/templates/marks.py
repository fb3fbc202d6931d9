"""Tracks, through a template's filters and tags, which text was typed, which is a value, and which is encoded."""

import html
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from liquid.builtin.expressions import FilteredExpression, StringLiteral
from liquid.expression import Expression
from liquid.output import LimitedStringIO

from tipeline.sdk import Value, arithmetic, display, to_integer, to_list
from tipeline.sdk.quoting import Filled, Part, side_by_side
from tipeline.sdk.quoting.markup import escaped
from tipeline.workflow.templates.compiled import ENCODERS

_Filter: TypeAlias = Callable[..., Any]

_TRIMMERS = ("strip", "lstrip", "rstrip", "strip_newlines", "squish")
_EDITORS = ("append", "prepend", "upcase", "downcase", "capitalize", "truncate", "truncatewords")


class MarkedOutput(LimitedStringIO):
    """An output buffer for Liquid that keeps each part's marks. What tags write by themselves counts as typed."""

    def __init__(self, limit: int) -> None:
        super().__init__(limit, newline="")
        self._parts: list[Part] = []

    def write(self, text: str, /) -> int:
        self._parts += Filled.of(text).parts
        return super().write(text)

    def getvalue(self) -> Filled:
        return Filled(self._parts)


def printed(value: Value) -> Filled:
    """What {{ value }} puts into a text."""
    return value if isinstance(value, Filled) else Filled([Part(display(value), value=value)])


def mark_literals(expression: Expression) -> None:
    """Marks string literals between braces. They count as part of a value, but in HTML as the author's markup."""
    if isinstance(expression, FilteredExpression):
        for operand in (expression.left, *(given.value for used in expression.filters or () for given in used.args)):
            if isinstance(operand, StringLiteral):
                operand.value = Filled(
                    [Part(operand.value, html=operand.value, pieces=(Part(operand.value, typed=True),))]
                )
            else:
                mark_literals(operand)


def marking(filters: Mapping[str, _Filter]) -> dict[str, _Filter]:
    """Returns the filters that set or pass on marks. Any other filter gives a plain value."""
    escape_js = filters["escapejs"]
    editors = [name for name in filters if name in (*_TRIMMERS, *_EDITORS) or name.startswith(("replace", "remove"))]
    return {
        **{name: _marked(name, filters[name]) for name in (*ENCODERS, *editors, "newline_to_br", "join")},
        **{name: _formatting(name, filters[name]) for name in ("number", "money")},
        "escapejs": lambda value: Filled([Part(escape_js(display(value)), encoded="script")]),
        "safe": lambda value: Filled([Part(display(value), typed=True)]),
    }


def _formatting(name: str, function: _Filter) -> _Filter:
    """Wraps `number` or `money` to keep the number behind the text, so that unquoted 1,234.50 is a number in JSON."""

    def apply(value: Value, *arguments: Value, **named: Value) -> Value:
        text = function(value, *arguments, **named)
        first = arguments[0] if arguments else named.get("digits", named.get("currency"))
        if name == "money" and first:
            return text
        digits = 2 if name == "money" else 20 if first is None else min(max(to_integer(first), 0), 20)
        return Filled([Part(text, value=arithmetic.rounded(value, digits))])

    return apply


def _marked(name: str, function: _Filter) -> _Filter:
    def apply(value: Value, *arguments: Value, **named: Value) -> Filled:
        text = str(function(value, *arguments, **named))
        if name in ENCODERS:
            markup = escaped(Part(html.unescape(text))) if ENCODERS[name] == "html" else None
            return Filled([Part(text, encoded=ENCODERS[name], html=markup)])
        if name == "join":
            separator = _html(arguments[0]) if arguments else " "
            cells = _as_cells(to_list(value), display(arguments[0])) if arguments else ()
            return Filled([Part(text, html=separator.join(map(_html, to_list(value))), pieces=cells)])
        given = printed(value).parts
        is_marked = len(given) == 1 and (given[0].encoded or given[0].typed)
        if (
            is_marked
            and not (given[0].encoded == "csv" and name in ("append", "prepend"))
            and all(map(_is_authors, arguments))
        ):
            markup = _html_after(name, function, value, arguments) if name == "newline_to_br" else None
            return Filled([replace(given[0], text=text, html=markup)])
        joined = {"append": (value, *arguments), "prepend": (*arguments, value)}.get(name, ())
        pieces = tuple(piece for each in joined for part in printed(each).parts for piece in part.pieces or (part,))
        return Filled([Part(text, html=_html_after(name, function, value, arguments), pieces=pieces)])

    return apply


def _as_cells(items: list[Value], separator: str) -> tuple[Part, ...]:
    return side_by_side(list(map(display, items)), separator).parts if separator.strip(" ") in (",", ";", "\t") else ()


def _html_after(name: str, function: _Filter, value: Value, arguments: tuple[Value, ...]) -> str | None:
    if name in ("append", "prepend", *_TRIMMERS):
        return str(function(_html(value), *map(_html, arguments)))
    if name == "newline_to_br":
        return re.sub(r"\r?\n", "<br />\n", _html(value))
    if name == "replace" and len(arguments) == 2 and display(arguments[0]):
        return _html(arguments[1]).join(_html(str(piece)) for piece in str(display(value)).split(display(arguments[0])))
    return None


def _html(value: Value) -> str:
    return "".join(map(escaped, printed(value).parts))


def _is_authors(argument: Value) -> bool:
    return not isinstance(argument, str) or (isinstance(argument, Filled) and _html(argument) == argument)
