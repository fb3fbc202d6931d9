"""`tipeline key`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tipeline.cli.backup import PassphraseOption, read_passphrase
from tipeline.cli.console import show, warn

app = typer.Typer()

_LOSSES = (
    "Starting afresh gives up every stored password and other secret, the list of items that are already done, and "
    "resuming or undoing earlier runs. If the keyring is only locked, unlock it instead."
)


@app.command()
def restore(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A backup with a passphrase, the key file, or a copy of the home.")
    ],
    passphrase: PassphraseOption = False,
) -> None:
    """Take only the key from a backup. Workflows, runs and files stay as they are now."""
    from tipeline.db.home import Home
    from tipeline.features.backups.keys import restore_key
    from tipeline.features.backups.restore import PassphraseNeeded

    try:
        restore_key(Home.default(), Path(file), read_passphrase(passphrase))
    except PassphraseNeeded as needed:
        if not sys.stdin.isatty():
            raise PassphraseNeeded(f"{needed} The option is --passphrase.") from None
        restore_key(Home.default(), Path(file), read_passphrase(True))
    show({"restored": True}, "The key is back. Nothing else has been changed.")


@app.command()
def reset(yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False) -> None:
    """Start afresh with a new key, giving up the secrets and the list of what is already done."""
    from tipeline.db.home import Home
    from tipeline.features.backups.keys import reset_key
    from tipeline.workflow.problems import UserError

    if not yes:
        warn(_LOSSES)
        if not (sys.stdin.isatty() and typer.confirm("Start afresh?", err=True)):
            raise UserError("Nothing has been changed. To start afresh, add --yes.")
    done = reset_key(Home.default())
    show(done, "\n".join(["The home has a new key.", *done.notes, f"What was there before is in {done.replaced}"]))
