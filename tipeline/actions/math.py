"""Numbers, calculated as a spreadsheet does."""

import math
from datetime import date
from random import random as random_fraction
from typing import Annotated, TypeAlias

from tipeline.sdk import DataError, Effect, Field, Number, Value, action, arithmetic, display, operations
from tipeline.sdk.durations import clock_seconds
from tipeline.sdk.row_checks import row_checks
from tipeline.sdk.series import Statistic, figures, is_date, place_in, with_numerals
from tipeline.sdk.shared_help import with_help
from tipeline.sdk.values import as_decimal, to_number, to_number_in


def _operand(value: Value) -> Value:
    """A duration, a date and a percentage stay as they are."""
    is_kept = isinstance(value, str | date) and (
        clock_seconds(value) is not None or is_date(value) or operations.is_percent(value)
    )
    return value if is_kept else to_number(value)


_Digits: TypeAlias = Annotated[int, Field(label="Decimals", minimum=0, maximum=20)]
_Numbers: TypeAlias = Annotated[list[Value], Field(label="Numbers")]
_Answers: TypeAlias = Annotated[dict[str, str] | None, Field(advanced=True, literal=True)]
"""The run's `RowChecks` read these from the step."""
_Number: TypeAlias = Annotated[Number, Field(label="Number")]
_Operand: TypeAlias = Annotated[Number, Field(label="Number", convert=_operand)]
_Divisor: TypeAlias = Annotated[Number, Field(label="Divided by")]
_Lowest: TypeAlias = Annotated[Number, Field(label="Lowest")]
_Highest: TypeAlias = Annotated[Number, Field(label="Highest")]

_number_help = with_help(number="A number, or text that holds one.")
_numbers_help = with_help(array="A list of numbers, or of durations such as 08:30. Empty items are left out.")
_answers_help = with_help(
    answers="What you have answered to the questions about a table's column, so that none is asked again."
)
_division_help = with_help(dividend="The number to divide.", divisor="What to divide it by; not 0.")
_range_help = with_help(value="The number.", min="The lower end.", max="The upper end.")


@action(Effect.PURE, title="Add", sentence="Add {addend} to {augend}", result="total", keywords="plus sum")
def add(augend: _Operand, addend: Annotated[Number, Field(label="Plus", convert=_operand)]) -> Value:
    """Adds two numbers, or two durations such as 08:30.

    Args:
        augend: The first number.
        addend: The number to add to it.
    """
    return operations.plus(augend, addend)


@action(Effect.PURE, title="Subtract", sentence="Take {subtrahend} from {minuend}", result="difference",
        keywords="minus")  # fmt: skip
def subtract(minuend: _Operand, subtrahend: Annotated[Number, Field(label="Minus", convert=_operand)]) -> Value:
    """Takes one number from another.

    Args:
        minuend: The number to start from.
        subtrahend: The number to take away.
    """
    return operations.minus(minuend, subtrahend)


@action(Effect.PURE, title="Multiply", sentence="Multiply {multiplier} by {multiplicand}", result="product",
        keywords="times")  # fmt: skip
def multiply(multiplier: _Operand, multiplicand: Annotated[Number, Field(label="Times", convert=_operand)]) -> Number:
    """Multiplies two numbers. A duration such as 08:30 counts as its hours.

    Args:
        multiplier: The first number.
        multiplicand: What to multiply it by.
    """
    return operations.times(multiplier, multiplicand)


@action(Effect.PURE, title="Divide", sentence="Divide {dividend} by {divisor}", result="quotient", keywords="ratio")
@_division_help
def divide(dividend: _Operand, divisor: Annotated[Number, Field(label="Divided by", convert=_operand)]) -> Value:
    """Divides one number by another: 7 by 2 is 3.5."""
    return operations.divided_by(dividend, divisor)


@action(Effect.PURE, title="Remainder", sentence="The rest of {dividend} divided by {divisor}", result="rest",
        keywords="modulo")  # fmt: skip
@_division_help
def mod(dividend: _Number, divisor: _Divisor) -> Number:
    """Gives what is left over after dividing. It has the sign of the number that was divided."""
    return arithmetic.remainder(dividend, divisor)


@action(Effect.PURE, title="Raise to a power", sentence="Raise {base} to the power {exponent}", result="power",
        keywords="square root")  # fmt: skip
def pow_(base: Number, exponent: Number) -> Number:
    """Raises a number to a power.

    Args:
        base: The number.
        exponent: 2 gives its square, 0.5 its square root.
    """
    return arithmetic.power(base, exponent)


