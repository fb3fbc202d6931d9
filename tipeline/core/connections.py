"""The other machines that this one knows: to work on, or to report its runs to."""

import ssl
from pathlib import Path

from tipeline.core.endpoints import Endpoint, read_address
from tipeline.core.operations import Operations
from tipeline.sdk import choices_hint
from tipeline.store.machines import Connection, Outbox
from tipeline.store.paging import Shape
from tipeline.store.records import now
from tipeline.workflow.problems import Refusal


class ConnectionForm(Shape):
    name: str
    address: str
    token: str
    certificate: str = ""
    """The path of a PEM file to trust, for a server whose certificate no known authority has signed."""
    reports: bool = False
    """Send it this machine's finished runs and heartbeats."""


class ConnectionRow(Shape):
    name: str
    address: str
    reports: bool
    waiting: int
    """Runs in the outbox."""
    problem: str | None


class Connections(Operations):
    def save(self, form: ConnectionForm) -> ConnectionRow:
        """One of the same name is replaced, and keeps its outbox."""
        endpoint = endpoint_of(form)
        with self._store.writing():
            row = Connection.get_or_none(Connection.name.collate("NOCASE") == endpoint.name) or Connection()
            row.name, row.host, row.certificate = endpoint.name, endpoint.address, endpoint.certificate
            row.token, row.reports = self._store.vault.seal(endpoint.token), form.reports
            row.problem, row.updated_at = None, now()
            row.save()
            if not form.reports:
                Outbox.delete().where(Outbox.connection == row).execute()
            return _row(row)

    def endpoint(self, name: str) -> Endpoint:
        with self._store.reading():
            return Endpoint.of(self._store, find_connection(name))

    def remove(self, name: str) -> None:
        with self._store.writing():
            find_connection(name).delete_instance()

    def send(self) -> None:
        """Empty the outbox now. A long-lived process does so by itself."""
        from tipeline.core.reporting import Reporter

        with self._store.reading():
            waiting = Connection.select().where(Connection.id.in_(Outbox.select(Outbox.connection)))
            connections = [*waiting]
        for connection in connections:
            Reporter(self._core).send(connection)

    def list(self) -> list[ConnectionRow]:
        with self._store.reading():
            return [_row(row) for row in Connection.select().order_by(Connection.name.collate("NOCASE"))]


def endpoint_of(form: ConnectionForm) -> Endpoint:
    name, token = " ".join(form.name.split()), form.token.strip()
    if not name:
        raise Refusal("Give the connection a name.")
    if not (token.isascii() and token.isprintable() and token) or " " in token:
        raise Refusal("Paste the token that “tipeline token add” printed on the other machine.")
    certificate = _read_certificate(Path(form.certificate).expanduser()) if form.certificate else None
    return Endpoint(name, read_address(form.address), token, certificate)


def find_connection(name: str) -> Connection:
    """Call it inside a transaction."""
    row: Connection | None = Connection.get_or_none(Connection.name.collate("NOCASE") == name)
    if row is None:
        raise Refusal(f"There is no connection “{name}”. {choices_hint(name, [c.name for c in Connection.select()])}")
    return row


def _read_certificate(path: Path) -> str:
    try:
        text = path.read_text("ascii")
        ssl.create_default_context(cadata=text or " ")
    except (ssl.SSLError, ValueError):
        raise Refusal(f"{path} is not a certificate in PEM form.") from None
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None
    if "PRIVATE KEY" in text:
        raise Refusal(f"{path} holds a private key, which must stay on the server. Give the certificate alone.")
    return text


def _row(row: Connection) -> ConnectionRow:
    waiting = Outbox.select().where(Outbox.connection == row).count()
    return ConnectionRow(row.name, row.host, row.reports, waiting, row.problem)
