"""What approvals have shown of a file or of a service's answers, so that a second read cannot replace it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from tipeline.engine.basics.derivation import Read, Use
from tipeline.engine.basics.frames import Execution
from tipeline.engine.files.changes import changes_in
from tipeline.engine.state.lane import Lane
from tipeline.sdk import Choice, DataError, Handle, Question, Row, Value, display, flow
from tipeline.workflow.model import Step

_NOT_THE_SOURCE = ("timeout", "allow_private_network", "fail_on_http_error", "method", "headers", "auth")
_SHORTEST_RECOGNISED = 4
"""A shorter value may stand in a text by chance."""
_WHOLE_FILE = "*"
_Record: TypeAlias = dict[str, str]


class Shown(NamedTuple):
    title: str
    read: Read
    fields: set[str]
    effects: int
    """How many effects the run had had before the approval."""
    item_text: str
    """This is the request's text if the request is about one item of a loop, and is otherwise empty."""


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
        """By the step that has read again, and by source. A file and its sheet stand for the step."""
        self._written: dict[tuple[str, str], int] = {}
        """By file and column, this is the tick of the run's last write."""

    def shown_in(self, execution: Execution, request: flow.Approval) -> dict[str, Shown]:
        """By source. From now on, this approval stands for these sources."""
        text, shown = f"{request.title}\n{request.details}", dict[str, Shown]()
        for step, use in self._lane.derivations.of(execution).uses.items():
            reads = [(repr(step), use.read)] if use.read.path else _since(self._reads.get(step, []), use)
            for source, read in reads:
                cells = (cell for record in _records(read.result) for cell in record.items())
                fields = {name for name, value in cells if _stands_in(value, text) or use.names(name)}
                item_text = text if execution.block.loop else ""
                shown.setdefault(source, Shown(request.title, read, fields, self._lane.effect_count, item_text))
                for changes in self._changes.values():
                    changes.pop(source, None)
        return shown

    def note_read(self, step: Step, arguments: Row, read: Read, approvals: Iterable[dict[str, Shown]]) -> None:
        """`approvals` are those that are in force, newest first."""
        key = (read.path, read.sheet) if read.path else step
        source = repr(key) if read.path else _source(step, arguments)
        if not read.path:
            self._reads[step].append((source, read))
        self._changes[key].pop(source, None)
        shown = next((one[source] for one in approvals if source in one), None)
        if shown and not (read.path and read.digest == shown.read.digest):
            self._changes[key][source] = [change for change in _changes(shown, read) if not self._is_own(change)]

    def note_changes(self, execution: Execution, outcome: Row) -> None:
        """An append changes no cell of a table. It does change a text, whose only field has no name."""
        appends = execution.site.step.action_name == "file.append" or execution.arguments.get("mode") == "append"
        columns = execution.update["values"] if execution.update else ["" if appends else _WHOLE_FILE]
        for change in changes_in(outcome):
            self._written |= {(change.target, column.casefold()): execution.tick for column in columns}

    def _is_own(self, change: _Change) -> bool:
        places = ((change.read.path or "", column) for column in (change.field.casefold(), _WHOLE_FILE))
        return any(self._written.get(place, 0) > change.shown.read.tick for place in places)

    def check(self, execution: Execution, given: Row, effects: int, *, sends: bool) -> None:
        """Stop a step that would act on a value other than the approved one. `effects` counts those before the step."""
        if not any(self._changes.values()):
            return
        for step, use in self._lane.derivations.of(execution).uses.items():
            for change in (change for changes in self._changes.get(step, {}).values() for change in changes):
                is_used = use.names(change.field) or _stands_in(change.now, display(given))
                is_new = use.read.tick > change.shown.read.tick if use.read.path else change.read.tick >= use.read.tick
                if is_used and is_new:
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
        for result in (shown.read.result, read.result)
    )
    gone, new = [dict(one) for one in then if one and one not in now], [dict(one) for one in now if one not in then]
    pairs = (
        _row_pairs(shown, list(map(dict, then)), gone, new) if read.path else zip(gone, filter(None, new), strict=False)
    )
    for before, after in pairs:
        for name, value in before.items():
            if after.get(name, "") != value:
                yield _Change(read, shown, name, value, after.get(name, ""))


def _row_pairs(
    shown: Shown, rows: list[_Record], gone: list[_Record], new: list[_Record]
) -> Iterator[tuple[_Record, _Record]]:
    """Pair each changed row with what it has become. If a request names some rows of a file, only those rows count."""
    counts = Counter(cell for row in rows for cell in row.items())
    words = f" {_words(shown.item_text)} "
    named = {cell for cell, count in counts.items() if count == 1 and cell[1] and f" {_words(cell[1])} " in words}
    by_cell = {cell: row for row in new for cell in row.items() if counts[cell] == 1}
    strangers = (row for row in new if row and not any(cell in by_cell for cell in row.items()))
    for before in gone:
        if not (named and shown.item_text) or not named.isdisjoint(before.items()):
            after = next((by_cell[cell] for cell in before.items() if cell in by_cell), None) or next(strangers, {})
            yield before, before | after


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text))


def _stands_in(value: str, text: str) -> bool:
    return len(value) >= _SHORTEST_RECOGNISED and value in text


def _is_number(text: str) -> bool:
    return re.fullmatch(r"-?\d{1,7}(\.\d+)?", text) is not None
