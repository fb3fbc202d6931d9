from datetime import timedelta

from tests.support.sample_runs import PAYMENT, add, letters, run
from tipeline.db.models.runs import RunRecord
from tipeline.db.times import now
from tipeline.features.runs.requests import RunRequest


def needing(services):
    return [need.run.identifier for need in services.overview.needs().runs]


def test_a_run_needs_a_person_until_it_is_dismissed_undone_or_retried(services):
    waiting = run(services, add(services, PAYMENT))
    task = letters(services, 1, 500)
    dismissed, retried, undone = (run(services, task) for _ in range(3))
    services.runs.wait(services.runs.start(RunRequest(task=task, preview=True)).identifier)
    assert needing(services) == [waiting, undone, retried, dismissed]

    services.runs.undo(undone)
    services.runs.dismiss(dismissed)
    retry = services.runs.wait(services.runs.retry(retried).identifier).identifier
    services.alerts.raise_("stock", "Low stock")
    assert (needing(services), services.overview.count_needs()) == ([waiting, retry], 3)

    services.overview.dismiss_ended()
    assert (needing(services), services.overview.count_needs()) == ([waiting], 1)


def test_activity_counts_from_when_the_user_left_but_at_least_from_midnight(services):
    task = letters(services, 1, 500)
    old = run(services, task)
    run(services, task, limit=1000)
    with services.store.writing():
        RunRecord.update(started_at=now() - timedelta(days=2)).where(RunRecord.identifier == old).execute()

    services.overview.leave()
    assert (services.overview.activity().runs, services.overview.activity().items) == ({"success": 1}, 2)

    services.settings.set("leftAt", (now() - timedelta(days=3)).isoformat())
    activity = services.overview.activity()
    assert (activity.runs, activity.success_rate, len(activity.days)) == ({"success": 1, "partial": 1}, 0.5, 14)
    assert [glance.recent for glance in services.overview.workflows().rows] == [["partial", "success"]]
