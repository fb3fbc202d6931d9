"""`workflow run` and `workflow exec`."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from tipeline.cli.console import open_services
from tipeline.cli.options import TaskArgument, VarOption, parse_vars
from tipeline.cli.run_progress import follow

app = typer.Typer()

Preview: TypeAlias = Annotated[bool, typer.Option("--preview", help="List what it would change, and change nothing.")]
NoCache: TypeAlias = Annotated[bool, typer.Option("--no-cache", help="Neither use nor store cached results.")]
RefreshCache: TypeAlias = Annotated[bool, typer.Option("--refresh-cache", help="Store new results over cached ones.")]


@app.command()
def run(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A YAML or JSON workflow.")],
    var: VarOption = None,
    preview: Preview = False,
    no_cache: NoCache = False,
    refresh_cache: RefreshCache = False,
) -> None:
    """Run a workflow file, and record the run."""
    _start({"file": str(Path(file).expanduser().absolute())}, var, preview, no_cache, refresh_cache)


@app.command("exec")
def exec_(
    task: TaskArgument,
    var: VarOption = None,
    preview: Preview = False,
    no_cache: NoCache = False,
    refresh_cache: RefreshCache = False,
) -> None:
    """Run an installed workflow, and record the run."""
    _start({"task": task}, var, preview, no_cache, refresh_cache)


def _start(which: dict[str, Any], var: list[str] | None, preview: bool, no_cache: bool, refresh_cache: bool) -> None:
    from tipeline.features.runs.requests import RunRequest

    request = RunRequest(inputs=parse_vars(var), base=str(Path.cwd()), preview=preview, trigger="cli", **which)
    request.cache = "off" if no_cache else "refresh" if refresh_cache else "use"
    with open_services() as services:
        follow(services, services.runs.start(request))