@action(Effect.PURE, title="Count up", sentence="Raise {number} by {step}", result="count", keywords="counter increase")
@_number_help
def increment(number: Number, step: Number = 1) -> Number:
    """Adds a step to a number.

    Args:
        step: How much to add.
    """
    return arithmetic.add(number, step)


@action(Effect.PURE, title="Count down", sentence="Lower {number} by {step}", result="count",
        keywords="counter decrease")  # fmt: skip
@_number_help
def decrement(number: Number, step: Number = 1) -> Number:
    """Takes a step from a number.

    Args:
        step: How much to take away.
    """
    return arithmetic.subtract(number, step)


@action(Effect.PURE, title="Percentage", sentence="{value} as a percentage of {total}", result="percent",
        keywords="share")  # fmt: skip
def percentage(value: Number, total: Number) -> Number:
    """Gives a share in percent: 30 of 120 is 25.

    Args:
        value: The part.
        total: The whole; not 0.
    """
    return arithmetic.divide(arithmetic.multiply(value, 100), total)


@action(Effect.PURE, title="Drop the minus sign", sentence="{number} without its sign", result="size",
        keywords="absolute")  # fmt: skip
@_number_help
def abs_(number: Number) -> Number:
    """Makes a negative number positive."""
    return arithmetic.absolute(number)


@action(Effect.PURE, title="Sign of a number", sentence="The sign of {number}", result="sign",
        keywords="positive negative")  # fmt: skip
@_number_help
def sign(number: Number) -> int:
    """Gives -1 for a negative number, 1 for a positive one and 0 for zero."""
    return (number > 0) - (number < 0)


@action(Effect.PURE, title="Round", sentence="Round {number}", result="rounded", keywords="nearest decimals cents")
@_number_help
def round_(number: Number, digits: Annotated[int, Field(label="Decimals", minimum=-20, maximum=20)] = 0) -> Number:
    """Rounds a number. A half goes away from zero: 2.5 is 3, and -2.5 is -3.

    Args:
        digits: How many decimals to keep; -2 rounds to hundreds.
    """
    return arithmetic.rounded(number, digits)


@action(Effect.PURE, title="Round up", sentence="Round {number} up", result="rounded", keywords="ceiling")
@_number_help
def ceil(number: Number) -> Number:
    """Gives the nearest whole number that is not smaller."""
    return arithmetic.ceiling(number)


@action(Effect.PURE, title="Round down", sentence="Round {number} down", result="rounded", keywords="integer")
@_number_help
def floor(number: Number) -> Number:
    """Gives the nearest whole number that is not larger."""
    return arithmetic.floor(number)


@action(Effect.PURE, title="Drop the decimals", sentence="Drop the decimals of {number}", result="whole",
        keywords="truncate")  # fmt: skip
@_number_help
def trunc(number: Number) -> int:
    """Cuts off the decimals: -2.7 is -2."""
    return math.trunc(arithmetic.settled(arithmetic.exact(number)))


@action(Effect.PURE, title="Write with fixed decimals", sentence="Write {number} with {digits} decimals", result="text",
        keywords="format")  # fmt: skip
@_number_help
def to_fixed(number: Number, digits: _Digits) -> str:
    """Writes a number as text with a point and a set number of decimals, such as 1234.50.

    Args:
        digits: How many decimals to show.
    """
    text: str = as_decimal(f"{arithmetic.exact(arithmetic.rounded(number, digits)):.{digits}f}")
    return text


@action(Effect.PURE, title="Read a number", sentence="Read {text} as a number", result="number",
        keywords="parse convert amount text locale currency")  # fmt: skip
def parse_number(text: Value, locale: str = "") -> Number:
    """Turns text such as 1,200.00 EUR, 1.200,50 or (12.50) into a number.

    Args:
        text: The text, with nothing but a sign and a currency beside the number.
        locale: The country in whose way it is written, such as en-US or de-DE. Needed only for text with two
            readings, such as 1,200.
    """
    return to_number_in(with_numerals([text])[0], locale)


@action(Effect.PURE, title="Duration in hours", sentence="{duration} in hours", result="hours",
        keywords="decimal time timesheet convert")  # fmt: skip
def to_hours(duration: str) -> Number:
    """Turns a duration into a number of hours: 08:30 is 8.5.

    Args:
        duration: Hours and minutes, such as 08:30 or 37:45.
    """
    return operations.hours(duration)


