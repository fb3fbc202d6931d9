"""Checks of the “Sign in” step, whose clicks may be repeated without asking: what it may hold, and what it should."""

from collections.abc import Iterator

from tipeline.sdk import Effect
from tipeline.workflow.model import SIGN_IN, Step, Workflow, descend
from tipeline.workflow.reading import Reading

_ADVICE = (
    "“{}” is not inside “Sign in to a site” (browser.signIn), so a resume or retry asks before it does the step again. "
    "If the step only signs in or leads to a page, move it into one."
)


def is_repeatable(step: Step) -> bool:
    """Whether a step may be repeated as part of signing in. A download may not, since its file must be recorded."""
    return not any(parameter.editor in ("folder", "outputFile") for parameter in step.action.parameters.values())


def check_sign_in(workflow: Workflow, reading: Reading) -> None:
    steps = [step for step in workflow.steps() if not step.disabled]
    blocks = [step for step in steps if step.action_name == SIGN_IN]
    inside = {step for block in blocks for step in descend(block.body) if not step.disabled}
    for step in inside:
        if step.is_labelled_loop or (_uses_browser(step) and not is_repeatable(step)):
            reading.report(step.place, f"“{step.name}” cannot be inside “Sign in to a site”, which may be done again.")
    if not blocks and (click := next(_likely_sign_ins(steps), None)):
        reading.report(click.place, _ADVICE.format(click.name), "warning")


def _likely_sign_ins(steps: list[Step]) -> Iterator[Step]:
    """Yields the clicks that probably sign in: those after a password, then those before a loop that uses a browser."""
    typed = next((index for index, step in enumerate(steps) if step.password), len(steps))
    yield from filter(_clicks, steps[typed:])
    loops = (
        index
        for index, step in enumerate(steps)
        if step.is_labelled_loop and any(map(_uses_browser, descend(step.body)))
    )
    yield from filter(_clicks, steps[: next(loops, 0)])


def _uses_browser(step: Step) -> bool:
    return step.action_name.startswith("browser.") or "browser" in step.params


def _clicks(step: Step) -> bool:
    return _uses_browser(step) and step.action.effect_of(step.fixed) is Effect.EXTERNAL and is_repeatable(step)
