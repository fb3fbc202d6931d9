"""The parameters that mail steps share."""

from typing import Annotated, TypeAlias

from tipeline.connectors.mail.addresses import to_addresses
from tipeline.sdk import DataError, Field, Row, Value, describe, to_object, to_text
from tipeline.sdk.shared_help import with_help


def _to_account(value: Value) -> str | Row:
    return value if isinstance(value, dict) else to_text(value).strip()


def _to_mail(value: Value) -> Row:
    if isinstance(value, list):
        raise DataError("This is a list of mails, and the step takes one.", fix="Put the step in a loop over the list.")
    found = to_object(value) if isinstance(value, dict) or to_text(value).lstrip().startswith("{") else {"id": value}
    parts = to_text(found.get("id")).rsplit("/", 2)
    if len(parts) != 3 or not all(part.isdecimal() for part in parts[1:]):
        raise DataError(f"{describe(value)} is not a mail.", fix="Give one of the mails that “Find mails” found.")
    return found


Account: TypeAlias = Annotated[str, Field(editor="account", convert=_to_account)]
Mail: TypeAlias = Annotated[Row, Field(label="Mail", editor="text", convert=_to_mail)]
# Checked as they are converted, so that a preview finds a wrong address although it sends nothing.
Addresses: TypeAlias = Annotated[Value, Field(editor="text", convert=to_addresses)]

account_help = with_help(account="The name of a mail account, as set up under Variables.")
mail_help = with_help(message="One of the mails that “Find mails” found, or the one that set off the run.")
