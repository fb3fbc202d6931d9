import pytest

from tests.support.site import HTML, need_browser
from tipeline.connectors.browser.session import Browser


@pytest.fixture(scope="module")
def _browser():
    need_browser()
    browser = Browser(None, True, {"viewport": {"width": 800, "height": 600}})
    yield browser
    browser.close()


@pytest.fixture
def do(act, _browser, web):
    """Runs a browser action in a new tab. `do.show(html)` serves a page and goes to it."""
    _browser.milliseconds, _browser.is_secret = 30_000, act.knows
    tab = _browser.context.new_page()

    def do(identifier, **params):
        return act(identifier, browser=_browser, **params)

    do.browser, do.show = _browser, lambda html: do("browser.goTo", url=web.page("/", (200, HTML, html)))
    yield do
    tab.close()
