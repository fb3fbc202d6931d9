"""A formula that multiplies named values has their units checked."""

from collections.abc import Iterator

from liquid import RenderContext
from liquid.builtin import expressions
from liquid.expression import Expression

from tipeline.sdk import Value
from tipeline.sdk.row_checks import row_checks


class FirstFactor(Expression):
    """The value at the start of `row.Miles | times: row.Rate`, which also knows the other factors."""

    __slots__ = ("constants", "factors", "is_divided_by_100", "names", "plain", "rows")

    def __init__(
        self,
        plain: Expression,
        factors: dict[str, expressions.Path],
        constants: list[float],
        *,
        is_divided_by_100: bool,
    ) -> None:
        super().__init__(plain.token)
        self.plain, self.names, self.factors, self.constants = plain, list(factors), list(factors.values()), constants
        self.is_divided_by_100 = is_divided_by_100
        cells = (path for path in self.factors if len(path.path) > 1 and not str(path.path[0]).startswith("_"))
        rows = (type(path)(path.token, path.path[:-1]) for path in cells)
        self.rows = list({str(row): row for row in rows}.values())
        """The rows that the factors are cells of. `_global` is none: to evaluate it would read every global."""

    def evaluate(self, context: RenderContext) -> object:
        self.confirm(*([each.evaluate(context) for each in paths] for paths in (self.factors, self.rows)))
        return self.plain.evaluate(context)

    def confirm(self, values: list[Value], rows: list[Value]) -> None:
        if checks := row_checks():
            factors = list(zip(self.names, values, strict=True))
            checks.confirm_product(factors, self.constants, rows)
            if self.is_divided_by_100:
                checks.confirm_percentages(factors)

    def children(self) -> list[Expression]:
        return [self.plain]


def watch_product(formula: expressions.FilteredExpression) -> None:
    factors = {_name(path): path for path in _factors(formula) if isinstance(path, expressions.Path)}
    is_divided = any(getattr(divisor, "value", None) == 100 for divisor in _arguments(formula, "divided_by"))
    if len(factors) > 1 or (factors and is_divided):
        formula.left = FirstFactor(formula.left, factors, list(_constants(formula)), is_divided_by_100=is_divided)


def _name(path: expressions.Path) -> str:
    return next((part for part in reversed(path.path) if isinstance(part, str)), "")


def _arguments(formula: expressions.FilteredExpression, *names: str) -> Iterator[Expression]:
    return (argument.value for used in formula.filters or () if used.name in names for argument in used.args)


def _factors(part: Expression) -> Iterator[Expression]:
    if isinstance(part, FirstFactor):
        yield part.plain
    elif isinstance(part, expressions.FilteredExpression):
        for each in (part.left, *_arguments(part, "times")):
            yield from _factors(each)
    else:
        yield part


def _constants(part: Expression) -> Iterator[float]:
    if isinstance(part, expressions.FilteredExpression):
        for each in (part.left, *_arguments(part, "times", "divided_by")):
            yield from _constants(each)
    elif isinstance(value := getattr(part, "value", None), int | float):
        yield value
