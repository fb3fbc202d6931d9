"""Reads a parameter's annotation into what validation, forms and the engine need to know about it."""

import dataclasses
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from tipeline.sdk import values
from tipeline.sdk.errors import DataError, StepError, choices_hint
from tipeline.sdk.fields import Editor, Field
from tipeline.sdk.handles import Handle
from tipeline.sdk.values import Value

Converter: TypeAlias = Callable[[Value, Path], Any]
"""Takes a value, and the folder at which a relative path starts."""

REQUIRED: Any = object()

_SIMPLE: dict[Any, tuple[Editor, Callable[[Value], Any]]] = {
    str: ("text", values.to_text),
    int: ("integer", values.to_integer),
    float: ("number", values.to_number),
    bool: ("boolean", values.to_boolean),
    date: ("date", values.to_date),
    datetime: ("date", values.to_moment),
}


@dataclass(frozen=True)
class Parameter:
    name: str
    argument: str
    label: str
    help: str
    editor: Editor
    default: Any
    details: Field
    convert: Converter
    choices: tuple[Value, ...] = ()
    item: "Parameter | None" = None
    """What each element of a list, or each value of a mapping, is."""
    options: "Mapping[str, Parameter] | None" = None
    """The parts of an `options` parameter, which is declared as a dataclass."""

    @property
    def required(self) -> bool:
        return self.default is REQUIRED


def camel_case(name: str) -> str:
    first, *rest = name.rstrip("_").split("_")
    return first + "".join(word.capitalize() for word in rest)


def read_parameter(argument: str, annotation: Any, default: Any = REQUIRED, help: str = "") -> Parameter:
    kind, details = _unwrap(annotation)
    base = Parameter(
        name=details.name or camel_case(argument),
        argument=argument,
        label=details.label or argument.replace("_", " ").strip().capitalize(),
        help=help,
        editor="any",
        default=default,
        details=details,
        convert=lambda value, _: value,
    )
    parameter = _typed(base, kind)
    convert = parameter.convert
    if details.convert:
        convert = _ignoring_folder(details.convert)
    if details.minimum is not None or details.maximum is not None:
        convert = _bounded(convert, details.minimum, details.maximum)
    return dataclasses.replace(parameter, convert=convert, editor=details.editor or parameter.editor)


def bind(parameters: Mapping[str, Parameter], given: Mapping[str, Value], folder: Path) -> dict[str, Any]:
    """Convert values, given under their workflow names, into Python arguments."""
    arguments = {}
    for name, value in given.items():
        parameter = parameters[name]
        if (value is None or value == "") and _blank_means_default(parameter, value):
            continue
        try:
            arguments[parameter.argument] = parameter.convert(value, folder)
        except StepError as error:
            error.about(name, parameter.label)
            raise
    return arguments


def _blank_means_default(parameter: Parameter, value: Value) -> bool:
    if parameter.required or parameter.editor == "any":
        return False
    return value is None or parameter.editor not in ("text", "multiline", "html", "secret")


