"""`tipeline restore`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tipeline.cli.backup import PassphraseOption, read_passphrase
from tipeline.cli.console import show


def restore(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A backup, a copy of the database, or a home's folder.")],
    passphrase: PassphraseOption = False,
    without_secrets: Annotated[bool, typer.Option("--without-secrets", help="If the passphrase is lost.")] = False,
) -> None:
    """Put a backup in the place of what the home holds now, which is kept."""
    from tipeline.db.home import Home
    from tipeline.features.backups.restore import PassphraseNeeded, restore_home

    attempt = partial(restore_home, Home.default(), Path(file), without_secrets=without_secrets)
    try:
        restored = attempt(read_passphrase(passphrase))
    except PassphraseNeeded as needed:
        if not sys.stdin.isatty():
            raise PassphraseNeeded(f"{needed} The options are --passphrase and --without-secrets.") from None
        restored = attempt(read_passphrase(True))
    summary = f"Restored. Workflows: {restored.workflows:,}. Files: {restored.files:,}."
    show(restored, "\n".join([summary, *restored.notes, f"What was there before is in {restored.replaced}"]))