@action(Effect.PURE, title="Format a number", sentence="Format {number}", result="text",
        keywords="thousands separator locale")  # fmt: skip
@_number_help
def format_number(
    number: Number,
    locale: str = "",
    minimum_fraction_digits: Annotated[_Digits, Field(label="Fewest decimals")] = 0,
    maximum_fraction_digits: Annotated[_Digits | None, Field(label="Most decimals")] = None,
) -> str:
    """Writes a number as people in a country do, such as 1,234.5 or 1.234,5.

    Args:
        locale: The language and country, such as en-US or de-DE. When empty, this computer's.
        minimum_fraction_digits: Zeros are added up to this many decimals.
        maximum_fraction_digits: The number is rounded to this many decimals; 3 when empty.
    """
    from tipeline.sdk.locales import formatted_number

    fewest = minimum_fraction_digits
    most = max(fewest, 3) if maximum_fraction_digits is None else maximum_fraction_digits
    if most < fewest:
        raise DataError(f"At least {fewest} decimals cannot be at most {most}.", fix="Correct one of the two.")
    return formatted_number(number, locale, fewest, most)


@action(Effect.PURE, title="Add up a list", sentence="Add up {array}", result="total", keywords="sum total")
@_numbers_help
@_answers_help
def sum_(array: _Numbers, answers: _Answers = None) -> Value:
    """Adds up all the numbers of a list. An empty list gives 0."""
    return _calculated(array, "sum")


@action(Effect.PURE, title="Average", sentence="The average of {array}", result="average", keywords="mean")
@_numbers_help
@_answers_help
def mean(array: _Numbers, answers: _Answers = None) -> Value:
    """Gives the average of a list of numbers."""
    return _calculated(array, "average")


@action(Effect.PURE, title="Median", sentence="The median of {array}", result="median", keywords="middle")
@_numbers_help
@_answers_help
def median(array: _Numbers, answers: _Answers = None) -> Value:
    """Gives the middle number of a list, or the average of the middle two."""
    return _calculated(array, "median")


@action(Effect.PURE, title="Largest number", sentence="The largest of {array}", result="largest",
        keywords="maximum highest")  # fmt: skip
@_numbers_help
def max_(array: _Numbers) -> Value:
    """Gives the largest number of a list."""
    return _calculated(array, "max")


@action(Effect.PURE, title="Smallest number", sentence="The smallest of {array}", result="smallest",
        keywords="minimum lowest")  # fmt: skip
@_numbers_help
def min_(array: _Numbers) -> Value:
    """Gives the smallest number of a list."""
    return _calculated(array, "min")


def _calculated(items: list[Value], how: Statistic) -> Value:
    if (result := figures(items, place_in()).calculate(how)) is None:
        raise DataError("The list has no numbers.", fix="Skip this step when the list is empty.")
    if how not in ("min", "max") and (checks := row_checks()):
        counted = checks.cells_to_add(items, is_sum=how == "sum")
        return result if counted is items else figures(counted, place_in()).calculate(how)
    return result


@action(Effect.PURE, title="Keep within a range", sentence="Keep {value} between {min} and {max}", result="number",
        keywords="limit cap")  # fmt: skip
@_range_help
def clamp(value: Number, min: _Lowest, max: _Highest) -> Number:
    """Gives the number, or the nearer end of the range when it lies outside."""
    _check_range(min, max)
    return sorted((min, value, max))[1]


@action(Effect.PURE, title="Within a range?", sentence="Is {value} between {min} and {max}?", result="within",
        keywords="between")  # fmt: skip
@_range_help
def in_range(value: Number, min: _Lowest, max: _Highest) -> bool:
    """Tells whether a number lies in a range. Both ends count."""
    _check_range(min, max)
    return min <= value <= max


@action(Effect.READS, title="Random number", sentence="A random number from {min} to {max}", result="number",
        keywords="chance")  # fmt: skip
def random(min: _Lowest = 0, max: _Highest = 1) -> Number:
    """Picks a number with decimals by chance.

    Args:
        min: The lowest it can be.
        max: It is always below this.
    """
    _check_range(min, max)
    number = arithmetic.add(min, arithmetic.multiply(arithmetic.subtract(max, min), random_fraction()))
    return number if min <= number < max else min


def _check_range(lowest: Number, highest: Number) -> None:
    if lowest > highest:
        raise DataError(
            f"The lower end, {display(lowest)}, is above the upper end, {display(highest)}.", fix="Swap them."
        )
