"""`tipeline connection`."""

from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from tipeline.cli.console import FAILED, open_services, show, show_table
from tipeline.cli.options import read_secret

if TYPE_CHECKING:
    from tipeline.features.machines.connections import ConnectionRow

app = typer.Typer()

Name: TypeAlias = Annotated[str, typer.Argument(metavar="NAME", help="What to call the other machine.")]


@app.command()
def add(
    name: Name,
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="HOST:PORT, or an https:// address.")],
    token: Annotated[str, typer.Option("--token", metavar="TOKEN", help="Without it, it is read from stdin.")] = "-",
    certificate: Annotated[str, typer.Option(metavar="FILE", help="Trust this certificate, in PEM form.")] = "",
    report: Annotated[bool, typer.Option("--report", help="Send it this machine's runs and heartbeats.")] = False,
    check: Annotated[bool, typer.Option(help="Try it before saving it.")] = True,
) -> None:
    """Remember another machine that runs “tipeline serve --listen”. One of the same name is replaced."""
    from tipeline.api.remote_services import try_connection
    from tipeline.features.machines.connections import ConnectionForm

    form = ConnectionForm(name, address, read_secret(token, "Token"), certificate, report)
    if check:
        try_connection(form)
    with open_services() as services:
        row = services.connections.save(form)
    use = "Runs that end from now on are reported to it." if report else "Give its name to --connection."
    show(row, f"{row.name} is saved. {use}")


@app.command("list")
def list_() -> None:
    """List the connections, with the runs that wait to be reported."""
    with open_services() as services:
        _show(services.connections.list())


@app.command()
def send() -> None:
    """Report the runs that wait, on a machine where neither the window nor the service is running."""
    with open_services() as services:
        services.connections.send()
        _show(rows := services.connections.list())
    if any(row.problem for row in rows):
        raise typer.Exit(FAILED)


@app.command()
def remove(name: Name) -> None:
    """Forget a connection, with whatever was waiting to be sent to it."""
    with open_services() as services:
        services.connections.remove(name)
    show({"name": name}, f"{name} is removed.")


def _show(rows: "list[ConnectionRow]") -> None:
    lines = ((row.name, row.address, row.reports, row.waiting or None, row.problem) for row in rows)
    show_table(rows, ("Name", "Address", "Reports", "Waiting", "Problem"), lines, "There are no connections.")
