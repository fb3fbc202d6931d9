"""The window's pages, and the side bar that leads to them."""

from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from tipeline import APP_NAME
from tipeline.ui.machines.switcher import Switcher
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.theme import icon, logo
from tipeline.ui.widgets import Label, column, restyle, row


@dataclass(frozen=True)
class Entry:
    name: str
    place: str
    """`module:Class` under tipeline.ui, imported on the first visit."""
    title: str = ""
    icon: str = ""
    section: str = ""
    under: str = ""
    """For a page that is not in the side bar: the entry to highlight."""


PAGES = (
    Entry("home", "home.page:HomePage", "Home", "home-outline"),
    Entry("assistant", "assistant.page:AssistantPage", "Assistant", "message-text-outline"),
    Entry("workflows", "workflows.page:WorkflowsPage", "Workflows", "sitemap-outline", "Build"),
    Entry("builder", "builder.page:BuilderPage", under="workflows"),
    Entry("apps", "apps.page:AppsPage", "Apps", "view-dashboard-outline", "Build"),
    Entry("app_builder", "apps.builder.page:AppBuilderPage", under="apps"),
    Entry("runs", "runs.list_page:RunsPage", "Runs", "play-circle-outline", "Operate"),
    Entry("run", "runs.page:RunPage", under="runs"),
    Entry("schedules", "schedules.page:SchedulesPage", "Schedules", "calendar-clock-outline", "Operate"),
    Entry("insights", "insights.page:InsightsPage", "Insights", "chart-line", "Operate"),
    Entry("variables", "variables.page:VariablesPage", "Variables", "variable", "Resources"),
    Entry("machines", "machines.page:MachinesPage", under="runs"),
    Entry("plugins", "plugins.page:PluginsPage", "Plugins", "puzzle-outline", "Resources"),
    Entry("hub", "hub.page:HubPage", "Hub", "storefront-outline", "Resources"),
    Entry("settings", "settings.page:SettingsPage", "Settings", "cog-outline", "Resources"),
)


class SideBar(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setFixedWidth(196)
        mark = QLabel()
        mark.setPixmap(logo().pixmap(QSize(22, 22), self.devicePixelRatioF()))
        layout = column(row(mark, Label(APP_NAME, "brand"), None, margins=(10, 4, 0, 10)), spacing=1, margins=10)
        self.setLayout(layout)
        self.links: dict[str, _Link] = {}
        section = ""
        for entry in (entry for entry in PAGES if not entry.under):
            if entry.section != section:
                section = entry.section
                layout.addWidget(Label(tr(section), "section"))
            link = self.links[entry.name] = _Link(entry)
            link.clicked.connect(lambda _=False, name=entry.name: session.open(name))
            layout.addWidget(link)
        layout.addStretch()
        layout.addWidget(Switcher(session))

    def highlight(self, name: str) -> None:
        for key, link in self.links.items():
            link.set_current(key == name)


class _Link(QPushButton):
    def __init__(self, entry: Entry) -> None:
        super().__init__(f"  {tr(entry.title)}")
        self._icon = entry.icon
        self.setProperty("kind", "link")
        self.setAccessibleName(tr(entry.title))
        self.setIconSize(QSize(17, 17))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.count = Label("", "count")
        self.count.hide()
        self.setLayout(row(None, self.count, margins=(0, 8, 10, 8)))

    def set_current(self, current: bool) -> None:
        self.setIcon(icon(self._icon, "accent" if current else "soft_text"))
        restyle(self, current=current)

    def set_count(self, count: int) -> None:
        self.count.setText(str(count) if count < 100 else "99+")
        self.count.setVisible(count > 0)
