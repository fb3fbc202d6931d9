"""`tipeline plugin`."""

from typing import Annotated, TypeAlias

import typer

from tipeline.cli.console import open_services, show, show_table

app = typer.Typer()

Plugin: TypeAlias = Annotated[str, typer.Argument(metavar="PLUGIN", help="Its identifier, group or name.")]


@app.command("list")
def list_() -> None:
    """Look through the plugins folder, read changed plugins again, and list them."""
    with open_services() as services:
        rows = services.plugins.rescan()
    lines = ((row.identifier, row.name, row.version, row.enabled, row.status, row.problem) for row in rows)
    show_table(rows, ("Identifier", "Name", "Version", "Enabled", "Status", "Problem"), lines, "There are no plugins.")


@app.command()
def new(
    group: Annotated[str, typer.Argument(metavar="GROUP", help="What its steps start with, such as acme.")],
) -> None:
    """Make a working plugin with a test."""
    with open_services() as services:
        row = services.plugins.new(group)
    show(row, f"The plugin is in {row.path}. To use it: tipeline plugin enable {row.identifier}")


@app.command()
def enable(plugin: Plugin) -> None:
    """Install a plugin's libraries and offer its actions. Its code has all your rights."""
    with open_services() as services:
        row = services.plugins.enable(plugin)
    show(row, f"“{row.name}” is enabled, and its code runs with all your rights. Actions: {', '.join(row.actions)}.")


@app.command()
def disable(plugin: Plugin) -> None:
    """Stop using a plugin. Workflows keep its steps."""
    with open_services() as services:
        row = services.plugins.disable(plugin)
    users = f" These workflows cannot run now: {', '.join(row.used_by)}." if row.used_by else ""
    show(row, f"“{row.name}” is disabled.{users}")


@app.command()
def remove(plugin: Plugin) -> None:
    """Delete a plugin that came from a hub, or forget one whose folder is gone."""
    with open_services() as services:
        services.plugins.remove(plugin)
    show({"plugin": plugin}, "The plugin is removed.")
