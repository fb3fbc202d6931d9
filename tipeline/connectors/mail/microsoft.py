"""Advice on Microsoft 365 login errors that a different password cannot fix."""

import re
from typing import NamedTuple


class Advice(NamedTuple):
    cause: str
    fix: str


_SIGN_IN = "Open the mail account, choose Microsoft 365 as its service, and sign in."
# Errors are matched by their text, since code 5.7.139 has several meanings, and 5.7.30 means something else outside
# Microsoft.
_ADVICE = {
    r"SmtpClientAuthentication is disabled": Advice(
        "Sending by SMTP is turned off for this mailbox, or for the whole organisation.",
        "Ask your Microsoft 365 administrator to turn on “Authenticated SMTP” for the mailbox.",
    ),
    r"basic authentication is (?:not supported|disabled)|BasicAuthBlocked": Advice(
        "Microsoft no longer takes a password for this mailbox, nor an app password.",
        _SIGN_IN,
    ),
    r"5\.7\.139 (?!.*credentials were incorrect)": Advice(
        "A rule of your organisation, such as security defaults or Conditional Access, has blocked the login.",
        f"{_SIGN_IN} If it is set up so already, ask your Microsoft 365 administrator to look at the sign-in log.",
    ),
}


def advice_on(said: str) -> Advice | None:
    return next((advice for words, advice in _ADVICE.items() if re.search(words, said, re.IGNORECASE)), None)
