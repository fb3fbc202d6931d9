"""The arguments and options that several commands take."""

import sys
from typing import Annotated, TypeAlias

import typer

from tipeline.cli.console import hide

TaskArgument: TypeAlias = Annotated[str, typer.Argument(metavar="TASK", help="A workflow's identifier or name.")]
VarOption: TypeAlias = Annotated[
    list[str] | None, typer.Option("--var", metavar="NAME=VALUE", help="The value of an input. Repeat it for more.")
]
InProject: TypeAlias = Annotated[str | None, typer.Option("--project", metavar="NAME", help="A project's name.")]


def parse_vars(pairs: list[str] | None) -> dict[str, str]:
    from tipeline.workflow.secrets import looks_secret

    values: dict[str, str] = {}
    for number, pair in enumerate(pairs or (), 1):
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():  # The error does not quote the argument, which may be a password.
            raise typer.BadParameter(f"number {number} is not written as NAME=VALUE.", param_hint="--var")
        values[name.strip()] = value
        if looks_secret(name):
            hide(value)
    return values


def read_unseen(label: str) -> str:
    """Reads a value from stdin or a prompt, since other users and the shell's history can see a command line."""
    if sys.stdin.isatty():
        return str(typer.prompt(label, hide_input=True, err=True))
    return sys.stdin.read().removesuffix("\n").removesuffix("\r")


def read_secret(given: str, label: str) -> str:
    """Returns `given` or, for “-”, reads the secret from stdin. The secret is masked in this command's errors."""
    hide(secret := (read_unseen(label) if given == "-" else given).strip())
    return secret
