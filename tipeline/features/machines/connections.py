"""The other machines that this one knows: to work on, or to report its runs to."""

import ssl
from pathlib import Path

from tipeline.db.database import Store
from tipeline.db.models.machines import ConnectionRecord, Outbox
from tipeline.db.paging import Schema
from tipeline.db.times import now
from tipeline.features.machines.endpoints import ServerEndpoint, read_address
from tipeline.features.machines.telemetry.outbox import Reporter
from tipeline.sdk import choices_hint
from tipeline.workflow.problems import UserError


class ConnectionForm(Schema):
    name: str
    address: str
    token: str
    certificate: str = ""
    """The path of a PEM file to trust, for a server whose certificate no known authority has signed."""
    reports: bool = False
    """If true, this machine's finished runs and heartbeats are sent to the other machine."""


class ConnectionRow(Schema):
    name: str
    address: str
    reports: bool
    waiting: int
    """The number of runs in the outbox."""
    problem: str | None


class Connections:
    def __init__(self, store: Store, reporter: Reporter) -> None:
        self._store = store
        self._reporter = reporter

    def save(self, form: ConnectionForm) -> ConnectionRow:
        """Saves the connection. A connection of the same name is replaced, and keeps its outbox."""
        endpoint = endpoint_of(form)
        with self._store.writing():
            row = (
                ConnectionRecord.get_or_none(ConnectionRecord.name.collate("NOCASE") == endpoint.name)
                or ConnectionRecord()
            )
            row.name, row.host, row.certificate = endpoint.name, endpoint.address, endpoint.certificate
            row.token, row.reports = self._store.vault.seal(endpoint.token), form.reports
            row.problem, row.updated_at = None, now()
            row.save()
            if not form.reports:
                Outbox.delete().where(Outbox.connection == row).execute()
            return _row(row)

    def endpoint(self, name: str) -> ServerEndpoint:
        with self._store.reading():
            return ServerEndpoint.of(self._store, find_connection(name))

    def remove(self, name: str) -> None:
        with self._store.writing():
            find_connection(name).delete_instance()

    def send(self) -> None:
        """Sends the runs in the outbox now. A long-lived process does this automatically."""
        with self._store.reading():
            waiting = ConnectionRecord.select().where(ConnectionRecord.id.in_(Outbox.select(Outbox.connection)))
            connections = [*waiting]
        for connection in connections:
            self._reporter.send(connection)

    def list(self) -> list[ConnectionRow]:
        with self._store.reading():
            return [_row(row) for row in ConnectionRecord.select().order_by(ConnectionRecord.name.collate("NOCASE"))]


def endpoint_of(form: ConnectionForm) -> ServerEndpoint:
    name, token = " ".join(form.name.split()), form.token.strip()
    if not name:
        raise UserError("Give the connection a name.")
    if not (token.isascii() and token.isprintable() and token) or " " in token:
        raise UserError("Paste the token that “tipeline token add” printed on the other machine.")
    certificate = _read_certificate(Path(form.certificate).expanduser()) if form.certificate else None
    return ServerEndpoint(name, read_address(form.address), token, certificate)


def find_connection(name: str) -> ConnectionRecord:
    """Call it inside a transaction."""
    row: ConnectionRecord | None = ConnectionRecord.get_or_none(ConnectionRecord.name.collate("NOCASE") == name)
    if row is None:
        raise UserError(
            f"There is no connection “{name}”. {choices_hint(name, [c.name for c in ConnectionRecord.select()])}"
        )
    return row


def _read_certificate(path: Path) -> str:
    try:
        text = path.read_text("ascii")
        ssl.create_default_context(cadata=text or " ")
    except (ssl.SSLError, ValueError):
        raise UserError(f"{path} is not a certificate in PEM form.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    if "PRIVATE KEY" in text:
        raise UserError(f"{path} holds a private key, which must stay on the server. Give the certificate alone.")
    return text


def _row(row: ConnectionRecord) -> ConnectionRow:
    waiting = Outbox.select().where(Outbox.connection == row).count()
    return ConnectionRow(row.name, row.host, row.reports, waiting, row.problem)
