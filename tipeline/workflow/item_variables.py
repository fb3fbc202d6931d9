"""Which variables belong to one pass of a loop, so that no item gets the values of the item before."""

from collections.abc import Sequence

from tipeline.workflow.data_flow import influenced_by, names_read, names_set, with_conditions
from tipeline.workflow.model import GLOBAL, LOOPS, Step, Workflow, descend
from tipeline.workflow.reading import Reading


def mark_item_variables(workflow: Workflow, reading: Reading) -> None:
    before = set(workflow.variables)
    for steps in workflow.sections.values():
        _walk(steps, before, workflow, reading)


def _walk(steps: Sequence[Step], before: set[str], workflow: Workflow, reading: Reading) -> None:
    """Marks each loop among the steps, and adds the variables that are set outside loops to `before`."""
    for step in steps:
        if step.action_name in LOOPS:
            _mark(step, before | names_set(step), workflow, reading)
            _walk(step.body, before | names_set(step), workflow, reading)
            before.update([step.destination] if step.destination else ())
        elif not step.disabled:
            _walk(step.body, before, workflow, reading)
            before |= names_set(step)
        _walk(step.fallback, before, workflow, reading)


def _mark(loop: Step, before: set[str], workflow: Workflow, reading: Reading) -> None:
    names: set[str] = set()
    read: set[str] = set()
    read_first: dict[str, Step] = {}
    builds_on_itself: set[str] = set()
    for step, conditions in with_conditions(loop.body):
        read |= names_read(step) - (names_set(step) if step.action_name in LOOPS else set())
        for name in names_set(step) - names:
            if name in read:
                read_first[name] = step
                builds_on_itself |= {name} & (names_read(step) | conditions)
        names |= {name for name in names_set(step) if not name.startswith(GLOBAL)}
    names -= _carried(loop, names & read_first.keys(), builds_on_itself, workflow)
    loop.item_variables, loop.set_before = frozenset(names), frozenset(names & before)
    loop.carried = frozenset(name for name in read_first.keys() - (names - before) if not name.startswith(GLOBAL))
    declared = {name for name in names - read_first.keys() if name in workflow.variables}
    inside = set(descend(loop.body))
    loop.only_declared = frozenset(declared.difference(*(names_set(s) for s in workflow.steps() if s not in inside)))
    if loop.action_name != "flow.conditionalLoop" or loop.is_labelled_loop:
        loop.per_item = frozenset(loop.set_before & read - read_first.keys() - names_set(loop))
        loop.may_carry = loop.per_item - _defaults(loop, workflow) if loop.per_item else frozenset()
    for name in sorted(names & read_first.keys() - before):
        if not any(name in _set_by_loop(inner) for inner in descend(loop.body)):
            message = (
                f"“{name}” is used before it is set, and each pass of the loop starts without it. "
                "To keep it from pass to pass, set it before the loop."
            )
            reading.report(read_first[name].place, message, "warning")


def _defaults(loop: Step, workflow: Workflow) -> set[str]:
    """Returns the declared variables that the loop sets from the item, for that item alone.

    An item that sets a variable and is then passed over, like a heading, may mean the value for the items below it.
    """
    names = influenced_by(names_set(loop), [workflow]) - influenced_by(loop.carried, [workflow])
    so_far: set[str] = set()
    for step in descend(loop.body):
        so_far |= names_set(step)
        if step.action_name == "flow.next":
            names -= so_far
    return names & loop.only_declared


def _carried(loop: Step, read_first: set[str], builds_on_itself: set[str], workflow: Workflow) -> set[str]:
    """Returns the variables that carry over from pass to pass.

    These are totals that are used after the loop, and whatever controls a While loop, such as the next page to fetch.
    """
    if loop.action_name == "flow.conditionalLoop" and not loop.is_labelled_loop:
        return read_first
    if not builds_on_itself:
        return set()
    inside = set(descend(loop.body))
    return builds_on_itself & {name for step in workflow.steps() if step not in inside for name in names_read(step)}


def _set_by_loop(step: Step) -> set[str]:
    """Returns the variables that an inner loop sets. That loop gives its own warnings about them."""
    return {name for inner in descend(step.body) for name in names_set(inner)} if step.action_name in LOOPS else set()
