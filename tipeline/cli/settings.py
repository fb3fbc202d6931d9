"""`tipeline settings`."""

from typing import Annotated, TypeAlias

import typer

from tipeline.cli.console import cell, open_services, show, show_table

app = typer.Typer()

Key: TypeAlias = Annotated[str, typer.Argument(metavar="KEY", help="A key from “settings list”.")]


@app.command("list")
def list_() -> None:
    """List the settings with their values."""
    with open_services() as services:
        rows = services.settings.list()
    lines = ((row.setting.key, row.value, f"{row.setting.label}. {row.setting.help}") for row in rows)
    show_table({row.setting.key: row.value for row in rows}, ("Key", "Value", "Meaning"), lines)


@app.command()
def get(key: Key) -> None:
    """Print the value of a setting."""
    with open_services() as services:
        value = services.settings.get(key)
    show(value, cell(value))


@app.command("set")
def set_(key: Key, value: Annotated[str, typer.Argument(metavar="VALUE", help="For a list: salary,iban")]) -> None:
    """Change a setting."""
    with open_services() as services:
        stored = services.settings.set(key, value)
    show({key: stored}, f"{key} is now {cell(stored) or 'empty'}.")


@app.command()
def reset(key: Key) -> None:
    """Put a setting back to its default."""
    with open_services() as services:
        stored = services.settings.set(key, None)
    show({key: stored}, f"{key} is now {cell(stored) or 'empty'}.")
