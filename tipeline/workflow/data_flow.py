"""Which steps a variable's value reaches, as far as the workflow's text shows."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from tipeline.workflow.model import FOLLOWS, GLOBAL, LOOPS, OPENS_CHAIN, Step, Workflow, descend


def assigned_names(step: Step) -> list[tuple[str, str]]:
    """The variables that a step sets, each with the key that names it."""
    names = [("destination", step.destination)] if step.destination else []
    for parameter in step.action.parameters.values():
        if parameter.editor == "variable" and step.fixed.get(parameter.argument):
            names.append((f"params/{parameter.name}", step.fixed[parameter.argument]))
    if step.action_name == "subtask.exec":
        names += [(f"params/outputs/{name}", name) for name in step.fixed.get("outputs") or ()]
    return names


def names_set(step: Step) -> set[str]:
    return {name for _, name in assigned_names(step)}


def names_read(step: Step) -> set[str]:
    """Returns the variables that a step reads, except those that the action gives to a formula, such as `row`."""
    parameters = step.action.parameters
    return {
        str(name)
        for key, (name, *_) in step.reads()
        if key == "when" or name not in (parameters[key].details.provides or ())
    }


def names_needed(steps: Sequence[Step], given: Collection[str] = ()) -> set[str]:
    """Returns the variables that the steps may read before setting them, except the names in `given`."""
    needed, known = set[str](), set(given)
    for step in (step for step in steps if not step.disabled):
        own = names_set(step) if step.action_name in LOOPS else set()
        needed |= names_read(step) - known - own
        needed |= names_needed(step.body, known | own) | names_needed(step.fallback, known)
        if not (step.when or step.fallback or own) and step.on_error != "continue":
            known |= names_set(step) | {"_previous"}
    return needed


def with_conditions(steps: Sequence[Step], around: frozenset[str] = frozenset()) -> Iterator[tuple[Step, set[str]]]:
    """Each step, parents first, with the variables that decide whether it runs."""
    chain: set[str] = set()
    for step in steps:
        is_branch = step.action_name in OPENS_CHAIN or step.action_name in FOLLOWS
        own = {str(reference[0]) for key, reference in step.reads() if is_branch or key == "when"}
        chain = own | chain if step.action_name in FOLLOWS else own
        if not step.disabled:
            yield step, chain | around
            yield from with_conditions(step.body, around | chain)
            yield from with_conditions(step.fallback, around | chain)


def influenced_by(names: Iterable[str], workflows: Collection[Workflow], but: Collection[str] = ()) -> set[str]:
    """Returns these variables, and all variables that are set from them.

    Variables of the same name count as one, in any workflow. The variables in `but` are neither added nor followed.
    """
    flows = [
        (sources | conditions, targets)
        for workflow in workflows
        for section in workflow.sections.values()
        for step, conditions in with_conditions(section)
        for sources, targets in [(names_read(step), names_set(step)), *inputs_given(step, names_read(step))]
    ]
    flows += outputs_taken(workflows)
    found = set(names)
    while more := {name for sources, targets in flows if sources & found for name in targets} - {*found, *but}:
        found |= more
    return found


def called_by(step: Step, caller: Workflow, workflows: Mapping[str, Workflow]) -> list[Workflow]:
    """Returns a step's sub-workflow, and all that it calls in turn. `workflows` is keyed by origin."""
    if step.action_name != "subtask.exec":
        return []
    named = caller.source.links.get(str(step.fixed.get("identifier") or step.fixed.get("path")))
    origins = [named] if named else list(caller.source.links.values())
    for origin in origins:
        if origin in workflows:
            origins += [link for link in workflows[origin].source.links.values() if link not in origins]
    return [workflows[origin] for origin in origins if origin in workflows]


def writes_global(step: Step, name: str, caller: Workflow, workflows: Mapping[str, Workflow]) -> bool:
    """Whether the step may set the global `name`, by itself or through the steps and sub-workflows inside it."""
    inside = list(descend([step]))
    called = [inner for one in inside for workflow in called_by(one, caller, workflows) for inner in workflow.steps()]
    return any(
        f"{GLOBAL}{name}" in names_set(one) or _names_a_global(one) for one in inside + called if not one.disabled
    )


def fields_used(steps: Sequence[Step], variable: str | None) -> set[str] | None:
    """Returns the fields of a variable that the steps use outside tests. None if a step uses the whole variable."""
    references = [
        reference
        for step in descend(steps)
        if step.action_name not in OPENS_CHAIN and step.action_name not in FOLLOWS
        for key, reference in step.reads()
        if key != "when" and reference[0] == variable
    ]
    if any(len(reference) == 1 for reference in references):
        return None
    return {str(reference[1]).strip().casefold() for reference in references}


def fields_tested(steps: Sequence[Step], targets: Collection[Step], variable: str | None) -> set[str]:
    """Returns the fields of a variable that decide whether the `targets` among the steps run."""
    found, chain = set[str](), set[str]()
    for step in steps:
        is_branch = step.action_name in OPENS_CHAIN or step.action_name in FOLLOWS
        tested = (reference for key, reference in step.reads() if is_branch or key == "when")
        own = {str(path[0]).strip().casefold() for name, *path in tested if name == variable and path}
        chain = own | chain if step.action_name in FOLLOWS else own
        if any(inner in targets for inner in descend([step])):
            found |= chain | fields_tested(step.body, targets, variable)
    return found


def columns_updated(steps: Iterable[Step]) -> set[str]:
    """Returns the names, in lower case, of the columns that the steps fill in."""
    updates = (step.params.get("values") for step in steps if step.action.updates_row)
    return {name.strip().casefold() for values in updates if isinstance(values, dict) for name in values}


def collected_by(loop: Step) -> set[str]:
    """Returns the variables that a loop's passes may set, or change in place, like a list or an open workbook."""
    inside = list(descend(loop.body))
    editors = (step for step in inside if step.action.updates or step.action.gives_handle or "props" in step.params)
    names = set[str]().union(*map(names_set, inside), *map(names_read, editors))
    return {name for name in names - names_set(loop) if not name.startswith("_")}


def outside_loops(steps: Sequence[Step]) -> set[Step]:
    """Returns the steps, at any depth, that are not inside one of the loops among `steps`."""
    every = list(descend(steps))
    return set(every).difference(*(descend(step.body) for step in every if step.action_name in LOOPS))


def outputs_taken(workflows: Collection[Workflow]) -> Iterator[tuple[set[str], set[str]]]:
    """Yields (sub-workflow's outputs, caller's variable) for each variable that takes a sub-workflow's output."""
    by_origin = {workflow.source.origin: workflow for workflow in workflows}
    for caller in workflows if len(workflows) > 1 else ():
        for step in caller.steps():
            for called in called_by(step, caller, by_origin)[:1]:
                yield from (({output}, {name}) for name, output in (step.fixed.get("outputs") or {}).items())
                if step.destination:
                    yield set(called.output_names()), {step.destination}


def inputs_given(step: Step, read: set[str]) -> Iterator[tuple[set[str], set[str]]]:
    """Yields (source variables, input) for each input that a step gives its sub-workflow. Sources come from `read`."""
    props = step.params.get("props") if step.action_name == "subtask.exec" else None
    for name, value in props.items() if isinstance(props, dict) else ():
        yield {source for source in read if re.search(rf"(?<!\w){re.escape(source)}(?!\w)", str(value))}, {name}


def _names_a_global(step: Step) -> bool:
    is_named_by_template = step.action_name == "variable.set" and "name" in step.dynamic
    return is_named_by_template and str(step.params["name"]).startswith(GLOBAL)
