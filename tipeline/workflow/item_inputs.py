"""The inputs that are part of what a loop does for each item, as the month is part of a monthly payment."""

import re
from collections.abc import Collection, Sequence

from tipeline.workflow.checks import may_have_effect, may_send
from tipeline.workflow.data_flow import called_by, fields_used, influenced_by, names_set
from tipeline.workflow.model import GLOBAL, Step, Workflow, descend
from tipeline.workflow.variables import Variable

_TODAY_AS = re.compile(r"\b_?(?:today|now)\b[^{}]*?\|\s*date:\s*\\?['\"]([^'\"]*)")
_DAY, _MONTH, _YEAR = (re.compile(f"%-?[{letters}]") for letters in ("dejAaFDxcHs", "mBb", "Yy"))


def inputs_acted_on(loop: Step, workflows: Sequence[Workflow], given: Collection[str]) -> list[str]:
    """Returns the main workflow's inputs that go into what a loop sends or writes, other than through its list."""
    main = workflows[0]
    used = _names_used(_acting(loop))
    for name, template in reversed(main.first_values.items()):
        if influenced_by([name], workflows, names_set(loop)) & used:
            used |= {str(reference[0]) for reference in template.reads}
    changing = set[str]().union(*map(names_set, descend([loop])))
    inputs = (one.name for one in main.variables.values() if one.name in given or _has_fixed_value(one, main))
    return [
        name
        for name in inputs
        if name not in changing and _says_what_is_done(main.variables[name])
        if influenced_by([name], workflows, names_set(loop)) & used
    ]


def globals_acted_on(loop: Step, workflows: Sequence[Workflow]) -> list[str]:
    """The same for the globals that steps read. One that the workflow writes, such as a counter, is no input."""
    acting, steps = _acting(loop), [step for workflow in workflows for step in workflow.steps() if not step.disabled]
    if any(step.action_name == "subtask.exec" for step in acting):
        acting += [step for workflow in workflows[1:] for step in workflow.steps() if may_have_effect(step)]
    used, written = _names_used(acting), set[str]().union(*map(names_set, steps))
    names = {
        str(reference[1])
        for step in steps
        for key, reference in step.reads()
        if key != "when" and f"{reference[0]}." == GLOBAL and len(reference) > 1 and step is not loop
        if step in acting or influenced_by(names_set(step), workflows, names_set(loop)) & used
    }
    return sorted(name for name in names if f"{GLOBAL}{name}" not in written)


def period_sent(loop: Step, workflows: Sequence[Workflow]) -> str | None:
    """Returns the format of today's month or year, if a loop sends that without the day, as in “Renewal 2027”."""
    main, senders = workflows[0], [step for step in _acting(loop) if may_send(step)]
    sources = [({name}, main.variables[name].value) for name in main.first_values]
    sources += [(names_set(step), step.params) for step in main.steps() if not (step.body or step.disabled)]
    sources = [(names, text) for names, text in sources if _TODAY_AS.search(str(text))]
    texts = [text for names, text in sources if influenced_by(names, workflows, names_set(loop)) & _names_used(senders)]
    formats = _TODAY_AS.findall(str([*texts, *(step.params for step in senders)]))
    periods = " ".join(one for one in formats if not _DAY.search(one))
    return "%Y-%m" if _MONTH.search(periods) else "%Y" if _YEAR.search(periods) else None


def fields_only_recorded(loop: Step, variable: str | None) -> set[str]:
    """Returns the fields that a sending loop only writes into tables. With another value there, it sends the same."""
    steps = [step for step in descend(loop.body) if not (step.body or step.disabled)]
    recording = [step for step in steps if step.action_name in ("table.write", "table.update")]
    elsewhere = fields_used([step for step in steps if step not in recording], variable)
    if elsewhere is None or not any(map(may_send, steps)):
        return set()
    return (fields_used(recording, variable) or set()) - elsewhere


def globals_counted_on(loop: Step, caller: Workflow, workflows: Sequence[Workflow]) -> set[str]:
    """Returns the globals that a loop's items both read and write, if they go into what the items send or write."""
    body, by_origin = list(descend(loop.body)), {workflow.source.origin: workflow for workflow in workflows}
    body += [inner for step in body for called in called_by(step, caller, by_origin) for inner in called.steps()]
    steps = [step for step in body if not step.disabled]
    if not (written := {name for step in steps for name in names_set(step) if name.startswith(GLOBAL)}):
        return set()
    acting = [step for step in steps if may_have_effect(step) and not names_set(step) & written]
    used = _names_used(acting)
    return {
        str(reference[1])
        for step in steps
        for _, reference in step.reads()
        if ".".join(map(str, reference[:2])) in written
        if step in acting or influenced_by(names_set(step), workflows) & used
    }


def _acting(loop: Step) -> list[Step]:
    acting = (step for step in descend(loop.body) if may_have_effect(step) or step.action.gives_handle)
    return [step for step in acting if not step.disabled and step.action_name != "approval.request"]


def _names_used(steps: Sequence[Step]) -> set[str]:
    return {str(reference[0]) for step in steps for key, reference in step.reads() if key != "when"}


def _has_fixed_value(variable: Variable, workflow: Workflow) -> bool:
    """Whether a variable's value stays the same. A template may give the day or run number, and no date means now."""
    is_set = any(variable.name in names_set(step) for step in workflow.steps())
    has_value = variable.value is not None or variable.has_outside_source
    return has_value and not (is_set or variable.name in workflow.first_values)


def _says_what_is_done(variable: Variable) -> bool:
    """Whether an input helps to identify an item's work. A different file or password does not make a new item."""
    return not variable.secret and variable.format not in ("file", "folder") and variable.type != "oauthToken"
