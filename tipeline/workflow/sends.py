"""What goes into the sends of a loop's item, as far as the workflow's text shows."""

from collections.abc import Collection, Iterable
from functools import lru_cache

from tipeline.sdk import Effect
from tipeline.workflow.data_flow import names_read, names_set, with_conditions
from tipeline.workflow.model import GLOBAL, LOOPS, Step, descend
from tipeline.workflow.templates import Reference


class Sends:
    """The steps of a loop, sorted by their part in some sends.

    `identifiers` names the steps that have sent. Without it, each step counts that may send.
    """

    def __init__(self, loop: Step, identifiers: Collection[str] | None = None, *, has_read_files: bool = True) -> None:
        body = list(descend(loop.body))
        self._conditions = dict(with_conditions(loop.body))
        self.senders = [step for step in body if step.identifier in (identifiers or ())]
        self.others = [
            step
            for step in body
            if step.action_name in LOOPS or not any(one in self.senders for one in descend([step]))
        ]
        """The steps that have not sent. A loop around a send counts, since it hands its list on to other steps."""
        if identifiers is None or len(self.senders) < len(identifiers):  # A sub-workflow, or a step since renamed.
            self.senders += filter(may_send, body)
        self.behind = list(self.senders)
        """The senders, and the steps before them whose results or files may have gone into a send."""
        self.names = set[str]()
        """The variables that those steps read, or that decide what they calculate."""
        for step in reversed(body[: max(map(body.index, self.senders), default=-1) + 1]):
            if step in self.senders or names_set(step) & self.names or (has_read_files and _has(step, Effect.FILES)):
                self.behind.append(step)
                self.names |= names_read(step) | (self._conditions.get(step, set()) if calculates(step) else set())

    def shared_parts(self, name: str, steps: Iterable[Step] | None = None) -> set[Reference]:
        """The parts of a variable that have gone into a send, or into the `steps`, and that another step uses too."""
        if steps is None and any(name in self._conditions.get(step, ()) for step in self.behind if calculates(step)):
            steps = [*self.behind, *(step for step in self.others if step.body)]
        sent, used = _parts_read(self.behind if steps is None else steps, name), _parts_read(self.others, name)
        return {max(a, b, key=len) for a in sent for b in used if a[: len(b)] == b[: len(a)]}


@lru_cache(maxsize=256)
def possible_sends(loop: Step) -> Sends:
    return Sends(loop)


def may_send(step: Step) -> bool:
    return step.action_name == "subtask.exec" or _has(step, Effect.EXTERNAL)


def calculates(step: Step) -> bool:
    """Whether a test around the step decides a value. A test around a send only decides that it is sent."""
    return bool(names_set(step)) and not _has(step, Effect.EXTERNAL)


def _has(step: Step, effect: Effect) -> bool:
    return step.action.effect_of(step.fixed) is effect


def _parts_read(steps: Iterable[Step], name: str) -> set[Reference]:
    """The paths below a variable or a global that the steps read, in lower case. () is the whole value."""
    start = tuple(name.split(".", 1)) if name.startswith(GLOBAL) else (name,)
    references = (reference for step in steps for _, reference in step.reads() if reference[: len(start)] == start)
    return {tuple(str(part).strip().casefold() for part in reference[len(start) :]) for reference in references}
