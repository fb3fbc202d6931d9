"""A database's address and login."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, TypeAlias
from urllib.parse import parse_qsl, unquote, urlsplit

from tipeline.connectors.database.statements import Dialect
from tipeline.connectors.servers import Port, to_host
from tipeline.sdk import DataError, Field, Secret, Value, quoting
from tipeline.sdk.parameters import read_parameter, to_path

SslMode: TypeAlias = Literal["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]

_DIALECTS: dict[str, Dialect] = {
    "sqlite3": "sqlite", "better-sqlite3": "sqlite", "pg": "postgres", "mysql": "mysql", "mysql2": "mysql",
    "mssql": "sqlserver",
}  # fmt: skip
_PORTS = {"postgres": 5432, "mysql": 3306, "sqlserver": 1433}
_SSL_MODES = {"disable": False, "prefer": None, "allow": None, "require": True, "verify-ca": True, "verify-full": True}


@dataclass(frozen=True)
class Target:
    host: Annotated[str, Field(label="Server")] = ""
    port: Port | None = None
    database: str = ""
    user: str = ""
    password: Secret = ""
    ssl: Annotated[bool | None, Field(label="Insist on encryption and a trusted certificate")] = None
    filename: Annotated[str, Field(label="File (SQLite only)", editor="inputFile")] = ""
    sslmode: Annotated[SslMode | None, Field(label="Encryption, as psql names it", advanced=True)] = None
    sslrootcert: Annotated[str, Field(label="File of trusted certificates", editor="inputFile", advanced=True)] = ""

    def __str__(self) -> str:
        return self.filename or f"{self.host}:{self.port}"


def _to_target(value: Value) -> Target:
    if isinstance(value, str) and not value.lstrip().startswith("{"):
        value = _from_url(quoting.to_url(value).strip()) if "://" in value else {"filename": str(value)}
    elif isinstance(value, dict) and "server" in value:
        value = {"host" if key == "server" else key: item for key, item in value.items()}
    target: Target = read_parameter("connection", Target).convert(value, Path())
    return target


def _from_url(url: str) -> dict[str, Value]:
    try:
        parts = urlsplit(url)
        if parts.scheme.startswith("sqlite"):
            return {"filename": unquote(parts.path[1:])}
        options = dict(parse_qsl(parts.query))
        names = {"user": parts.username, "password": parts.password, "database": parts.path[1:], "host": parts.hostname}
        return {key: unquote(text or "") for key, text in names.items()} | {"port": parts.port} | options
    except ValueError:
        # The message does not quote the address, since the address holds the password.
        fix = "Write it as postgres://user:password@server:port/database, or give the parts one by one."
        raise DataError("The database's address cannot be read.", fix=fix) from None


@dataclass(frozen=True)
class Configuration:
    client: Annotated[Literal["sqlite3", "pg", "mysql", "mssql", "better-sqlite3", "mysql2"], Field(label="Kind")]
    connection: Annotated[Target, Field(convert=_to_target, quoting="own")]
    use_null_as_default: Annotated[bool, Field(advanced=True)] = True
    """Accepted because files from the TypeScript program have it. A missing value is always NULL here."""

    @property
    def dialect(self) -> Dialect:
        return _DIALECTS[self.client]

    def target(self, folder: Path) -> Target:
        given = self.connection
        if self.dialect == "sqlite":
            return Target(
                filename=given.filename if given.filename == ":memory:" else str(to_path(given.filename, folder))
            )
        host, named, instance = given.host.partition("\\")
        port = given.port or (None if named else _PORTS[self.dialect])
        roots = given.sslrootcert if given.sslrootcert in ("", "system") else str(to_path(given.sslrootcert, folder))
        if self.dialect != "postgres":
            if roots:
                raise DataError("Only PostgreSQL takes sslrootcert.", fix="Have this computer trust the certificate.")
            given = replace(given, ssl=given.ssl or _SSL_MODES[given.sslmode]) if given.sslmode else given
        return replace(given, host=to_host(host) + named + instance, port=port, filename="", sslrootcert=roots)
