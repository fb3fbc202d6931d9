from datetime import timedelta

from tests.support.sample_runs import PAYMENT, add, letters, run
from tipeline.core.requests import RunRequest
from tipeline.store.records import now
from tipeline.store.runs import Pipeline


def needing(core):
    return [need.run.identifier for need in core.overview.needs().runs]


def test_a_run_needs_a_person_until_it_is_dismissed_undone_or_retried(core):
    waiting = run(core, add(core, PAYMENT))
    task = letters(core, 1, 500)
    dismissed, retried, undone = (run(core, task) for _ in range(3))
    core.pipelines.wait(core.pipelines.start(RunRequest(task=task, preview=True)).identifier)
    assert needing(core) == [waiting, undone, retried, dismissed]

    core.pipelines.undo(undone)
    core.pipelines.dismiss(dismissed)
    retry = core.pipelines.wait(core.pipelines.retry(retried).identifier).identifier
    core.alerts.raise_("stock", "Low stock")
    assert (needing(core), core.overview.count_needs()) == ([waiting, retry], 3)

    core.overview.dismiss_ended()
    assert (needing(core), core.overview.count_needs()) == ([waiting], 1)


def test_activity_counts_from_when_the_user_left_but_at_least_from_midnight(core):
    task = letters(core, 1, 500)
    old = run(core, task)
    run(core, task, limit=1000)
    with core.store.writing():
        Pipeline.update(started_at=now() - timedelta(days=2)).where(Pipeline.identifier == old).execute()

    core.overview.leave()
    assert (core.overview.activity().runs, core.overview.activity().items) == ({"success": 1}, 2)

    core.settings.set("leftAt", (now() - timedelta(days=3)).isoformat())
    activity = core.overview.activity()
    assert (activity.runs, activity.success_rate, len(activity.days)) == ({"success": 1, "partial": 1}, 0.5, 14)
    assert [glance.recent for glance in core.overview.workflows().rows] == [["partial", "success"]]
