"""`tipeline workflow`. The commands that run a workflow are in `workflow_run`."""

import sys
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from tipeline.cli import workflow_run
from tipeline.cli.console import ALL_ROWS, FAILED, cell, facts, open_services, show, show_table, table, wants_json, warn
from tipeline.cli.options import InProject, TaskArgument
from tipeline.cli.outcome import STATUS_WORDS

if TYPE_CHECKING:
    from tipeline.workflow.diff import Difference

app = typer.Typer()
app.add_typer(workflow_run.app)

File: TypeAlias = Annotated[
    str, typer.Argument(metavar="FILE", help="A YAML or JSON workflow, or an exported zip file.")
]


@app.command()
def validate(file: File) -> None:
    """Check a workflow and its sub-workflows, and report all problems with their lines."""
    with open_services() as services:
        problems = services.workflows.validate_file(file)
    valid = all(problem.severity == "warning" for problem in problems)
    for problem in problems:
        warn(str(problem))
    show({"valid": valid, "problems": problems}, f"{file} is valid." if valid else None)
    raise typer.Exit(0 if valid else FAILED)


@app.command()
def install(file: File, project: InProject = None) -> None:
    """Take a workflow into the home, with its sub-workflows and companion files."""
    with open_services() as services:
        task = services.workflows.install(file, project)
        for problem in services.workflows.validate(task.document, task.identifier):
            warn(str(problem))
        for name in services.workflows.needs(task.identifier):
            warn(f"It needs a global variable. Set it with: tipeline variable set {name} -")
    text = f"Installed “{task.name}” as {task.identifier}. Its relative paths start at {task.folder}."
    show({"identifier": task.identifier, "name": task.name}, text)


@app.command("list")
def list_(
    search: Annotated[str, typer.Option(metavar="WORDS", help="In the name, description or tags.")] = "",
    project: InProject = None,
    tag: Annotated[str | None, typer.Option(metavar="NAME", help="Only those with this tag.")] = None,
    trash: Annotated[bool, typer.Option("--trash", help="List the Trash.")] = False,
) -> None:
    """List the installed workflows."""
    with open_services() as services:
        tasks = services.workflows.list(search, project, tag, trashed=trash, limit=ALL_ROWS).rows
    rows = (
        (t.identifier, t.name, t.version, t.project_name, t.last_run and STATUS_WORDS[t.last_run.status]) for t in tasks
    )
    show_table(tasks, ("Identifier", "Name", "Version", "Project", "Last run"), rows, "There are no such workflows.")


@app.command()
def info(task: TaskArgument) -> None:
    """Show a workflow's details and inputs."""
    import msgspec

    with open_services() as services:
        details = services.workflows.get(task)
        inputs = services.workflows.inputs(details.identifier)
    last = details.last_run
    about = facts(
        [
            ("Name", details.name),
            ("Identifier", details.identifier),
            ("Description", details.description),
            ("Version", f"{details.version} (saved version {details.revision})"),
            ("Author", details.author),
            ("Project", details.project_name),
            ("Tags", details.tags),
            ("Steps", details.step_count),
            ("Working folder", details.folder),
            ("Called by", details.used_by),
            ("Unsaved draft", details.draft_at),
            ("In the Trash since", details.trashed_at),
            ("Last run", last and f"{last.status}, {cell(last.started_at)}"),
        ]
    )
    asked = table(
        ("Input", "Type", "Required", "Default", "Label"),
        ((v.name, v.type, v.required, v.value, v.label) for v in inputs),
    )
    # The documents hold typed-in secrets; `export` gives the workflow without them.
    result = {key: value for key, value in msgspec.to_builtins(details).items() if key not in ("document", "draft")}
    show(result | {"inputs": inputs}, f"{about}\n\n{asked}".strip())


@app.command()
def export(
    task: TaskArgument,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .zip file also holds sub-workflows and companion files."
        ),
    ] = None,
) -> None:
    """Print a workflow as YAML, or save it. Secrets are left out."""
    with open_services() as services:
        if output:
            saved = services.workflows.export_file(task, output)
            show(saved, f"Saved {saved.path}." + " Its secrets were left out." * bool(saved.secrets_left_out))
        elif wants_json():
            show(services.workflows.from_yaml(services.workflows.export(task)))
        else:
            sys.stdout.write(services.workflows.export(task))
        if not (output or "").lower().endswith(".zip") and services.workflows.export_name(task).endswith(".zip"):
            warn("It also needs sub-workflows or companion files. --output NAME.zip saves them with it.")


@app.command()
def reload(task: TaskArgument, file: File) -> None:
    """Save a file as the next version of an installed workflow."""
    with open_services() as services:
        saved = services.workflows.reload(task, file)
    result = {"identifier": saved.identifier, "name": saved.name, "revision": saved.revision}
    show(result, f"“{saved.name}” is at version {saved.revision}.")


@app.command()
def history(
    task: TaskArgument,
    diff: Annotated[int | None, typer.Option(metavar="N", help="Show what has changed since this version.")] = None,
    restore: Annotated[int | None, typer.Option(metavar="N", help="Save this version again, as the newest.")] = None,
) -> None:
    """List a workflow's saved versions, compare with one, or go back to one."""
    with open_services() as services:
        if restore is not None:
            task = services.workflows.restore_version(task, restore).identifier
        if diff is not None:
            differences = services.workflows.diff(task, diff)
            show(differences, "\n".join(map(_difference, differences)) or "Nothing has changed.")
            return
        versions = services.workflows.versions(task, limit=ALL_ROWS).rows
    show_table(
        versions,
        ("Number", "Saved", "Version", "Note"),
        ((v.number, v.created_at, v.version, v.note) for v in versions),
    )


def _difference(difference: "Difference") -> str:
    from tipeline.sdk import to_json

    fields = (f"\n  {field.label}: {to_json(field.before)} -> {to_json(field.after)}" for field in difference.fields)
    return f"{difference.kind.capitalize()} {difference.subject}: {difference.name}{''.join(fields)}"


@app.command()
def uninstall(
    task: TaskArgument,
    purge: Annotated[bool, typer.Option("--purge", help="Delete it for good. Its runs and files stay.")] = False,
) -> None:
    """Move a workflow to the Trash."""
    with open_services() as services:
        details = services.workflows.get(task)
        if not details.trashed_at:
            services.workflows.trash(details.identifier)
        if purge:
            services.workflows.purge(details.identifier)
    if details.used_by:
        warn(f"These workflows call it, and cannot run without it: {cell(details.used_by)}.")
    text = f"“{details.name}” is deleted." if purge else f"“{details.name}” is in the Trash."
    show({"identifier": details.identifier, "name": details.name}, text)


@app.command()
def restore(task: TaskArgument) -> None:
    """Take a workflow out of the Trash."""
    with open_services() as services:
        details = services.workflows.restore(task)
    show({"identifier": details.identifier, "name": details.name}, f"“{details.name}” is back.")


@app.command()
def template(key: Annotated[str | None, typer.Argument(metavar="KEY", help="The template to install.")] = None) -> None:
    """List the ready-made workflows, or install one with its sample data."""
    with open_services() as services:
        if key is None:
            templates = services.gallery.list()
            show_table(templates, ("Key", "Name", "What it does"), ((t.key, t.name, t.summary) for t in templates))
        else:
            task = services.gallery.install(key)
            text = f"Installed “{task.name}”. Its sample data is in {task.folder}."
            show({"identifier": task.identifier, "name": task.name}, text)
