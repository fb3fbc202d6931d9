"""Miles times a rate per km is no amount, and miles plus kilometres is no distance."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, permutations

from tipeline.sdk import Context, Row, Value, display
from tipeline.tables.common.grid import listed
from tipeline.tables.common.measures import (
    ANY_RATE,
    Measure,
    bulk_in,
    is_rate,
    measure_in,
    measure_of,
    per_unit,
    unit_note,
)
from tipeline.tables.common.row_questions import answer_about

_ROUNDING = 0.04


def confirm_product(
    run: Context,
    factors: Sequence[tuple[str, Value]],
    constants: Collection[float],
    answers: Mapping[str, str] | None,
    maker: str,
    stated: Collection[tuple[str, str]] = (),
) -> None:
    """Each factor has a name and a figure, by which the run knows the unit that it was read with.

    `stated` has the columns such as Unit that stand beside the factors, each with a unit that it gives.
    """
    units = [(name, _noted_unit(run, name, figure)) for name, figure in factors]
    for (name, unit), (rate, rate_unit) in permutations(units, 2):
        spaced = name.replace("_", " ")
        own, word = measure_in(spaced) or measure_of(unit), per_unit(rate_unit) or per_unit(rate.replace("_", " "))
        if own and (per := measure_of(word)) and per.kind == own.kind and not _is_converted(own, per, constants):
            message = (
                f"The {maker} multiplies “{name}”{f', in {unit},' * bool(measure_of(unit))} by “{rate}”, which is "
                f"per {word}. The units differ. To convert one, put its factor into the {maker}."
            )
        elif is_rate(rate) and not is_rate(name) and (clash := _clash(stated, [own, measure_of(word)], constants)):
            message = (
                f"The {maker} multiplies “{name}” by “{rate}”, but a row has {clash}. The units differ. "
                f"Correct the row, or let the {maker} convert by that column."
            )
        else:
            continue
        answer_about(
            run, f"“{name}” times “{rate}”", message, {"multiply": "Multiply them as they are"}, [], [], answers
        )


def confirm_percentage(run: Context, name: str, figure: Value, answers: Mapping[str, str] | None, maker: str) -> None:
    """The figure is about to be divided by 100. Ask if it had a % sign, and so has been divided already."""
    is_read_so = type(figure) in (int, float) and figure and run.look_of(name, figure).endswith("%")
    if is_read_so or (isinstance(figure, str) and figure.rstrip().endswith("%")):
        message = (
            f"“{name}” has a % sign, so 20% counts as 0.2 already, and the {maker} divides by 100 once more. "
            f"Take that division out of the {maker}, or give the figure without its sign."
        )
        answer_about(run, f"“{name}” divided by 100", message, {"divide": "Divide all the same"}, [], [], answers)


def confirm_adding_units(
    run: Context, rows: list[Row], quantity: str, column: str, places: list[int], answers: Mapping[str, str] | None
) -> None:
    units = listed([display(rows[at][column]) for at in places])
    message = f"The total of “{quantity}” would add up {units}, as the column “{column}” shows."
    answer_about(run, "units", message, {"ignore": "Add them up all the same"}, rows, places, answers)


def _clash(stated: Collection[tuple[str, str]], named: list[Measure | None], constants: Collection[float]) -> str:
    """Words for a stated unit that differs from one that a heading names, or from one in another column."""

    def differ(one: Measure | None, other: Measure | None) -> bool:
        return bool(one and other and one.kind == other.kind and not _is_converted(one, other, constants))

    for column, unit in stated:
        is_in_bulk = (bulk := bulk_in(f"per {unit}")) and not {bulk, 1 / bulk} & set(constants)
        if is_in_bulk or any(differ(measure_of(unit), measure) for measure in named):
            return f"“{unit}” under “{column}”"
    offered = {(column, measure_of(unit)) for column, unit in stated}
    for (column, unit), (other_column, other) in combinations(stated, 2):
        is_matched = {(column, measure_of(other)), (other_column, measure_of(unit))} <= offered
        if column != other_column and not is_matched and differ(measure_of(unit), measure_of(other)):
            return f"“{unit}” under “{column}” and “{other}” under “{other_column}”"
    return ""


def _noted_unit(run: Context, name: str, figure: Value) -> str:
    """A rate may have been put into a variable or a column of another name."""
    if type(figure) not in (int, float) or not figure:
        return ""
    return run.look_of(unit_note(name), figure) or run.look_of(unit_note(ANY_RATE), figure)


def _is_converted(own: Measure, per: Measure, constants: Collection[float]) -> bool:
    if own == per or own.size is None or per.size is None:
        return own == per or bool(constants)
    ratio = float(own.size / per.size)
    return any(abs(each / factor - 1) < _ROUNDING for each in constants for factor in (ratio, 1 / ratio))
