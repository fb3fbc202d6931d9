"""Finds all names that a template can read. `Compiled.references` has only the names that must exist."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from liquid import RenderContext
from liquid.ast import Node
from liquid.builtin.expressions import Path
from liquid.expression import Expression

from tipeline.workflow.templates import syntax
from tipeline.workflow.templates.compiled import Reference


class Reads(NamedTuple):
    paths: list[Reference]
    """The paths read. A path ends before any part that is looked up: `prices[code].net` gives `prices` and `code`."""
    own: set[str]
    """The names that the template's tags set. Before the tag, such a name is still read from outside."""


def reads_of(text: str) -> Reads:
    template = syntax.parse(text, False, [])
    context, found = RenderContext(template), Reads([], set())

    def visit(nodes: Iterable[Node]) -> None:
        for node in nodes:
            found.own.update(syntax.unguarded(name) for name in (*node.template_scope(), *node.block_scope()))
            found.paths.extend(path for expression in node.expressions() for path in _paths(expression))
            visit(node.children(context))

    visit(template.nodes)
    return found


def _paths(expression: Expression) -> Iterator[Reference]:
    if isinstance(expression, Path):
        yield tuple(map(syntax.unguarded, takewhile(lambda part: isinstance(part, str | int), expression.path)))
    for child in expression.children():
        yield from _paths(child)
