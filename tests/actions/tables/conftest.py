import pytest

from tests.support.programs import need_program
from tipeline.connectors.optional_dependencies import Program


@pytest.fixture
def read(act):
    """Saves text or bytes as a file, and reads it as a table."""

    def read(content, name="table.csv", **params):
        (act.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return act("table.read", path=name, **params)

    return read


@pytest.fixture
def libreoffice():
    need_program("soffice")


@pytest.fixture
def no_libreoffice(monkeypatch):
    monkeypatch.setattr(
        "tipeline.connectors.libreoffice.LIBREOFFICE",
        Program("LibreOffice", "no-such-office-program", (), "Install it."),
    )
