"""Compiles the steps of a document."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from tipeline.sdk import Action, DataError, StepError, choices_hint
from tipeline.sdk.parameters import Parameter, bind
from tipeline.sdk.values import as_decimal
from tipeline.workflow.model import Caching, Catalog, Retry, Step
from tipeline.workflow.reading import Reading
from tipeline.workflow.schema import MAX_NESTING, RetryKeys, StepCacheKeys, StepKeys
from tipeline.workflow.templates import compile_condition, compile_value, has_template

MAX_RETRIES = 100
_NOT_PLANNED = re.compile(r"(audio|video)\..*|browser\..*(screencast|lighthouse|har$).*", re.IGNORECASE)


class StepCompiler:
    def __init__(self, reading: Reading, catalog: Catalog) -> None:
        self._reading = reading
        self._catalog = catalog
        self._identifiers: set[str] = set()
        self._top = self._inside = 0

    def section(self, place: str, steps: list[Any]) -> list[Step]:
        self._top = 0
        return self._steps(place, steps, 1)

    def _steps(self, place: str, steps: Any, depth: int) -> list[Step]:
        if not isinstance(steps, list):
            self._reading.report(place, "“actions” should be a list of steps.")
        elif steps and depth > MAX_NESTING + 1:
            self._reading.report(place, f"The nesting is deeper than the limit of {MAX_NESTING} levels of steps.")
        else:
            compiled = (self._step(f"{place}/{index}", step, depth) for index, step in enumerate(steps))
            return [step for step in compiled if step]
        return []

    def _step(self, place: str, raw: Any, depth: int) -> Step | None:
        self._top, self._inside = (self._top + 1, 0) if depth == 1 else (self._top, self._inside + 1)
        number = f"{self._top}.{self._inside}" if self._inside else str(self._top)
        keys = self._reading.keys(place, raw, StepKeys, "A step")
        if keys is None:
            return None
        action = self._action(place, keys)
        params = dict(keys.params)
        takes_steps = action is None or "actions" in action.parameters
        inside = params.pop("actions", None) if takes_steps else None
        body = self._steps(f"{place}/params/actions", [] if inside is None else inside, depth + 1)
        fallback = self._steps(f"{place}/fallback", keys.fallback, depth + 1)
        if action is None:
            return None
        step = Step(
            identifier=self._identifier(place, keys.identifier or ""),
            action_name=f"{keys.group}.{keys.name}",
            action=action,
            name=keys.label or action.title,
            number=number,
            place=place,
            line=self._reading.source.line_of(place),
            disabled=keys.disabled,
            destination=keys.destination or None,
            on_error=keys.on_error,
            params=params,
            overwrite=keys.overwrite,
            body=body,
            fallback=fallback,
        )
        self._options(step, keys)
        if not step.disabled:
            self._parameters(step)
        return step

    def _identifier(self, place: str, identifier: str) -> str:
        if not re.fullmatch(r"[\w-]{1,64}", identifier):
            self._reading.report(f"{place}/identifier", "An identifier is up to 64 letters, digits, - and _.")
        elif identifier in self._identifiers:
            self._reading.report(f"{place}/identifier", f"Another step has the identifier “{identifier}” too.")
        self._identifiers.add(identifier)
        return identifier

    def _action(self, place: str, keys: StepKeys) -> Action | None:
        named = f"{keys.group}.{keys.name}"
        actions = self._catalog.actions(keys.group)
        if keys.source == "plugin" and not (keys.name in actions and actions[keys.name].plugin):
            lack = (
                "has no such action" if any(a.plugin for a in actions.values()) else "is not installed or not enabled"
            )
            message = f"“{named}” needs the plugin “{keys.group}”, which {lack}."
            self._reading.report(f"{place}/group", message, "warning" if keys.disabled else "unavailable")
        elif keys.name in actions:
            return actions[keys.name]
        elif _NOT_PLANNED.fullmatch(named):
            self._reading.report(f"{place}/name", f"The action “{named}” is not supported by this program.")
        elif actions:
            self._reading.report(f"{place}/name", f"There is no action “{named}”. {choices_hint(keys.name, actions)}")
        else:
            hint = choices_hint(keys.group, self._catalog.groups(), most=40)
            self._reading.report(f"{place}/group", f"There is no action “{named}”, nor a group “{keys.group}”. {hint}")
        return None

    def _options(self, step: Step, keys: StepKeys) -> None:
        reading, place = self._reading, step.place
        step.timeout = reading.seconds(f"{place}/timeout", keys.timeout) or None
        if keys.when not in (None, ""):
            step.when = reading.attempt(f"{place}/when", lambda: compile_condition(keys.when))
        if keys.retry is not None and (retry := reading.keys(f"{place}/retry", keys.retry, RetryKeys, "“retry”")):
            if not 0 <= retry.times <= MAX_RETRIES or not 1 <= retry.backoff <= 100:
                reading.report(f"{place}/retry", f"“times” goes from 0 to {MAX_RETRIES}, and “backoff” from 1 to 100.")
            wait = reading.seconds(f"{place}/retry/wait", retry.wait) or 0
            step.retry = Retry(retry.times, wait, retry.backoff, retry.even_if_sent)
        if keys.cache is not None and (cache := reading.keys(f"{place}/cache", keys.cache, StepCacheKeys, "“cache”")):
            key = None if cache.key is None else reading.attempt(f"{place}/cache/key", lambda: compile_value(cache.key))
            step.cache = Caching(reading.seconds(f"{place}/cache/ttl", cache.ttl) or 0, key)

    def _parameters(self, step: Step) -> None:
        known = step.action.parameters
        for name, value in step.params.items():
            place = f"{step.place}/params/{name}"
            if name not in known:
                self._reading.report(
                    place, f"{step.action_name} has no parameter “{name}”. {choices_hint(name, known)}"
                )
                continue
            try:
                self._parameter(step, known[name], value, place)
            except StepError as error:
                self._reading.report(place, error.message, code=error.code)
        for name, parameter in known.items():
            if parameter.required and name not in step.params:
                message = f"{step.action_name} needs the parameter “{name}” ({parameter.label})."
                self._reading.report(f"{step.place}/params/{name}", message)

    def _parameter(self, step: Step, parameter: Parameter, value: Any, place: str) -> None:
        name = parameter.name
        value = as_decimal(value)
        if parameter.editor in ("formula", "condition"):
            if value not in (None, "") or parameter.required:
                step.deferred[name] = (compile_value if parameter.editor == "formula" else compile_condition)(value)
        elif has_template(value):
            if parameter.details.literal:
                message = f"“{name}” must be written out: it cannot hold a template."
                self._reading.report(place, message, code="about_parameters")
                return
            step.dynamic[name] = compile_value(value, as_formatted(step, parameter))
        else:
            try:
                step.fixed |= bind(step.action.parameters, {name: value}, Path(self._reading.source.folder))
            except DataError as error:
                if parameter.choices:
                    raise
                # Only a warning: like a bad value from a file, it fails the step at run time, under the step's own
                # rules.
                self._reading.report(place, error.message, "warning")
                step.dynamic[name] = compile_value(value)


def as_formatted(step: Step, parameter: Parameter) -> Parameter:
    """Applies the `format` of “Compose a text”, which says how the values in its text are quoted."""
    if step.action_name != "string.template" or (kind := step.params.get("format")) in (None, "plain"):
        return parameter
    return replace(parameter, details=replace(parameter.details, quoting="html" if kind == "html" else None))
