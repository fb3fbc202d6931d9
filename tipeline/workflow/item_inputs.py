"""The inputs that are part of what a loop does for each item, as the month is part of a monthly payment."""

from collections.abc import Collection, Sequence

from tipeline.workflow.checks import may_have_effect
from tipeline.workflow.data_flow import influenced_by, names_set
from tipeline.workflow.model import Step, Workflow, descend
from tipeline.workflow.variables import Variable


def inputs_acted_on(loop: Step, workflows: Sequence[Workflow], given: Collection[str]) -> list[str]:
    """Returns the main workflow's inputs that go into what a loop sends or writes, other than through its list."""
    main = workflows[0]
    acting = (step for step in descend(loop.body) if may_have_effect(step) or step.action.gives_handle)
    acting = (step for step in acting if not step.disabled and step.action_name != "approval.request")
    used = {str(reference[0]) for step in acting for key, reference in step.reads() if key != "when"}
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


def _has_fixed_value(variable: Variable, workflow: Workflow) -> bool:
    """Whether a variable's value stays the same. A template may give the day or run number, and no date means now."""
    is_set = any(variable.name in names_set(step) for step in workflow.steps())
    has_value = variable.value is not None or variable.has_outside_source
    return has_value and not (is_set or variable.name in workflow.first_values)


def _says_what_is_done(variable: Variable) -> bool:
    """Whether an input helps to identify an item's work. A different file or password does not make a new item."""
    return not variable.secret and variable.format not in ("file", "folder") and variable.type != "oauthToken"
