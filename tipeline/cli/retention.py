"""`tipeline pipeline retention`."""

from typing import Annotated

import typer

from tipeline.cli.console import facts, open_services, show


def retention(
    days: Annotated[int | None, typer.Option(min=1, help="Keep runs for this many days, from now on.")] = None,
    size: Annotated[int | None, typer.Option(min=1, metavar="MB", help="Keep the history under this size.")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Remove what is too old or too large now.")] = False,
) -> None:
    """Show or change how much history is kept."""
    with open_services() as services:
        for key, value in (("historyDays", days), ("historySizeMb", size)):
            if value:
                services.settings.set(key, value)
        cleanup = services.retention.apply() if apply else None
        usage = cleanup.usage if cleanup else services.retention.usage()
    lines = [
        ("Kept for", f"{usage.days:,} days, up to {_megabytes(usage.limit_bytes)}"),
        ("Runs", f"{usage.runs:,}"),
        ("Database", _megabytes(usage.database_bytes)),
        ("Logs", _megabytes(usage.log_bytes)),
        ("Runs removed", cleanup and f"{cleanup.removed:,}, which freed {_megabytes(cleanup.freed_bytes)}"),
    ]
    show(cleanup or usage, facts(lines))


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
