"""Finds the permits that workflows will need. A permit that only a run can reveal is asked for during that run."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tipeline.sdk import Effect
from tipeline.sdk.parameters import Parameter
from tipeline.workflow.access import (
    OWN_FOLDER,
    PROGRAM_PARAMETERS,
    Kind,
    Permit,
    folder_of,
    hosts_in,
    path_parameters,
    step_permits,
)
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.model import GLOBAL, Step, Workflow
from tipeline.workflow.secrets import is_secret_in_environment
from tipeline.workflow.templates import has_template

_TEMPLATE = re.compile(r"\{[{%=]")
_LEADING_NAME = re.compile(r"\s*\{[{=]\s*(_global\.\w+|\w+)((?:\.\w+)*)\s*[}=]\}")
_ADDRESS_KEY = re.compile(r"url$|endpoint$|^(host|hostname|server|connection|config\w*)$", re.IGNORECASE)
_ORDER = ("code", "program", "plugin", "library", "secret", "host", "change", "read", "variable")


def survey(workflows: list[Workflow]) -> list[Permit]:
    """Returns the permits that the workflows need. Relative paths start at the folder of the first, main workflow."""
    found = [OWN_FOLDER]
    main = workflows[0]
    changes = any(step.action.effect is Effect.FILES for workflow in workflows for step in workflow.steps())
    for workflow in workflows:
        found += _Survey(workflow, main).permits()
    for name, variable in main.variables.items():
        if variable.format in ("file", "folder") and variable.visibility != "private":
            # Files found in a folder are changed through other variables, which cannot be followed here.
            used = changes and variable.format == "folder"
            found += _Survey(main, main).place("change" if used else "read", f"{{{{ {name} }}}}", is_file=False)
    return tidy(found)


def tidy(permits: Iterable[Permit]) -> list[Permit]:
    """Drops the permits that another permit covers, and sorts the most serious first."""
    distinct = list(dict.fromkeys(permits))
    kept = (permit for permit in distinct if not any(other != permit and other.covers(permit) for other in distinct))
    return sorted(kept, key=lambda permit: (_ORDER.index(permit.kind), permit.target))


def wider(wanted: Iterable[Permit], have: list[Permit]) -> list[Permit]:
    return [permit for permit in wanted if not any(old.covers(permit) for old in have)]


def plugin_groups(workflows: Iterable[Workflow]) -> list[str]:
    """Returns the plugins that the documents name. Compiled steps would miss plugins that are not installed yet."""
    steps = (step for workflow in workflows for _, step, _ in walk_steps(workflow.source.document))
    return sorted({str(step.get("group")) for step in steps if step.get("source") == "plugin"})


class _Survey:
    def __init__(self, workflow: Workflow, main: Workflow) -> None:
        self._workflow = workflow
        self._main = main

    def permits(self) -> Iterator[Permit]:
        workflow = self._workflow
        yield from (Permit("plugin", group) for group in plugin_groups([workflow]))
        yield from (Permit("secret", name) for name in workflow.details.needs)
        # Searches the text, since the steps of a plugin that is not installed yet cannot be compiled.
        for root, name in re.findall(r"\b(_global|_env)(?:\.|\[\\?[\"'])(\w+)", str(workflow.source.document)):
            yield from [Permit("secret", name)] if root == "_global" else _environment(name)
        for variable in workflow.variables.values():
            if variable.value_from_global:
                yield Permit("secret", variable.value_from_global)
            elif variable.has_outside_source:
                yield from _environment(variable.value_from_env or variable.name)
                yield from self.place("read", variable.value_from_env_file, is_file=True)
        for _, written, _ in walk_steps(workflow.source.document):
            if not written.get("disabled"):
                yield from self._hosts(written.get("params"))
                yield from _changed_globals(written)
        for step in workflow.steps():
            yield from () if step.disabled else self._of_step(step)

    def place(self, kind: Kind, written: Any, *, is_file: bool) -> Iterator[Permit]:
        for text in written if isinstance(written, list) else [written]:
            if not isinstance(text, str) or not text.strip():
                continue
            variable, text = self._filled(text)
            if variable:
                yield Permit(kind, f"{{{variable}}}")
            fixed = _TEMPLATE.split(text)[0]
            if fixed != text:
                fixed, is_file = fixed[: max(fixed.rfind("/"), fixed.rfind("\\")) + 1], False
            if fixed:
                yield Permit(kind, self._from_main(folder_of(Path(fixed)) if is_file else Path(fixed)))

    def _of_step(self, step: Step) -> Iterator[Permit]:
        command = self._filled(str(step.params.get(PROGRAM_PARAMETERS.get(step.action_name, "")) or ""))[1]
        if has_template(command):
            command = _TEMPLATE.split(command)[0].rpartition(" ")[0]
        options = step.params.get("options")
        yield from step_permits(step, command, shell=isinstance(options, dict) and bool(options.get("shell")))
        yield from self._within_options(step.action.parameters, step.params)
        for parameter, kind in path_parameters(step):
            is_file = (parameter.item or parameter).editor in ("inputFile", "outputFile")
            yield from self.place(kind, step.params.get(parameter.name), is_file=is_file)
        if step.action_name == "system.getEnvVariable" and "key" in step.fixed:
            yield from _environment(step.fixed["key"])
        if isinstance(account := step.params.get("account"), str):
            variable, name = self._filled(account)
            if (name := (variable or name).removeprefix(GLOBAL)) and not has_template(name):
                yield from (Permit("secret", name), Permit("host", f"{{{GLOBAL}{name}}}"))

    def _within_options(
        self, parameters: Mapping[str, Parameter], given: Any, *, inner: bool = False
    ) -> Iterator[Permit]:
        """Yields permits for the files in a parameter's options, such as a key to read or a database to change."""
        for name, value in given.items() if isinstance(given, dict) else ():
            if (parameter := parameters.get(name)) and parameter.options:
                yield from self._within_options(parameter.options, value, inner=True)
            elif parameter and inner and parameter.editor in ("inputFile", "folder"):
                kind: Kind = "change" if name == "filename" else "read"
                yield from self.place(kind, value, is_file=parameter.editor == "inputFile")

    def _hosts(self, value: Any, key: str = "") -> Iterator[Permit]:
        if isinstance(value, dict):
            for name, part in value.items():
                yield from self._hosts(part, str(name))
        elif isinstance(value, str) and _ADDRESS_KEY.search(key):
            variable, text = self._filled(value)
            if variable and variable.startswith(GLOBAL):
                yield Permit("host", f"{{{variable}}}")
            scheme, slashes, rest = text.partition("://") if "://" in text else ("", "", text)
            server = re.split(r"[/?#]", rest)[0].rpartition("@")[2]
            server = re.sub(r":\{.*", "", server)
            if not has_template(server) and not _TEMPLATE.search(scheme):
                yield from (Permit("host", host) for host in hosts_in(scheme + slashes + server, key))

    def _filled(self, text: str) -> tuple[str | None, str]:
        """Returns the input or global that a text starts with, and the text with that variable's starting value."""
        if not (match := _LEADING_NAME.match(text)):
            return None, text
        if match[1].startswith(GLOBAL):
            return match[1], text
        if not (variable := self._workflow.variables.get(match[1])):
            return None, text
        chosen = self._workflow is self._main and variable.format in ("file", "folder")
        name = GLOBAL + variable.value_from_global if variable.value_from_global else variable.name if chosen else None
        known = isinstance(variable.value, str) and variable.value and not match[2]
        return name, variable.value + text[match.end() :] if known else text

    def _from_main(self, path: Path) -> str:
        if path.anchor or path.parts[:1] == ("~",):
            return str(path)
        return os.path.relpath(self._workflow.folder / path, self._main.folder)


def _environment(name: str) -> list[Permit]:
    return [Permit("secret", f"_env.{name}")] if is_secret_in_environment(name) else []


def _changed_globals(step: dict[str, Any]) -> Iterator[Permit]:
    params = step["params"] if isinstance(step.get("params"), dict) else {}
    outputs = params["outputs"] if isinstance(params.get("outputs"), dict) else {}
    for name in (step.get("destination"), params.get("name"), *outputs):
        if isinstance(name, str) and name.startswith(GLOBAL) and not has_template(name):
            yield Permit("variable", name.removeprefix(GLOBAL))
