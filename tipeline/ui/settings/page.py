"""The settings, with backups and the cache."""

from tipeline import APP_NAME, __version__
from tipeline.ui.page import MARGINS, BasePage
from tipeline.ui.schedules.login import LoginSwitch
from tipeline.ui.session import Session
from tipeline.ui.settings.backups import BackupDialog
from tipeline.ui.settings.cache import CacheTable
from tipeline.ui.settings.form import SettingsForm, setting_line
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Card, Label, column, holding, row, scrolling


class SettingsPage(BasePage):
    topics = {"settings", "cache"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Settings"))
        self.header.notes.addWidget(Label(f"{APP_NAME} {__version__}", "small"))
        self._form, self._cache = SettingsForm(session), CacheTable(session)
        backup = Button(tr("Make a backup…"), on_click=lambda: BackupDialog(session, self).open())
        restore = Button(tr("Restore…"), on_click=session.restore_wanted.emit)
        line = setting_line(
            tr("Everything in one file"), tr("The window closes while a backup is restored."), restore, backup
        )
        line.setProperty("role", "")
        self._login = LoginSwitch(session)
        login = setting_line(tr("Start at login"), tr("Schedules run in the background, with no window."), self._login)
        login.setProperty("role", "")
        care = row(Card(tr("Schedules"), login), Card(tr("Backup"), line), spacing=16)
        care.setStretch(0, 2)
        care.setStretch(1, 3)
        cards = column(care, self._form, None, spacing=16, margins=MARGINS)
        cache = holding(column(Card("", self._cache), margins=MARGINS))
        self._tabs = self.add_tabs()
        self._tabs.add(tr("Settings"), scrolling(cards))
        self._tabs.add(tr("Cache"), cache)
        self._tabs.corner.addWidget(self._cache.clear_all)
        self._cache.clear_all.hide()
        self._tabs.changed.connect(lambda: self._cache.clear_all.setVisible(self._tabs.current() is cache))

    def refresh(self) -> None:
        self._form.refresh()
        self._login.refresh()
        self._cache.refresh()
