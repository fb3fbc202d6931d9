"""Miles times a rate per km is no amount."""

from collections.abc import Collection, Mapping, Sequence
from itertools import permutations

from tipeline.sdk import Context, Value
from tipeline.tables.common.measures import ANY_RATE, Measure, measure_in, measure_of, per_unit, unit_note
from tipeline.tables.common.row_questions import answer_about

_ROUNDING = 0.04


def confirm_product(
    run: Context,
    factors: Sequence[tuple[str, Value]],
    constants: Collection[float],
    answers: Mapping[str, str] | None,
    maker: str,
) -> None:
    """Each factor has a name and a figure, by which the run knows the unit that it was read with."""
    units = [(name, _noted_unit(run, name, figure)) for name, figure in factors]
    for (name, unit), (rate, rate_unit) in permutations(units, 2):
        spaced = name.replace("_", " ")
        own, word = measure_in(spaced) or measure_of(unit), per_unit(rate_unit) or per_unit(rate.replace("_", " "))
        if own and (per := measure_of(word)) and per.kind == own.kind and not _is_converted(own, per, constants):
            message = (
                f"The {maker} multiplies “{name}”{f', in {unit},' * bool(measure_of(unit))} by “{rate}”, which is "
                f"per {word}. The units differ. To convert one, put its factor into the {maker}."
            )
            choices = {"multiply": "Multiply them as they are"}
            answer_about(run, f"“{name}” times “{rate}”", message, choices, [], [], answers)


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
