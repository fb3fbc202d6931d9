"""What approvals have shown of a web service's or a database's answers, so that a second read cannot replace it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from tipeline.engine.basics.derivation import Read, Use
from tipeline.engine.basics.frames import Execution
from tipeline.engine.state.lane import Lane
from tipeline.sdk import Choice, DataError, Handle, Question, Row, Value, display, flow
from tipeline.workflow.model import Step

_NOT_THE_SOURCE = ("timeout", "allow_private_network", "fail_on_http_error", "method", "headers", "auth")
_SHORTEST_RECOGNISED = 4
"""A shorter value may stand in a text by chance."""


class Shown(NamedTuple):
    title: str
    result: Value
    fields: set[str]
    effects: int
    """How many effects the run had had before the approval."""


class _Change(NamedTuple):
    read: Read
    shown: Shown
    field: str
    then: str
    now: str


class ShownValues:
    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self._reads: dict[object, list[tuple[str, Read]]] = defaultdict(list)
        """By step: each read, after its source."""
        self._changes: dict[object, dict[str, list[_Change]]] = defaultdict(dict)
        """By the step that has read again, and by source."""

    def shown_in(self, execution: Execution, request: flow.Approval) -> dict[str, Shown]:
        """By source. From now on, this approval stands for these sources."""
        text, shown = f"{request.title}\n{request.details}", dict[str, Shown]()
        for step, use in self._lane.derivations.of(execution).uses.items():
            for source, read in _since(self._reads.get(step, []), use):
                cells = (cell for record in _records(read.result) for cell in record.items())
                fields = {name for name, value in cells if _stands_in(value, text) or use.names(name)}
                shown.setdefault(source, Shown(request.title, read.result, fields, self._lane.effect_count))
                for changes in self._changes.values():
                    changes.pop(source, None)
        return shown

    def note_read(self, step: Step, arguments: Row, read: Read, approvals: Iterable[dict[str, Shown]]) -> None:
        """`approvals` are those that are in force, newest first."""
        source = _source(step, arguments)
        self._reads[step].append((source, read))
        self._changes[step].pop(source, None)
        shown = next((one[source] for one in approvals if source in one), None)
        if shown and (changes := list(_changes(shown, read))):
            self._changes[step][source] = changes

    def check(self, execution: Execution, given: Row, effects: int, *, sends: bool) -> None:
        """Stop a step that would act on a value other than the approved one. `effects` counts those before the step."""
        if not any(self._changes.values()):
            return
        for step, use in self._lane.derivations.of(execution).uses.items():
            for change in (change for changes in self._changes.get(step, {}).values() for change in changes):
                is_used = use.names(change.field) or _stands_in(change.now, display(given))
                if is_used and change.read.tick >= use.read.tick:
                    self._stop(execution, change, may_be_own=effects > change.shown.effects, sends=sends)

    def _stop(self, execution: Execution, change: _Change, *, may_be_own: bool, sends: bool) -> None:
        message = (
            f"“{change.field or 'The value'}” was {change.then or 'empty'} when “{change.shown.title}” was asked, "
            f"and “{change.read.step}” has now read {change.now or 'nothing'}."
        )
        if not may_be_own:
            cause = "The approval does not cover the new value."
            raise DataError(message, cause=cause, fix="Retry the run, which asks for the approval again.")
        if sends or not _is_number(change.now):  # A run may note the balance after its own payment.
            message += " The approval does not cover the new value, unless this run has made that change itself."
            question = Question("changed since approval", message, [Choice("go", "Go on with the new value")])
            self._lane.questions.choose(execution, question)


def _since(reads: list[tuple[str, Read]], use: Use) -> Iterator[tuple[str, Read]]:
    return takewhile(lambda one: one[1].tick >= use.read.tick, reversed(reads))


def _source(step: Step, arguments: Row) -> str:
    given = {name: value for name, value in arguments.items() if value and name not in _NOT_THE_SOURCE}
    if "url" in given and not str(given["url"]).startswith("http"):
        given["url"] = f"{str(given.get('base_url', '')).rstrip('/')}/{given['url'].lstrip('/')}"
    given.pop("base_url", None)
    plain = sorted((name, display(value)) for name, value in given.items() if not isinstance(value, Handle))
    return repr([step.action_name, plain])


def _records(value: Value, name: str = "") -> Iterator[dict[str, str]]:
    """The plain fields of each object in the value."""
    if isinstance(value, list):
        for part in value:
            yield from _records(part, name)
    elif isinstance(value, dict):
        yield {str(key): display(part) for key, part in value.items() if not isinstance(part, list | dict)}
        for key, part in value.items():
            if isinstance(part, list | dict) and key != "headers":
                yield from _records(part, str(key))
    else:
        yield {name: display(value)}


def _changes(shown: Shown, read: Read) -> Iterator[_Change]:
    """A list may have gained or lost entries. An entry that is gone counts only if a new one is in its place."""
    then, now = (
        dict.fromkeys(
            tuple(sorted(cell for cell in one.items() if cell[0] in shown.fields)) for one in _records(result)
        )
        for result in (shown.result, read.result)
    )
    gone, new = [dict(one) for one in then if one and one not in now], [dict(one) for one in now if one not in then]
    for before, after in zip(gone, filter(None, new), strict=False):
        for name, value in before.items():
            if after.get(name, "") != value:
                yield _Change(read, shown, name, value, after.get(name, ""))


def _stands_in(value: str, text: str) -> bool:
    return len(value) >= _SHORTEST_RECOGNISED and value in text


def _is_number(text: str) -> bool:
    return re.fullmatch(r"-?\d{1,7}(\.\d+)?", text) is not None
