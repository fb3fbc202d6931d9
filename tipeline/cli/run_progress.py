"""Following a run to its end: its progress, its messages and Ctrl+C."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NoReturn

import typer

from tipeline.cli.console import say, show, warn
from tipeline.cli.outcome import exit_code, outcome_text

if TYPE_CHECKING:
    from tipeline.features.runs.schemas import RunSummary
    from tipeline.services import Services


def follow(services: "Services", started: "RunSummary") -> NoReturn:
    """Show the run until it ends or needs a person, and exit with its code."""
    with _interrupts() as interrupts, _progress(started.workflow) as update:
        heeded = 0
        for run in _with_children(services, started.identifier):
            while True:
                ended = services.runs.has_ended(run, 0.1)
                for message in services.runs.messages(run):
                    say(message)
                if ended:
                    break
                if len(interrupts) > heeded:
                    heeded = len(interrupts)
                    _cancel(services, run, at_once=heeded > 1)
                if update:
                    update(services.runs.summary(run))
    result = services.runs.get(started.identifier)
    show(result, outcome_text(result))
    raise typer.Exit(exit_code(result.status))


def _with_children(services: "Services", run: str) -> Iterator[str]:
    """Yields the run, then the sub-workflows that run on their own, which this process's exit would interrupt."""
    yield run
    while active := services.processes.active():
        yield active[0]


def _cancel(services: "Services", followed: str, *, at_once: bool) -> None:
    from tipeline.workflow.problems import UserError

    warn("Ending it at once." if at_once else "Canceling. Press Ctrl+C again to skip Finally.")
    for run in dict.fromkeys([followed, *services.processes.active()]):
        with suppress(UserError):  # The run has just ended by itself.
            services.runs.cancel(run, at_once)


@contextmanager
def _interrupts() -> Iterator[list[int]]:
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _progress(name: str) -> Iterator[Callable[["RunSummary"], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[items]}"),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(name, total=None, items="")

        def update(run: "RunSummary") -> None:
            bar.update(task, description=run.current_step or name)
            if items := run.items:
                counts = f"{items.done} of {items.total} done" + (f", {items.failed} failed" if items.failed else "")
                bar.update(task, total=items.total, completed=items.done + items.failed, items=counts)

        yield update
