from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support.sample_runs import PAYMENT, add, run
from tipeline.db.globals import read_global
from tipeline.db.home import Home
from tipeline.services import Services
from tipeline.ui import theme
from tipeline.ui.settings.backups import RestoreDialog


def test_each_kind_of_setting_is_saved_at_once(user, services):
    user.open("settings")

    user.click("Hide contact details")
    user.type("Fields to hide", "salary, iban")
    user.type("Runs at the same time", 2)
    QTest.keyClick(user.find("Runs at the same time"), Qt.Key.Key_Return)
    QTest.keyClick(user.find("Fields to hide"), Qt.Key.Key_Return)
    user.find("Theme").setCurrentText("Dark")

    user.wait(theme.is_dark)
    assert [services.settings.get(key) for key in ("redactContacts", "redact", "maxRuns")] == [
        False,
        ["salary", "iban"],
        2,
    ]
    assert user.window.grab().toImage().pixelColor(100, 600) == theme.color("surface")


def test_the_cache_is_listed_and_cleared(user, services):
    step = {"label": "Add up", "group": "math", "name": "sum", "params": {"array": [1, 2]}, "cache": {"ttl": "1h"}}
    run(services, services.workflows.create({"pipeline": {"actions": [step]}}).identifier)
    user.open("settings")
    user.tab("Cache")
    user.see("Add up")

    user.click("Clear the cache")

    user.see("The cache is empty")


def test_a_backup_made_in_the_window_is_restored_elsewhere_with_its_passphrase(user, services, tmp_path):
    add(services, PAYMENT)
    services.variables.set("password", "hunter22")
    user.open("settings")
    user.click("Make a backup…")
    user.type("Passphrase", "correct horse")
    user.click("Save as…")
    user.see("The two passphrases are not the same.")
    user.type("Passphrase again", "correct horse")
    user.click("Save as…")
    user.pick_path(tmp_path / "backup.zip")
    user.see("Saved backup.zip")

    dialog = RestoreDialog(other := Home(tmp_path / "other"))
    dialog.open()
    user.type("Backup", tmp_path / "backup.zip")
    user.click("Restore")
    user.type("Passphrase", "correct horse")
    user.click("Restore")
    user.see("Restored, with 1 workflow.")
    user.click("Open Tipeline")

    with Services.open(other) as restored:
        assert read_global(restored.store, "password").value == "hunter22"
