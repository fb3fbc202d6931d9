"""Turns a parameter's value, with templates at any depth, into a function of the variables."""

import re
import typing
from functools import lru_cache, partial

from liquid.builtin import expressions
from liquid.builtin.content import ContentNode
from liquid.builtin.expressions.filtered import Filter
from liquid.builtin.expressions.primitive import Literal, Nil, RangeLiteral
from liquid.builtin.output import OutputNode
from liquid.exceptions import LiquidError
from liquid.expression import Expression

from tipeline.sdk import DataError, Value, display
from tipeline.sdk.arithmetic import for_reader
from tipeline.sdk.parameters import Parameter
from tipeline.sdk.quoting import Filled, Language, Part, language_of, may_be_path, outline_of, quoted
from tipeline.sdk.row_checks import row_checks
from tipeline.workflow.templates import marks, syntax
from tipeline.workflow.templates.compiled import Compiled, Evaluate, Prose, Reference, TemplateSyntaxError, has_template
from tipeline.workflow.templates.lookup import Names, UnknownName, follow
from tipeline.workflow.templates.products import FirstFactor

_TYPED = re.compile(r"\{=((?:(?!=\}).)*)=\}", re.DOTALL)
_VARIABLE = re.compile(r"\s*\{=\s*([\w-]+)\s*=\}\s*")
# As in: base | append: "/find?name=" | append: name
_APPENDED_QUERY = re.compile(r"""\s*\{[{=]([^{}]*?\?[\w.\[\]$-]+=[^\s"'{}]*["']\s*\|\s*append:[^{}]*?)[}=]\}\s*""")

_Quoting: typing.TypeAlias = Language | typing.Literal["own", "path"] | None


def compile_value(value: Value, parameter: Parameter | None = None) -> Compiled:
    references: list[Reference] = []
    evaluate = _value(value, parameter, references)
    bare = _VARIABLE.fullmatch(value) if isinstance(value, str) and references else None
    quotes = isinstance(value, str) and not _TYPED.fullmatch(value.strip()) and bool(_quoting(value, parameter))
    return Compiled(evaluate, tuple(references), value, bare.group(1) if bare else None, quotes)


def compile_prose(text: str, parameter: Parameter, prose: Prose) -> Evaluate | None:
    """Compiles a text for people to read. Returns None if the text is data, such as JSON or a single value."""
    quoting = _quoting(text, parameter)
    return None if "{=" in text or quoting in ("json", "url") else _text(text, quoting, [], prose)


def render(template: str, data: Names, *, html: bool | None = False) -> str:
    """Fill in a template that is only known while the workflow runs."""
    checks = row_checks()
    return display(_cached(template, html, "mail" if checks and checks.writes_mail else None)(data))


@lru_cache(maxsize=64)
def _cached(template: str, html: bool | None, prose: Prose) -> Evaluate:
    return _text(template, language_of(outline_of(template)) if html is None else "html" if html else None, [], prose)


def _quoting(text: str, parameter: Parameter | None) -> _Quoting:
    if parameter is None:
        return None
    if parameter.details.quoting == "detected":
        return language_of(outline := outline_of(text)) or ("path" if may_be_path(outline) else None)
    if parameter.editor in ("list", "mapping", "table", "options") and language_of(outline_of(text)) == "json":
        return "json"
    return parameter.details.quoting


def _value(value: Value, parameter: Parameter | None, references: list[Reference]) -> Evaluate:
    if not has_template(value):
        return lambda _: value
    if isinstance(value, list):
        items = [_value(item, parameter and parameter.item, references) for item in value]
        return lambda names: [item(names) for item in items]
    if isinstance(value, dict):
        options, each = (parameter.options or {}, parameter.item) if parameter else ({}, None)
        parts = [(key, _value(item, options.get(key, each), references)) for key, item in value.items()]
        return lambda names: {key: part(names) for key, part in parts}
    if parameter and parameter.details.quoting in ("own", "detected") and (query := _APPENDED_QUERY.fullmatch(value)):
        return _text(f"{{{{{query[1]}}}}}", "url", references)
    if typed := _TYPED.fullmatch(value.strip()):
        nodes = syntax.parse(f"{{{{ {typed.group(1).strip()} }}}}", False, references).nodes
        if len(nodes) != 1 or not isinstance(nodes[0], OutputNode):
            raise TemplateSyntaxError(f"“{value}” should hold one value, such as {{= row.amount =}}.")
        return compile_expression(nodes[0].expression)
    if "=}" in value.partition("{=")[2]:
        raise TemplateSyntaxError("{= … =} must be the whole value. Inside other text, write {{ … }}.")
    return _text(value, _quoting(value, parameter), references)


