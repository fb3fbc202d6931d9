"""The home folder and its database: models, opening and migrating, and the secret vault."""

import sys
from importlib import import_module


def _import_peewee_for_sqlite() -> None:
    """peewee loads every database driver that is installed, which would slow the start of each process by a third."""
    hidden = [name for name in ("psycopg", "psycopg2", "pymysql", "MySQLdb") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module("peewee")
    finally:
        for name in hidden:
            del sys.modules[name]


_import_peewee_for_sqlite()
