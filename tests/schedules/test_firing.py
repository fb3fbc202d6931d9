from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.support.schedules import Days, install, runs_of
from tipeline.db.models.schedules import Slot
from tipeline.features.schedules import slots
from tipeline.features.schedules.firing import fire
from tipeline.features.schedules.schemas import Timing
from tipeline.services import Services

THURSDAY = "2026-06-04T08:00Z"


@pytest.fixture(autouse=True)
def _report(services):
    install(services, says="{{ _run.scheduledFor }}")


def test_after_days_asleep_only_the_last_time_runs_and_the_others_show_as_missed(days):
    days.schedule(cron="0 21 * * *")
    days.wake(THURSDAY)
    assert days.slots() == ["Mon 21:00 missed", "Tue 21:00 missed", "Wed 21:00 ran"]
    assert [said[:16] for said in days.finish_runs()] == ["2026-06-03T21:00"]
    assert days.alerts() == ["“Report” missed 2 runs"]


def test_all_missed_times_run_in_turn_each_for_its_own_time_and_a_second_restart_adds_none(days):
    days.schedule(cron="0 21 * * *", missed="all")
    days.wake(THURSDAY, restarted=True)
    assert days.slots() == ["Mon 21:00 ran", "Tue 21:00 waiting", "Wed 21:00 waiting"]
    days.wake(minutes=1, restarted=True)
    assert [said[:16] for said in days.finish_runs()] == [f"2026-06-0{day}T21:00" for day in (1, 2, 3)]
    days.wake(minutes=1, restarted=True)
    assert days.slots() == ["Mon 21:00 ran", "Tue 21:00 ran", "Wed 21:00 ran"]
    assert len(runs_of(days.services)) == 3


def test_catching_up_does_not_cost_the_next_time_its_run(days):
    days.schedule(cron="0 21 * * *", missed="all")
    days.wake("2026-06-02T20:59Z")
    days.wake(minutes=1)
    assert days.slots() == ["Mon 21:00 ran", "Tue 21:00 waiting"]


def test_with_skip_a_missed_time_is_only_recorded_and_one_a_moment_late_still_runs(days):
    days.schedule(cron="0 21 * * *", missed="skip")
    days.wake("2026-06-01T21:00:20Z")
    days.wake("2026-06-02T21:00:20Z", restarted=True)
    days.wake(THURSDAY)
    assert days.slots() == ["Mon 21:00 ran", "Tue 21:00 missed", "Wed 21:00 missed"]


def test_a_restart_does_not_move_an_interval(services):
    days = Days(services, "2026-06-01T00:00Z")
    days.schedule(every=13 * 3600, overlap="allow")
    for moment in ("01T05:17", "01T13:00", "01T22:41", "02T02:00", "02T15:00"):
        days.wake(f"2026-06-{moment}Z", restarted=True)
    assert days.slots() == ["Mon 13:00 ran", "Tue 02:00 ran", "Tue 15:00 ran"]


@pytest.mark.parametrize(("overlap", "between"), [("skip", "skipped"), ("queue", "waiting"), ("allow", "ran")])
def test_times_that_come_while_a_run_is_going_follow_the_overlap_rule(days, overlap, between):
    days.schedule(cron="*/5 * * * *", overlap=overlap)
    for _ in range(3):
        days.wake(minutes=5)
    assert days.slots() == ["Mon 20:05 ran", f"Mon 20:10 {between}", f"Mon 20:15 {between}"]


def test_ending_the_run_frees_the_schedule(days):
    days.schedule(cron="*/5 * * * *")
    days.wake(minutes=5)
    days.wake(minutes=5)
    days.services.runs.cancel("last", at_once=True)
    days.wake(minutes=5)
    assert days.slots() == ["Mon 20:05 ran", "Mon 20:10 skipped", "Mon 20:15 ran"]


def test_two_schedules_of_one_workflow_do_not_hold_each_other_up(days):
    both = [days.schedule(cron="0 21 * * *") for _ in range(2)]
    days.wake(hours=1)
    assert [days.slots(one) for one in both] == [["Mon 21:00 ran"]] * 2


def test_several_processes_that_fire_at_once_start_one_run(days):
    schedule = days.schedule(cron="0 21 * * *", overlap="allow")
    with Services.open() as second, Services.open() as third, ThreadPoolExecutor(6) as pool:
        others = [Days(services, "2026-06-01T21:00Z") for services in (days.services, second, third)] * 2
        list(pool.map(lambda other: fire(other.context, schedule, other.now), others))
    assert len(runs_of(days.services)) == 1


