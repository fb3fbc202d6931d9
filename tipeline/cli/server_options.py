"""What `serve`, `service install` and `worker` share."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

if TYPE_CHECKING:
    from tipeline.api.bind_address import Listening

Listen: TypeAlias = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Also serve other machines there.")]
Certificate: TypeAlias = Annotated[Path | None, typer.Option(metavar="FILE", help="For TLS, in PEM form.")]
Key: TypeAlias = Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")]
BehindProxy: TypeAlias = Annotated[bool, typer.Option("--behind-proxy", help="A proxy in front does the TLS.")]


def read_listening(
    listen: str | None, certificate: Path | None, key: Path | None, behind_proxy: bool
) -> "Listening | None":
    from tipeline.api.bind_address import Listening

    if listen is None and (certificate or key or behind_proxy):
        raise typer.BadParameter("--certificate, --key and --behind-proxy go only with it.", param_hint="--listen")
    return None if listen is None else Listening.read(listen, certificate, key, behind_proxy)


def stop_signals() -> list[int]:
    """Returns a list that grows with each Ctrl+C or SIGTERM.

    An Event is not used, since a signal handler must not take a lock that other code may hold.
    """
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    return signals
