"""`tipeline app`."""

from typing import Annotated, TypeAlias

import typer

from tipeline.cli.console import ALL_ROWS, open_services, show, show_table, warn
from tipeline.cli.options import InProject, TaskArgument

app = typer.Typer()

Name: TypeAlias = Annotated[str, typer.Argument(metavar="NAME", help="An app's name or identifier.")]


@app.command()
def install(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A YAML or JSON app, or an exported zip file.")],
    project: InProject = None,
) -> None:
    """Install an app with the workflow files that it names."""
    with open_services() as services:
        details = services.apps.install(file, project)
    for problem in details.checked.problems:
        warn(f"{problem.place}: {problem.message}")
    show(details, f"Installed “{details.name}” as {details.identifier}.")


@app.command("list")
def list_(project: InProject = None) -> None:
    """List the installed apps."""
    with open_services() as services:
        rows = services.apps.list(project=project, limit=ALL_ROWS).rows
    lines = ((row.name, row.identifier, row.version, row.project_name) for row in rows)
    show_table(rows, ("Name", "Identifier", "Version", "Project"), lines, "There are no apps.")


@app.command()
def make(workflow: TaskArgument) -> None:
    """Make an app from a workflow's inputs and outputs."""
    with open_services() as services:
        details = services.apps.make(workflow)
    show(details, f"Made the app “{details.name}”.")


@app.command()
def export(name: Name, file: Annotated[str, typer.Argument(metavar="FILE", help="The zip file to write.")]) -> None:
    """Save an app with its workflows, without secrets."""
    with open_services() as services:
        services.apps.export_file(name, file)
    show({"path": file}, f"Saved as {file}.")


@app.command("open")
def open_(name: Name) -> None:
    """Open an app in a window of its own."""
    with open_services() as services:
        details = services.apps.get(name)
        from tipeline.ui.apps.window import run_alone

        run_alone(services, details)
    show({"identifier": details.identifier}, "")
