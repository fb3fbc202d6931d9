"""The browser steps that type a password, as far as the workflow itself shows it."""

from collections.abc import Iterator

from tipeline.sdk.field_names import names_other_field, names_password
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.source import Document, copied
from tipeline.workflow.templates import TemplateSyntaxError, compile_value

_TYPED = {"typeInElement": "text", "keyboardType": "text", "keyboardSendCharacter": "char", "clickElement": "answer"}


def typed_passwords(document: Document) -> dict[str, str]:
    """Returns the place of each step that types a password, with the parameter that holds the password."""
    found: dict[str, str] = {}
    blocks: tuple[str, ...] = ()
    focus = ""
    for place, step, params in _browser_steps(document):
        name, selector = str(step.get("name")), str(params.get("selector") or "")
        if name == "signIn":
            blocks += (f"{place}/params/",)
        if selector and params.get("selectorType") in ("label", "aria", "text"):
            selector = f"label={selector}"
        focus = selector or (focus if name in _TYPED else "")
        if (parameter := _TYPED.get(name)) not in params:
            continue
        field = f"label={params.get('confirm')}" if parameter == "answer" else focus
        # While signing in, a field that does not say what it is for may well be the password field.
        unnamed = place.startswith(blocks) and not names_other_field(field)
        if unnamed or names_password(field) or _is_labelled_password(step, field):
            found[place] = str(parameter)
    return found


def password_names(document: Document) -> tuple[set[str], set[str]]:
    """Returns the variables, and the columns or keys, from which steps take a password to type."""
    variables: set[str] = set()
    keys: set[str] = set()
    passwords = typed_passwords(document)
    for place, _, params in _browser_steps(document) if passwords else ():
        try:
            references = compile_value(params[passwords[place]]).reads if place in passwords else ()
        except TemplateSyntaxError:
            continue  # The compiler reports the error.
        for first, *rest in references:
            if not rest:
                variables.add(str(first))
            elif isinstance(rest[-1], str):
                keys.add(rest[-1])
    return variables, keys


def without_typed_texts(document: Document) -> Document:
    """Returns a copy without the texts that browser steps type, for a run's record.

    The record is made before the page can show which of its fields take a password.
    """
    document = copied(document)
    for _, step, params in _browser_steps(document):
        if (parameter := _TYPED.get(str(step.get("name")))) in params:
            params[str(parameter)] = ""
    return document


def _is_labelled_password(step: Document, field: str) -> bool:
    return names_password(str(step.get("label") or "")) and not names_other_field(field)


def _browser_steps(document: Document) -> Iterator[tuple[str, Document, Document]]:
    for place, step, _ in walk_steps(document):
        if step.get("group") == "browser" and isinstance(step.get("params"), dict):
            yield place, step, step["params"]
