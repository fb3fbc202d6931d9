from datetime import timedelta

from tests.support.history import add_run
from tipeline.db.models.journal import CacheEntry, JournalRecord, KeptFile
from tipeline.db.models.runs import FailureRecord, RunRecord, StepRunRecord
from tipeline.db.settings import write_setting
from tipeline.db.times import now
from tipeline.features.runs.history import retention

OLD = 100 * 24


def kept(services):
    with services.store.reading():
        return [run.id for run in RunRecord.select().order_by(RunRecord.id)]


def test_an_old_run_goes_with_its_rows_logs_and_copies(services):
    old = add_run(
        services, "A", "failed", hours_ago=OLD, steps=[("S", 1, 6000)], failures=[("S", None, "x")], log_bytes=9
    )
    new = add_run(services, "A", hours_ago=89 * 24, log_bytes=9)
    newest = add_run(services, "A")
    with services.store.writing():
        KeptFile.create(pipeline=old, digest=b"d", part=0, data=bytes(2_000_000))
        JournalRecord.create(pipeline=old, address=b"a", tick=1, kind="step", state="done")
    cleanup = services.retention.apply()
    assert (cleanup.removed, kept(services)) == (1, [new.id, newest.id])
    assert cleanup.freed_bytes > 2_000_000
    assert sum(path.stat().st_size for path in services.home.private.glob("tipeline.db*")) < 1_000_000
    assert list(services.home.logs.glob("*/*")) == [(services.home.root / new.live_log).parent]
    with services.store.reading():
        assert [model.select().count() for model in (StepRunRecord, FailureRecord, KeptFile, JournalRecord)] == [
            0,
            0,
            0,
            0,
        ]


def test_runs_that_are_active_waiting_retried_or_latest_are_spared_whatever_their_age_and_size(services):
    write_setting(services.store, "historySizeMb", 1)
    retried = add_run(services, "A", "partial", hours_ago=OLD + 9)
    spared = [
        retried,
        add_run(services, "A", "paused", hours_ago=OLD + 8, retry_of_id=retried.id, log_bytes=2_000_000),
        add_run(services, "A", "running", hours_ago=OLD + 7),
        add_run(services, "A", "pending", hours_ago=OLD + 6),
        add_run(services, "A", hours_ago=OLD),
        add_run(services, "B", hours_ago=OLD),
    ]
    add_run(services, "A", hours_ago=OLD + 1)
    add_run(services, "B", preview=True, hours_ago=OLD)
    services.retention.apply()
    assert kept(services) == [run.id for run in spared]
    assert (services.home.root / spared[1].live_log).exists()


def test_previews_go_after_a_day_but_for_the_newest(services):
    _, newest, _, recent = (
        add_run(services, flow, preview=True, hours_ago=h) for flow, h in zip("AABB", (50, 40, 30, 2), strict=True)
    )
    services.retention.apply()
    assert kept(services) == [newest.id, recent.id]


def test_over_the_size_limit_the_oldest_go_first_and_no_more_than_needed(services):
    write_setting(services.store, "historySizeMb", 5)
    runs = [add_run(services, "A", hours_ago=10 - number, log_bytes=1_200_000) for number in range(6)]
    assert services.retention.apply().usage.log_bytes == 3_600_000
    assert kept(services) == [run.id for run in runs[3:]]


def test_a_pass_is_due_after_an_hour_or_once_the_limit_is_passed(services):
    write_setting(services.store, "historySizeMb", 2)
    assert services.retention.apply_if_due() is not None
    add_run(services, "A", hours_ago=2, log_bytes=1_000_000)
    assert services.retention.apply_if_due() is None
    assert retention.is_due(services.store, now() + timedelta(minutes=61))
    add_run(services, "A", log_bytes=1_000_000)
    assert services.retention.apply_if_due().removed == 1


def test_a_pass_that_runs_out_of_time_is_taken_up_again(services):
    for hours in range(4):
        add_run(services, "A", hours_ago=OLD + hours)
    assert retention.clean_up(services.store, now(), seconds=0).removed == 1
    assert services.retention.apply_if_due().removed == 2


def test_leftovers_go_but_the_users_own_files_stay(services):
    folder = services.home.logs / "gone" / "2020-01-01"
    folder.mkdir(parents=True)
    for path in (folder / "020000_failed.json", folder / "notes.txt", services.home.files / "mine.json"):
        path.touch()
    add_run(services, "A", hours_ago=OLD, log_path="files/mine.json")
    add_run(services, "A")
    with services.store.writing():
        for key, seconds in (("stale", 60), ("fresh", 9000)):
            facts = {"kind": "action", "owner": "A", "label": "", "size_bytes": 1, "value": "1"}
            CacheEntry.create(key=key, ttl_seconds=seconds, created_at=now() - timedelta(hours=1), **facts)
    services.retention.apply()
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]
    assert (services.home.files / "mine.json").exists()
    with services.store.reading():
        assert [entry.key for entry in CacheEntry.select()] == ["fresh"]


def test_two_hundred_runs_of_a_megabyte_stay_under_a_twenty_megabyte_limit_without_a_restart(services):
    write_setting(services.store, "historySizeMb", 20)
    for number in range(200):
        run = add_run(services, "A", hours_ago=(200 - number) / 1000, log_bytes=300_000)
        with services.store.writing():
            KeptFile.create(pipeline=run, digest=b"d", part=0, data=bytes(700_000))
        services.retention.apply_if_due()
        assert sum(path.stat().st_size for path in services.home.root.rglob("*") if path.is_file()) < 25_000_000
    assert len(kept(services)) >= 17
