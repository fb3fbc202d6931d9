import shutil
from pathlib import Path

import pytest

from tests.support.documents import SECRET, document, step
from tipeline.db.globals import read_global
from tipeline.db.vault import NoKey
from tipeline.features.backups.keys import reset_key, restore_key
from tipeline.features.backups.restore import PassphraseNeeded, restore_home
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.services import Services
from tipeline.workflow.problems import UserError

PASSPHRASE = "correct horse"


@pytest.fixture
def home(migrated_home, tmp_path):
    """Both invoices were sent after its backups were made."""
    send = step("file.append", src="sent.txt", data="{{ x }}")
    loop = step(
        "flow.forEachLoop", iterable=["a", "b"], currentItem="x", itemLabel="{{ x }}", once=True, actions=[send]
    )
    with Services.open(migrated_home) as services:
        services.workflows.create(document("Invoices", loop))
        services.variables.set("code", SECRET, secret=True)
        services.backups.create(str(tmp_path / "plain.zip"))
    shutil.copy(migrated_home.key, tmp_path / "key")
    return migrated_home


def run(home):
    with Services.open(home) as services:
        return services.runs.wait(services.runs.start(RunRequest(task="Invoices")).identifier)


def sent(home):
    return (home.files / "sent.txt").read_text()


@pytest.mark.parametrize("left", [None, "", "ab" * 32, "keyring:0123"])
def test_nothing_runs_without_the_right_key_and_putting_it_back_mends_all(home, tmp_path, left):
    run(home)
    home.key.unlink() if left is None else home.key.write_text(left)
    with pytest.raises(NoKey, match=r"tipeline key restore.*tipeline key reset"):
        run(home)
    with pytest.raises(NoKey):
        restore_home(home, tmp_path / "plain.zip")
    assert (home.key.read_text() if home.key.exists() else None) == left
    restore_key(home, tmp_path / "key")
    assert (run(home).status, sent(home)) == ("success", "ab")


@pytest.mark.parametrize("bring_back", [restore_key, restore_home])
def test_a_backup_gives_the_key_and_what_was_done_since_stays_done(home, tmp_path, bring_back):
    with Services.open(home) as services:
        backup = Path(services.backups.create(str(tmp_path / "whole.zip"), PASSPHRASE).path)
    run(home)
    home.key.unlink()
    with pytest.raises(PassphraseNeeded):
        bring_back(home, backup)
    bring_back(home, backup, PASSPHRASE)
    assert (run(home).status, sent(home)) == ("success", "ab")
    with Services.open(home) as services:
        assert read_global(services.store, "code").value == SECRET


def test_what_does_not_hold_this_homes_key_is_refused(home, tmp_path):
    for mend in (lambda: reset_key(home), lambda: restore_key(home, tmp_path / "key")):
        with pytest.raises(UserError, match="not lost"):
            mend()
    home.key.unlink()
    (tmp_path / "another").write_text("ab" * 32)
    for name, said in (("another", "not the one"), ("plain.zip", "without a passphrase"), (".", "is a folder")):
        with pytest.raises(UserError, match=said):
            restore_key(home, tmp_path / name)
    assert not home.key.exists()


def test_after_starting_afresh_a_workflow_asks_once_before_it_repeats_itself(home):
    run(home)
    home.key.unlink()
    assert "variables again: code" in " ".join(reset_key(home).notes)
    asking = run(home)
    assert (asking.status, "old key" in asking.summary.question.message, sent(home)) == ("paused", True, "ab")
    with Services.open(home) as services:
        services.runs.resume(asking.identifier, ResumeRequest(answer="skip"))
        assert services.runs.wait(asking.identifier).status == "success"
    assert (run(home).status, sent(home)) == ("success", "abab")


def test_starting_afresh_can_be_taken_back_if_the_key_turns_up(home, tmp_path):
    run(home)
    home.key.unlink()
    kept = Path(reset_key(home).replaced)
    shutil.copy(tmp_path / "key", kept / ".database")
    assert restore_home(home, kept).has_secrets
    with Services.open(home) as services:
        assert (read_global(services.store, "code").value, services.done_items.list("Invoices").total) == (SECRET, 2)
