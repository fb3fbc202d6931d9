import shutil

import pytest

from tipeline.db.home import Home
from tipeline.db.vault import NoKey
from tipeline.services import Services
from tipeline.ui.app import Next, cannot_open, open_home
from tipeline.ui.settings.keys import ResetKeyDialog, RestoreKeyDialog


@pytest.fixture
def home(services, tmp_path):
    (home := Home(tmp_path / "keyless")).create()
    shutil.copy(services.home.database, home.database)
    with Services.open(home) as other:
        other.variables.set("password", "hunter22")
    home.key.rename(tmp_path / "key")
    return home


def test_the_window_names_a_lost_key_and_takes_it_from_a_copy(user, home, tmp_path):
    with pytest.raises(NoKey) as lost:
        open_home(home)
    steps, dialog = [], cannot_open(lost.value)
    dialog.finished.connect(steps.append)
    dialog.open()
    user.see("is missing. Put the old file back.")
    user.click("Take the key from a backup…")
    assert steps == [Next.RESTORE_KEY]
    (dialog := RestoreKeyDialog(home)).open()
    user.type("Backup", tmp_path / "key")
    user.click("Take the key")
    user.see("The key is back.")
    user.click("Open Tipeline")
    with open_home(home) as services:
        assert services.variables.get("password").has_value


def test_starting_afresh_takes_a_tick(user, home):
    dialog = ResetKeyDialog(home)
    dialog.open()
    user.click("Start afresh")
    user.see("Tick the box first.")
    user.click("The old key is gone for good")
    user.click("Start afresh")
    user.see("Enter the secrets of these variables again: password.")
    user.click("Open Tipeline")
    with open_home(home) as services:
        assert not services.variables.get("password").has_value
