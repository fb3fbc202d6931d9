"""Exempts the program's own sentences from redaction. They hold no run data, even if a pattern or secret matches."""

import sys
from collections.abc import Iterator
from functools import cache
from types import CodeType

from tipeline.redaction.secret_patterns import Span

_SHORTEST = 20


def outside_own_wording(text: str, spans: list[Span]) -> list[Span]:
    """Returns the spans that do not lie within a string constant of the program's code."""
    modules = [name for name in [*sys.modules] if name.startswith("tipeline.")]
    own = [(at, at + len(words)) for name in modules for words in _wording(name) if (at := text.find(words)) >= 0]
    return [span for span in spans if not any(start <= span[0] and span[1] <= end for start, end in own)]


@cache
def _wording(module: str) -> tuple[str, ...]:
    loader = getattr(sys.modules.get(module), "__loader__", None)
    code = loader.get_code(module) if loader and hasattr(loader, "get_code") else None
    return tuple({text for text in _constants(code) if len(text) >= _SHORTEST and " " in text})


def _constants(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, CodeType | tuple):
        for part in value.co_consts if isinstance(value, CodeType) else value:
            yield from _constants(part)
