"""Follows what a run reads through its variables, loops and sub-workflows. A replay builds this anew."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tipeline.engine.basics.arguments import updated_variable
from tipeline.engine.basics.derivation import Derivation, Read, Use
from tipeline.engine.basics.frames import CallSite, Execution
from tipeline.engine.basics.scope import Scope
from tipeline.sdk import Effect, Value
from tipeline.workflow.data_flow import names_read
from tipeline.workflow.model import LOOPS, Workflow, descend
from tipeline.workflow.numbering import WRITERS

_CHOOSING_ROWS = re.compile(r"""\b(where|find|reject|has|sort\w*): *("[^"]*"|'[^']*')""")
_SUMMARY = re.compile(r"(^|[.|] *)(last|first|size|count|max|sum|length)\b|\[-1\]")
_NOTHING = Derivation({})


class _Inputs(NamedTuple):
    names: list[str]
    texts: frozenset[str]
    is_summary: bool
    counters: set[str]
    """The names that count or collect for a loop around the step."""


class Derivations:
    def __init__(self, workflows: Sequence[Workflow]) -> None:
        actions = {step.action_name for workflow in workflows for step in workflow.steps()}
        self.is_needed = not actions.isdisjoint((*WRITERS, "approval.request"))
        self._inputs: dict[tuple[CallSite, tuple[str, ...]], _Inputs] = {}
        self._last_read: tuple[Execution, Derivation] | None = None

    def note_read(self, execution: Execution, read: Read) -> None:
        key = (read.path, read.sheet) if read.path else execution.site.step
        self._last_read = execution, Derivation({key: Use(read)}, tick=read.tick)

    def note_result(self, execution: Execution, name: str) -> None:
        if self._last_read and self._last_read[0] is execution:
            found = self._last_read[1]
        elif execution.site.is_control_flow or execution.site.step.action.effect is Effect.PURE:
            found = self.of(execution)._replace(tick=execution.tick)
        else:
            found = _NOTHING
        execution.block.scope.derivations[name] = found

    def note_item(self, loop: Execution, name: str) -> None:
        uses = {key: use._replace(is_summary=False) for key, use in self.of(loop, "iterable").uses.items()}
        loop.block.scope.derivations[name] = Derivation(uses)

    def note_call(self, call: Execution, scope: Scope) -> None:
        scope.derivations.update({name: self.of(call, "props", name) for name in scope})

    def of(self, execution: Execution, *setting: str) -> Derivation:
        """Of all that the step is given, or of one setting, such as ("values", "Credit")."""
        key, scope = (execution.site, setting), execution.block.scope
        inputs = self._inputs.get(key) or self._inputs.setdefault(key, _inputs_of(execution, setting))
        uses: dict[object, Use] = {}
        is_tally, tick = False, 0
        for name in inputs.names:
            found = scope.derivations.get(name, _NOTHING)
            is_tally = is_tally or found.is_tally or (name in inputs.counters and _keeps_step(scope.get(name), found))
            tick = max(tick, found.tick)
            for source, use in found.uses.items():
                uses[source] = _joined(uses[source], use) if source in uses else use
        for source, use in uses.items():
            uses[source] = Use(use.read, use.texts | inputs.texts, use.is_summary or inputs.is_summary)
        is_calculated = bool(uses) and _has_filter(inputs.texts)
        return Derivation(uses, is_tally, execution.tick if is_calculated else tick)

    def renew(self, execution: Execution, written: Sequence[Value], path: str) -> None:
        """A variable that the step has written to the file, just as it is, is as good as a new read."""
        scope = execution.block.scope
        for name in names_read(execution.site.step) & scope.derivations.keys():
            if any(scope.get(name) is value for value in written):
                uses = dict(scope.derivations[name].uses)
                for key, use in uses.items():
                    if (read := use.read).path == path:
                        uses[key] = use._replace(read=Read(execution.tick, read.step, read.result, path, read.sheet))
                scope.derivations[name] = scope.derivations[name]._replace(uses=uses)


@lru_cache(maxsize=1024)
def _has_filter(texts: frozenset[str]) -> bool:
    return any("|" in text for text in texts)


def _keeps_step(value: Value, found: Derivation) -> bool:
    """A list that only collects does not. The rows of a file, with the new rows added to them, do."""
    if not isinstance(value, list):
        return True
    tables = (use.read.result for use in found.uses.values() if isinstance(use.read.result, list))
    return any(rows and value and rows[0] is value[0] and len(value) > len(rows) for rows in tables)


def _joined(one: Use, other: Use) -> Use:
    """Of two reads of a file the newer counts. Other reads count from the oldest on, as a loop collects them."""
    older, newer = (one, other) if one.read.tick <= other.read.tick else (other, one)
    return Use(
        newer.read if newer.read.path else older.read, one.texts | other.texts, one.is_summary or other.is_summary
    )


def _inputs_of(execution: Execution, setting: tuple[str, ...]) -> _Inputs:
    step = execution.site.step
    params = {name: value for name, value in step.params.items() if name not in ("where", "by", "name")}
    texts = list(_texts(params, setting))
    names = [name for name in names_read(step) if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", t) for t in texts)]
    lower = frozenset(_CHOOSING_ROWS.sub("", text.casefold()) for text in texts)
    is_summary = any(map(_SUMMARY.search, [*lower, step.action_name.casefold()]))
    counters = {"_run"} if any("_run.items" in text for text in lower) else set()
    for place in execution.lineage():
        if place.block.scope is execution.block.scope and (loop := place.site.step).action_name in LOOPS:
            counters |= {*loop.carried, loop.fixed.get("index_variable") or ""}
            counters |= {updated_variable(one) or "" for one in descend(loop.body) if one.action.writes_back}
    return _Inputs(names, lower, is_summary, counters)


def _texts(value: Value, setting: tuple[str, ...]) -> Iterator[str]:
    if isinstance(value, list):
        for part in value:
            yield from _texts(part, setting)
    elif isinstance(value, dict):
        for part in [value.get(setting[0])] if setting else value.values():
            yield from _texts(part, setting[1:])
    elif isinstance(value, str):
        yield value
