"""Finds a cause and a fix for every failure, from rules. An action's own cause and fix take precedence."""

import errno
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from tipeline.sdk.errors import DataError, StepError, nearest_file


class Diagnosis(NamedTuple):
    message: str
    cause: str
    fix: str
    type: Literal["Business", "Technical"]
    exception: str


class _Advice(NamedTuple):
    message: str
    cause: str
    fix: str
    business: bool = False
    then_resume: bool = False
    """If true, `fix` is an unfinished sentence, whose ending depends on whether there is a run to resume."""

    def whole_fix(self, ending: str) -> str:
        return self.fix + ending * self.then_resume


_LOGIN = _Advice(
    "The login was refused.",
    "The user name, password or key is wrong or has expired.",
    "Correct the login details",
    then_resume=True,
)
_DNS = _Advice(
    "The server's name could not be found.",
    "The address is misspelt, or this computer is offline or not on the company network.",
    "Check the address and the network connection",
    then_resume=True,
)
_REFUSED = _Advice(
    "The server refused the connection.",
    "Nothing answers at that address and port: the service is stopped, or the port is wrong.",
    "Check the address and port, and that the service is running",
    then_resume=True,
)
_DROPPED = _Advice(
    "The connection was lost.",
    "The server or the network broke the connection off.",
    "Resume the run. If it happens often, let the step retry.",
)
_TIMEOUT = _Advice(
    "No answer came in time.",
    "The other side is slow, busy or out of reach.",
    "Resume the run later, or give the step more time.",
)
_CERTIFICATE = _Advice(
    "The server's certificate is not trusted.",
    "It has expired, is for another name, or was issued by someone this computer does not know.",
    "Check the address and this computer's clock, or ask your IT department to install the certificate.",
)
_ENCRYPTION = _Advice(
    "A secure connection could not be set up.",
    "The server does not offer encryption on this port, or only an outdated kind.",
    "Check the port and the security setting of the step.",
)
_DISK_FULL = _Advice("The disk is full.", "There was no room left to write.", "Free some disk space", then_resume=True)
_TOO_LARGE = _Advice(
    "The data is too large or too deeply nested.",
    "The step ran out of memory.",
    "Split the data into smaller parts, or close other programs.",
)
_BY_CLASS_NAME = {
    "gaierror": _DNS,
    "ConnectionRefusedError": _REFUSED,
    "SSLCertVerificationError": _CERTIFICATE,
    "SSLError": _ENCRYPTION,
    "TimeoutError": _TIMEOUT,
    "TimeoutException": _TIMEOUT,
    "TimeoutExpired": _TIMEOUT,
    "ConnectionError": _DROPPED,
    "RemoteProtocolError": _DROPPED,
    "SMTPServerDisconnected": _DROPPED,
    "SMTPAuthenticationError": _LOGIN,
    "AuthenticationException": _LOGIN,
    "MemoryError": _TOO_LARGE,
    "RecursionError": _TOO_LARGE,
}
"""Advice by exception class name, so that no library has to be imported to recognise its errors."""
_BY_WORDS = {
    r"intercepts pointer events|click intercepted": _Advice(
        "Something on the page covers the element.",
        "A pop-up, such as a cookie notice, lies over it.",
        "Look at the screenshot, and add a step that closes the pop-up first.",
    ),
    r"waiting for (locator|selector|get_by)|no such element": _Advice(
        "The element was not found on the page.",
        "The page has changed, or had not finished loading.",
        "Look at the screenshot, and pick the element again.",
    ),
    r"authentication ?failed|login (failed|incorrect)|invalid credentials|access denied for user": _LOGIN,
    r"certificate.verify.failed|ERR_CERT_": _CERTIFICATE,
    r"name or service not known|getaddrinfo failed|ERR_NAME_NOT_RESOLVED|could not translate host": _DNS,
    r"connection.refused": _REFUSED,
    r"disk is full|no space left": _DISK_FULL,
}
_BY_STATUS = {
    401: _LOGIN,
    403: _Advice("", "This account is not allowed to do that.", "Ask the service's owner for access", then_resume=True),
    404: _Advice("", "There is nothing at that address.", "Check the address, and any id that is filled into it."),
    408: _TIMEOUT,
    429: _Advice(
        "", "The service got too many requests.", "Resume the run later, or let the step retry with a longer wait."
    ),
}
_SERVER_FAULT = _Advice(
    "",
    "The service has a problem of its own.",
    "Resume the run later. If it goes on, tell the service's owner.",
)
_BAD_REQUEST = _Advice("", "The service did not accept what was sent.", "Check the values that the step sends.")


