import sqlite3
from contextlib import closing

from tipeline.db.migration import copy_database


def verdicts(outcome):
    return {found["subject"]: found["verdict"] for found in outcome.json}


def finding(outcome, subject):
    (found,) = (found for found in outcome.json if found["subject"] == subject)
    return f"{found['text']} {found['fix']}"


def test_a_sound_home_has_no_fault_and_a_missing_program_is_only_absent(cli, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    outcome = cli("doctor", "--json")
    assert (outcome.code, verdicts(outcome)["Database"], verdicts(outcome)["Tesseract"]) == (0, "ok", "absent")


def test_a_key_that_no_longer_fits_is_a_fault(cli, services):
    cli("variable", "set", "password", "hush-hush", "--secret")
    (services.home.private / "key").write_text("ab" * 32)
    outcome = cli("doctor", "--json")
    assert (outcome.code, verdicts(outcome)["Key"]) == (1, "fault")


def test_a_missing_key_is_named_and_not_replaced_and_the_advice_mends_it(cli, services):
    cli("variable", "set", "password", "hush-hush", "--secret")
    services.close()
    services.home.key.unlink()
    said = finding(cli("doctor", "--json"), "Key")
    assert (f"{services.home.key} is missing" in said, "tipeline key reset" in said) == (True, True)
    assert cli("variable", "set", "password", "hush-hush", "--secret").code == 1
    assert (cli("key", "reset").code, services.home.key.exists()) == (1, False)
    assert "variables again: password" in cli("key", "reset", "--yes").out
    assert verdicts(cli("doctor", "--json"))["Key"] == "ok"


def test_damage_deep_in_the_database_names_the_copy_to_go_back_to(cli, services):
    copy_database(services.home.database, copy := services.home.copies / "good.db")
    with closing(sqlite3.connect(services.home.database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'pipeline_action'").fetchone()
        (size,) = connection.execute("PRAGMA page_size").fetchone()
    with services.home.database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"x" * size)
    outcome = cli("doctor", "--json")
    assert (outcome.code, verdicts(outcome)["Disk"]) == (1, "ok")
    assert f'tipeline restore "{copy}"' in finding(outcome, "Database")


def test_schedules_that_nothing_fires_are_a_fault_with_a_fix(cli, services):
    task = services.gallery.install("order-check")
    cli("schedule", "set", task.identifier, "--cron", "0 2 * * *")
    outcome = cli("doctor")
    assert (outcome.code, "tipeline service install" in outcome.out) == (1, True)
