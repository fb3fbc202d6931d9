"""`tipeline action`."""

from typing import Annotated

import typer

from tipeline.cli.console import facts, open_services, show, show_table, table

app = typer.Typer()


@app.command("list")
def list_(
    group: Annotated[str | None, typer.Option(metavar="NAME", help="Only this group, such as table.")] = None,
    search: Annotated[str | None, typer.Option(metavar="WORDS", help="Best matches first, such as vlookup.")] = None,
) -> None:
    """List the actions."""
    with open_services() as services:
        actions = services.actions.list(group)
        if search:
            actions = [action for action in services.actions.search(search) if action in actions]
    rows = ((action.key, action.effect, action.title) for action in actions)
    show_table(actions, ("Action", "Effect", "Title"), rows, "No action matches.")


@app.command()
def info(name: Annotated[str, typer.Argument(metavar="GROUP.NAME", help="Such as table.read.")]) -> None:
    """Show what an action does, and its parameters."""
    with open_services() as services:
        action = services.actions.get(name)
    rows = ((p.name, p.choices or p.editor, "required" if p.required else p.default, p.help) for p in action.parameters)
    parts = (
        facts([("Action", action.key), ("Title", action.title), ("Effect", action.effect)]),
        action.help,
        table(("Parameter", "Takes", "Default", "Meaning"), rows),
    )
    show(action, "\n\n".join(parts).strip())
