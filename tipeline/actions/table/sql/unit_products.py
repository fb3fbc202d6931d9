"""A query asks before it multiplies miles by a rate per km."""

from collections.abc import Mapping

from sqlglot import exp

from tipeline.actions.table.sql.joined_keys import origins
from tipeline.sdk import Context, Row
from tipeline.tables.common.measures import measure_in, measure_of, per_unit, unit_note
from tipeline.tables.common.names import columns_of
from tipeline.tables.common.row_questions import answer_about


def confirm_units(
    run: Context,
    tree: exp.Expr,
    tables: dict[str, list[Row]],
    headings: dict[str, list[str]],
    answers: Mapping[str, str] | None,
) -> None:
    """A further factor or a division may convert the unit, so only a plain product of two columns counts."""
    places = {
        (table.lower(), name.lower()): (rows, name) for table, rows in tables.items() for name in columns_of(rows)
    }

    def columns(factor: exp.Expr) -> list[tuple[str, str]]:
        """Each with the unit that it was read with."""
        found = (places[place] for place in origins(factor.unnest(), headings) if place in places)
        return [(name, _noted_unit(run, rows, name)) for rows, name in found]

    for product in tree.find_all(exp.Mul):
        if product.find_ancestor(exp.Mul, exp.Div, exp.Case):
            continue
        sides = columns(product.this), columns(product.expression)
        pairs = [(one, other) for left, right in (sides, sides[::-1]) for one in left for other in right]
        for (name, unit), (rate, rate_unit) in pairs:
            own, word = measure_in(name) or measure_of(unit), per_unit(rate_unit) or per_unit(rate)
            if own and (per := measure_of(word)) and per.kind == own.kind and per != own:
                message = (
                    f"The query multiplies “{name}”{f', in {unit},' * bool(unit)} by “{rate}”, which is per {word}. "
                    "The units differ. To convert one, put its factor into the query."
                )
                choices = {"multiply": "Multiply them as they are"}
                answer_about(run, f"“{name}” times “{rate}”", message, choices, [], [], answers)


def _noted_unit(run: Context, rows: list[Row], name: str) -> str:
    figure = next((cell for row in rows if type(cell := row.get(name)) in (int, float) and cell), None)
    return run.look_of(unit_note(name), figure) if figure else ""
