"""Values as bytes and back, with nothing lost: a date stays a date, and 1.0 is not 1."""

import base64
import json
from collections.abc import Callable
from datetime import date, datetime, time
from pathlib import PurePath
from typing import Any

import msgspec

from tipeline.sdk import Handle, StepError, Value
from tipeline.sdk.currencies import UNITS, Unit, in_unit

_TAG = "\0type"
_ENCODED_TAG = json.dumps(_TAG).encode()
_EXACT = (datetime, date, time, bytes)
_READERS: dict[str, Callable[[Any], Value]] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "bytes": base64.b64decode,
    "amount": lambda parts: in_unit(parts[0], Unit(*parts[1:])),
    "handle": lambda parts: Handle.kinds[parts[0]].from_state(parts[1]),
}


def _tagged(value: Any) -> Any:
    if isinstance(value, date | time):
        kind = "datetime" if isinstance(value, datetime) else "date" if isinstance(value, date) else "time"
        return {_TAG: kind, "value": value.isoformat()}
    if isinstance(value, bytes):
        return {_TAG: "bytes", "value": base64.b64encode(value).decode()}
    if isinstance(value, Handle):
        return {_TAG: "handle", "value": [value.kind, value.state()]}
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, range):
        return list(value)
    raise StepError(f"A value of the Python type {type(value).__name__} cannot be used in a workflow.")


_encode = json.JSONEncoder(default=_tagged, separators=(",", ":")).encode


def pack(value: Value) -> bytes:
    return _encode(value).encode()


def pack_with_currencies(value: Value) -> bytes:
    """Like `pack`, but keeps numbers' currencies, so that a resumed run sees a step's result as the first run did."""
    return pack(_with_currencies(value) if UNITS.entries else value)


def _with_currencies(value: Value) -> Value:
    kind = type(value)
    if kind is dict:
        return {name: _with_currencies(part) for name, part in value.items()}
    if kind is list:
        return list(map(_with_currencies, value))
    return {_TAG: "amount", "value": [value, *unit]} if kind is float and (unit := UNITS.get(value)) else value


def unpack(data: bytes, *, handles: bool = True) -> Value:
    """Reverses `pack`. Use `handles=False` for another machine's data: handles stand for local files and sessions."""
    return json.loads(data, object_hook=(_untagged if handles else _no_handle) if _ENCODED_TAG in data else None)


def pack_typed(value: Any, other: Callable[[Any], Value]) -> bytes:
    """Like `pack`, but also takes structs and dataclasses. `other` converts a value of any other type."""
    return pack(msgspec.to_builtins(value, builtin_types=_EXACT, enc_hook=other))


def typed(value: Any, kind: Any) -> Any:
    """Converts the result of `unpack` back to `kind`, the type that was given to `pack_typed`."""
    return msgspec.convert(value, kind, builtin_types=_EXACT, strict=False, str_keys=True)


def _no_handle(found: dict[str, Any]) -> Value:
    if found.get(_TAG) == "handle":
        raise ValueError("A handle cannot come from another machine.")
    return _untagged(found)


def _untagged(found: dict[str, Any]) -> Value:
    return _READERS[found[_TAG]](found["value"]) if found.get(_TAG) in _READERS and len(found) == 2 else found