def diagnose(error: BaseException, *, in_run: bool = True) -> Diagnosis:
    """Returns the message, cause and fix for an error. The texts have not been redacted yet."""
    ending = ", then resume the run." if in_run else "."
    advice = _advice(error)
    name = type(error).__name__
    if isinstance(error, StepError):
        business = isinstance(error, DataError)
        usual = "Correct the data or the step, then retry." if business else f"Put this right{ending}"
        cause = error.cause or (advice.cause if advice else error.message)
        fix = error.fix or (advice.whole_fix(ending) if advice else usual)
        return Diagnosis(error.message, cause, fix, "Business" if business else "Technical", name)
    if advice is None:
        return Diagnosis(
            str(error).strip() or "The step failed unexpectedly.",
            "The step met something that it was not prepared for.",
            "Check the values that it was given. If they are right, send the run's report to the action's author.",
            "Technical",
            name,
        )
    fix = advice.whole_fix(ending)
    return Diagnosis(advice.message, advice.cause, fix, "Business" if advice.business else "Technical", name)


def _advice(error: BaseException) -> _Advice | None:
    """Returns the advice for the innermost error that a rule matches, since libraries wrap errors in vaguer errors."""
    rules: tuple[Callable[[BaseException], _Advice | None], ...] = (
        _of_status,
        _of_file,
        _of_words,
        _of_class,
        _of_data,
    )
    chain = list(islice(_chain(error), 10))
    return next((advice for rule in rules for link in reversed(chain) if (advice := rule(link))), None)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        # Only a library's own wrapping counts: an error that an action met and dealt with is not the cause.
        wrapped = type(error).__module__.partition(".")[0] not in ("builtins", "tipeline")
        error = error.__cause__ or (error.__context__ if wrapped else None)


def _of_status(error: BaseException) -> _Advice | None:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status is None and isinstance(error, StepError):
        status = error.http_status or _status_in_foreign_text(error.message)
    if not isinstance(status, int) or status < 400:
        return None
    advice = _BY_STATUS.get(status) or (_SERVER_FAULT if status >= 500 else _BAD_REQUEST)
    return advice._replace(message=f"The server answered with HTTP {status}.")


def _status_in_foreign_text(message: str) -> int | None:
    """Plugins and scripts may name the status only in their own words."""
    return int(named[1]) if (named := re.search(r"\bHTTP (\d{3})\b", message)) else None


def _of_file(error: BaseException) -> _Advice | None:
    if not isinstance(error, OSError):
        return None
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _DISK_FULL
    if error.errno in (errno.ENETUNREACH, errno.EHOSTUNREACH):
        return _DNS._replace(message="The server cannot be reached.")
    if not isinstance(error.filename, str | Path):
        return None
    path = Path(error.filename)
    if isinstance(error, FileNotFoundError):
        return _missing(path)
    if getattr(error, "winerror", None) in (32, 33) or error.errno in (errno.EBUSY, errno.ETXTBSY, errno.EAGAIN):
        return _Advice(
            f"{path.name} is open in another program.", f"{path} is locked.", f"Close {path.name}", then_resume=True
        )
    if isinstance(error, PermissionError) or error.errno == errno.EROFS:
        return _Advice(
            f"There is no permission to use {path.name}.",
            f"{path} is read-only, belongs to someone else, or is open in another program.",
            "Close it elsewhere, allow access to it or choose another place",
            then_resume=True,
        )
    return _Advice(f"{path} cannot be used: {error.strerror}.", "The system refused the path.", "Correct the path.")


def _missing(path: Path) -> _Advice:
    message = f"{path.name} was not found."
    try:
        similar = nearest_file(path.name, [entry.name for entry in islice(path.parent.iterdir(), 5000)])
    except OSError:
        return _Advice(message, f"The folder {path.parent} does not exist.", "Connect the drive, or correct the path.")
    if similar:
        cause = f"{path.parent} has no {path.name}, but it has {similar}."
        return _Advice(message, cause, f"If you meant {similar}, correct the name.")
    return _Advice(message, f"{path.parent} has no {path.name}.", "Put the file there, or correct the path.")


def _of_words(error: BaseException) -> _Advice | None:
    if isinstance(error, DataError):
        return None  # Its message quotes the user's data.
    text = str(error)[:5000]
    return next((advice for words, advice in _BY_WORDS.items() if re.search(words, text, re.IGNORECASE)), None)


def _of_class(error: BaseException) -> _Advice | None:
    return next(
        (_BY_CLASS_NAME[kind.__name__] for kind in type(error).__mro__ if kind.__name__ in _BY_CLASS_NAME), None
    )


def _of_data(error: BaseException) -> _Advice | None:
    correct = "Correct the data, then retry the failed items."
    if isinstance(error, ZeroDivisionError):
        return _Advice("A number was divided by zero.", "The divisor is 0 or empty.", correct, True)
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        cause = "Another program has cut the text in the middle of a character, such as an emoji."
        return _Advice("The text has half of a character in it.", cause, correct, True)
    if isinstance(error, KeyError) and error.args:
        cause = "The step asks for a column or field that the data does not have."
        return _Advice(f"There is no “{error.args[0]}”.", cause, "Correct the name in the step or in the data.", True)
    # Python cuts the value that it quotes at 200 characters, which could leave half of a secret.
    if isinstance(error, ValueError) and (
        found := re.match(r"(could not convert|invalid literal).*?: (.*)", str(error))
    ):
        value = f"“{found[2][1:-1]}”" if len(found[2]) < 200 else "A long text"
        return _Advice(f"{value} is not a number.", "The step needs a number.", correct, True)
    return None
