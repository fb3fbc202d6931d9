"""Bindings: the same templates as in workflows, evaluated over the values of an open page."""

import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from tipeline.app_document.document import AppPage
from tipeline.app_document.kinds import KINDS
from tipeline.sdk import StepError, display
from tipeline.sdk.tags import TagRegion
from tipeline.workflow.templates import Compiled, Reference, compile_value, has_template
from tipeline.workflow.templates.lookup import follow

if TYPE_CHECKING:
    from tipeline.workflow.templates.reads import Reads

RESERVED = ("state", "runnables", "page", "result", "error")
AT_REST = {"outputs": None, "isRunning": False, "error": None}

_LONE = re.compile(r"\s*\{\{(?!-)((?:(?!\{\{|\}\}).)+)(?<!-)\}\}\s*", re.DOTALL)
_TYPED = re.compile(r"\s*\{=(.*)=\}\s*", re.DOTALL)
_NAME = re.compile(r"""\s*\{[{=]\s*[\w-]+(\.[\w-]+|\["[^"]*"\]|\['[^']*'\])*\s*[}=]\}\s*""")
_OUTPUT = re.compile(r"\{\{.+?\}\}", re.DOTALL)
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")

_OPEN_PAGES: "WeakSet[Values]" = WeakSet()
_TAGS = TagRegion()
"""The currencies of what bindings calculate. Pages share their state, so they share one region."""


def compile_binding(value: Any) -> Compiled:
    """A lone {{ … }} keeps its value's type, as {= … =} does."""
    return compile_value(_typed(value))


def reads_of(value: Any) -> list[Reference]:
    """Returns the names that the binding reads, in any branch. A faulty binding reads none, but fails later."""
    return [path for reads in _reads(value) for path in reads.paths]


def outer_reads(value: Any) -> list[Reference]:
    """Like `reads_of`, but without the names that the binding's own tags set."""
    return [path for reads in _reads(value) for path in reads.paths if path and path[0] not in reads.own]


def lone_reference(value: Any) -> Reference | None:
    """Returns the reference if the binding is only a name, or else None."""
    return next(iter(reads_of(value)), None) if isinstance(value, str) and _NAME.fullmatch(value) else None


def look_ups_of(page: AppPage) -> dict[str, list[Reference]]:
    """Returns the look-ups that run again when their inputs change, each with the names that its inputs read.

    A look-up may follow the outputs of another, unless those depend on its own outputs.
    """
    following = {name: part for name, part in page.runnables.items() if part.trigger == "load" and not part.persist}
    reads = {name: reads_of(part.inputs) for name, part in following.items()}

    def is_circular(name: str, path: Reference) -> bool:
        paths, met = [path], set[str]()
        for current in paths:
            for other in reads.keys() - met:
                if touches([current], ("runnables", other)):
                    met.add(other)
                    paths += reads[other]
        return name in met

    return {name: [path for path in paths if not is_circular(name, path)] for name, paths in reads.items()}


def touches(references: Iterable[Reference], path: Reference) -> bool:
    """Returns whether any reference reads the value at `path`, a part of that value, or a value that holds it."""
    return any(reference[: len(path)] == path[: len(reference)] for reference in references)


class Values:
    """All that the bindings of one page can read."""

    def __init__(self, state: dict[str, Any], params: dict[str, Any]) -> None:
        self.names: dict[str, Any] = {"state": state, "page": {"params": params}, "runnables": {}}
        self.latest: dict[str, Any] = {}
        """The last result of each binding, which a component may still hold."""
        _OPEN_PAGES.add(self)

    def follow_page(self, page: AppPage) -> None:
        """Adds names for the page's runnables and components. Names that were there already keep their values."""
        old = self.names
        self.names = {name: old[name] for name in ("state", "page")}
        self.names["runnables"] = {name: old["runnables"].get(name, dict(AT_REST)) for name in page.runnables}
        for component in page.components:
            if (kind := KINDS.get(component.type)) and kind.gives and component.id not in RESERVED:
                self.names[component.id] = {kind.gives: old.get(component.id, {}).get(kind.gives)}

    def entered(self) -> dict[str, Any]:
        """The values of the components and the page's params, as they are at this moment."""
        return {name: dict(values) for name, values in self.names.items() if name not in ("state", "runnables")}

    def put(self, path: Reference, value: Any) -> bool:
        """Sets the value at `path`, and returns whether the value has changed."""
        holder: Any = self.names
        for step in path[:-1]:
            holder = holder.get(step, {})
        changed = path[-1] not in holder or holder[path[-1]] != value
        holder[path[-1]] = value
        return changed

    def evaluate(self, value: Any, extra: Mapping[str, Any] = {}) -> Any:
        """Evaluates a binding, or a list or object of bindings.

        A binding gives None if it reads something that is not there yet, such as a run's outputs or a row that nobody
        has clicked. Any other fault raises StepError.
        """
        if isinstance(value, dict):
            return {key: self.evaluate(part, extra) for key, part in value.items()}
        if isinstance(value, list):
            return [self.evaluate(part, extra) for part in value]
        binding, names = compile_binding(value), {**self.names, **extra}
        _TAGS.sweep(lambda: [names, *((page.names, page.latest) for page in _OPEN_PAGES)])
        try:
            with _TAGS.active():
                result = binding.evaluate(names)
        except StepError:
            if any(_is_awaited(names, reference) for reference in reads_of(value)):
                return None
            raise
        if isinstance(result, float | list | dict):
            self.latest[str(value)] = result
        return result

    def markdown(self, template: str) -> str:
        """Fills in a Markdown template, escaping the bindings' values. A lone binding's value is used as Markdown."""
        if _LONE.fullmatch(template):
            return display(self.evaluate(template))
        mark = secrets.token_hex(8)
        pieces = display(self.evaluate(_OUTPUT.sub(rf"{mark}\g<0>{mark}", template))).split(mark)
        return "".join(
            _PUNCTUATION.sub(r"\\\g<0>", piece) if place % 2 else piece for place, piece in enumerate(pieces)
        )


def _is_awaited(names: dict[str, Any], reference: Reference) -> bool:
    try:
        return any(follow(names, reference[:depth]) is None for depth in range(2, len(reference) + 1))
    except StepError:
        return False


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_typed(part) for part in value]
    return f"{{= {lone[1]} =}}" if isinstance(value, str) and (lone := _LONE.fullmatch(value)) else value


def _reads(value: Any) -> Iterator["Reads"]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _reads(part)
    elif has_template(value):
        from tipeline.workflow.templates import reads

        with suppress(StepError):
            yield reads.reads_of(f"{{{{ {typed[1]} }}}}" if (typed := _TYPED.fullmatch(value)) else value)
