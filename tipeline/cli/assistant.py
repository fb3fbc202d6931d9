"""`tipeline assistant`: ask in plain words."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TypeAlias

import typer

from tipeline.cli.console import FAILED, WAITING, cell, open_services, say, show, show_table, table, wants_json, warn
from tipeline.cli.options import TaskArgument, VarOption, parse_vars, read_secret
from tipeline.cli.outcome import exit_code

if TYPE_CHECKING:
    from tipeline.features.assistant.schemas import Request
    from tipeline.services import Services

app = typer.Typer()

Number: TypeAlias = Annotated[int, typer.Argument(metavar="REQUEST", help="A request's number.")]

_ROWS_SHOWN = 20


@app.command()
def prompt(words: Annotated[list[str], typer.Argument(help="What to do or to know, in plain words.")]) -> None:
    """Ask the assistant. Nothing is run, scheduled or installed until you confirm it."""
    with open_services() as services:
        _follow(services, services.assistant.ask(" ".join(words)))


@app.command()
def confirm(request: Number, var: VarOption = None) -> None:
    """Carry out what a request proposes. --var adds to its inputs, or corrects them."""
    inputs = parse_vars(var)
    with open_services() as services:
        _confirm(services, services.assistant.get(request), inputs)


@app.command()
def cancel(request: Number) -> None:
    """Turn a proposal down, or stop waiting for an answer."""
    with open_services() as services:
        found = services.assistant.cancel(request)
    show(found, found.error or found.answer)


@app.command()
def explain(run: Annotated[str, typer.Argument(help="A run's identifier or id.")] = "last") -> None:
    """Explain why a run failed."""
    with open_services() as services:
        _follow(services, services.assistant.explain(run))


@app.command()
def history(limit: Annotated[int, typer.Option(min=1)] = 20) -> None:
    """List earlier requests, newest first."""
    with open_services() as services:
        rows = services.assistant.list(limit=limit).rows
    lines = ((row.id, row.created_at, row.status, row.prompt, row.workflow) for row in rows)
    show_table(rows, ("Request", "Asked", "Status", "Words", "Workflow"), lines)


@app.command()
def sent(request: Number) -> None:
    """Show all that was sent to a model for a request, and its replies."""
    with open_services() as services:
        messages = services.assistant.get(request).details.sent
    show(messages, "\n\n".join(message.transcript for message in messages) or "Nothing was sent to a model.")


@app.command()
def model(
    provider: Annotated[
        str, typer.Argument(help="ollama, llama.cpp, openai, anthropic, deepseek, other or none.")
    ] = "",
    name: Annotated[str, typer.Argument(help="The model's name.")] = "",
    url: Annotated[str, typer.Option(help="The server's address, unless it is the usual one.")] = "",
    key: Annotated[bool, typer.Option("--key", help="Read a key from stdin, or ask for it.")] = False,
) -> None:
    """Show the model that is used, or choose one."""
    if not provider and (url or key):
        raise typer.BadParameter("name the provider too.")
    secret = read_secret("-", "Key") if key else ""
    with open_services() as services:
        info = services.assistant.set_model(provider, url, name, secret) if provider else services.assistant.model()
    show(info, info.words)


@app.command()
def ready(task: TaskArgument) -> None:
    """Mark a draft as ready, so that it can be scheduled."""
    with open_services() as services:
        services.assistant.mark_ready(task)
    show({"ready": True}, "It is marked as ready.")


@app.command()
def allow(task: TaskArgument, off: Annotated[bool, typer.Option("--off", help="Take it back.")] = False) -> None:
    """Let other programs run a workflow through `tipeline mcp`."""
    with open_services() as services:
        row = services.mcp_access.set_open(task, not off)
    show(row, f"Other programs may {'now' if row.can_run else 'not'} run “{row.name}”.")


def _confirm(services: "Services", request: "Request", inputs: dict[str, Any]) -> NoReturn:
    from tipeline.workflow.inputs import accept_value
    from tipeline.workflow.problems import UserError

    if (proposal := request.details.proposal) is None:
        raise UserError(f"Request {request.id} has no open proposal.")
    # A path in --var is relative to the current folder. A path from the request is relative to the workflow's folder,
    # as in the window.
    for variable in services.workflows.inputs(request.task) if request.task else ():
        if variable.name in inputs and variable.format in ("file", "folder"):
            inputs[variable.name] = accept_value(variable, inputs[variable.name], Path.cwd())
    _follow(services, services.assistant.confirm(request.id, proposal, proposal.inputs | inputs), confirmed=True)


def _follow(services: "Services", request: "Request", *, confirmed: bool = False) -> NoReturn:
    run = request.run if confirmed else None
    try:
        request = services.assistant.wait(request.id)
    except KeyboardInterrupt:
        services.assistant.cancel(request.id)
        if run and not services.runs.has_ended(run):
            services.runs.cancel(run)
            services.runs.wait(run)
        raise
    while active := services.processes.active():  # Sub-workflows that run on their own would end with this process.
        services.runs.wait(active[0])
    show(request, "\n".join(filter(None, _lines(request))))
    if request.status == "proposed":
        if sys.stdin.isatty() and not wants_json() and typer.confirm("Go ahead?"):
            _confirm(services, request, {})
        say(f"To go ahead: tipeline assistant confirm {request.id}")
        raise typer.Exit(WAITING)
    if request.error:
        warn(request.error)
        raise typer.Exit(FAILED)
    raise typer.Exit(exit_code(services.runs.summary(run).status) if run else 0)


def _lines(request: "Request") -> Iterator[str]:
    details = request.details
    yield request.answer
    if proposal := details.proposal:
        yield from (f"  {line}" for line in proposal.lines)
        yield from (f"  {name} = {cell(value)}" for name, value in proposal.inputs.items())
        yield proposal.yaml
    if details.remark:
        yield f"The model says: {details.remark}"
    if details.rows:
        yield table(details.rows.columns, details.rows.rows[:_ROWS_SHOWN])
        if len(details.rows.rows) > _ROWS_SHOWN:
            yield "There are more rows: --json has them, and the query."
    yield from details.notes
    if details.others:
        yield f"Also found: {', '.join(other.name for other in details.others)}"
