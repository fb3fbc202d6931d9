from datetime import UTC, datetime

import pytest

from tests.support.runs import until
from tests.support.schedules import Days, cut_off, install, runs_of, step
from tipeline.db.errors import StorageError
from tipeline.features.runs.requests import RunRequest
from tipeline.features.schedules.schemas import Following, Timing, Watch
from tipeline.workflow.problems import UserError

SOURCE = {"name": "source", "format": "file", "required": True}


@pytest.fixture
def inbox(tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    return folder


@pytest.fixture
def reader(services):
    return install(
        services, "Report", step("file.read", "text", src="{{ source }}"), inputs=[SOURCE], says="{{ text }}"
    )


def look(days, listener, seconds=5):
    for _ in range(seconds):
        listener.look_once()
        days.wake(seconds=1)


def arrivals(days):
    return [slot.label for slot in days.services.schedules.slots("Report").rows[::-1]]


def test_a_growing_file_starts_one_run_on_the_whole_of_it(days, inbox, reader):
    listener = days.listener(days.schedule(when=Watch(str(inbox))))
    for name in ("~$a.xlsx", "a.csv.part", ".~lock.a.csv#", "Thumbs.db", "b.crdownload"):
        (inbox / name).write_text("no")
    (inbox / "done").mkdir()
    for part in "abcd":
        with (inbox / "a.csv").open("a") as file:
            file.write(part)
        look(days, listener, 1)
    assert arrivals(days) == []
    look(days, listener, 10)
    assert arrivals(days) == ["a.csv"]
    assert days.services.runs.wait("last").outputs == {"said": "abcd"}


def test_a_restart_fires_the_files_that_came_meanwhile_and_no_others(days, inbox, reader):
    (inbox / "before.csv").write_text("0")
    trigger = days.schedule(when=Watch(str(inbox)))
    (inbox / "a.csv").write_text("1")
    look(days, days.listener(trigger))
    for name in "bc":
        (inbox / f"{name}.csv").write_text(name)
    look(days, days.listener(trigger))
    look(days, days.listener(trigger))
    days.finish_runs()
    assert arrivals(days) == ["a.csv", "b.csv", "c.csv"]
    assert [days.services.runs.get(run.identifier).outputs["said"] for run in runs_of(days.services)] == ["1", "b", "c"]


def test_a_file_that_is_replaced_or_put_back_fires_again(days, inbox, reader):
    listener, file = days.listener(days.schedule(when=Watch(str(inbox)))), inbox / "a.csv"
    for change in (
        lambda: file.write_text("1"),
        lambda: file.write_text("22"),
        lambda: file.rename(inbox.parent / "a.csv"),
        lambda: (inbox.parent / "a.csv").rename(file),
    ):
        change()
        look(days, listener)
    assert arrivals(days) == ["a.csv"] * 3


def test_only_names_that_match_fire_in_any_letter_case(days, inbox, reader):
    listener = days.listener(days.schedule(when=Watch(str(inbox), ".csv; Sales*.xlsx")))
    for name in ("A.CSV", "sales 1.xlsx", "other.xlsx"):
        (inbox / name).write_text("1")
    look(days, listener)
    assert sorted(arrivals(days)) == ["A.CSV", "sales 1.xlsx"]


def test_a_share_that_goes_away_shows_since_when_and_fires_nothing_again_on_its_return(days, inbox, reader):
    (inbox / "old.csv").write_text("1")
    listener, gone_at = days.listener(days.schedule(when=Watch(str(inbox)))), days.now
    share = inbox.rename(inbox.with_name("share"))
    look(days, listener)
    row = days.services.schedules.get("Report")
    assert ("cannot be read" in row.problem, row.problem_since, days.alerts()) == (True, gone_at, [])
    days.wake(minutes=5)
    look(days, listener)
    assert days.alerts() == ["The trigger of “Report” does not work"]
    inbox.mkdir()  # The bare mount point.
    look(days, listener)
    inbox.rmdir()
    share.rename(inbox)
    look(days, listener)
    assert (arrivals(days), days.services.schedules.get("Report").problem, days.alerts()) == ([], None, [])


def test_a_trigger_outlasts_a_database_that_cannot_be_written(days, inbox, reader, monkeypatch):
    listener, refused = days.listener(days.schedule(when=Watch(str(inbox)))), []

    def locked():
        refused.append(True)
        raise StorageError("Another program keeps the database locked.")

    monkeypatch.setattr("tipeline.features.schedules.triggers.listener.LOOK_SECONDS", 0.01)
    inbox.rmdir()
    with monkeypatch.context() as patch:
        patch.setattr(days.services.store, "writing", locked)
        listener.start()
        until(lambda: len(refused) > 1)
    try:
        assert "cannot be read" in until(lambda: days.services.schedules.get("Report").problem)
    finally:
        listener.stop()
        listener.join()


def test_an_unexpected_fault_raises_an_alert_that_goes_with_its_trigger(days, inbox, reader, monkeypatch):
    listener = days.listener(trigger := days.schedule(when=Watch(str(inbox))))
    monkeypatch.setattr(listener, "look", lambda: 1 / 0)
    listener.look_once()
    days.wake(minutes=5)
    listener.look_once()
    assert days.alerts() == ["The trigger of “Report” does not work"]
    days.schedule(when=Timing("0 9 * * *"), identifier=trigger, inputs={"source": "a.csv"})
    assert days.alerts() == []


def test_a_workflow_is_not_set_off_by_what_it_saves_in_the_folder(days, inbox):
    install(days.services, "Report", step("file.write", src="{{ _trigger.path }}.txt", data="{{ _trigger.name }}"))
    listener = days.listener(days.schedule(when=Watch(str(inbox))))
    (inbox / "a.csv").write_text("1")
    look(days, listener)
    days.services.runs.wait("last")
    look(days, listener)
    assert ((inbox / "a.csv.txt").read_text(), arrivals(days)) == ("a.csv", ["a.csv"])


def test_a_paused_trigger_fires_nothing_until_it_is_resumed(days, inbox, reader):
    listener = days.listener(trigger := days.schedule(when=Watch(str(inbox))))
    days.wake(seconds=1)
    days.services.schedules.pause("Report")
    (inbox / "a.csv").write_text("1")
    look(days, listener)
    assert arrivals(days) == []
    days.services.schedules.resume("Report")
    look(days, days.listener(trigger))
    assert arrivals(days) == ["a.csv"]


def test_a_folder_that_is_not_there_is_refused(days, inbox, reader):
    with pytest.raises(UserError, match="cannot be read"):
        days.schedule(when=Watch(str(inbox / "typo")))
    assert days.services.schedules.list().rows == []


def test_a_follower_runs_once_for_each_run_that_ends_as_it_asks(services, tmp_path):
    days = Days(services, datetime.now(UTC).isoformat())
    install(services, "Import", step("file.read", "text", src=str(tmp_path / "in.txt")), says="{{ text }}")
    install(services, "Report", says="{{ _trigger.status }}: {{ _trigger.outputs.said }}")
    install(services, "Warn", says="{{ _trigger.workflowName }}: {{ _trigger.error }}")
    triggers = [days.schedule("Report", Following("import")), days.schedule("Warn", Following("Import", "fails"))]

    services.runs.wait(services.runs.start(RunRequest("Import")).identifier)
    (tmp_path / "in.txt").write_text("7 rows")
    for preview in (True, False):
        services.runs.wait(services.runs.start(RunRequest("Import", preview=preview)).identifier)
    for trigger in triggers * 2:
        days.listener(trigger).look_once()

    (report,), (warning,) = (
        [services.runs.wait(run.identifier) for run in runs_of(services, n)] for n in ("Report", "Warn")
    )
    assert report.outputs["said"] == "success: 7 rows"
    assert warning.outputs["said"].startswith("Import: ")
    assert "in.txt" in warning.outputs["said"]


def test_a_follower_hears_of_a_run_that_was_cut_off_in_a_step_from_before_its_last_look(services):
    days = Days(services, datetime.now(UTC).isoformat())
    install(services, "Import")
    install(services, "Warn", says="{{ _trigger.status }}")
    trigger = days.schedule("Warn", Following("Import", "fails"))
    cut_off(services, "Import", hours_ago=2)
    days.listener(trigger).look_once()
    assert runs_of(services, "Warn") == []  # It may yet be resumed.
    days.wake(minutes=10)
    for _ in range(2):
        days.listener(trigger).look_once()
    assert [services.runs.wait(run.identifier).outputs["said"] for run in runs_of(services, "Warn")] == ["interrupted"]


def test_a_chain_of_followers_has_the_day_of_each_caught_up_run(services):
    days = Days(services, "2020-03-01T12:00Z")
    for name in "ABC":
        install(services, name, says=name + " {{ _run.today }}")
    days.schedule("A", Timing("5 0 * * *", zone="Pacific/Auckland"), missed="all")  # The day before, in UTC.
    followers = [days.schedule("B", Following("A")), days.schedule("C", Following("B"))]
    days.wake("2020-03-03T12:00Z", restarted=True)
    said = days.finish_runs()
    for trigger in followers:
        days.listener(trigger).look_once()
        said += days.finish_runs()
    assert said == [f"{name} 2020-03-0{day}" for name in "ABC" for day in (3, 4)]


@pytest.mark.parametrize("again", ["resume", "retry"])
def test_the_day_is_handed_on_by_a_run_that_needed_a_second_go_and_by_one_that_a_step_starts(services, tmp_path, again):
    days = Days(services, "2020-03-01T12:00Z")
    for name in ("Export", "Started", "Last"):
        install(services, name, says="{{ _run.today }}")
    start = step("subtask.exec", identifier=services.workflows.get("Started").identifier, **{"async": True})
    install(services, "Post", step("file.read", "text", src=str(tmp_path / "in.txt")), start, says="{{ _run.today }}")
    days.schedule("Export", cron="5 0 * * *")
    post, last = days.schedule("Post", Following("Export")), days.schedule("Last", Following("Post"))
    days.wake("2020-03-02T00:05Z")
    days.finish_runs()
    days.listener(post).look_once()
    assert days.finish_runs() == [""]

    (tmp_path / "in.txt").write_text("")
    run = getattr(services.runs, again)(runs_of(services, "Post")[0].identifier)
    assert services.runs.wait(run.identifier).outputs["said"] == "2020-03-02"
    days.listener(last).look_once()
    for name in ("Started", "Last"):
        assert services.runs.wait(runs_of(services, name)[0].identifier).outputs["said"] == "2020-03-02"


def test_workflows_cannot_follow_each_other_in_a_circle(days):
    for name in "ABC":
        install(days.services, name)
    days.schedule("B", Following("A"))
    days.schedule("C", Following("B"))
    for leader in "AC":
        with pytest.raises(UserError, match="for ever"):
            days.schedule("A", Following(leader))


def test_a_follower_says_when_its_leader_is_in_the_trash(days):
    trigger = days.schedule(install(days.services), Following(install(days.services, "Import")))
    days.services.workflows.trash("Import")
    days.listener(trigger).look_once()
    assert days.services.schedules.get(trigger).problem == "The workflow that it follows is in the Trash."


def test_the_alert_about_a_file_that_could_not_start_outlasts_the_next_run(days, inbox, reader):
    listener = days.listener(days.schedule(when=Watch(str(inbox))))
    for name, tags in [("a.csv", ["Draft"]), ("b.csv", [])]:
        days.services.workflows.set_tags("Report", tags)
        (inbox / name).write_text(name)
        look(days, listener)
    days.finish_runs()
    assert (len(runs_of(days.services)), days.alerts()) == (1, ["“Report” could not start"])