def test_a_crash_at_the_moment_of_firing_leaves_the_time_due(days, monkeypatch):
    days.schedule(cron="0 21 * * *")
    with monkeypatch.context() as patch:
        patch.setattr(Slot, "save", lambda _: pytest.exit("The power went off after the run was written"))
        with pytest.raises(pytest.exit.Exception):
            days.wake(hours=1)
    assert (days.slots(), runs_of(days.services)) == ([], [])
    days.wake(seconds=30, restarted=True)
    assert (days.slots(), len(runs_of(days.services))) == (["Mon 21:00 ran"], 1)


def test_a_clock_that_is_set_back_fires_nothing_again(days):
    days.schedule(cron="0 21 * * *", overlap="allow")
    for moment in ("21:00", "20:30", "21:00"):
        days.wake(f"2026-06-01T{moment}Z")
    assert days.slots() == ["Mon 21:00 ran"]


def test_a_single_time_turns_its_schedule_off(days):
    days.schedule(when=Timing(run_at=days.now + timedelta(hours=1)))
    days.wake(THURSDAY)
    row = days.services.schedules.get("Report")
    assert (days.slots(), row.enabled, row.next_run_at, row.last_run_at) == (["Mon 21:00 ran"], False, None, days.now)


def test_times_during_a_pause_are_not_made_up_for(days):
    days.schedule(cron="0 21 * * *", missed="all")
    days.services.schedules.pause("Report")
    days.wake(THURSDAY)
    days.services.schedules.resume("Report")
    days.wake(hours=13)
    assert days.slots() == ["Thu 21:00 ran"]


def test_a_workflow_in_the_trash_does_not_fire(days):
    days.schedule(cron="0 21 * * *")
    days.services.workflows.trash("Report")
    days.wake(THURSDAY)
    assert (runs_of(days.services), days.alerts(), days.services.schedules.upcoming()) == ([], [], [])
    days.services.workflows.restore("Report")
    days.wake(hours=13)
    assert days.slots() == ["Wed 21:00 skipped", "Thu 21:00 ran"]


def test_a_workflow_that_becomes_a_draft_does_not_fire_until_it_is_ready(days):
    days.schedule(cron="0 21 * * *")
    days.services.workflows.set_tags("Report", ["Draft"])
    days.wake(hours=1)
    assert (runs_of(days.services), days.alerts()) == ([], ["“Report” could not start"])
    days.services.workflows.set_tags("Report", [])
    days.wake(days=1)
    assert (days.slots(), days.alerts()) == (["Mon 21:00 missed", "Tue 21:00 ran"], [])


def test_a_workflow_that_can_no_longer_start_says_why_until_it_can(days):
    services = days.services
    days.schedule(cron="0 21 * * *")
    document = services.workflows.version("Report", 1)
    document["pipeline"]["variables"].append({"name": "to", "type": "string", "visibility": "public", "required": True})
    services.workflows.save("Report", document)
    days.wake(hours=1)
    assert "“to” needs a value" in services.schedules.slots("Report").rows[0].reason
    assert days.alerts() == ["“Report” could not start"]
    services.workflows.restore_version("Report", 1)
    days.wake(days=1)
    assert (days.slots(), days.alerts()) == (["Mon 21:00 missed", "Tue 21:00 ran"], [])


def test_a_year_away_from_a_schedule_of_seconds_lists_only_the_last_times(days):
    days.schedule(cron="* * * * * *")
    days.wake(days=365)
    page = days.services.schedules.slots("Report", offset=slots.MOST_WAITING)
    assert (page.total, len(runs_of(days.services))) == (slots.MOST_WAITING + 1, 1)
    assert "also stands for" in page.rows[0].reason


def test_old_slots_are_pruned_but_never_one_whose_run_has_not_ended(days, monkeypatch):
    monkeypatch.setattr(slots, "SLOTS_KEPT", 2)
    days.schedule(cron="0 21 * * *")
    for _ in range(5):
        days.wake(f"{days.now:%F}T21:00Z")
        days.wake(days=0.5)
    slots.prune(days.context)
    assert days.slots() == ["Mon 21:00 ran", "Thu 21:00 skipped", "Fri 21:00 skipped"]


def test_runs_beyond_the_limit_wait_and_go_oldest_first_after_a_restart(days):
    days.services.settings.set("maxRuns", 1)
    days.schedule(cron="*/5 * * * *", overlap="allow")
    for _ in range(3):
        days.wake(minutes=5)
    said = []
    with Services.open() as restarted:
        runner = Days(restarted, THURSDAY).context.runner
        for waiting in (2, 1, 0):
            runner.launch_pending()
            assert len(runs_of(restarted, None, "pending")) == waiting
            said.append(restarted.runs.wait(runs_of(restarted)[-1].identifier).outputs["said"][11:16])
    assert said == ["20:05", "20:10", "20:15"]
