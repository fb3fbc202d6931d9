"""Everything that a program may have been written against, one line for each name."""

import inspect
import re
import sqlite3
from contextlib import ExitStack, closing

from tipeline import sdk
from tipeline.api import server
from tipeline.cli.commands import COMMANDS, load_command
from tipeline.features.runs.schemas import ChangeRow, FailureRow, RunResult, RunSummary
from tipeline.sdk import context, fields
from tipeline.workflow import schema
from tipeline.workflow.variables import Variable


def surface(services):
    return {*_commands(), *_actions(services), *_sdk(), *_keys(), *_views(services), *_routes(services)}


def documented(lines, manual):
    """The SDK also holds what only the built-in actions use. That is promised only if the manual names it, or sends the
    reader to it: the parameter types in fields.py, and the methods of `run.files`, `run.network` and `run.programs`.
    """
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    shown = {*re.findall(r"\w+", code), *fields.__annotations__}

    def is_shown(name):
        owner, _, member = name.rpartition(".")
        return owner in ("Files", "Network", "Programs") or (f"run.{member}" in code if owner else name in shown)

    return {line for line in lines if not line.startswith("sdk ") or is_shown(line.removeprefix("sdk "))}


def _commands(commands=None, words="tipeline"):
    for name, command in (commands or {name: load_command(name) for name in COMMANDS}).items():
        yield f"command {words} {name}"
        for parameter in command.params:
            yield from (f"command {words} {name} {flag}" for flag in parameter.opts if flag.startswith("-"))
        if getattr(command, "commands", None):
            yield from _commands(command.commands, f"{words} {name}")


def _actions(services):
    for action in services.actions.list():
        yield f"action {action.key}"
        for parameter in action.parameters:
            yield f"action {action.key} {parameter.name}"
            if not parameter.required:
                yield f"action {action.key} {parameter.name} is optional"


def _sdk():
    yield from (f"sdk {name}" for name in sdk.__all__)
    for name, kind in inspect.getmembers(context, inspect.isclass):
        if kind.__module__ == context.__name__:
            yield from (f"sdk {name}.{member}" for member in vars(kind) if not member.startswith("_"))


def _keys():
    files = (schema.TopLevel, schema.PipelineKeys, schema.StepKeys, schema.RetryKeys, Variable)
    for use, kinds in (("workflow", files), ("json", (RunResult, RunSummary, FailureRow, ChangeRow))):
        yield from (f"{use} {kind.__name__} {key}" for kind in kinds for key in kind.__struct_encode_fields__)


def _views(services):
    columns = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
    with closing(sqlite3.connect(services.home.database)) as connection:
        found = connection.execute(f"{columns} WHERE t.type = 'view' OR t.name IN ('failures', 'workers')")
        yield from (f"view {view} {column}" for view, column in found)


def _routes(services):
    with ExitStack() as parts:
        for mount in server._application(services, parts).routes:
            yield from (f"route {mount.path}{route.path}" for route in mount.routes)
