"""Filling in a PDF form."""

from pathlib import Path
from typing import Any

from tipeline.actions.pdf.fields import Password, Source, Target, source_help
from tipeline.actions.pdf.files import Lock, editable, save
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Row,
    StepError,
    Value,
    action,
    choices_hint,
    describe,
    to_boolean,
    to_text,
)

_RADIO, _FREE_CHOICE = 1 << 15, 1 << 18


@action(Effect.FILES, title="Fill in a PDF form", sentence="Fill in the form {path} and save it as {output}",
        result="form", keywords="fields application acroform")  # fmt: skip
@source_help
def fill_form(run: Context, path: Source, values: Row, output: Target, password: Password = "") -> Path:
    """Saves a copy of a form with its fields filled in, and gives the copy's path.

    Args:
        values: A value for each field's name; true or false for a tick box. A wrong name lists the right ones.
        output: The file to write.
    """
    from pypdf import PdfWriter

    with editable(run, path, password, lock := Lock()) as reader:
        fields = {name: field for name, field in (reader.get_fields() or {}).items() if "/FT" in field}
        if not fields:
            raise DataError(f"{path.name} has no fields to fill in.", fix="Use the fillable version of the form.")
        entries = {}
        for name, value in values.items():
            if name not in fields:
                raise DataError(f"The form has no field “{name}”. {choices_hint(name, fields, most=60)}")
            try:
                entries[name] = _entry(fields[name].indirect_reference.get_object(), fields[name], value)
            except StepError as error:
                error.about("values", name)
                raise
        writer = PdfWriter(clone_from=reader)
        writer.update_page_form_field_values(None, entries, auto_regenerate=True)
        # Acrobat would show this second, unfilled description of the form instead.
        form: Any = writer.root_object["/AcroForm"]
        form.pop("/XFA", None)
        return save(run, writer, output, lock)


def _entry(whole: Any, field: Any, value: Value) -> str:
    """The value as the field stores it. `field` is pypdf's summary of the `whole` one."""
    text, flags = to_text(value), field.get("/Ff", 0)
    if field["/FT"] == "/Btn":
        states = {state[1:]: state for state in field.get("/_States_", []) if state != "/Off"}
        if text and (flags & _RADIO or text in states or len(states) > 1):
            return _chosen(text, states)
        return next(iter(states.values()), "/Yes") if text and to_boolean(value) else "/Off"
    if field["/FT"] == "/Ch" and text and not flags & _FREE_CHOICE:
        # An option is one text, or a pair of what is stored and what is shown.
        options = [option if isinstance(option, list) else [option] for option in field.get("/Opt", [])]
        return _chosen(text, {str(name): str(option[0]) for option in options for name in option})
    if field["/FT"] == "/Sig":
        raise DataError("A signature cannot be filled in.", fix="Leave this field out.")
    if "/MaxLen" in whole and len(text) > whole["/MaxLen"]:
        raise DataError(f"The field holds {whole['/MaxLen']} characters, so {describe(text)} would be cut off.")
    return text


def _chosen(text: str, options: dict[str, str]) -> str:
    stored = options.get(text) or {name.casefold(): each for name, each in options.items()}.get(text.strip().casefold())
    if stored is None:
        raise DataError(f"{describe(text)} is not one of the choices. {choices_hint(text, options)}")
    return stored
