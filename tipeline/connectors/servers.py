"""What all steps that talk to a server or a program have in common."""

import ipaddress
import re
from typing import Annotated, TypeAlias
from urllib.parse import SplitResult, urlsplit

from tipeline.sdk import Context, DataError, Field, Value, describe, to_text

LONG_SECONDS = 3600.0
"""For a program, script or query whose step has no time limit."""

_QUOTED_ERRORS = 2000
_HOST = re.compile(r"\w[\w.-]{0,252}")


def patience(run: Context, usual: float) -> float:
    """Seconds to wait for an answer. A time limit on the step replaces the usual one."""
    return usual if run.seconds_left is None else max(run.seconds_left, 0.01)


def program_seconds(run: Context) -> float | None:
    """For `run.programs.run`, which heeds a step's own time limit by itself."""
    return LONG_SECONDS if run.seconds_left is None else None


def ascii_domain(domain: str) -> str:
    """Raises UnicodeError for what cannot be a domain."""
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
    """An error's own words, to end a sentence with."""
    words = getattr(error, "verify_message", None) or getattr(error, "strerror", None) or str(error)
    return " ".join(str(words).split()).rstrip(".") or "no answer"


def last_lines(output: str) -> str:
    """Whole lines only: a cut could leave half of a secret, which redaction would no longer recognise."""
    text = output.strip()
    return text if len(text) <= _QUOTED_ERRORS else text[-_QUOTED_ERRORS:].partition("\n")[2]
