import os
import sqlite3
import threading
import zipfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support.documents import SECRET, document, saved_as, step, with_secret
from tipeline.db import encrypted_columns
from tipeline.db.globals import read_global
from tipeline.db.home import Home
from tipeline.db.models.schedules import Schedule
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.times import now
from tipeline.features.backups.restore import PassphraseNeeded, restore_home
from tipeline.features.runs.requests import RunRequest
from tipeline.services import Services
from tipeline.workflow.problems import UserError

PASSPHRASE = "correct hörse"


@pytest.fixture
def home():
    home = Home.default()
    with Services.open(home) as services:
        services.workflows.create(with_secret("Secretive"))
        services.workflows.create(document("Plain"))
        services.variables.set("code", SECRET, secret=True)
    saved_as(home.files / "notes/a.txt", "first")
    saved_as(home.env, f"CODE={SECRET}")
    return home


@pytest.fixture
def other(tmp_path):
    return Home(tmp_path / "other")


@pytest.fixture
def backed_up(home, tmp_path):
    def create(passphrase=None):
        with Services.open(home) as services:
            return Path(services.backups.create(str(tmp_path / "backup.zip"), passphrase).path)

    return create


def names(home):
    with Services.open(home) as services:
        return [row.name for row in services.workflows.list().rows]


def secret_in(home):
    with Services.open(home) as services:
        return read_global(services.store, "code").value


def add_schedules(home, *schedules):
    with Services.open(home) as services, services.store.writing():
        for name, columns in schedules:
            Schedule.create(
                task=WorkflowRecord.get(WorkflowRecord.name == name),
                cron="0 9 * * *",
                next_due=now() - timedelta(days=3),
                **columns,
            )


def schedules(home):
    with Services.open(home) as services, services.store.reading():
        return list(Schedule.select().order_by(Schedule.id))


def test_a_backup_restored_twice_gives_each_workflow_once_and_what_was_off_stays_off(home, other, backed_up):
    add_schedules(home, ("Plain", {"enabled": False}), ("Plain", {}))
    with Services.open(home) as services:
        services.workflows.trash("Secretive")
    backup = backed_up()
    for _ in range(2):
        restore_home(other, backup)
    assert names(other) == ["Plain"]
    off, on = schedules(other)
    assert (off.enabled, on.enabled, on.next_due > now()) == (False, True, True)
    assert (other.files / "notes/a.txt").read_text() == "first"


@pytest.mark.parametrize("passphrase", [None, PASSPHRASE])
def test_no_backup_shows_a_secret_or_the_key(home, backed_up, passphrase):
    key = (home.private / "key").read_text()
    with zipfile.ZipFile(backed_up(passphrase)) as zipped:
        content = b"".join(map(zipped.read, zipped.namelist()))
    assert [text for text in (SECRET.encode(), key.encode(), bytes.fromhex(key)) if text in content] == []


def test_the_passphrase_brings_the_secrets_to_another_home(other, backed_up):
    backup = backed_up(PASSPHRASE)
    with pytest.raises(PassphraseNeeded):
        restore_home(other, backup)
    with pytest.raises(UserError, match="not the one"):
        restore_home(other, backup, "wrong horse")
    assert not other.database.exists()
    assert restore_home(other, backup, PASSPHRASE).has_secrets
    assert (secret_in(other), other.env.read_text()) == (SECRET, f"CODE={SECRET}")


def test_without_the_key_the_rest_is_restored_and_the_loss_is_named(home, other, backed_up):
    add_schedules(home, ("Secretive", {}), ("Plain", {}))
    restored = restore_home(other, backed_up(PASSPHRASE), without_secrets=True)
    assert not restored.has_secrets
    assert all(
        part in " ".join(restored.notes)
        for part in ("variables again: code", "workflows again: Secretive", "paused: 1")
    )
    assert [schedule.enabled for schedule in schedules(other)] == [False, True]
    with Services.open(other) as services:
        assert not services.variables.get("code").has_value
        assert "value" not in services.workflows.get("Secretive").document["pipeline"]["variables"][0]


def test_restoring_in_use_keeps_the_secrets_and_what_it_replaces(home, backed_up):
    backup = backed_up()
    with Services.open(home) as services:
        services.workflows.create(document("Later"))
        saved_as(home.files / "notes/a.txt", "second")
        noticed = threading.Event()
        services.change_feed.subscribe(lambda topics: "tasks" in topics and noticed.set())
        restored = restore_home(home, backup)
        assert noticed.wait(10)
        assert services.workflows.list().total == 2
    assert (secret_in(home), (home.files / "notes/a.txt").read_text()) == (SECRET, "first")
    restore_home(home, Path(restored.replaced))
    assert (names(home)[0], (home.files / "notes/a.txt").read_text()) == ("Later", "second")


