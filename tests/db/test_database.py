import os
import sqlite3
import sys
import threading
from contextlib import closing

import pytest

from tipeline.db import database as database_module
from tipeline.db.database import Store
from tipeline.db.home import Home
from tipeline.db.models.workflows import Project, WorkflowTag
from tipeline.services import Services
from tipeline.workflow.problems import UserError

POSIX_USER = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@pytest.fixture
def home():
    return Home.default()


def execute(path, script):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def contents(home):
    return {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}


def assert_refused_untouched(home, message):
    before = contents(home)
    with pytest.raises(UserError, match=message):
        Store.open(home)
    assert contents(home) == before


@pytest.mark.parametrize(("table", "message"), [("knex_migrations", "TypeScript"), ("customers", "another program")])
def test_another_programs_database_is_refused_untouched(home, table, message):
    execute(home.database, f"PRAGMA journal_mode = WAL; CREATE TABLE {table} (id)")
    assert_refused_untouched(home, f"{message}.*TIPELINE_HOME")
    assert not home.files.exists()


def test_a_newer_database_is_refused_untouched(home):
    Store.open(home)
    execute(home.database, "INSERT INTO schema_migration (name, applied) VALUES ('9999_future', '2030-01-01')")
    assert_refused_untouched(home, "newer version.*TIPELINE_HOME")


@pytest.mark.parametrize(
    "damage", [lambda data: b"junk" * 999, lambda data: data[:5000], lambda data: data[:100] + bytes(9999)]
)
def test_a_damaged_database_is_refused_untouched_and_the_last_copy_offered(home, damage):
    Store.open(home)
    (home.copies / "good-1.db").write_bytes(home.database.read_bytes())
    home.database.write_bytes(damage(home.database.read_bytes()))
    assert_refused_untouched(home, r"is damaged.*tipeline restore .*good-1\.db")


def test_a_database_cut_to_nothing_is_not_taken_for_a_new_one(home):
    Store.open(home)
    (home.copies / "good-1.db").write_bytes(home.database.read_bytes())
    home.database.write_bytes(b"")
    assert_refused_untouched(home, r"is damaged.*good-1\.db")


def test_a_read_only_database_is_refused_untouched(home):
    Store.open(home)
    home.database.chmod(0o400)
    assert_refused_untouched(home, "read-only")


def test_a_home_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "home").write_text("x")
    with pytest.raises(UserError, match="TIPELINE_HOME"):
        Store.open(Home(tmp_path / "home"))


def test_a_copy_is_taken_before_a_migration_and_not_otherwise(home):
    Store.open(home)
    Store.open(home)
    assert list(home.copies.iterdir()) == []
    later = ("task_hub_link", "app_hub_link", "plugin_hub_link", "app", "connections", "hub", "plugin", "agent_run")
    drops = "".join(f"DROP TABLE {table};" for table in later)
    execute(
        home.database,
        f"{drops} DELETE FROM schema_migration WHERE name LIKE '0009%'; INSERT INTO settings VALUES ('a', '1')",
    )
    Store.open(home)
    (copy,) = home.copies.iterdir()
    for path, hubs in ((copy, 0), (home.database, 1)):
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("SELECT * FROM settings").fetchall() == [("a", "1")]
            assert connection.execute("SELECT count(*) FROM sqlite_master WHERE name = 'hub'").fetchone() == (hubs,)


def test_several_may_open_a_new_home_at_once(home):
    opened = []
    threads = [threading.Thread(target=lambda: opened.append(Store.open(home))) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(opened) == 6


def test_the_database_is_in_wal_mode_with_foreign_keys(services):
    with closing(services.store.connect()) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    with pytest.raises(Exception, match="FOREIGN KEY"), services.store.writing():
        WorkflowTag.create(task=1, tag=1)


def test_a_failed_transaction_stores_nothing(services):
    def write():
        with services.store.writing():
            Project.create(name="A")
            with services.store.writing():
                Project.create(name="B")
            raise KeyError

    with pytest.raises(KeyError):
        write()
    assert services.projects.list() == []


def test_a_locked_database_says_so(home, monkeypatch):
    monkeypatch.setattr(database_module, "BUSY_SECONDS", 0.05)
    with closing(Store.open(home)) as store, closing(store.connect()) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(UserError, match="locked"), store.writing():
            pass


def test_a_full_disk_says_so(services):
    def write():
        with services.store.writing():
            services.store.database.execute_sql("PRAGMA max_page_count = 1")
            Project.create(name="x" * 1_000_000)

    with pytest.raises(UserError, match="is full"):
        write()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of files")
@pytest.mark.parametrize("room", [0, 200_000, 650_000])
def test_a_new_home_without_space_says_so_and_works_once_there_is_some(room):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
        with pytest.raises(UserError, match="Free some space"):
            Services.open()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    with Services.open() as services:
        assert services.variables.set("a", 1).value == 1


@POSIX_USER
def test_private_parts_are_the_owners_alone(services):
    services.variables.set("password", "hunter2")
    home = services.home
    assert {path.stat().st_mode & 0o077 for path in (home.private, home.logs, home.database, home.private / "key")} == {
        0
    }
