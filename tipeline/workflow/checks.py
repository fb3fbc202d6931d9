"""Checks that involve more than one step."""

import re

from tipeline.sdk import Effect, choices_hint
from tipeline.sdk.comparisons import OPERATORS
from tipeline.sdk.errors import nearest
from tipeline.workflow.data_flow import assigned_names
from tipeline.workflow.model import FOLLOWS, GLOBAL, LOOPS, SIGN_IN, Step, Workflow
from tipeline.workflow.reading import Reading
from tipeline.workflow.sign_in import check_sign_in

BUILT_IN_NAMES = frozenset(
    {"_previous", "_global", "_env", "_core", "_run", "_error", "_trigger", "_now", "_today", "now", "today"}
)
_RESERVED = frozenset({"nil", "null", "empty", "blank", "contains", "in", "if", "else"})
_RESERVED_IN_ANY_CASE = frozenset({"true", "false", "and", "or", "not"})
_NAME = re.compile(r"[^\W\d][\w-]*")


def name_problem(name: str) -> str | None:
    """Returns why a variable cannot have this name, or None if the name is valid."""
    if not _NAME.fullmatch(name):
        return f"“{name}” cannot name a variable: use letters, digits and _, and start with a letter."
    if name in _RESERVED or name.lower() in _RESERVED_IN_ANY_CASE or (name.startswith("_") and name in BUILT_IN_NAMES):
        return f"“{name}” has a meaning of its own, so it cannot name a variable."
    return None


def may_have_effect(step: Step) -> bool:
    return has_effect(step) or step.action_name == "subtask.exec"


def may_send(step: Step) -> bool:
    """Return whether the step may act on the outside world. Writing a file or a global variable does not count."""
    if step.disabled or step.action_name == "approval.request" or not may_have_effect(step):
        return False
    is_fixed = isinstance(step.action.effect, Effect)
    is_local = is_fixed and step.action.effect in (Effect.PURE, Effect.READS, Effect.FILES)
    return step.action_name == "subtask.exec" or not is_local


def has_effect(step: Step) -> bool:
    """Whether the step is known to change something outside the run."""
    if any(name.startswith(GLOBAL) for _, name in assigned_names(step)) or step.action_name == "approval.request":
        return True
    if not isinstance(step.action.effect, Effect) and step.dynamic.keys() & {"method", "sql"}:
        return True
    return step.action.effect_of(step.fixed) not in (Effect.PURE, Effect.READS) or bool(step.fixed.get("async_"))


def known_names(workflow: Workflow) -> set[str]:
    return {*workflow.variables, *(name for step in workflow.steps() for _, name in assigned_names(step))}


def check(workflow: Workflow, reading: Reading) -> None:
    for steps in workflow.sections.values():
        _check_block(steps, reading, in_loop=False)
    check_sign_in(workflow, reading)
    steps = [step for step in workflow.steps() if not step.disabled]
    known = set(workflow.variables)
    for step in steps:
        for key, name in assigned_names(step):
            known.add(name)
            if problem := name_problem(name.removeprefix(GLOBAL)):
                reading.report(f"{step.place}/{key}", problem)
            elif name in workflow.variables and workflow.variables[name].readonly:
                reading.report(f"{step.place}/{key}", f"“{name}” is read-only.", "warning")
        _check_step(step, reading)
        if workflow.cache and has_effect(step):
            reading.report("cache", f"This workflow cannot be cached, because “{step.name}” has an effect.")
    if not any(step.action_name == "variable.set" and "name" in step.dynamic for step in steps):
        for step in steps:
            _check_references(step, known, reading)


def _check_block(steps: list[Step], reading: Reading, *, in_loop: bool) -> None:
    for before, step in zip([None, *steps], steps, strict=False):
        if step.action_name in FOLLOWS and (before is None or before.action_name not in FOLLOWS[step.action_name]):
            allowed = " or ".join(FOLLOWS[step.action_name])
            reading.report(step.place, f"“{step.action.title}” must come right after {allowed}.")
        if step.action_name in ("flow.break", "flow.next") and not in_loop:
            reading.report(step.place, f"“{step.action.title}” only works inside a loop.")
        if step.on_error == "nextItem" and not in_loop and not step.is_labelled_loop:
            reading.report(f"{step.place}/onError", "“nextItem” works inside a loop, or on a loop with “itemLabel”.")
        _check_block(step.body, reading, in_loop=in_loop or step.action_name in LOOPS)
        _check_block(step.fallback, reading, in_loop=in_loop)


def _check_step(step: Step, reading: Reading) -> None:
    fixed = step.fixed
    if step.cache and (has_effect(step) or step.action_name.startswith(("flow.", "subtask.", "variable.", SIGN_IN))):
        reading.report(f"{step.place}/cache", "Only a step that reads or calculates can be cached.")
    if "compare_as" in fixed and "operator" in fixed and fixed["operator"] not in OPERATORS[fixed["compare_as"]]:
        hint = choices_hint(fixed["operator"], OPERATORS[fixed["compare_as"]], most=30)
        reading.report(
            f"{step.place}/params/operator", f"There is no such way to compare as {fixed['compare_as']}. {hint}"
        )
    if step.action_name in LOOPS and fixed.get("once") and not step.is_labelled_loop:
        reading.report(
            f"{step.place}/params/once",
            "“once” needs “itemLabel”, by which items are remembered.",
            code="about_parameters",
        )
    if step.action_name == "subtask.exec":
        if bool(step.params.get("identifier")) == bool(step.params.get("path")):
            reading.report(f"{step.place}/params", "Give either “identifier” or “path”.")
        if fixed.get("async_") and step.params.get("outputs"):
            reading.report(f"{step.place}/params/outputs", "A workflow that runs on its own (“async”) returns nothing.")


def _check_references(step: Step, known: set[str], reading: Reading) -> None:
    for key, (name, *_) in step.references():
        details = None if key == "when" else step.action.parameters[key].details
        if name in known or name in BUILT_IN_NAMES or (details and name in (details.provides or ())):
            continue
        if (
            details
            and details.may_be_missing
            and step.fixed.get("operator") in ("exists", "notExists", "empty", "notEmpty")
        ):
            continue
        guess = nearest(str(name), known)
        message = f"There is no variable “{name}”." + (f" Did you mean “{guess}”?" if guess else "")
        reading.report(f"{step.place}/when" if key == "when" else f"{step.place}/params/{key}", message, "warning")
