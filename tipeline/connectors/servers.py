"""What all steps that talk to a server or a program have in common."""

import ipaddress
import re
from typing import Annotated, TypeAlias
from urllib.parse import SplitResult, urlsplit

from tipeline.sdk import Context, DataError, Field, Value, describe, to_text

LONG_SECONDS = 3600.0
"""The time limit of a program, script or query whose step has no limit of its own."""

_QUOTED_ERRORS = 2000
_HOST = re.compile(r"\w[\w.-]{0,252}")


def patience(run: Context, usual: float) -> float:
    """Returns the seconds to wait for an answer: what is left of the step's time limit, or else `usual`."""
    return usual if run.seconds_left is None else max(run.seconds_left, 0.01)


def program_seconds(run: Context) -> float | None:
    """Returns `seconds` for `run.programs.run`: None if the step has a time limit, which that call applies itself."""
    return LONG_SECONDS if run.seconds_left is None else None


def ascii_domain(domain: str) -> str:
    """Returns a domain's ASCII (IDNA) form. Raises UnicodeError for an invalid domain."""
    if domain.isascii():
        return domain.encode("idna").decode()
    import idna  # The standard library's codec would turn straße.de into another domain, strasse.de.

    return idna.encode(domain, uts46=True).decode()


def to_host(value: Value) -> str:
    if not (host := to_text(value).strip().removeprefix("[").removesuffix("]")):
        raise DataError("The server's name is empty.", fix="Give its name or address, such as server.example.com.")
    try:
        return ascii_domain(host) if _HOST.fullmatch(host) else str(ipaddress.IPv6Address(host))
    except ValueError:
        raise DataError(
            f"{describe(value)} is not the name of a server.",
            fix="Give only its name or address, such as server.example.com, without https:// or a port.",
        ) from None


Host: TypeAlias = Annotated[str, Field(label="Server", convert=to_host)]
Port: TypeAlias = Annotated[int, Field(minimum=1, maximum=65535)]


def split_address(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError as error:
        raise DataError(f"“{url}” is not a web address: {error}.", fix="Correct the address.") from error


def reason(error: BaseException) -> str:
    """Returns an error's text on one line and without a full stop, for use at the end of a sentence."""
    words = getattr(error, "verify_message", None) or getattr(error, "strerror", None) or str(error)
    return " ".join(str(words).split()).rstrip(".") or "no answer"


def last_lines(output: str) -> str:
    """Returns the end of the output in whole lines.

    A cut line could leave half a secret, which redaction would miss.
    """
    text = output.strip()
    return text if len(text) <= _QUOTED_ERRORS else text[-_QUOTED_ERRORS:].partition("\n")[2]
