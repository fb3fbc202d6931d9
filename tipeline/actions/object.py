"""Objects: values with named parts, such as a row or the reply of a web service."""

from functools import reduce
from typing import Annotated, TypeAlias

from tipeline.actions._shared.property_paths import ABSENT, assign, delete, lookup, sifted, steps_in
from tipeline.sdk import Effect, Field, Multiline, Row, Value, action, from_json, to_object
from tipeline.sdk.shared_help import with_help

# A path may start with a position, so a list will do as well.
_Nested: TypeAlias = Annotated[Row, Field(convert=lambda value: value if isinstance(value, list) else to_object(value))]

_object_help = with_help(object="The object, such as a row.")
_path_help = with_help(property="A name, or a path such as customer.name or lines[0].price.")


@action(Effect.PURE, title="Read JSON text", sentence="Read {text} as JSON", result="data", keywords="decode")
def parse(text: Multiline) -> Value:
    """Turns JSON text into the object or list that it describes.

    Args:
        text: The JSON text.
    """
    return from_json(text)


@action(Effect.PURE, title="Set a property", sentence="Set {property} of {object} to {value}", result="changed",
        keywords="field key change put", updates="object", writes_back=True)  # fmt: skip
@_path_help
@_object_help
def set_property(object: _Nested, property: str, value: Value) -> Row:
    """Gives one part of an object a value. Without a destination, the object's own variable is changed.

    Args:
        value: The new value.
    """
    assign(object, steps_in(object, property), value)
    return object


@action(Effect.PURE, title="Remove a property", sentence="Remove {property} from {object}", result="changed",
        keywords="field key delete unset", updates="object", writes_back=True)  # fmt: skip
@_path_help
@_object_help
def delete_property(object: _Nested, property: str) -> Row:
    """Takes one part out of an object. Without a destination, the object's own variable is changed."""
    delete(object, steps_in(object, property))
    return object


@action(Effect.PURE, title="Has a property?", sentence="Does {object} have {property}?", result="found", keywords="key")
@_path_help
@_object_help
def has_property(object: _Nested, property: str) -> bool:
    """Tells whether an object has a part of that name, even an empty one."""
    return lookup(object, property) is not ABSENT


@action(Effect.PURE, title="Get a property", sentence="Get {property} of {object}", result="value",
        keywords="field key")  # fmt: skip
@_path_help
@_object_help
def get_property(object: _Nested, property: str, default_value: Value = None) -> Value:
    """Gives one part of an object.

    Args:
        default_value: What to give when there is no such part.
    """
    return lookup(object, property, default_value)


@action(Effect.PURE, title="List property names", sentence="List the names in {object}", result="names",
        keywords="keys")  # fmt: skip
@_object_help
def keys(object: Row) -> list[str]:
    """Lists the names of an object's parts, in order."""
    return list(object)


@action(Effect.PURE, title="List property values", sentence="List the values in {object}", result="values",
        keywords="cells")  # fmt: skip
@_object_help
def values(object: Row) -> list[Value]:
    """Lists the values of an object's parts, in order."""
    return list(object.values())


@action(Effect.PURE, title="List names with values", sentence="List the pairs in {object}", result="pairs",
        keywords="items")  # fmt: skip
@_object_help
def entries(object: Row) -> list[list[Value]]:
    """Lists an object's parts as pairs of name and value."""
    return [[name, value] for name, value in object.items()]


@action(Effect.PURE, title="Merge objects", sentence="Merge {objects}", result="merged", keywords="combine defaults")
def merge(objects: list[Row]) -> Row:
    """Combines objects at every level. Lists inside them are merged position by position.

    Args:
        objects: Where two have the same part, the later one wins.
    """
    return reduce(_merged, objects, {})


def _merged(earlier: Value, later: Value) -> Value:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {name: _merged(earlier.get(name), value) for name, value in later.items()}
    if isinstance(earlier, list) and isinstance(later, list):
        return [*map(_merged, earlier, later), *earlier[len(later) :], *later[len(earlier) :]]
    return later


@action(Effect.PURE, title="Keep some properties", sentence="Keep {properties} of {object}", result="kept",
        keywords="select")  # fmt: skip
@_object_help
def pick(object: Row, properties: list[str]) -> Row:
    """Makes a new object of just the named parts.

    Args:
        properties: Names or paths. Those that the object does not have are left out.
    """
    picked: Row = sifted(object, (steps_in(object, path) for path in properties), keep=True)
    return picked


@action(Effect.PURE, title="Leave out properties", sentence="Leave {properties} out of {object}", result="kept",
        keywords="drop without")  # fmt: skip
@_object_help
def omit(object: Row, properties: list[str]) -> Row:
    """Makes a new object without the named parts.

    Args:
        properties: Names or paths.
    """
    kept: Row = sifted(object, (steps_in(object, path) for path in properties), keep=False)
    return kept


@action(Effect.PURE, title="Copy an object", sentence="Copy {object}", result="copy", keywords="duplicate")
@_object_help
def clone(object: _Nested) -> Row:
    """Makes a copy. Changing the copy never changes the original, at any level."""
    # No step changes a deeper level in place, so sharing those cannot be told from copying them.
    return object.copy()
