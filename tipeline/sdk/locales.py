"""How a language and country write numbers and dates."""

import copy
import decimal

import babel

from tipeline.sdk import DataError, Number, arithmetic


def find_locale(name: str) -> babel.Locale:
    """The named locale, or this computer's when the name is empty."""
    if not name:
        name = babel.default_locale("LC_NUMERIC") or "en_US"
    try:
        return babel.Locale.parse(name.strip().replace("-", "_").removesuffix("_POSIX"))
    except (ValueError, babel.UnknownLocaleError) as error:
        raise DataError(f"“{name}” is not a known locale.", fix="Give one such as en-US, en-GB or de-DE.") from error


def formatted_number(number: Number, locale_name: str, fewest_decimals: int, most_decimals: int) -> str:
    locale = find_locale(locale_name)
    pattern = copy.copy(locale.decimal_formats[None])
    pattern.frac_prec = (fewest_decimals, most_decimals)
    with decimal.localcontext(prec=400):
        return str(pattern.apply(arithmetic.exact(arithmetic.rounded(number, most_decimals)), locale))
