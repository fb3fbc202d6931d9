"""What a text stands for."""

import base64
import re

from tipeline.sdk import DataError, Value

# Leading zeros or more digits than a number holds mark a code, such as an account number.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_MOST_DIGITS = 15


def guessed(value: Value) -> Value:
    """Text that is plainly a number, true or false, as that. Anything else as it is."""
    if not isinstance(value, str):
        return value
    if _PLAIN_NUMBER.fullmatch(value) and sum(map(str.isdigit, value)) <= _MOST_DIGITS:
        return float(value) if "." in value else int(value)
    return {"true": True, "false": False}.get(value.lower(), value)


def from_base64(text: str) -> bytes:
    """Line breaks, missing padding, the alphabet for web addresses and a data: prefix are all fine."""
    digits = re.sub(r"^\s*data:[^,]*;base64,|\s", "", text).rstrip("=")
    try:
        return base64.b64decode(digits + "=" * (-len(digits) % 4), altchars="-_", validate=True)
    except ValueError as error:
        raise DataError("The text is not Base64.", cause=f"{error}.", fix="Give the whole Base64 text.") from error
