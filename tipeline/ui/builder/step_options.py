"""The options that every step has besides its action's parameters."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from tipeline.features.workflows.actions import ActionInfo
from tipeline.ui.builder.model.branches import IFS, has_several_tests
from tipeline.ui.builder.model.edits import merged
from tipeline.ui.builder.model.outline import Node
from tipeline.ui.builder.options import Option, cache_option, check_option, duration_label, part_of, time_limit
from tipeline.ui.fields.completion import GetScope
from tipeline.ui.fields.condition_rows import ConditionEditor
from tipeline.ui.fields.conditions import Check
from tipeline.ui.fields.editor import Editor, ValueChoice
from tipeline.ui.fields.simple import NameEditor
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import column
from tipeline.workflow.model import FOLLOWS, LOOPS, SIGN_IN
from tipeline.workflow.source import Document

_WAITS = ("5s", "30s", "1m", "5m")


def common_options(node: Node, action: ActionInfo | None, scope: GetScope) -> Iterator[tuple[Option, bool]]:
    """Yields each option of a step, and whether it shows outside “More options”."""
    step, is_flow = node.step, action is not None and action.group in ("flow", "subtask", "variable")
    is_flow = is_flow or node.action == SIGN_IN
    has_result = bool((action and action.result) or step.get("destination"))
    if has_result or not is_flow:
        yield Option("destination", tr("Call the result"), partial(NameEditor, tr("Not kept"))), has_result
    if has_several_tests(node):
        # Without any test the branch would always be taken, so an unfinished test stands in.
        tests = Option("when", tr("Tests"), partial(ConditionEditor, scope, required=True))
        yield tests._replace(write=lambda _, condition: {"when": condition or str(Check())}), True
    elif node.action not in FOLLOWS or node.action in IFS or "when" in step:
        is_everyday = "when" in step or "operator" not in node.params
        yield Option("when", tr("Only if"), partial(ConditionEditor, scope)), is_everyday
    failure = Option("onError", tr("If this step fails"), partial(FailureEditor, node))
    yield failure._replace(read=lambda step: step, write=lambda _, changes: changes), True
    rare = [time_limit(("10s", "30s", "1m", "5m", "15m", "1h"))]
    if "cache" in step or (action and action.effect in ("reads", "varies") and not is_flow):
        rare.append(cache_option(tr("Later runs with the same values take the stored result.")))
    if "overwrite" in step or (action and action.effect == "files"):
        rare.append(check_option("overwrite", tr("May replace files for good")))
    fallback = check_option("fallback", tr("Run other steps in its place if it fails"))._replace(
        read=lambda step: "fallback" in step, write=lambda _, wanted: {"fallback": [] if wanted else None}
    )
    yield from ((option, False) for option in (*rare, fallback, check_option("disabled", tr("Turn this step off"))))


class FailureEditor(Editor):
    """Edits `onError` and `retry` together, as one choice."""

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._retry: Document = {}
        self._thens = {"throw": tr("stop the run"), "continue": tr("carry on")}
        if node.in_loop or node.action in LOOPS or node.step.get("onError") == "nextItem":
            self._thens["nextItem"] = tr("go to the next item")
        if any(outer.step.get("onError") == "nextItem" and outer.action in LOOPS for outer in list(node.lineage())[1:]):
            self._thens["throw"] = tr("do as the loop says")
        self._choice = ValueChoice()
        waits = [
            (0, tr("Try again at once")),
            *((wait, tr("Wait {} between tries").format(duration_label(wait))) for wait in _WAITS),
        ]
        self._wait = ValueChoice(tr("Wait between tries"), waits)
        self.setLayout(column(self._choice, self._wait, spacing=6))
        self.setFocusProxy(self._choice)
        for box in (self._choice, self._wait):
            box.activated.connect(self._changed)

    def value(self) -> Any:
        times, then = self._choice.value()
        retry = merged(self._retry, {"times": times, "wait": self._wait.value() or None})
        return {"retry": retry if times else None, "onError": None if then == "throw" else then}

    def set_value(self, step: Document) -> None:
        self._retry = part_of(step, "retry")
        times = given if isinstance(given := self._retry.get("times"), int) else 0
        self._choice.set_choices(
            ((tries, then), self._words(tries, words))
            for tries in sorted({0, 2, 5, times})
            for then, words in self._thens.items()
        )
        self._choice.set_value((times, then if (then := str(step.get("onError"))) in self._thens else "throw"))
        self._wait.set_value(self._retry.get("wait", 0 if times else _WAITS[0]))
        self._wait.setHidden(not times)

    def _words(self, times: int, then: str) -> str:
        if not times:
            return then.capitalize()
        return f"{counted(times, tr('Try {} more time'), tr('Try {} more times'))}, {tr('then')} {then}"

    def _changed(self) -> None:
        self._wait.setHidden(not self._choice.value()[0])
        self.edited.emit()
