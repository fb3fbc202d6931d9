"""The command line. With no arguments it opens the window."""

import gc
import sys
from contextlib import ExitStack
from typing import NoReturn

_RUNNING = {
    "workflow": ("run", "exec"),
    "task": ("run", "exec"),
    "pipeline": ("resume", "retry", "approve", "reject"),
}


def main() -> NoReturn:
    if len(sys.argv) == 1:
        from tipeline.ui.app import main as open_window

        sys.exit(open_window())
    code = _run(sys.argv[1:])
    gc.freeze()  # Otherwise the garbage collection at exit would take a fifth of a short command's time.
    sys.exit(code)


def _run(arguments: list[str]) -> int:
    with ExitStack() as ending:
        process = None
        if starts_a_run_here(arguments):  # Start the run's process now, so that both processes load in parallel.
            from tipeline.features.runs.process.handle import RunProcess

            process = RunProcess()
            ending.callback(process.end)
        from tipeline.cli.commands import run

        return run(arguments, process)


def starts_a_run_here(arguments: list[str]) -> bool:
    """Guesses, before the parser is loaded, whether the command starts a local run. A wrong guess costs only time."""
    if any(word.partition("=")[0] in ("--connection", "--help", "-h") for word in arguments):
        return False
    command, subcommand, *_ = *(word for word in arguments if not word.startswith("-")), "", ""
    return subcommand in _RUNNING.get(command, ())
