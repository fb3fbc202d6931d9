"""How a file writes its numbers and dates."""

import re
from dataclasses import dataclass

from tipeline.sdk.number_parser import Mark
from tipeline.tables.common.dates import Order


@dataclass(frozen=True)
class Conventions:
    """None stands for not known."""

    mark: Mark | None = None
    order: Order | None = None
    language: str = ""


def conventions_of(locale_name: str) -> Conventions:
    """The computer's own locale is never assumed: it says nothing about a file that someone else saved."""
    if not locale_name:
        return Conventions()
    from babel.numbers import get_decimal_symbol

    from tipeline.sdk.locales import find_locale

    locale = find_locale(locale_name)
    first = re.findall("[dMy]", locale.date_formats["short"].pattern)[0]
    order: Order = "dmy" if first == "d" else "mdy" if first == "M" else "ymd"
    return Conventions("," if get_decimal_symbol(locale) == "," else ".", order, str(locale))
