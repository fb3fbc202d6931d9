"""`tipeline token`."""

from typing import Annotated, TypeAlias

import typer

from tipeline.cli.console import facts, open_services, show, show_table, wants_json, warn

app = typer.Typer()

Name: TypeAlias = Annotated[str, typer.Argument(metavar="NAME", help="The person or machine that it is for.")]
Machines: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--machine", metavar="NAME", help="A machine that may use it. Without one, the first that does."),
]
Labels: TypeAlias = Annotated[
    list[str] | None, typer.Option("--label", metavar="LABEL", help="Its worker may do the workflows with this label.")
]


@app.command()
def add(
    name: Name,
    role: Annotated[str, typer.Option("--role", metavar="ROLE", help="view, run, admin, or worker.")],
    machine: Machines = None,
    label: Labels = None,
) -> None:
    """Make a token, and print it this one time."""
    with open_services() as services:
        made = services.tokens.add(name, role, machine or (), label or ())
    show(made, made.token)
    if not wants_json():
        warn("Copy it now: it cannot be shown again.")


@app.command()
def allow(name: Name, machine: Machines = None, label: Labels = None) -> None:
    """Give a worker's token further machines or labels, or let in a token that a restore has put on hold."""
    with open_services() as services:
        row = services.tokens.allow(name, machine or (), label or ())
    show(row, f"{row.name} may get in.\n{facts([('Machines', row.machines), ('Labels', row.labels)])}".rstrip())


@app.command("list")
def list_() -> None:
    """List the tokens, without their values."""
    with open_services() as services:
        rows = services.tokens.list()
    lines = (
        (row.name, row.role + " (on hold)" * row.held, row.created_at, row.last_used_at, row.machines, row.labels)
        for row in rows
    )
    show_table(rows, ("Name", "Role", "Made", "Last used", "Machines", "Labels"), lines, "There are no tokens.")


@app.command()
def revoke(name: Name) -> None:
    """Delete a token. Whoever is connected with it is cut off."""
    with open_services() as services:
        services.tokens.revoke(name)
    show({"name": name}, f"{name} is revoked.")
