"""Amounts in two currencies do not go together, also after calculating with them."""

from tipeline.sdk.currencies import Unit, codes_of, in_unit, unit_of
from tipeline.sdk.errors import DataError
from tipeline.sdk.values import Number, Value, describe, display, to_number


class Units:
    """Those of amounts that are added up or compared."""

    def __init__(self) -> None:
        self._firsts: dict[float, tuple[Unit, Value]] = {}

    def add(self, amount: Value) -> None:
        """Two currencies that were multiplied by different fractions may have been converted, and pass."""
        if unit := unit_of(amount):
            known, first = self._firsts.setdefault(unit.factor, (unit, amount))
            if known.currency != unit.currency:
                raise _other_currency(amount, _described(first))

    def given_to(self, result: Number) -> Number:
        units = [unit for unit, _ in self._firsts.values()]
        return in_unit(result, units[0]) if len({unit.currency for unit in units}) == 1 else result


def check_same_currency(left: Value, right: Value) -> Units:
    units = Units()
    units.add(left)
    units.add(right)
    return units


def check_currency(amount: Value, code: str) -> None:
    """Fails if the amount is in a currency that cannot be that one."""
    if (unit := unit_of(amount)) and unit.factor == 1 and code not in codes_of(unit.sign):
        raise _other_currency(amount, code)


def scaled(product: Number, amount: Value, factor: Value) -> Number:
    """A whole factor is a quantity. Any other may be an exchange rate, so it is noted."""
    unit = unit_of(amount)
    if unit is None or unit_of(factor):
        return product
    number = to_number(factor)
    return in_unit(product, unit if number % 1 == 0 else unit._replace(factor=unit.factor * number))


def _described(amount: Value) -> str:
    unit = None if isinstance(amount, str) else unit_of(amount)
    return describe(f"{display(amount)} {unit.sign}" if unit else amount)


def _other_currency(amount: Value, other: str) -> DataError:
    return DataError(
        f"{_described(amount)} is in another currency than {other}.",
        fix="Take each currency by itself, or convert one, as in: amount | to_number | times: rate.",
    )
