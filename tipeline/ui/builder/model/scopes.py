"""Which variables each step can use, and a sample of each."""

from collections.abc import Iterator
from typing import Any

from tipeline.features.runs.requests import Sample, Samples
from tipeline.ui.builder.model.edits import insert
from tipeline.ui.builder.model.names import Actions, set_by
from tipeline.ui.builder.model.outline import Node, Outline, Spot
from tipeline.ui.fields.expressions import Chip, read_path, split
from tipeline.ui.fields.scope import UNKNOWN, Name, item_of
from tipeline.workflow.model import GLOBAL, LOOPS
from tipeline.workflow.secrets import is_secret_declaration

NO_SAMPLES = Samples([], {})
_LOOP_VARIABLES = ("currentItem", "indexVariable")


def walk_scopes(outline: Outline, actions: Actions, samples: Samples) -> Iterator[tuple[Node | None, dict[str, Name]]]:
    """Yields each step with the variables before it, newest last, and then None with the variables at the end.

    The same dictionary is changed and yielded each time, so use it before taking the next.
    """
    last = {sample.name: sample for sample in samples.variables}
    known = {name.path[0]: name for name in (_declared(variable, last) for variable in outline.variables)}
    names: dict[str, Name] = {str(key): name for key, name in known.items()}
    for node in outline.nodes.values():
        yield node, names
        action = actions.get(node.action)
        for field, name in set_by(node, actions) if action and not node.step.get("disabled") else ():
            if name.startswith(GLOBAL):
                continue
            before = names.pop(name, None)
            note = str(node.step.get("label") or (action.title if action else ""))
            if field == "currentItem":
                items = _sample_at(node.params.get("iterable"), names)
                is_unseen = items is UNKNOWN and name in last
                names[name] = Name((name,), last[name].value, note=note) if is_unseen else item_of(name, items, note)
            else:
                # For a variable that was set before, such as a list that grows in a loop, the final value is best.
                own = samples.results.get(node.identifier) if field == "destination" and not before else None
                sample = own or last.get(name)
                is_table = action and action.group == "table" and action.result not in ("path", "comparison")
                unseen = Name((name,), type="array" if is_table else "", note=note)
                names[name] = _sampled(name, sample) if sample else before or unseen
    yield None, names


def names_before(outline: Outline, actions: Actions, samples: Samples, identifier: str | None) -> list[Name]:
    """Returns the variables that a step can use, newest first. The variables of loops that have ended are left out."""
    node, names = next(
        (node, names)
        for node, names in walk_scopes(outline, actions, samples)
        if node is None or node.identifier == identifier
    )
    around = list(node.lineage())[1:] if node else []
    live = [loop.params.get(key) for loop in around for key in _LOOP_VARIABLES]
    loops = [other for other in outline.nodes.values() if other.action in LOOPS]
    ended = [name for loop in loops for key in _LOOP_VARIABLES if (name := loop.params.get(key)) not in live]
    found = [name for key, name in reversed(names.items()) if key not in ended]
    return sorted(found, key=lambda name: name.path[0] not in live)


def names_at(outline: Outline, actions: Actions, samples: Samples, spot: Spot) -> list[Name]:
    """Returns the variables that a step could use if it were inserted at `spot`."""
    return names_before(Outline(insert(outline, spot, [{"identifier": "?"}])), actions, samples, "?")


def sole_path(value: Any) -> tuple[str | int, ...] | None:
    """Returns the variable path if the value is nothing but one reference, such as `{= rows =}`."""
    match split(value) if isinstance(value, str) else None:
        case [Chip(source)]:
            return read_path(source)
    return None


def _declared(variable: dict[str, Any], last: dict[str, Sample]) -> Name:
    name, kind = str(variable.get("name")), str(variable.get("type"))
    if is_secret_declaration(variable):
        return Name((name,), type=kind, note="••••")
    if variable.get("value") not in (None, ""):
        return Name((name,), variable["value"], kind)
    if name in last and variable.get("visibility") == "public" and not variable.get("output"):
        return _sampled(name, last[name])
    return Name((name,), type=kind, note=str(variable.get("label") or ""))


def _sampled(name: str, sample: Sample) -> Name:
    return Name((name,), sample.value, "" if sample.value is None else sample.type, sample.size)


def _sample_at(value: Any, names: dict[str, Name]) -> Any:
    if isinstance(value, list):
        return value
    root, *rest = sole_path(value) or ("",)
    sample = names[str(root)].sample if root in names else UNKNOWN
    for key in rest:
        sample = sample.get(key, UNKNOWN) if isinstance(sample, dict) else UNKNOWN
    return sample
