"""Writes the reference pages and the workflow schema from the declarations. A test fails when they are out of date."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tipeline.cli.commands import COMMANDS, load_command
from tipeline.db.home import Home
from tipeline.features.workflows.actions import ActionInfo, ParameterInfo
from tipeline.sdk import to_json
from tipeline.services import Services
from tipeline.workflow.json_schema import json_schema

ROOT = Path(__file__).parents[1]
NOTICE = "<!-- Written by scripts/write_references.py. Change the declarations, then run it again. -->"

ACTIONS = """\
# Actions

An action is what a step does. `table.read` is written `group: table` and `name: read`, with its parameters under
`params`; see [workflows.md](workflows.md). `tipeline action list --search WORDS` finds one by what it does.

An action's effect decides what a preview and a resumed run do with it.

| Effect | Meaning | In a preview |
|---|---|---|
| pure | The result follows from the parameters | Runs |
| reads | Looks at a file, the clock or a service | Runs |
| files | Changes files; can be undone | Runs on throwaway copies |
| session | Opens or steers a connection | Runs until the session's first external step |
| external | Cannot be taken back | Listed, not run |
| varies | One of these, by its parameters | |
"""

COMMAND_LINE = """\
# Command line

`tipeline` alone opens the window. The commands below need no display. `python -m tipeline` is the same program, and
`task` is another name for `workflow`.

- `TASK` is a workflow's identifier or name. `RUN` is a run's identifier, its run id, or `last`.
- `--connection NAME` sends a command to [another machine](../admin/machines.md), unless it concerns only this one.
- `--json` prints one JSON document on stdout, and all else on stderr. A refused command prints `{"error": "…"}`, with
  `problems` for a faulty workflow.
- `--verbose` adds the traceback to an error.
- `TIPELINE_HOME` names the home folder, by default `~/Tipeline`.

| Exit code | Meaning |
|---|---|
| 0 | Success |
| 1 | Failed, canceled, or refused with a message |
| 2 | Wrong usage |
| 3 | Partial: the run reached its end, and some items failed |
| 4 | The run waits for a person |
"""

TAKES = {
    "account": "name of a mail account",
    "any": "any value",
    "multiline": "text",
    "html": "HTML",
    "sql": "SQL",
    "integer": "whole number",
    "boolean": "true or false",
    "inputFile": "file",
    "outputFile": "file",
    "variable": "variable name",
}


def table(headings: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = ["| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *lines]) if lines else ""


def page(parts: Iterable[str]) -> str:
    return "\n\n".join(part.strip() for part in (NOTICE, *parts) if part) + "\n"


def prose(text: str) -> str:
    return text.replace("<", "&lt;").replace("*", "\\*")


def takes(parameter: ParameterInfo) -> str:
    if parameter.choices:
        return ", ".join(f"`{to_json(choice).strip(chr(34))}`" for choice in parameter.choices)
    if parameter.options:
        return "{" + ", ".join(f"`{option.name}`" for option in parameter.options) + "}"
    kind = TAKES.get(parameter.editor, parameter.editor)
    if parameter.editor in ("list", "mapping") and parameter.item and parameter.item.editor != "any":
        return f"{kind} of {takes(parameter.item)}"
    return kind


def action_parts(action: ActionInfo) -> Iterator[str]:
    yield f"### {action.key}"
    yield f"**{action.title}** ({action.effect}). {prose(action.help)}"
    rows = (
        [
            f"`{p.name}`",
            takes(p),
            "required" if p.required else "" if p.default in (None, "", [], {}) else f"`{to_json(p.default)}`",
            prose(p.help),
        ]
        for p in action.parameters
    )
    yield table(["Parameter", "Takes", "Default", "Meaning"], rows)


def actions_page(services: Services) -> str:
    topics = [
        (topic, list(actions)) for topic, actions in groupby(services.actions.list(), lambda action: action.topic)
    ]
    index = [
        [
            f"[{topic}](#{topic.lower().replace(',', '').replace(' ', '-')})",
            ", ".join(dict.fromkeys(f"`{a.group}`" for a in actions)),
        ]
        for topic, actions in topics
    ]
    parts = [ACTIONS, table(["Topic", "Groups"], index)]
    for topic, actions in topics:
        parts.append(f"## {topic}")
        parts += (part for action in sorted(actions, key=lambda action: action.key) for part in action_parts(action))
    return page(parts)


def command_parts(words: str, command: Any) -> Iterator[str]:
    if hasattr(command, "commands"):
        for name, inner in command.commands.items():
            yield from () if inner.hidden else command_parts(f"{words} {name}", inner)
        return
    usage, rows = [words], []
    for parameter in (parameter for parameter in command.params if not parameter.hidden):
        value = parameter.metavar or parameter.name.upper()
        if parameter.param_type_name == "argument":
            usage.append(value if parameter.required else f"[{value}]")
        else:
            value = ", ".join(parameter.opts + parameter.secondary_opts) + ("" if parameter.is_flag else f" {value}")
        default = f" Default: `{parameter.default}`." if parameter.default and not parameter.required else ""
        rows.append([f"`{value}`", prose(parameter.help or "") + default])
    yield f"### `tipeline {' '.join(usage)}`"
    yield prose(command.help or "")
    yield table(["Argument", "Meaning"], rows)


def cli_page(services: Services) -> str:
    parts = [
        COMMAND_LINE,
        table(["Command", "Purpose"], ([f"[{name}](#{name})", text] for name, text in COMMANDS.items())),
    ]
    for name in COMMANDS:
        parts += [f"## {name}", *command_parts(name, load_command(name))]
        if name == "settings":
            settings = (row.setting for row in services.settings.list())
            rows = ([f"`{s.key}`", f"`{to_json(s.default)}`", f"{s.label}. {s.help}"] for s in settings)
            parts += ["### Keys", table(["Key", "Default", "Meaning"], rows)]
    return page(parts)


def references(services: Services) -> dict[Path, str]:
    return {
        ROOT / "docs/reference/actions.md": actions_page(services),
        ROOT / "docs/reference/cli.md": cli_page(services),
        ROOT / "resources/workflow.schema.json": json.dumps(json_schema(services.catalog), ensure_ascii=False) + "\n",
    }


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Services.open(Home(Path(folder))) as services:
        for path, text in references(services).items():
            path.write_text(text, "utf-8", newline="\n")
            print(path.relative_to(ROOT))