def test_a_backup_is_whole_while_another_thread_writes(home, other, backed_up):
    stop = threading.Event()

    def write(services):
        while not stop.is_set():
            with services.store.writing():
                count = services.variables.set("a", (services.variables.get("a").value or 0) + 1).value
                services.variables.set("b", count)

    with Services.open(home) as services:
        for name in "ab":
            services.variables.set(name, 0)
        (writer := threading.Thread(target=write, args=(services,))).start()
        try:
            backup = backed_up()
        finally:
            stop.set()
            writer.join()
    restore_home(other, backup)
    with Services.open(other) as services:
        assert services.variables.get("a").value == services.variables.get("b").value


def test_items_done_since_the_backup_are_not_done_again(home, backed_up):
    append = step("file.append", src="sent.txt", data="{{ item }}")
    loop = step(
        "flow.forEachLoop", iterable=["a", "b"], currentItem="item", itemLabel="{{ item }}", once=True, actions=[append]
    )
    with Services.open(home) as services:
        services.workflows.create(document("Once", loop))
    backup = backed_up()
    for _ in range(2):
        with Services.open(home) as services:
            assert services.runs.wait(services.runs.start(RunRequest(task="Once")).identifier).status == "success"
        restore_home(home, backup)
    assert (home.files / "sent.txt").read_text() == "ab"


def test_a_run_that_was_under_way_cannot_be_resumed_from_a_backup(home, other, backed_up):
    with Services.open(home) as services:
        run = services.runs.create(RunRequest(task="Plain")).identifier
        backup = backed_up(PASSPHRASE)
        with pytest.raises(UserError, match="“Plain” is running"):
            restore_home(home, backup, PASSPHRASE)
    restore_home(other, backup, PASSPHRASE)
    with Services.open(other) as services:
        assert (services.runs.get(run).status, services.runs.get(run).can_resume) == ("interrupted", False)


def test_a_home_in_use_does_not_get_another_key(other, backed_up):
    with Services.open(other) as services:
        services.variables.set("code", "own", secret=True)
        with pytest.raises(UserError, match="Close the"):
            restore_home(other, backed_up(PASSPHRASE), PASSPHRASE)
    assert secret_in(other) == "own"


@pytest.mark.parametrize("damage", [b"junk" * 2000, b""])
def test_a_damaged_database_goes_back_to_the_good_copy_and_is_kept(home, damage):
    with Services.open(home) as services:
        copy = services.backups.keep_good_copy()
    home.database.write_bytes(damage)
    restored = restore_home(home, Path(copy))
    assert (names(home), secret_in(home)) == (["Plain", "Secretive"], SECRET)
    assert Home(Path(restored.replaced)).database.read_bytes() == damage


def test_what_is_no_whole_backup_changes_nothing(home, backed_up, tmp_path):
    whole = backed_up().read_bytes()
    with closing(sqlite3.connect(tmp_path / "foreign.db")) as connection:
        connection.execute("CREATE TABLE knex_migrations (id)")
    faulty = [
        whole[:-100],
        whole[:500] + bytes(50) + whole[550:],
        b"",
        home.database.read_bytes()[:9000],
        (tmp_path / "foreign.db").read_bytes(),
    ]
    before = home.database.read_bytes()
    for content in faulty:
        (tmp_path / "faulty").write_bytes(content)
        with pytest.raises(UserError, match="faulty"):
            restore_home(home, tmp_path / "faulty")
    assert home.database.read_bytes() == before


def test_a_backup_replaces_no_other_file(services, tmp_path):
    with pytest.raises(UserError, match="not a backup"):
        services.backups.create(saved_as(tmp_path / "report.xlsx", "mine"))


def test_good_copies_are_daily_few_and_never_damaged(home):
    for day in range(1, 5):
        os.utime(saved_as(home.copies / f"good-2020010{day}.db", "old"), (0, day * 86_400))
    with Services.open(home) as services:
        newest = Path(services.backups.keep_good_copy())
    with Services.open(home) as services:
        assert services.backups.keep_good_copy() is None
    kept = ["good-20200103.db", "good-20200104.db", newest.name]
    assert sorted(path.name for path in home.copies.iterdir()) == kept
    os.utime(newest, (0, 0))
    with closing(sqlite3.connect(home.database)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'task'")
    with home.database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 100)
    with Services.open(home) as services, pytest.raises(UserError, match="is damaged"):
        services.backups.keep_good_copy()
    assert sorted(path.name for path in home.copies.iterdir()) == kept


def test_every_sealed_column_has_a_rule_for_a_lost_key(services):
    query = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND c.type = 'BLOB'"""
    with closing(services.store.connect()) as connection:
        columns = connection.execute(query).fetchall()
    keyed = [(t, c) for t, c in columns if c not in encrypted_columns.IN_CLEAR.get(t, ())]
    assert [
        (t, c) for t, c in keyed if t not in encrypted_columns.DROPPED and encrypted_columns.EMPTIED.get(t) != c
    ] == []


def test_a_folder_that_is_not_there_is_not_taken_for_a_file_s_name(services, tmp_path):
    with pytest.raises(UserError, match="no folder"):
        services.backups.create(f"{tmp_path}/Backups/")
    assert not (tmp_path / "Backups").exists()