def _unwrap(annotation: Any) -> tuple[Any, Field]:
    """Strip `Annotated` and `| None`, and add up the Fields found on the way."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        kind, details = _unwrap(arguments[0])
        for extra in (extra for extra in arguments[1:] if isinstance(extra, Field)):
            details = dataclasses.replace(details, **{k: v for k, v in vars(extra).items() if v is not None})
        return kind, details
    if origin in (typing.Union, types.UnionType):
        kinds = [kind for kind in arguments if kind is not types.NoneType]
        if len(kinds) == 1:
            return _unwrap(kinds[0])
        return (float if set(kinds) == {int, float} else Any), Field()
    return annotation, Field()


def _typed(base: Parameter, kind: Any) -> Parameter:
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin is Literal:
        return dataclasses.replace(base, editor="choice", choices=arguments, convert=_choice(arguments))
    if origin in _SIMPLE:
        editor, convert = _SIMPLE[origin]
        return dataclasses.replace(base, editor=editor, convert=_ignoring_folder(convert))
    if origin is Path:
        return dataclasses.replace(base, editor="path", convert=to_path)
    if origin is list:
        item = read_parameter(base.argument, arguments[0] if arguments else Any)
        return dataclasses.replace(base, editor="list", item=item, convert=_list_of(item))
    if origin is dict:
        item = read_parameter(base.argument, arguments[1] if arguments else Any)
        return dataclasses.replace(base, editor="mapping", item=item, convert=_mapping_of(item))
    if isinstance(kind, type) and issubclass(kind, Handle):
        return dataclasses.replace(base, editor="handle", convert=_handle(kind))
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        options = {option.name: option for option in _options(kind)}
        return dataclasses.replace(base, editor="options", options=options, convert=_record(kind, options))
    return base


def to_path(value: Value, folder: Path) -> Path:
    text = str(value) if isinstance(value, Path) else values.to_text(value)
    if not text.strip() or "\0" in text:
        raise DataError("The path is empty or not valid.", fix="Give the path of a file or folder.")
    return folder / (Path(text).expanduser() if text == "~" or text.startswith(("~/", "~\\")) else text)


def _ignoring_folder(convert: Callable[[Value], Any]) -> Converter:
    return lambda value, _: convert(value)


def _bounded(convert: Converter, minimum: float | None, maximum: float | None) -> Converter:
    def bounded(value: Value, folder: Path) -> Any:
        number = convert(value, folder)
        if minimum is not None and number < minimum:
            raise DataError(f"{values.describe(number)} is too small: the least is {values.display(minimum)}.")
        if maximum is not None and number > maximum:
            raise DataError(f"{values.describe(number)} is too large: the most is {values.display(maximum)}.")
        return number

    return bounded


def _choice(choices: Iterable[Value]) -> Converter:
    by_text = {values.display(choice).casefold(): choice for choice in choices}

    def choose(value: Value, _: Path) -> Any:
        text = values.to_text(value)
        if text.casefold() not in by_text:
            hint = choices_hint(text, map(values.display, by_text.values()))
            raise DataError(f"“{text}” is not one of the choices. {hint}")
        return by_text[text.casefold()]

    return choose


def _list_of(item: Parameter) -> Converter:
    if item.editor == "any":
        return _ignoring_folder(values.to_list)

    def convert(value: Value, folder: Path) -> list[Any]:
        # People write one column or one file without the brackets.
        alone = not isinstance(value, list) and not (isinstance(value, str) and _bracketed(value.strip()))
        return [item.convert(element, folder) for element in ([value] if alone else values.to_list(value))]

    return convert


def _bracketed(text: str) -> bool:
    return text.startswith("[") and text.endswith("]")


def _mapping_of(item: Parameter) -> Converter:
    if item.editor == "any":
        return _ignoring_folder(values.to_object)
    return lambda value, folder: {key: item.convert(part, folder) for key, part in values.to_object(value).items()}


def _handle(kind: type[Handle]) -> Converter:
    def check(value: Value, _: Path) -> Handle:
        if not isinstance(value, kind):
            raise StepError(
                f"This needs an open {kind.kind}, not {values.describe(value)}.",
                fix=f"Give the result of the step that opened the {kind.kind}, as {{= name =}}.",
            )
        return value

    return check


def _options(kind: type) -> Iterable[Parameter]:
    hints = typing.get_type_hints(kind, include_extras=True)
    for field in dataclasses.fields(kind):
        default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        yield read_parameter(field.name, hints[field.name], REQUIRED if default is dataclasses.MISSING else default)


def _record(kind: type, options: Mapping[str, Parameter]) -> Converter:
    def convert(value: Value, folder: Path) -> Any:
        given = values.to_object(value)
        for name in given:
            if name not in options:
                raise StepError(f"There is no option “{name}”. {choices_hint(name, options)}")
        for name, option in options.items():
            if option.required and name not in given:
                raise StepError(f"The option “{name}” is missing.")
        return kind(**bind(options, given, folder))

    return convert
