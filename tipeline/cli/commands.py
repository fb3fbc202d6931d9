"""The table of commands, and how a command line becomes an exit code."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperCommand, TyperGroup

from tipeline import APP_NAME, __version__
from tipeline.cli import console, errors

if TYPE_CHECKING:
    from tipeline.features.runs.process.handle import RunProcess

COMMANDS = {
    "workflow": "Run, check, install and export workflows.",
    "pipeline": "Look at runs, and cancel, resume, retry, undo or approve them.",
    "query": "Ask the run history a question, by view or in SQL.",
    "report": "Print the report of a run, or a digest of all runs since a time.",
    "schedule": "Make workflows run on their own: at set times, or when something happens.",
    "serve": "Run the schedules without a window and, with --listen, serve other machines.",
    "worker": "Do the runs that a server hands out through Temporal.",
    "service": "Start the schedules with the computer.",
    "token": "Make and revoke the tokens with which other machines get in.",
    "connection": "Remember other machines, to work on them or to report runs to them.",
    "app": "Install, list and open apps: forms and dashboards on workflows.",
    "variable": "Keep values and secrets that all workflows share.",
    "action": "Look up the steps that workflows are made of.",
    "hub": "Install, update and publish shared workflows and plugins.",
    "plugin": "Add actions of your own, written in Python.",
    "assistant": "Ask in plain words: to run or schedule a workflow, or about past runs.",
    "mcp": "Offer workflows and the history to an AI program, over the Model Context Protocol.",
    "cache": "Look at stored results, and clear them.",
    "settings": "Show and change the settings.",
    "doctor": "Check the home and this computer, and say how to mend what is wrong.",
    "backup": "Save the whole home in one file.",
    "restore": "Bring back a backup, or a copy of the database.",
    "key": "Bring back the home's lost key, or start afresh without it.",
}
"""Each command is the module of that name in this package, imported only when called.

The module has either `app`, a `typer.Typer` with subcommands, or a function with the command's name. A command ends by
returning, or by raising a UserError or `typer.Exit`.
"""

ALIASES = {"task": "workflow"}

ONLY_HERE = {"serve", "worker", "service", "token", "connection", "backup", "restore", "key", "doctor", "mcp"}
"""These take no --connection."""

_COMMON = (
    "Every command takes --json (one JSON document on stdout) and --verbose (a traceback with an error). "
    "--connection NAME sends it to another machine."
)


def load_command(name: str) -> Any:
    module = import_module(f"tipeline.cli.{name}")
    root = typer.Typer(add_completion=False, rich_markup_mode=None)
    if hasattr(module, "app"):
        root.add_typer(module.app, name=name, help=COMMANDS[name], epilog=_COMMON, no_args_is_help=True)
    else:
        root.command(name, epilog=_COMMON)(getattr(module, name))
    return typer.main.get_group(root).commands[name]


class _Commands(TyperGroup):
    """Holds only a line of help for each command, until one is called."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, [ALIASES.get(args[0], args[0]), *args[1:]])
        if name in ONLY_HERE and console.connection() is not None:
            ctx.fail(f"“{name}” works only on the computer where it is typed, so it takes no --connection.")
        return name, load_command(str(name)), rest


def run(arguments: list[str], process: "RunProcess | None" = None) -> int:
    """Runs a command line and returns its exit code. `process` was started early, for the run that is expected."""
    with console.invocation(arguments, process) as rest:
        if rest == ["--version"]:
            console.show({"version": __version__}, f"{APP_NAME} {__version__}")
            return 0
        root = _Commands(
            commands={name: TyperCommand(name, help=text, short_help=text) for name, text in COMMANDS.items()},
            help=f"{APP_NAME}: automation that you can preview, resume, retry and undo. Alone, it opens the window.",
            epilog=_COMMON,
            no_args_is_help=True,
            rich_markup_mode=None,
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
        )
        try:
            with root.make_context("tipeline", rest) as context:
                root.invoke(context)
            sys.stdout.flush()
        except typer.Exit as ending:
            return ending.exit_code
        except BrokenPipeError:  # The reader has seen enough, as `head` does. Python's last flush would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return console.FAILED
        except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001
            return errors.fail(error)
        return 0
