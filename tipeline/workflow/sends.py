"""What goes into the sends of a loop's item, as far as the workflow's text shows."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from tipeline.sdk import Effect
from tipeline.workflow.checks import may_have_effect
from tipeline.workflow.data_flow import influenced_by, names_read, names_set, with_conditions
from tipeline.workflow.model import GLOBAL, LOOPS, Step, Workflow, descend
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


def written_back_by(workflows: Sequence[Workflow], but: Collection[str]) -> dict[str, set[str]]:
    """The variables that come from a file, workbook, database or global and help to change it, such as a balance.

    Each has the identifiers of the steps that write it back. The variables in `but` are not followed.
    """
    steps = [step for workflow in workflows for step in workflow.steps() if not step.disabled]
    writers = [step for step in steps if may_have_effect(step) or step.action.gives_handle]
    sources = [(names_set(step), _store_of(step)) for step in steps if step not in writers and _store_of(step)]
    found: dict[str, set[str]] = {}
    for names, store in sources:
        values = influenced_by(names, workflows, but)
        for writer in (step for step in writers if _store_of(step) == store and names_read(step) & values):
            for name in values:
                found.setdefault(name, set()).add(writer.identifier)
    for writer in steps:
        for name in (name for name in names_set(writer) if name.startswith(GLOBAL)):
            readers = (step for step in steps if _parts_read([step], name))
            first = {
                key
                for each in workflows
                for key, one in each.variables.items()
                if f"{GLOBAL}{one.value_from_global}" == name
            }
            for value in influenced_by(first.union({name}, *map(names_set, readers)), workflows, but):
                found.setdefault(value, set()).add(writer.identifier)
    return found


def _store_of(step: Step) -> str:
    return next(
        (str(step.params[name]) for name in ("workbook", "connection", "path", "src") if name in step.params), ""
    )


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
