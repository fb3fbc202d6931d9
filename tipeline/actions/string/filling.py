"""Text made by filling values into a template."""

import re
from typing import Annotated, Literal

from tipeline.actions._properties import ABSENT, lookup
from tipeline.sdk import Context, DataError, Effect, Field, Multiline, Row, action, choices_hint, display

_SLOT = re.compile(r"\{(\w[\w .\[\]-]*)\}")


@action(Effect.PURE, title="Compose a text", sentence="Compose {content}", result="text",
        keywords="template write build message")  # fmt: skip
def template(
    content: Annotated[Multiline, Field(label="Text", convert=display)],
    format: Annotated[Literal["plain", "html", "markdown", "css"], Field(advanced=True)] = "plain",
) -> str:
    """Makes a text with values in it, for later steps to use.

    Args:
        content: The text. In HTML, write a value as {{ name | escape }} so that it stays text.
        format: What kind of text it is, for whoever reads the workflow. The result is the same.
    """
    return content


@action(Effect.PURE, title="Fill in a template", sentence="Fill in {template} with {data}", result="text",
        keywords="liquid render merge")  # fmt: skip
def render_template(
    run: Context, template: Multiline, data: Row | None = None, html: Annotated[bool, Field(label="It is HTML")] = False
) -> str:
    """Fills in a Liquid template that a variable holds, such as one read from a file.

    Args:
        template: The variable with the template, as {= name =}.
        data: The names that the template may use, with their values.
        html: Escape the values, so that they stay text in a web page or an e-mail.
    """
    return run.render(template, data or {}, html=html)


@action(Effect.PURE, title="Fill in slots", sentence="Fill {values} into {template}", result="text",
        keywords="placeholder format")  # fmt: skip
def format_(template: Multiline, values: Row) -> str:
    """Replaces slots such as {name} by values.

    Args:
        template: Text with names in single braces.
        values: An object with a value for each name.
    """

    def filled(slot: re.Match[str]) -> str:
        if (value := lookup(values, slot[1])) is ABSENT:
            raise DataError(
                f"There is no value for {slot[0]}. {choices_hint(slot[1], values)}", fix="Correct the name."
            )
        return display(value)

    return _SLOT.sub(filled, template)
