"""`tipeline token`."""

from typing import Annotated, TypeAlias

import typer

from tipeline.cli.console import open_core, show, show_table, wants_json, warn

app = typer.Typer()

Name: TypeAlias = Annotated[str, typer.Argument(metavar="NAME", help="The person or machine that it is for.")]


@app.command()
def add(
    name: Name,
    role: Annotated[str, typer.Option("--role", metavar="ROLE", help="view, run, admin, or worker (only reports).")],
) -> None:
    """Make a token, and print it this one time."""
    with open_core() as core:
        made = core.tokens.add(name, role)
    show(made, made.token)
    if not wants_json():
        warn("Copy it now: it cannot be shown again.")


@app.command("list")
def list_() -> None:
    """List the tokens, without their values."""
    with open_core() as core:
        rows = core.tokens.list()
    lines = ((row.name, row.role, row.created_at, row.last_used_at) for row in rows)
    show_table(rows, ("Name", "Role", "Made", "Last used"), lines, "There are no tokens.")


@app.command()
def revoke(name: Name) -> None:
    """Delete a token. Whoever is connected with it is cut off."""
    with open_core() as core:
        core.tokens.revoke(name)
    show({"name": name}, f"{name} is revoked.")
