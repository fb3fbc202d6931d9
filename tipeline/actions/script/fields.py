"""The parameters that both languages share."""

import re
from typing import Annotated, TypeAlias

from tipeline.sdk import DataError, Field, Handle, Row, Value, to_object
from tipeline.sdk.shared_help import with_help


def _to_context(value: Value) -> Row:
    given = to_object(value)
    for name, item in given.items():
        if not re.fullmatch(r"[^\W\d]\w*", name):
            raise DataError(f"“{name}” cannot be a name in a script.", fix="Use letters, digits and underscores.")
        if isinstance(item, Handle):
            raise DataError(f"“{name}” is an open {item.kind}, which a script cannot use.", fix="Give plain data.")
    return given


# Written out, so that no cell or mail can become code.
Code: TypeAlias = Annotated[str, Field(editor="multiline", literal=True)]
Names: TypeAlias = Annotated[Row | None, Field(label="Values", convert=_to_context)]

context_help = with_help(context="What the code can use, each under its name. Dates arrive as text.")


def reserved_name(language: str) -> DataError:
    message = f"One of the values has a name that {language} keeps for itself, such as class or in."
    return DataError(message, fix="Give it another name, or give the whole object under one name.")
