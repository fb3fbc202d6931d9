"""What the builder's fields offer: all that a binding can read, with the values that the page has now."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tipeline.app_document.access import AppWorkflow
from tipeline.app_document.bindings import RESERVED, Values, reads_of, touches
from tipeline.app_document.document import AppDocument, AppPage
from tipeline.app_document.passwords import password_paths
from tipeline.ui.fields.scope import UNKNOWN, FieldScope, Name
from tipeline.ui.text import tr
from tipeline.workflow.templates import Reference


@dataclass(frozen=True)
class PageScope(FieldScope):
    values: Values | None = None
    passwords: frozenset[Reference] = frozenset()

    def evaluate(self, value: Any) -> Any:
        reads = reads_of(value)
        is_secret = any(touches(reads, path) for path in self.passwords)
        return self.values.evaluate(value) if self.values and not is_secret else UNKNOWN


def page_scope(
    app: AppDocument, page: AppPage, values: Values, workflows: Mapping[str, AppWorkflow], *extra: Name
) -> PageScope:
    def known(path: Reference, value: Any) -> Any:
        if path in passwords or value is None:
            return UNKNOWN
        if isinstance(value, dict) and touches(passwords, path):
            return {key: "" if touches(passwords, (*path, key)) else part for key, part in value.items()}
        return value

    passwords = frozenset(password_paths(app).get(page.id, ()))
    names = [*extra, *outputs_of(page, values, workflows)]
    for owner, given in values.names.items():
        if owner == "state" or owner not in RESERVED:
            names += [Name((owner, key), known((owner, key), value)) for key, value in given.items()]
    for name in page.runnables:
        names.append(Name(("runnables", name, "isRunning"), type="boolean", note=tr("while it runs")))
        names.append(Name(("runnables", name, "error"), type="string", note=tr("why it failed")))
    names.append(Name(("page", "params"), type="object", note=tr("from the page before")))
    return PageScope(names, values=values, passwords=passwords)


def outputs_of(page: AppPage, values: Values, workflows: Mapping[str, AppWorkflow]) -> Iterator[Name]:
    for name, runnable in page.runnables.items():
        variables = {v.name: v for v in workflows.get(runnable.workflow, AppWorkflow()).outputs}
        samples = values.names["runnables"].get(name, {}).get("outputs") or {}
        for key, source in (runnable.output_names or {name: name for name in variables}).items():
            if variable := variables.get(source):
                path = ("runnables", name, "outputs", key)
                yield Name(path, samples.get(key, UNKNOWN), variable.type, note=variable.title)
