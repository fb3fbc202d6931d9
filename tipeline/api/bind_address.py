"""The address on which a server listens, and the check that tokens are encrypted there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tipeline.sdk.hosts import is_loopback
from tipeline.workflow.problems import UserError


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    """0 selects a free port."""
    certificate: Path | None = None
    key: Path | None = None
    """The private key's file. Not needed if the key is in the certificate's file."""
    behind_proxy: bool = False

    def __post_init__(self) -> None:
        if self.key and not self.certificate:
            raise UserError("--key needs --certificate too.")
        if not (is_loopback(self.host) or self.certificate or self.behind_proxy):
            raise UserError(
                f"On {self.host}, tokens would cross the network unencrypted. Give --certificate and --key or, "
                "if a proxy in front does the encrypting, --behind-proxy."
            )

    def options(self) -> list[str]:
        """Returns the options for `tipeline serve`. Paths are absolute, since that process starts in another folder."""
        files = {"--certificate": self.certificate, "--key": self.key}
        for file in filter(None, files.values()):
            if not file.is_file():
                raise UserError(f"There is no file {file}.")
        named = (f"{option}={file.absolute()}" for option, file in files.items() if file)
        return [f"--listen={self.host}:{self.port}", *named, *["--behind-proxy"] * self.behind_proxy]

    @classmethod
    def read(
        cls, address: str, certificate: Path | None = None, key: Path | None = None, behind_proxy: bool = False
    ) -> Self:
        """Parses HOST:PORT. A port without a host means the loopback address."""
        host, _, port = address.strip().rpartition(":")
        if not (port.isascii() and port.isdigit() and len(port) < 6 and int(port) < 65536) or "/" in host:
            raise UserError("Give the address to listen on as HOST:PORT, such as 127.0.0.1:8765.")
        return cls(host.strip("[]") or "127.0.0.1", int(port), certificate, key, behind_proxy)
