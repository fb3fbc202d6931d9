import pytest

from tests.support.history import add_run
from tipeline.features.insights.statistics import RunCounts


@pytest.fixture
def runs(services):
    return [
        add_run(services, "Sales", hours_ago=50, seconds=10, steps=[("Read", 1, 1), ("Send", 2, 3)], minutes_saved=30),
        add_run(
            services, "Sales", "partial", hours_ago=3, seconds=20, steps=[("Send", 6, 1)], failures=[("Send", "A", "1")]
        ),
        add_run(
            services, "Sales", "failed", hours_ago=2, seconds=1, failures=[("Send", "B", "2"), ("Read", None, "3")]
        ),
        add_run(services, "Rates", hours_ago=1, seconds=3),
        add_run(services, "Rates", "canceled"),
        add_run(services, "Rates", "failed", preview=True, failures=[("Get", None, "4")]),
        add_run(services, "Old", "failed", hours_ago=500, failures=[("Get", None, "5")]),
    ]


def test_runs_are_added_up_by_workflow_and_by_day_with_the_worst_first(services, runs):
    overview = services.insights.overview("7d")
    assert overview.total == RunCounts(
        succeeded=2, partial=1, failed=1, timed=3, seconds=33, items=10, minutes_saved=30
    )
    rows = [(row.name, row.tally.success_rate, row.tally.average_seconds) for row in overview.workflows]
    assert rows == [("Sales", 1 / 3, 15), ("Rates", 1, 3)]
    assert overview.workflows[0].last_run == runs[2].identifier
    days = {start.date(): tally.runs for start, tally in overview.timeline}
    assert (len(days), sum(days.values()), days[runs[0].started_at.astimezone().date()]) == (8, 4, 1)


def test_a_short_period_goes_by_the_hour(services, runs):
    overview = services.insights.overview("12h", "sales")
    assert overview.hourly
    assert [tally.runs for _, tally in overview.timeline if tally.runs] == [1, 1]


def test_failing_and_slow_steps_lead_to_their_run(services, runs):
    overview = services.insights.overview("7d")
    assert [(step.step, step.failures, step.message) for step in overview.failing] == [
        ("Send", 2, "2"),
        ("Read", 1, "3"),
    ]
    slow = [(step.step, step.executions, step.average_seconds, step.run) for step in services.insights.slowest("7d")]
    assert slow == [("Send", 4, 3, runs[1].identifier), ("Read", 1, 1, runs[0].identifier)]


def test_failures_are_paged_newest_first(services, runs):
    page = services.insights.failures("7d", offset=2, limit=5)
    assert (page.total, [(row.item, row.run) for row in page.rows]) == (3, [("A", runs[1].identifier)])


def test_an_empty_history_has_no_rates(services):
    overview = services.insights.overview("7d")
    assert (overview.total.success_rate, overview.total.average_seconds, overview.workflows) == (None, None, [])
