"""`tipeline pipeline`: runs."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import typer

from tipeline.cli.console import ALL_ROWS, PARTIAL, open_services, show, show_table
from tipeline.cli.options import VarOption, parse_vars
from tipeline.cli.outcome import change_text, outcome_text, status_text
from tipeline.cli.retention import retention
from tipeline.cli.run_progress import follow

app = typer.Typer()

Run: TypeAlias = Annotated[str, typer.Argument(metavar="RUN", help="A run's identifier or run id, or “last”.")]
Comment: TypeAlias = Annotated[str, typer.Option("--comment", help="A remark that the workflow gets with the answer.")]
Request: TypeAlias = Annotated[
    str | None, typer.Option("--request", metavar="KEY", help="Answer only if this is still the run's open request.")
]
Answer: TypeAlias = Literal["retry", "skip"]


@app.command("list")
def list_(
    workflow: Annotated[str | None, typer.Option("--workflow", metavar="TASK", help="Only this one's runs.")] = None,
    limit: Annotated[int, typer.Option("--limit", min=1, help="How many to show.")] = 50,
) -> None:
    """List runs, newest first."""
    with open_services() as services:
        runs = services.runs.list(task=workflow, limit=limit).rows
    rows = (
        (run.run_id, run.workflow, status_text(run), run.started_at,
         run.items and f"{run.items.done}/{run.items.total}", run.warning_count or None, run.trigger)
        for run in runs
    )  # fmt: skip
    headings = ("Run", "Workflow", "Status", "Started", "Items done", "Warnings", "Trigger")
    show_table(runs, headings, rows, "There is no run yet.")


@app.command()
def info(run: Run) -> None:
    """Show how a run went: its failures, changes and outputs."""
    with open_services() as services:
        result = services.runs.get(run)
    log = [f"Log: {result.log_path}"] if result.log_path else []
    show(result, "\n".join([outcome_text(result), *result.notes, *log]))


@app.command()
def cancel(run: Run, now: Annotated[bool, typer.Option("--now", help="Do not run Finally.")] = False) -> None:
    """Stop a run, in whichever process it is at work."""
    with open_services() as services:
        identifier = services.runs.summary(run).identifier
        services.runs.cancel(identifier, now)
        result = services.runs.wait(identifier, 90)
    show(result, outcome_text(result))


@app.command()
def resume(
    run: Run,
    var: VarOption = None,
    unknown: Annotated[
        Answer | None, typer.Option("--unknown", help="Do again, or skip, a step that may already have been done.")
    ] = None,
    answer: Annotated[
        str | None, typer.Option("--answer", metavar="KEY", help="Answer a step's question about its data.")
    ] = None,
    for_all: Annotated[bool, typer.Option("--all", help="Give that answer to later questions of its kind.")] = False,
    remember: Annotated[
        bool, typer.Option("--remember", help="Also write the answer into the step, so that no later run asks.")
    ] = False,
    question: Annotated[
        str | None,
        typer.Option("--question", metavar="KEY", help="Go on only if the open question has this key in --json."),
    ] = None,
) -> None:
    """Go on with a run from where it stopped. Nothing that was done is done again."""
    from tipeline.features.runs.requests import ResumeRequest

    request = ResumeRequest(parse_vars(var), str(Path.cwd()), unknown, for_all, answer, question)
    with open_services() as services:
        go_on = services.runs.resume_and_remember if remember else services.runs.resume
        follow(services, go_on(run, request))


@app.command()
def retry(
    run: Run,
    var: VarOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Accept new, vanished and ambiguous items.")] = False,
) -> None:
    """Do what a run left undone, on the current workflow and freshly read data."""
    inputs = parse_vars(var)
    with open_services() as services:
        follow(services, services.runs.retry(run, inputs, yes, str(Path.cwd())))


@app.command()
def undo(run: Run) -> None:
    """Put back the files that a run changed. The exit code is 3 if anything was sent, or has been changed since."""
    with open_services() as services:
        undone = services.runs.undo(run)
    lines = [f"Changes taken back: {len(undone.restored):,}." + " The run had made these:" * bool(undone.restored)]
    lines += map(change_text, undone.restored[:100])
    if undone.left:
        lines += [f"Left {len(undone.left):,} as they are:", *map(change_text, undone.left)]
    show(undone, "\n".join(lines))
    if undone.left:
        raise typer.Exit(PARTIAL)


@app.command()
def approvals() -> None:
    """List the runs that wait for an approval."""
    with open_services() as services:
        waiting = services.approvals.list()
    rows = (
        (row.run_id, row.request[: row.KEY_SHOWN], row.workflow, row.title, row.details, row.created_at, row.expires_at)
        for row in waiting
    )
    headings = ("Run", "Request", "Workflow", "Question", "Details", "Asked", "Open until")
    show_table(waiting, headings, rows, "No run waits for an approval.")


@app.command()
def approve(run: Run, comment: Comment = "", request: Request = None) -> None:
    """Approve, and go on with the run."""
    with open_services() as services:
        follow(services, services.approvals.decide(run, True, comment, request))


@app.command()
def reject(run: Run, comment: Comment = "", request: Request = None) -> None:
    """Reject. The run is canceled, unless its step says to go on."""
    with open_services() as services:
        follow(services, services.approvals.decide(run, False, comment, request))


@app.command()
def alerts(dismiss: Annotated[int | None, typer.Option("--dismiss", metavar="ID", help="Close one.")] = None) -> None:
    """List the open alerts."""
    with open_services() as services:
        if dismiss is not None:
            services.alerts.dismiss(dismiss)
        found = services.alerts.list()
    rows = ((row.id, row.level, row.title, row.count, row.workflow, row.updated_at) for row in found)
    show_table(found, ("Id", "Level", "Alert", "Times", "Workflow", "Last"), rows, "There is no open alert.")


@app.command()
def remembered(
    workflow: Annotated[str, typer.Argument(metavar="TASK", help="An installed workflow, or a workflow file.")],
    forget: Annotated[
        list[str] | None, typer.Option("--forget", metavar="ITEM", help="Let the next run do this item again.")
    ] = None,
) -> None:
    """List the items that a workflow's loops with “once” will skip."""
    with open_services() as services:
        for label in forget or ():
            matches = [
                row.id for row in services.done_items.list(workflow, label, limit=ALL_ROWS).rows if row.label == label
            ]
            if not matches:
                raise typer.BadParameter(f"there is no remembered item “{label}”.", param_hint="--forget")
            services.done_items.forget(matches)
        found = services.done_items.list(workflow, limit=1000).rows
    rows = ((row.label, row.done_at, row.finished) for row in found)
    show_table(found, ("Item", "When", "Finished"), rows, "No item is remembered.")


app.command()(retention)
