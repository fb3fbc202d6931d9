"""`pytest --quick`: the first test of each file. It leaves out generated cases, browsers and server programs."""

from hypothesis import is_hypothesis_test

SLOW_FIXTURES = {
    "_browser",
    "picker",
    "imap",
    "_postgres",
    "_mariadb",
    "sshd",
    "temporal",
    "libreoffice",
    "real_workers",
}
SLOW_FILES = {
    "test_app.py",
    "test_bills_and_statements.py",
    "test_browser_sessions.py",
    "test_document_limits.py",
    "test_messy_tables.py",
    "test_mixed.py",
    "test_pdf_table_rows.py",
    "test_providers.py",
    "test_serve.py",
}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Run one test from nearly every file.")


def is_slow(item):
    return item.path.name in SLOW_FILES or SLOW_FIXTURES & set(item.fixturenames) or is_hypothesis_test(item.obj)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("quick"):
        return
    kept = set({item.path: item for item in reversed(items) if not is_slow(item)}.values())
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]
