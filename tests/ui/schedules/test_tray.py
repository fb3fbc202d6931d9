import sys

import pytest

from tests.support.schedules import StandIns, install
from tipeline.features.schedules.schemas import ScheduleRequest, Timing
from tipeline.services import Services
from tipeline.ui.tray import Tray


@pytest.fixture
def system(tmp_path, monkeypatch):
    return StandIns(tmp_path, monkeypatch)


@pytest.fixture
def endings(window, services):
    services.schedules.save(ScheduleRequest(install(services), Timing("0 2 * * *")))
    window.ended.connect((endings := []).append)
    return endings


def test_without_a_tray_closing_warns_that_the_schedules_will_stop(user, window, endings):
    Tray(window)
    window.close()
    user.see("Your schedules will stop")
    user.click("Close anyway")
    user.wait(lambda: endings)


def test_there_is_no_warning_when_another_process_would_go_on(user, window, endings):
    with Services.open() as service:
        service.background.start()
        window.close()
        user.wait(lambda: endings)


def test_with_a_tray_closing_only_hides_the_window(user, window, endings, monkeypatch):
    tray = Tray(window)
    monkeypatch.setattr(tray, "isSystemTrayAvailable", lambda: True)
    monkeypatch.setattr(tray, "show", lambda: None)  # There is no tray off screen.
    window.close()
    user.settle()
    assert (window.isVisible(), endings) == (False, [])
    tray.contextMenu().actions()[1].trigger()
    user.see("Report | On")


def test_news_is_shown_in_the_window_when_the_desktop_cannot_show_it(user, window, services, system):
    services.alerts.raise_("missed", "“Report” missed a run")
    Tray(window).ask_for_news()
    user.see("“Report” missed a run")


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is systemd's program")
def test_the_switch_in_settings_installs_the_service_and_goes_back_when_refused(user, services, system):
    user.open("settings")
    switch = user.find("Start at login")
    switch.click()
    user.see("This computer has no systemd")
    assert not switch.isChecked()
    system.add("systemctl")
    for installed in (True, False):
        switch.click()
        user.settle()
        assert (switch.isChecked(), services.system_service.status().installed) == (installed, installed)
