"""The question that a run asks first if the home may not know all that was done before it."""

from typing import Any

from tipeline.history.plans import Plan
from tipeline.store.gaps import HistoryGap
from tipeline.store.runs import Pipeline
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.model import GLOBAL


def gap_question(pipeline: Pipeline, plan: Plan) -> str | None:
    """Call it inside a transaction."""
    if pipeline.preview or pipeline.cancel_requested:
        return None
    if gap := HistoryGap.get_or_none(HistoryGap.subject.in_([pipeline.identifier, *plan.chain])):
        return f"{gap.reason}. If this run went on after that, going on here does the same steps a second time."
    if (gap := HistoryGap.get_or_none(_of_its_workflow(pipeline))) and _remembers(plan):
        return (
            f"{gap.reason}. This workflow may do again what it has done before. "
            "A preview shows what it would do: go on only if none of that has been done."
        )
    return None


def close_gap(pipeline: Pipeline, plan: Plan) -> None:
    """The answer holds for later runs too. Call it inside `store.writing()`."""
    own = HistoryGap.delete().where(HistoryGap.subject.in_([pipeline.identifier, *plan.chain]))
    if not own.execute():
        HistoryGap.delete().where(_of_its_workflow(pipeline)).execute()


def _of_its_workflow(pipeline: Pipeline) -> Any:
    return HistoryGap.subject.in_([pipeline.origin, pipeline.flow_name])


def _remembers(plan: Plan) -> bool:
    """Whether it goes by what earlier runs have left in the home: done items, or a global such as a counter."""
    steps = (step for source in plan.bundle.sources.values() for _, step, _ in walk_steps(source.document))
    return any(map(_leaves_a_mark, steps))


def _leaves_a_mark(step: dict[str, Any]) -> bool:
    params = step["params"] if isinstance(step.get("params"), dict) else {}
    names = (step.get("destination"), params.get("name"))
    return bool(params.get("once")) or any(str(name).startswith(GLOBAL) for name in names)
