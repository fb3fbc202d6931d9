"""`tipeline backup`."""

import os
import sys
from typing import Annotated, TypeAlias

import typer

from tipeline.cli.console import PARTIAL, hide, open_services, show, warn

PassphraseOption: TypeAlias = Annotated[
    bool,
    typer.Option(
        "--passphrase", help="Ask for a passphrase, or read it from stdin. TIPELINE_PASSPHRASE also gives one."
    ),
]


def read_passphrase(asked: bool, *, twice: bool = False) -> str | None:
    """Reads the passphrase from the environment, a prompt or stdin. Other users could see it on the command line."""
    passphrase = os.environ.get("TIPELINE_PASSPHRASE") or None
    if passphrase is None and asked and sys.stdin.isatty():
        passphrase = typer.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True)
    elif passphrase is None and asked:
        passphrase = sys.stdin.readline().rstrip("\r\n")
    if passphrase:
        hide(passphrase)
    return passphrase


def backup(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The zip file to write, or a folder for it.")] = ".",
    passphrase: PassphraseOption = False,
) -> None:
    """Save the whole home in one file, also while it is in use. Secrets travel only under a passphrase."""
    typed = read_passphrase(passphrase, twice=True)
    with open_services() as services:
        saved = services.backups.create(file, typed)
    if saved.left_out:
        warn(f"Left out: {', '.join(saved.left_out)}")
    secrets = "The secrets need its passphrase." if saved.has_secrets else "Its secrets work only in this home."
    show(saved, f"Saved {saved.path} ({saved.size_bytes / 1e6:.1f} MB). {secrets}")
    if saved.unreadable:
        warn(f"The backup is not whole: {', '.join(saved.unreadable)} could not be read.")
        raise typer.Exit(PARTIAL)
