"""Account numbers and payment references. Both carry check digits by ISO 7064, mod 97-10."""

import re

from tipeline.sdk import DataError, Effect, action


@action(Effect.PURE, title="Check an IBAN", sentence="Check the IBAN {iban}", result="iban", keywords="account sepa")
def check_iban(iban: str, spaced: bool = False) -> str:
    """Gives the IBAN in capitals, and fails if its check digits are wrong. It cannot tell if the account exists.

    Args:
        iban: As it was typed, with or without spaces.
        spaced: Give it in groups of four, for print.
    """
    plain = _plain(iban).removeprefix("IBAN")
    if not re.fullmatch(r"[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}", plain):
        raise DataError(f"“{iban}” is not an IBAN.", fix="An IBAN is a country, two digits and 11 to 30 more signs.")
    if _check_digits(plain[:2], plain[4:]) != plain[2:4]:
        raise DataError(f"The IBAN “{iban}” has a typing mistake.", fix="Compare it with the invoice.")
    return " ".join(re.findall(".{1,4}", plain)) if spaced else plain


@action(Effect.PURE, title="Make a payment reference", sentence="Make a reference from {number}", result="reference")
def make_reference(number: str) -> str:
    """Gives a creditor reference, such as RF18539007547034.

    Args:
        number: An invoice or customer number of up to 21 letters and digits.
    """
    if not re.fullmatch(r"[A-Z0-9]{1,21}", plain := _plain(number)):
        raise DataError(f"“{number}” is not 1 to 21 letters and digits.", fix="Use a shorter number, without accents.")
    return f"RF{_check_digits('RF', plain)}{plain}"


def _plain(text: str) -> str:
    return re.sub(r"[\s:./-]", "", text).upper()


def _check_digits(prefix: str, body: str) -> str:
    return f"{98 - int(''.join(str(int(sign, 36)) for sign in f'{body}{prefix}00')) % 97:02}"
