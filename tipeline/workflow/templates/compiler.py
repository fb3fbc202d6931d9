"""Turns a parameter's value, with templates at any depth, into a function of the variables."""

import re
from functools import lru_cache, partial

from liquid.builtin import expressions
from liquid.builtin.content import ContentNode
from liquid.builtin.expressions.filtered import Filter
from liquid.builtin.expressions.primitive import Literal, Nil, RangeLiteral
from liquid.builtin.output import OutputNode
from liquid.exceptions import LiquidError
from liquid.expression import Expression

from tipeline.sdk import Value, display
from tipeline.workflow.templates import syntax
from tipeline.workflow.templates.compiled import Compiled, Evaluate, Reference, TemplateSyntaxError, has_template
from tipeline.workflow.templates.lookup import Names, UnknownName, follow

_TYPED = re.compile(r"\{=((?:(?!=\}).)*)=\}", re.DOTALL)
_VARIABLE = re.compile(r"\s*\{=\s*([\w-]+)\s*=\}\s*")


def compile_value(value: Value, *, html: bool = False) -> Compiled:
    references: list[Reference] = []
    evaluate = _value(value, html, references)
    bare = _VARIABLE.fullmatch(value) if isinstance(value, str) and references else None
    return Compiled(evaluate, tuple(references), value, bare.group(1) if bare else None)


def render(template: str, data: Names, *, html: bool = False) -> str:
    """Fill in a template that is only known while the workflow runs."""
    return display(_cached(template, html)(data))


@lru_cache(maxsize=64)
def _cached(template: str, html: bool) -> Evaluate:
    return _text(template, html, [])


def _value(value: Value, html: bool, references: list[Reference]) -> Evaluate:
    if not has_template(value):
        return lambda _: value
    if isinstance(value, list):
        items = [_value(item, html, references) for item in value]
        return lambda names: [item(names) for item in items]
    if isinstance(value, dict):
        parts = [(key, _value(item, html, references)) for key, item in value.items()]
        return lambda names: {key: part(names) for key, part in parts}
    if typed := _TYPED.fullmatch(value.strip()):
        nodes = syntax.parse(f"{{{{ {typed.group(1).strip()} }}}}", False, references).nodes
        if len(nodes) != 1 or not isinstance(nodes[0], OutputNode):
            raise TemplateSyntaxError(f"“{value}” should hold one value, such as {{= row.amount =}}.")
        return compile_expression(nodes[0].expression)
    if "=}" in value.partition("{=")[2]:
        raise TemplateSyntaxError("{= … =} must be the whole value. Inside other text, write {{ … }}.")
    return _text(value, html, references)


def _text(text: str, html: bool, references: list[Reference]) -> Evaluate:
    template = syntax.parse(text, html, references)
    parts: list[str | Evaluate] = []
    for node in template.nodes:
        if html or not isinstance(node, ContentNode | OutputNode):
            return partial(syntax.render_tags, template)
        parts.append(node.text if isinstance(node, ContentNode) else compile_expression(node.expression))
    return lambda names: "".join([part if isinstance(part, str) else display(part(names)) for part in parts])


def compile_expression(expression: Expression) -> Evaluate:
    """A function that gives what Liquid would, several times faster, since every step of a loop calls it."""
    if isinstance(expression, expressions.FilteredExpression):
        evaluate = compile_expression(expression.left)
        for used in expression.filters or ():
            evaluate = _filtered(evaluate, used)
        return evaluate
    if isinstance(expression, expressions.Path):
        return _optional(_path(expression)) if syntax.is_optional(expression) else _path(expression)
    if isinstance(expression, RangeLiteral):
        start, stop = compile_expression(expression.start), compile_expression(expression.stop)
        return lambda names: syntax.numbers_between(start(names), stop(names))
    constant = expression.value if isinstance(expression, Literal) else None if isinstance(expression, Nil) else ""
    return lambda _: constant


def _path(path: expressions.Path) -> Evaluate:
    segments = [
        compile_expression(part) if isinstance(part, expressions.Path) else syntax.unguarded(part) for part in path.path
    ]
    if any(map(callable, segments)):
        return lambda names: follow(names, [part(names) if callable(part) else part for part in segments])
    return lambda names: follow(names, segments)


def _optional(evaluate: Evaluate) -> Evaluate:
    def or_null(names: Names) -> Value:
        try:
            return evaluate(names)
        except UnknownName:
            return None

    return or_null


def _filtered(left: Evaluate, used: Filter) -> Evaluate:
    function = syntax.dialect().filters[used.name]
    keywords = [argument for argument in used.args if isinstance(argument, expressions.KeywordArgument)]
    positional = [compile_expression(argument.value) for argument in used.args if argument not in keywords]
    named = {argument.name: compile_expression(argument.value) for argument in keywords}

    def apply(names: Names) -> Value:
        arguments = [left(names), *[argument(names) for argument in positional]]
        try:
            return function(*arguments, **{name: argument(names) for name, argument in named.items()})
        except (LiquidError, TypeError, ValueError, OverflowError) as error:
            raise syntax.failure_of(error, f"The filter {used.name}") from error

    return apply
