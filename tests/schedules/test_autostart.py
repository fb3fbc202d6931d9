import plistlib
import shlex
import sys
from xml.etree import ElementTree

import pytest

from tests.support.schedules import StandIns
from tipeline.db.home import Home
from tipeline.features.admin.autostart import launchd
from tipeline.features.admin.autostart.launchd import Launchd
from tipeline.features.admin.autostart.systemd import Systemd
from tipeline.features.admin.autostart.windows import TaskScheduler
from tipeline.workflow.problems import UserError


@pytest.fixture
def system(tmp_path, monkeypatch):
    return StandIns(tmp_path, monkeypatch)


@pytest.fixture
def home(tmp_path):
    (home := Home(tmp_path / "R&D 100% $HOME")).create()
    return home


def units(system):
    return list(system.home.glob(".config/systemd/user/*"))


def test_systemd_gets_a_user_unit_that_serves_this_home(system, home):
    system.add("systemctl")
    (manager := Systemd(home)).install("login")
    (unit,) = units(system)
    (line,) = (line for line in unit.read_text().splitlines() if line.startswith("ExecStart="))
    escaped = str(home.root.with_name("R&D 100%% $$HOME"))
    assert shlex.split(line.removeprefix("ExecStart=")) == [
        sys.executable,
        "-P",
        "-m",
        "tipeline",
        "serve",
        "--home",
        escaped,
    ]
    assert [call[2:] for call in system.calls] == [["daemon-reload"], ["enable", unit.name], ["restart", unit.name]]
    assert manager.installed() == "login"
    manager.uninstall()
    assert ["systemctl", "--user", "disable", "--now", unit.name] in system.calls
    assert (manager.installed(), units(system)) == (None, [])


def test_systemd_starts_it_at_boot_by_lingering(system, home):
    system.add("systemctl", "loginctl")
    Systemd(home).install("boot")
    assert (system.calls[0][:2], Systemd(home).installed()) == (["loginctl", "enable-linger"], "boot")


def test_each_home_has_a_service_of_its_own(system, home):
    assert Systemd(Home((system.home / "Tipeline").resolve())).name == "tipeline" != Systemd(home).name


def test_a_manager_that_is_missing_or_refuses_leaves_nothing_behind(system, home):
    with pytest.raises(UserError, match="has no systemd"):
        Systemd(home).install("login")
    system.add("systemctl", then="sys.exit('Failed to connect to bus')")
    with pytest.raises(UserError, match="systemd refused: Failed to connect to bus"):
        Systemd(home).install("login")
    assert units(system) == []


def test_launchd_gets_an_agent_or_for_boot_a_daemon_in_its_place(system, home, tmp_path, monkeypatch):
    monkeypatch.setattr(launchd, "DAEMONS", tmp_path)
    system.add("launchctl")
    system.add("sudo", then="words[0] == 'install' and shutil.copy(*words[-2:])")
    (manager := Launchd(home)).install("login")
    (agent,) = system.home.glob("Library/LaunchAgents/*")
    job = plistlib.loads(agent.read_bytes())
    assert (job["ProgramArguments"][-3:], job["RunAtLoad"]) == (["serve", "--home", str(home.root)], True)
    assert system.calls[-1][1::2] == ["bootstrap", str(agent)]
    manager.install("boot")
    assert "UserName" in plistlib.loads((tmp_path / agent.name).read_bytes())
    assert (manager.installed(), agent.exists()) == ("boot", False)


@pytest.mark.parametrize(("start", "trigger"), [("login", "LogonTrigger"), ("boot", "BootTrigger")])
def test_the_task_scheduler_gets_a_task_that_runs_on_battery_and_without_end(system, home, tmp_path, start, trigger):
    kept = str(tmp_path / "task.xml")
    answers = f"{{'/Create': lambda: shutil.copy(words[4], {kept!r}), "
    answers += f"'/Query': lambda: print(open({kept!r}, encoding='utf-16').read())}}"
    system.add("schtasks", then=f"{answers}.get(words[0], str)()")
    manager = TaskScheduler(home)
    assert manager.installed() is None
    manager.install(start)
    task = {element.tag.partition("}")[2]: element.text for element in ElementTree.parse(kept).iter()}
    assert (task["StopIfGoingOnBatteries"], task["ExecutionTimeLimit"], trigger in task) == ("false", "PT0S", True)
    assert task["Arguments"] == f'-P -m tipeline serve --home "{home.root}"'
    assert manager.installed() == start
