"""Changing values in a workflow's text, with every other character left as it is."""

import json
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from tipeline.sdk import Row

_READ_AS_OTHER_THAN_TEXT = ("true", "false", "null")


def merge_into(text: str, place: str, changes: Row) -> str:
    """Merges the changes into the mapping at `place`. Raises LookupError if the text has no mapping written there.

    An alias or a merge key can make the edit change more or less than intended, so the caller must parse the result.
    """
    for names, value in _leaves(changes):
        node = YAML(typ="safe", pure=True).compose(text)
        for part in place.split("/"):
            node = node.value[int(part)] if isinstance(node, SequenceNode) else _pairs(node)[part][1]
        text = _set(text, node, names, value)
    return text


def _leaves(changes: Row) -> Iterator[tuple[list[str], Any]]:
    for name, value in changes.items():
        if isinstance(value, dict) and value:
            yield from (([name, *names], leaf) for names, leaf in _leaves(value))
        else:
            yield [name], value


def _pairs(node: Node) -> dict[str, tuple[Node, Node]]:
    return {key.value: (key, value) for key, value in node.value} if isinstance(node, MappingNode) else {}


def _set(text: str, mapping: MappingNode, names: list[str], value: Any) -> str:
    name, *inner = names
    key, old = _pairs(mapping).get(name, (None, None))
    if isinstance(old, MappingNode) and (inner or value == {}):
        return _set(text, old, inner, value) if inner else text
    for part in reversed(inner):
        value = {part: value}
    as_json = text.lstrip().startswith("{")
    if key and old:
        return f"{text[: key.end_mark.index]}: {_spelt(value, as_json)}{text[_end(text, old) :]}"
    entry = f"{_spelt(name, as_json)}: {_spelt(value, as_json)}"
    if not mapping.value:
        at = mapping.end_mark.index - 1
    elif mapping.flow_style:
        at, entry = _end(text, mapping.value[-1][1]), f", {entry}"
    else:
        newline, last = "\r\n" if "\r\n" in text else "\n", _end(text, mapping)
        at = (text + newline).index(newline, last)
        entry = f"{newline}{' ' * mapping.value[0][0].start_mark.column}{entry}"
    return f"{text[:at]}{entry}{text[at:]}"


def _end(text: str, node: Node) -> int:
    """Returns where a node's last value ends. The node's own end lies after any comments and empty lines."""
    while isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())


def _spelt(value: Any, as_json: bool) -> str:
    if isinstance(value, dict):
        entries = (f"{_spelt(name, as_json)}: {_spelt(item, as_json)}" for name, item in value.items())
        return f"{{{', '.join(entries)}}}"
    if isinstance(value, list):
        return f"[{', '.join(_spelt(item, as_json) for item in value)}]"
    is_word = isinstance(value, str) and value.isidentifier() and value.lower() not in _READ_AS_OTHER_THAN_TEXT
    return value if is_word and not as_json else json.dumps(value, ensure_ascii=False)
