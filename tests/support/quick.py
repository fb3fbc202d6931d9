"""`pytest --quick`: the first tests of each file, without those that start a browser, a server program or processes."""

from collections import defaultdict

TESTS_OF_A_FILE = 2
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


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Run a few tests from nearly every file.")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("quick"):
        return
    chosen = defaultdict(dict)
    for item in items:
        of_file = chosen[item.path]
        if len(of_file) < TESTS_OF_A_FILE and not SLOW_FIXTURES & set(item.fixturenames):
            of_file.setdefault(item.originalname, item)
    kept = {item for of_file in chosen.values() for item in of_file.values()}
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]
