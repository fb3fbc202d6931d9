"""Another machine's server: its address, and how it is reached safely."""

import ssl
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from tipeline.db.database import Store
from tipeline.db.models.machines import ConnectionRecord
from tipeline.sdk.hosts import is_loopback
from tipeline.workflow.problems import UserError

API = "/api/v1"
MOST_LOG_BYTES = 32_000_000
"""The size limit for the log of one reported run."""


@dataclass(frozen=True)
class ServerEndpoint:
    name: str
    address: str
    token: str = field(repr=False)
    certificate: str | None = None

    @classmethod
    def of(cls, store: Store, row: ConnectionRecord) -> Self:
        if row.token is None:
            raise UserError(f"The connection “{row.name}” has lost its token. Add it again.")
        return cls(row.name, row.host, store.vault.unseal(bytes(row.token)), row.certificate)

    @property
    def http(self) -> str:
        return f"http{self.address.removeprefix('ws')}{API}"

    @property
    def is_loopback(self) -> bool:
        return is_loopback(urlsplit(self.address).hostname or "")

    @property
    def proxy(self) -> str | None:
        from tipeline.connectors.proxies import proxy_for

        parts = urlsplit(self.http)
        return None if self.is_loopback else proxy_for(parts.scheme, parts.hostname or "")

    def tls(self) -> ssl.SSLContext | None:
        if not self.address.startswith("wss:"):
            return None
        if self.certificate:
            return ssl.create_default_context(cadata=self.certificate)
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def explain(self, error: BaseException) -> str:
        """Returns a message that says why the server could not be reached."""
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"The certificate of “{self.name}” is not trusted ({cause.verify_message}). Give the one it uses."
        reason = getattr(error, "strerror", None) or str(error) or "no answer"
        return f"“{self.name}” cannot be reached at {self.address} ({reason})."


def read_address(typed: str) -> str:
    """Returns the address as ws:// or wss://. Without a scheme, wss:// is used unless the host is this computer."""
    text = typed.strip()
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or " " in text or "@" in text or parts.query or parts.scheme not in ("", "ws", "wss", "http", "https"):
        raise UserError("Give the address as HOST:PORT, such as office-pc:8765.")
    if parts.scheme in ("ws", "http") and not is_loopback(host):
        raise UserError("The token would cross the network unencrypted. Use https://, or leave out the http://.")
    scheme = parts.scheme.replace("http", "ws") or ("ws" if is_loopback(host) else "wss")
    return f"{scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix(API)}"
