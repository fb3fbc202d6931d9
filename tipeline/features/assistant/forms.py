"""Fills in a workflow's inputs from the words of a request."""

import re
from collections.abc import Sequence
from datetime import date

from tipeline.features.assistant.conversation import Conversation
from tipeline.features.assistant.privacy import ANY_STAND_IN, Veiled
from tipeline.redaction.secret_patterns import MASK
from tipeline.sdk import Row, StepError, display, plain
from tipeline.sdk.models import or_null
from tipeline.workflow.variables import Variable

_TYPES = {"string": "string", "number": "number", "boolean": "boolean", "date": "string", "array": "string"}
_HINTS = {"date": "a date as YYYY-MM-DD", "array": "a JSON list"}


def fill(
    request: str, variables: Sequence[Variable], model: Conversation | None, veiled: Veiled
) -> tuple[Row, list[str]]:
    """Returns the input values, and a note on each value that does not fit. Secret inputs are never filled in.

    A value that the request spells out wins over the model's reading.
    """
    fillable = [variable for variable in variables if not variable.secret and variable.type in _TYPES]
    given, notes = _spelt_out(request, fillable), []
    if model and (rest := [variable for variable in fillable if variable.name not in given]):
        try:
            given |= _read_by(model, request, rest, veiled)
        except StepError as error:
            notes.append(f"The model did not fill in the form. {error.message}")
    values = {}
    for variable in fillable:
        if variable.name in given and MASK not in display(given[variable.name]):
            try:
                values[variable.name] = plain(variable.accept(given[variable.name]))
            except StepError as error:
                notes.append(f"Left as it was. {error.message}")
    return values, notes


def _spelt_out(request: str, variables: Sequence[Variable]) -> Row:
    """Finds values that the request spells out: `limit=15`, `Order lines: "May orders.csv"`, or an input's choice."""
    values: Row = {}
    for variable in variables:
        names = "|".join(map(re.escape, (variable.title, variable.name)))
        if found := re.search(rf"""(?<!\w)(?:{names}) *[=:] *(?:["“]([^"”]*)["”]|(\S+))""", request, re.IGNORECASE):
            values[variable.name] = found[1] if found[2] is None else found[2].rstrip(",;.")
        elif len(named := [c for c in variable.choices or () if isinstance(c, str) and _mentions(request, c)]) == 1:
            values[variable.name] = named[0]
    return values


def _mentions(request: str, words: str) -> bool:
    return len(words) > 1 and bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", request, re.IGNORECASE))


def _read_by(model: Conversation, request: str, variables: Sequence[Variable], veiled: Veiled) -> Row:
    system = (
        f"Today is {date.today():%A, %Y-%m-%d}. Fill in this form from the user's request. Give null for each field "
        "that the request says nothing about. Copy placeholders such as [email 1] as they are.\n"
    ) + "\n".join(map(_line, variables))
    reply = model.fields(system, veiled.text, {v.name: or_null({"type": _TYPES[v.type]}) for v in variables})
    values: Row = {}
    for variable in variables:
        value = veiled.restore(text) if isinstance(text := reply[variable.name], str) else text
        is_made_up = variable.format in ("file", "folder") and not _mentions(request, display(value))
        if value not in (None, "") and not is_made_up and not ANY_STAND_IN.search(display(value)):
            values[variable.name] = value
    return values


def _line(variable: Variable) -> str:
    choices = f"one of {', '.join(map(display, variable.choices))}" if variable.choices else None
    hints = (variable.title, variable.description, variable.format, _HINTS.get(variable.type), choices)
    return f"- {variable.name}: {'; '.join(filter(None, hints))}"
