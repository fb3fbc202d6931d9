"""Text made by filling values into a template."""

import re
from typing import Annotated, Literal

from tipeline.actions._shared.property_paths import ABSENT, lookup
from tipeline.sdk import Context, DataError, Effect, Field, Multiline, Row, action, choices_hint, display, quoting

_SLOT = re.compile(r"\{(\w[\w .\[\]-]*)\}")


@action(Effect.PURE, title="Compose a text", sentence="Compose {content}", result="text",
        keywords="template write build message")  # fmt: skip
def template(
    content: Annotated[Multiline, Field(label="Text", convert=display, quoting="detected")],
    format: Annotated[Literal["plain", "html", "markdown", "css"], Field(advanced=True)] = "plain",
) -> str:
    """Makes a text with values in it, for later steps to use.

    Args:
        content: The text. If it is HTML, JSON or a web address, the values in it stay text.
        format: With html, values are escaped even if the text has no tags. With markdown and css, they never are.
    """
    return content


@action(Effect.PURE, title="Fill in a template", sentence="Fill in {template} with {data}", result="text",
        keywords="liquid render merge")  # fmt: skip
def render_template(
    run: Context,
    template: Annotated[Multiline, Field(quoting="own")],
    data: Row | None = None,
    html: Annotated[bool | None, Field(label="It is HTML")] = None,
) -> str:
    """Fills in a Liquid template that a variable holds, such as one read from a file.

    Args:
        template: The variable with the template, as {= name =}.
        data: The names that the template may use, with their values.
        html: Whether to escape the values. Unless given, they are escaped if the template has HTML tags.
    """
    filled = quoting.Filled.of(template)
    if all(part.typed for part in filled.parts) or not filled.outline.replace(quoting.SLOT, "").strip():
        return run.render(str(template), data or {}, html=html)
    # Values that the step has put beside typed text are not read as a template.
    source = "".join(part.text if part.typed else f"{{{{ _parts[{i}] }}}}" for i, part in enumerate(filled.parts))
    return run.render(source, {**(data or {}), "_parts": [quoting.Filled([part]) for part in filled.parts]}, html=html)


@action(Effect.PURE, title="Fill in slots", sentence="Fill {values} into {template}", result="text",
        keywords="placeholder format")  # fmt: skip
def format_(template: Multiline, values: Row) -> str:
    """Replaces slots such as {name} by values.

    Args:
        template: Text with names in single braces. If it is HTML, JSON or a web address, the values stay text.
        values: An object with a value for each name.
    """

    def part(name: str) -> quoting.Part:
        if (value := lookup(values, name)) is ABSENT:
            raise DataError(f"There is no value for {{{name}}}. {choices_hint(name, values)}", fix="Correct the name.")
        return quoting.Part(display(value), value=value)

    pieces = enumerate(_SLOT.split(template))
    filled = quoting.Filled(part(piece) if index % 2 else quoting.Part(piece, typed=True) for index, piece in pieces)
    if isinstance(template, quoting.CsvPattern):
        return quoting.to_csv(filled)
    return quoting.quoted(filled, quoting.language_of(filled.outline))
