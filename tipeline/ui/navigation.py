"""The window's pages, and the side bar that leads to them."""

from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QWidget

from tipeline import APP_NAME
from tipeline.ui.machines.switcher import Switcher
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.theme import icon, logo
from tipeline.ui.widgets import Label, column, restyle, row


@dataclass(frozen=True)
class PageEntry:
    name: str
    place: str
    """`module:Class` under tipeline.ui, imported on the first visit."""
    title: str = ""
    icon: str = ""
    section: str = ""
    under: str = ""
    """For a page that is not in the side bar: the entry to highlight."""


_MACHINES = PageEntry("machines", "machines.page:MachinesPage", "Machines", "laptop", under="runs")
PAGES = (
    PageEntry("home", "home.page:HomePage", "Home", "home-outline"),
    PageEntry("assistant", "assistant.page:AssistantPage", "Assistant", "message-text-outline"),
    PageEntry("workflows", "workflows.page:WorkflowsPage", "Workflows", "sitemap-outline", "Build"),
    PageEntry("builder", "builder.page:BuilderPage", under="workflows"),
    PageEntry("apps", "apps.page:AppsPage", "Apps", "view-dashboard-outline", "Build"),
    PageEntry("app_builder", "apps.builder.page:AppBuilderPage", under="apps"),
    PageEntry("runs", "runs.list_page:RunsPage", "Runs", "play-circle-outline", "Operate"),
    PageEntry("run", "runs.page:RunPage", under="runs"),
    PageEntry("schedules", "schedules.page:SchedulesPage", "Schedules", "calendar-clock-outline", "Operate"),
    PageEntry("insights", "insights.page:InsightsPage", "Insights", "chart-line", "Operate"),
    PageEntry("variables", "variables.page:VariablesPage", "Variables", "variable", "Resources"),
    _MACHINES,
    PageEntry("plugins", "plugins.page:PluginsPage", "Plugins", "puzzle-outline", "Resources"),
    PageEntry("hub", "hub.page:HubPage", "Hub", "storefront-outline", "Resources"),
    PageEntry("settings", "settings.page:SettingsPage", "Settings", "cog-outline", "Resources"),
)


class SideBar(QFrame):
    """The side bar. In a narrow window it folds to icons, unless it must name the remote machine that is in use."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self._session = session
        self._is_narrow, self._is_local = False, True
        mark, brand = QLabel(), Label(APP_NAME, "brand")
        mark.setPixmap(logo().pixmap(QSize(22, 22), self.devicePixelRatioF()))
        layout = column(row(mark, brand, None, margins=(8, 4, 0, 10)), spacing=1, margins=10)
        self.setLayout(layout)
        self._words: list[QWidget] = [brand]
        self.links: dict[str, _Link] = {}
        section = ""
        for entry in (entry for entry in PAGES if not entry.under):
            if entry.section != section:
                section = entry.section
                self._words.append(heading := Label(tr(section), "section"))
                layout.addWidget(heading)
            self.links[entry.name] = link = self._link(entry)
            layout.addWidget(link)
        self._words.append(switcher := Switcher(session))
        self._machines = self._link(_MACHINES)
        layout.addStretch()
        layout.addWidget(switcher)
        layout.addWidget(self._machines)
        self._arrange()
        session.load(self, lambda services: services.here is services, self._set_local)

    def highlight(self, name: str) -> None:
        for key, link in self.links.items():
            link.set_current(key == name)

    def set_narrow(self, narrow: bool) -> None:
        if narrow != self._is_narrow:
            self._is_narrow = narrow
            self._arrange()

    def _set_local(self, local: bool) -> None:
        self._is_local = local
        self._arrange()

    def _link(self, entry: PageEntry) -> "_Link":
        link = _Link(entry)
        link.clicked.connect(lambda: self._session.open(entry.name))
        return link

    def _arrange(self) -> None:
        folded = self._is_narrow and self._is_local
        self.setFixedWidth(58 if folded else 196)
        for words in self._words:
            words.setHidden(folded)
        self._machines.setVisible(folded)
        for link in (*self.links.values(), self._machines):
            link.set_folded(folded)


class _Link(QPushButton):
    def __init__(self, entry: PageEntry) -> None:
        super().__init__()
        self._icon = entry.icon
        self.setProperty("kind", "link")
        self.setAccessibleName(tr(entry.title))
        self.setIconSize(QSize(17, 17))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.count = Label("", "count")
        self.count.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.count.hide()
        self._row = row(None, self.count)
        self.setLayout(self._row)
        self.set_current(False)

    def set_folded(self, folded: bool) -> None:
        self.setText("" if folded else f"  {self.accessibleName()}")
        self.setToolTip(self.accessibleName() if folded else "")
        restyle(self.count, compact=folded)
        self._row.setContentsMargins(*((0, 0, 0, 18) if folded else (0, 8, 10, 8)))

    def set_current(self, current: bool) -> None:
        self.setIcon(icon(self._icon, "accent" if current else "soft_text"))
        restyle(self, current=current)

    def set_count(self, count: int) -> None:
        self.count.setText(str(count) if count < 100 else "99+")
        self.count.setVisible(count > 0)
