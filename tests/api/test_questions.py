"""Questions about data, on workers and across a link."""

import pytest

from tests.runs.steps import append, steps
from tests.support.doubts import SUM, add, enable_doubts
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.services import Services
from tipeline.workflow.problems import UserError


@pytest.mark.parametrize("preview", [False, True])
def test_a_worker_asks_and_gets_the_answer(farm, preview):
    enable_doubts(farm.services)
    with Services.open(farm.north.home) as north:
        enable_doubts(north)
    paused = farm.run(steps(append("once;"), add(), append("{{ sum }}")), variables=SUM, preview=preview)
    assert paused.summary.question.rows == [{"name": "total", "amount": 3}]
    going_on = farm.services.runs.resume_and_remember(paused.identifier, ResumeRequest(choice="drop"))
    done = farm.finish(going_on.identifier)
    assert (done.outputs, done.summary.worker) == ({"sum": 3}, "north")
    assert [path.read_text() for path in farm.north.files.glob("out.txt")] == ["once;3"] * (not preview)
    assert farm.run().outputs == {"sum": 3}


def test_whoever_may_run_may_answer_but_only_an_admin_changes_the_step(office):
    enable_doubts(office.services)
    task = office.install(steps(add()), variables=SUM)
    viewer, runner, admin = (office.visit(role).runs for role in ("view", "run", "admin"))
    first, second = (office.flows.wait(runner.start(RunRequest(task=task)).identifier).identifier for _ in range(2))
    request = ResumeRequest(choice="drop", question=viewer.summary(first).question.key)
    with pytest.raises(UserError, match="role run"):
        viewer.resume(first, request)
    with pytest.raises(UserError, match="role admin"):
        runner.resume_and_remember(first, request)
    assert (viewer.summary(first).attempt, office.services.workflows.get(task).revision) == (1, 1)
    assert office.flows.wait(runner.resume(first, request).identifier).outputs == {"sum": 3}
    assert office.flows.wait(admin.resume_and_remember(second, request).identifier).outputs == {"sum": 3}
    assert office.services.workflows.get(task).revision == 2
