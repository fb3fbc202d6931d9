import pytest

from tests.support.apps import SALES, app_on, parsed
from tests.ui.driver import Driver
from tipeline.ui.apps.window import AppWindow


@pytest.fixture
def sales(services):
    return services.workflows.create(parsed(SALES)).identifier


@pytest.fixture
def use(services, session, sales, qtbot):
    """Opens an app with this page, and gives its user."""
    windows = []

    def use(page, **top):
        windows.append(AppWindow(session, services.apps.create(app_on(sales, page, **top))))
        windows[-1].show()
        return Driver(qtbot, windows[-1])

    yield use
    for window in windows:
        window.close()