def _text(text: str, quoting: _Quoting, references: list[Reference], prose: Prose = None) -> Evaluate:
    template = syntax.parse(text, marked := quoting is not None, references, prose)
    evaluate: Evaluate = partial(syntax.render_tags, template)
    if prose != "mail" and all(isinstance(node, ContentNode | OutputNode) for node in template.nodes):
        pieces = [
            compile_expression(node.expression, marked=marked) if isinstance(node, OutputNode) else str(node)
            for node in template.nodes
        ]
        evaluate = partial(_with_parts if marked else _joined, pieces)
    if quoting is None or quoting == "own":
        return evaluate
    return lambda names: quoted(evaluate(names), None if quoting == "path" else quoting)


def _joined(pieces: list[str | Evaluate], names: Names) -> str:
    return "".join([piece if isinstance(piece, str) else display(piece(names)) for piece in pieces])


def _with_parts(pieces: list[str | Evaluate], names: Names) -> Filled:
    parts: list[Part] = []
    for piece in pieces:
        parts += [Part(piece, typed=True)] if isinstance(piece, str) else marks.printed(piece(names)).parts
    return Filled(parts)


def compile_expression(expression: Expression, *, marked: bool = False) -> Evaluate:
    """Returns a function that evaluates an expression as Liquid would, but several times faster, for use in loops."""
    if isinstance(expression, expressions.FilteredExpression):
        evaluate = compile_expression(expression.left)
        for at, used in enumerate(expression.filters or ()):
            evaluate = _filtered(evaluate, None if at else expression.left, used, marked=marked)
        return evaluate
    if isinstance(expression, expressions.Path):
        return _optional(_path(expression)) if syntax.is_optional(expression) else _path(expression)
    if isinstance(expression, FirstFactor):
        return _first_factor(expression)
    if isinstance(expression, syntax.Readable):
        plain = compile_expression(expression.plain, marked=marked)
        return lambda names: for_reader(plain(names))
    if isinstance(expression, RangeLiteral):
        start, stop = compile_expression(expression.start), compile_expression(expression.stop)
        return lambda names: syntax.numbers_between(start(names), stop(names))
    constant = expression.value if isinstance(expression, Literal) else None if isinstance(expression, Nil) else ""
    return lambda _: constant


def _first_factor(first: FirstFactor) -> Evaluate:
    plain, factors = compile_expression(first.plain), [compile_expression(each) for each in first.factors]
    rows = [compile_expression(each) for each in first.rows]

    def evaluate(names: Names) -> Value:
        first.confirm([factor(names) for factor in factors], [row(names) for row in rows])
        return plain(names)

    return evaluate


def _path(path: expressions.Path) -> Evaluate:
    segments = [
        compile_expression(part) if isinstance(part, expressions.Path) else syntax.unguarded(part) for part in path.path
    ]
    if keys := {depth for depth, part in enumerate(segments) if callable(part)}:
        return lambda names: follow(names, [part(names) if callable(part) else part for part in segments], keys)
    return lambda names: follow(names, segments)


def _optional(evaluate: Evaluate) -> Evaluate:
    def or_null(names: Names) -> Value:
        try:
            return evaluate(names)
        except UnknownName:
            return None

    return or_null


def _filtered(left: Evaluate, source: Expression | None, used: Filter, *, marked: bool) -> Evaluate:
    function = syntax.dialect(marked).filters[used.name]
    keywords = [argument for argument in used.args if isinstance(argument, expressions.KeywordArgument)]
    positional = [
        compile_expression(argument.value, marked=marked) for argument in used.args if argument not in keywords
    ]
    named = {argument.name: compile_expression(argument.value) for argument in keywords}

    def apply(names: Names) -> Value:
        arguments = [left(names), *[argument(names) for argument in positional]]
        try:
            return function(*arguments, **{name: argument(names) for name, argument in named.items()})
        except (LiquidError, TypeError, ValueError, OverflowError) as error:
            raise syntax.failure_of(error, f"The filter {used.name}") from error
        except DataError as error:
            given = zip([getattr(source, "plain", source), *(one.value for one in used.args)], arguments, strict=False)
            empty = (path for path, value in given if value in (None, "") and isinstance(path, expressions.Path))
            if error.code == "not_a_number" and (path := next(empty, None)):
                error.cause = f"“{syntax.unguarded(path.path[-1])}” has no value. A look-up may have found nothing."
            raise

    return apply
