"""Identifiers: 21 letters and digits, so that no identifier can be taken for a command-line flag."""

import hashlib
import string
from collections.abc import Container, Iterator
from typing import Any

import nanoid

from tipeline.workflow.schema import SECTIONS
from tipeline.workflow.source import Document, copied

_ALPHABET = string.digits + string.ascii_letters
_LENGTH = 21


def new_identifier() -> str:
    return str(nanoid.generate(_ALPHABET, _LENGTH))


def walk_steps(document: Document) -> Iterator[tuple[str, Document, Document | None]]:
    """Yields (place, step, parent) for each step, parents first. The document may have any faults."""
    pipeline = document.get("pipeline")
    for section in SECTIONS if isinstance(pipeline, dict) else ():
        yield from _walk(document["pipeline"].get(section), f"pipeline/{section}", None)


def _walk(steps: Any, place: str, parent: Document | None) -> Iterator[tuple[str, Document, Document | None]]:
    for index, step in enumerate(steps if isinstance(steps, list) else ()):
        if isinstance(step, dict):
            yield f"{place}/{index}", step, parent
            if isinstance(step.get("params"), dict):
                yield from _walk(step["params"].get("actions"), f"{place}/{index}/params/actions", step)
            yield from _walk(step.get("fallback"), f"{place}/{index}/fallback", step)


def with_plugin_marks(document: Document, groups: Container[str]) -> Document:
    """Returns a copy with the steps of `groups` marked as a plugin's, so that they stay valid if the plugin is gone."""
    document = copied(document)
    for _, step, _ in walk_steps(document):
        if str(step.get("group")) in groups:
            step["source"] = "plugin"
    return document


def with_identifiers(document: Document) -> Document:
    """Returns a copy in which every step has an identifier.

    A missing identifier is derived from the step's parent, action, label and occurrence, so that the step keeps its
    address when its parameters are corrected or other steps are added around it.
    """
    document = copied(document)
    steps = list(walk_steps(document))
    taken = {str(step.get("identifier")) for _, step, _ in steps}
    occurrences: dict[str, int] = {}
    for place, step, parent in steps:
        if step.get("identifier"):
            continue
        within = parent["identifier"] if parent else place.split("/")[1]
        seed = repr((within, "/fallback/" in place, step.get("group"), step.get("name"), step.get("label")))
        while not step.get("identifier") or step["identifier"] in taken:
            occurrences[seed] = occurrences.get(seed, 0) + 1
            digest = hashlib.sha256(f"{seed}{occurrences[seed]}".encode()).digest()
            step["identifier"] = "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in digest[:_LENGTH])
    return document
