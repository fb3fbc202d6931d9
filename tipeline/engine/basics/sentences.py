"""How the list of changes and the run's questions describe a step with an effect."""

import re
from collections.abc import Iterator

from tipeline.sdk import Row, Value, display
from tipeline.sdk.quoting import Filled
from tipeline.sdk.quoting.commands import as_shown
from tipeline.workflow.model import Step


def sentence(step: Step, given: Row) -> str:
    """The step in words, such as "Send a POST request to https://example.org/orders"."""
    parameters = step.action.parameters

    def value(name: str) -> Value:
        default = None if parameters[name].required else parameters[name].default
        found = "****" if parameters[name].editor == "secret" else given.get(name, step.params.get(name, default))
        return (parameters[name].details.convert or as_shown)(found) if isinstance(found, Filled) else found

    return re.sub(r"\{(\w+)\}", lambda found: _short(value(found[1])), step.action.sentence)


def _short(value: Value) -> str:
    if isinstance(value, list):
        few = len(value) <= 10 and all(isinstance(item, str) for item in value)
        return ", ".join(map(_short, value)) if few else f"{len(value):,} items"
    text = "…" if isinstance(value, dict) else display(value)
    return text if len(text) <= 1000 else f"a text of {len(text):,} characters"


def differences(then: Value, now: Value, name: str = "") -> Iterator[str]:
    """A line for each value that differs, such as "data.amount: 20 before, 25 now"."""
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for one, other in zip(then, now, strict=True):
            yield from differences(one, other, name)
    elif isinstance(then, dict) and isinstance(now, dict):
        for key in then | now:
            yield from differences(then.get(key), now.get(key), f"{name}.{key}" if name else key)
    elif then != now:
        yield f"{name}: {display(then) or 'empty'} before, {display(now) or 'empty'} now"


def values_of(value: Value, name: str = "") -> Iterator[str]:
    """A line for each value, such as "data.amount: 20"."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from values_of(part, f"{name}.{key}" if name else key)
    elif name and not isinstance(value, bool):
        yield f"{name}: {display(value)}"
