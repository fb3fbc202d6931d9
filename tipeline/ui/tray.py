"""The tray icon, which keeps the schedules going while the window is closed, and the desktop notifications."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from tipeline import APP_NAME
from tipeline.features.schedules import desktop
from tipeline.features.schedules.schemas import News
from tipeline.services import Services
from tipeline.ui.text import tr
from tipeline.ui.theme import logo
from tipeline.ui.window import MainWindow

NEWS_MS = 5000


class Tray(QSystemTrayIcon):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(logo(), window)
        self._window = window
        self._run: str | None = None
        self._has_explained = False
        self.setToolTip(APP_NAME)
        menu = QMenu(window)
        menu.addAction(tr("Open {}").format(APP_NAME), window.present)
        menu.addAction(tr("Schedules"), lambda: self._open("schedules"))
        menu.addSeparator()
        menu.addAction(tr("Quit"), window.quit)
        self.setContextMenu(menu)
        self.activated.connect(self._activate)
        self.messageClicked.connect(lambda: self._follow(self._run))
        window.stays_in_tray = self._keeps_window
        self._timer = QTimer(self, interval=NEWS_MS)
        self._timer.timeout.connect(self.ask_for_news)
        self._timer.start()
        if self.isSystemTrayAvailable():
            self.show()

    def ask_for_news(self) -> None:
        has_balloons = self.isVisible() and self.supportsMessages()

        def fetch(services: Services) -> News | None:
            news = services.background.news()
            return None if news and not has_balloons and desktop.notify(news) else news

        def tell(news: News | None) -> None:
            if news and has_balloons:
                self._run = news.run
                self.showMessage(news.title, news.text, QSystemTrayIcon.MessageIcon.Warning)
            elif news:
                self._window.session.toast(news.title, (tr("Open"), lambda: self._follow(news.run)), "warn")

        self._window.session.load(self, fetch, tell)

    def _keeps_window(self) -> bool:
        if not self.isSystemTrayAvailable():
            return False
        self.show()
        if not self._has_explained:
            self._has_explained, self._run = True, None
            self.showMessage(
                tr("{} is still running").format(APP_NAME), tr("Schedules go on. Quit from this icon’s menu.")
            )
        return True

    def _activate(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason != QSystemTrayIcon.ActivationReason.Context:
            self._window.present()

    def _follow(self, run: str | None) -> None:
        if run:
            self._open("run", run=run)
        else:
            self._open("home")

    def _open(self, page: str, **arguments: str) -> None:
        self._window.present()
        self._window.session.open(page, **arguments)
