"""Gives the checks in templates the run's tables, and lets them ask on behalf of the current step."""

from tipeline.engine.effects.context import StepContext
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk.row_checks import RowChecks


def template_checks(shared: SharedState, lane: Lane) -> RowChecks:
    from tipeline.tables.common.template_checks import CurrentStep, TemplateChecks

    def current_step() -> CurrentStep:
        assert lane.current
        step = lane.current.site.step
        return CurrentStep(StepContext(shared, lane, lane.current), step.fixed.get("answers"), step.writes_mail)

    return TemplateChecks(current_step, lambda: (value for scope in lane.open_scopes() for value in scope.values()))
