"""`tipeline variable`."""

from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from tipeline.cli.console import ALL_ROWS, hide, open_services, show, show_table
from tipeline.cli.options import read_unseen

if TYPE_CHECKING:
    from tipeline.features.variables.service import VariableRow

app = typer.Typer()

Name: TypeAlias = Annotated[str, typer.Argument(metavar="NAME", help="Templates read it as _global.NAME.")]


# Unknown options pass as arguments, so that -5 is a value and no part of a password is repeated in an error.
@app.command("set", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def set_(
    context: typer.Context,
    name: Name,
    value: Annotated[str, typer.Argument(metavar="VALUE", help="With -, it is read from stdin: best for a secret.")],
    kind: Annotated[
        str | None,
        typer.Option(
            "--type", metavar="TYPE", help="string (at first), number, boolean, date, array, object or oauthToken."
        ),
    ] = None,
    secret: Annotated[bool | None, typer.Option(help="Encrypt it, and never show it again.")] = None,
    readonly: Annotated[bool | None, typer.Option(help="Workflows cannot change it.")] = None,
    description: Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")] = None,
) -> None:
    """Make or change a global variable."""
    if context.args:
        raise typer.BadParameter(
            "there are more words than NAME and VALUE. Put the value in quotes, and check the options."
        )
    if value == "-":
        value = read_unseen("Value")
    if secret:
        hide(value)
    with open_services() as services:
        row = services.variables.set(name, value, kind, secret, readonly, description)
    show(row, f"{row.name} is set{', and is secret' * row.secret}.")


@app.command("list")
def list_() -> None:
    """List the global variables. A secret's value is not shown."""
    with open_services() as services:
        rows = services.variables.list(limit=ALL_ROWS).rows
    lines = ((row.name, row.type, _shown(row), row.readonly, row.description) for row in rows)
    show_table(rows, ("Name", "Type", "Value", "Read-only", "Description"), lines, "There are no global variables.")


def _shown(row: "VariableRow") -> Any:
    from tipeline.sdk import to_json

    if row.secret:
        return "(secret)" if row.has_value else "(secret, not set)"
    text = row.value if isinstance(row.value, str) else to_json(row.value)
    return text if len(text) <= 60 else f"{text[:59]}…"


@app.command()
def remove(name: Name) -> None:
    """Delete a global variable."""
    with open_services() as services:
        services.variables.remove(name)
    show({"name": name}, f"{name} is removed.")
