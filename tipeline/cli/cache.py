"""`tipeline cache`: the stored results of cached steps and workflows."""

from typing import Annotated

import typer

from tipeline.cli.console import open_services, show, show_table

app = typer.Typer()


@app.command("list")
def list_() -> None:
    """List the stored results, newest first."""
    with open_services() as services:
        entries = services.cache.list(limit=1000).rows
    rows = ((row.key, row.owner, row.label, f"{row.size_bytes:,}", row.hits, row.expires_at) for row in entries)
    show_table(entries, ("Key", "Workflow", "Step", "Bytes", "Hits", "Expires"), rows, "The cache is empty.")


@app.command()
def clear(key: Annotated[str | None, typer.Argument(metavar="[KEY]", help="One result; else all.")] = None) -> None:
    """Delete stored results."""
    with open_services() as services:
        count = services.cache.clear(key)
    show({"removed": count}, f"Removed {count:,} from the cache.")
