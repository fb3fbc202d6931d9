"""Password fields: tracing where their values can go, and keeping the values out of the document."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tipeline.app_document.bindings import lone_reference, reads_of, touches
from tipeline.app_document.document import AppDocument, AppPage, reactions_of
from tipeline.sdk import Row, StepError, is_empty
from tipeline.workflow.source import Document, copied
from tipeline.workflow.templates import Reference, has_template
from tipeline.workflow.templates.lookup import follow

_DEEPEST = 8
"""The longest path that is traced. A value that is put into itself would otherwise give ever longer paths."""


def password_fields(kind: Any, props: Any) -> Iterator[tuple[Reference, Row]]:
    """Yields each password field of a component, with the field's path under the component's id."""
    props = props if isinstance(props, dict) else {}
    if kind == "input" and _is_password(props.get("inputType")):
        yield ("value",), props
    fields = props.get("fields") if kind == "form" else None
    for field in fields if isinstance(fields, list) else [fields]:
        if isinstance(field, dict) and _is_password(field.get("type")):
            yield ("values", str(field.get("name"))), field


def has_typed_default(field: Row) -> bool:
    return not (is_empty(default := field.get("default")) or has_template(default))


def without_passwords(document: Document) -> Document:
    """Returns a copy without the defaults typed into password fields, which any reader of the app would see.

    The document must be one that `read_app` accepts.
    """
    document = copied(document)
    for component in (part for page in document["pages"] for part in page.get("components") or ()):
        for _, field in password_fields(component.get("type"), component.get("props")):
            if has_typed_default(field):
                del field["default"]
    return document


def password_paths(app: AppDocument) -> dict[str, set[Reference]]:
    """For each page, the names that can hold a password: its fields, and the state and params that events fill."""
    paths = {page.id: _fields_of(page) for page in app.pages}
    known_before = 0
    while (known_now := sum(map(len, paths.values()))) > known_before:
        known_before = known_now
        for page in app.pages:
            for reaction in reactions_of(page):
                if reaction.type == "setState":
                    found = {("state", reaction.key, *part) for part in _parts(reaction.value, paths[page.id])}
                    for known in paths.values():
                        known |= {path[:_DEEPEST] for path in found}
                elif reaction.type == "navigate" and reaction.page in paths:
                    found = {("page", "params", *part) for part in _parts(reaction.params, paths[page.id])}
                    paths[reaction.page] |= {path[:_DEEPEST] for path in found}
    return paths


def passwords_among(inputs: Row, bindings: Row, paths: set[Reference]) -> list[Any]:
    """Returns the passwords in `inputs`, which are the evaluated `bindings`."""
    found = []
    for part in _parts(bindings, paths):
        with suppress(StepError):  # The field was left empty.
            found.append(follow(inputs, part))
    return [value for value in found if not is_empty(value)]


def _fields_of(page: AppPage) -> set[Reference]:
    return {(part.id, *path) for part in page.components for path, _ in password_fields(part.type, part.props)}


def _parts(binding: Any, paths: set[Reference]) -> set[Reference]:
    """Returns the paths of passwords within the binding's value. A value calculated from a password counts too."""
    if isinstance(binding, dict | list):
        entries = binding.items() if isinstance(binding, dict) else enumerate(binding)
        return {(key, *part) for key, entry in entries for part in _parts(entry, paths)}
    reads, lone = reads_of(binding), lone_reference(binding)
    return {path[len(lone) :] if lone else () for path in paths if touches(reads, path)}


def _is_password(kind: Any) -> bool:
    """Returns whether a field's type is `password`, or is a binding that may choose `password`."""
    return "password" in str(kind).casefold()
