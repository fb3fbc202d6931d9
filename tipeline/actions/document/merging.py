"""Putting values into a Word template."""

import html
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import jinja2
from docx.opc.exceptions import PackageNotFoundError
from docxtpl import DocxTemplate
from lxml import etree

from tipeline.actions.document.merge_fields import with_fields_as_tags
from tipeline.actions.document.tags import COLUMN, Tags
from tipeline.sdk import Context, DataError, Row, no_such_column

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_UNREADABLE = (PackageNotFoundError, zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, KeyError, ValueError)
_PROPERTIES = ("author", "comments", "subject", "title")


def merge(run: Context, template: Path, data: Row, filled: Path) -> None:
    def column(name: str) -> Any:
        """Word writes the column "First name" as First_name, in any letter case."""
        spelt_alike = (key for key in data if _as_field_name(key) == _as_field_name(name))
        if (key := name if name in data else next(spelt_alike, None)) is None:
            raise no_such_column(name, data)
        return data[key]

    document = _Template(template, run, data)
    try:
        document.init_docx()
    except _UNREADABLE as error:
        raise DataError(
            f"{template.name} is not a .docx document, is damaged or has a password.",
            fix="Open it in Word, and save it as a Word Document (.docx) without a password.",
        ) from error
    try:
        document.render({"row": data, **data, COLUMN: column}, Tags(run, data))
    except jinja2.TemplateSyntaxError as error:
        # docxtpl gives each paragraph a line.
        paragraph = re.sub(r"<[^>]*>", "", (error.source or "").split("\n")[error.lineno - 1] if error.source else "")
        raise DataError(
            f"{template.name} has a mistake in or near “{html.unescape(paragraph)[:200]}”: {error.message}",
            fix='Write a value as {{ Name }}, and one with a filter as {{ Total | money("EUR") }}.',
        ) from error
    except (jinja2.TemplateError, TypeError, ValueError, RecursionError) as error:
        raise DataError(f"{template.name} cannot be filled in: {error}", fix="Correct the template.") from error
    if not document.has_tags:
        run.warn(f"{template.name} has no merge fields and no names in double braces, so nothing was filled in.")
    document.save(filled)


def _as_field_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


class _Template(DocxTemplate):  # type: ignore[misc]
    def __init__(self, path: Path, run: Context, data: Row) -> None:
        super().__init__(str(path))
        self._run, self._data = run, data
        self.has_tags = False

    def patch_xml(self, src_xml: str) -> str:
        """Called for the body, and for each header, footer and part with footnotes."""
        source, count = _TAG.subn(self._as_typed, super().patch_xml(with_fields_as_tags(src_xml, self._run.warn)))
        self.has_tags |= count > 0
        return source

    def _as_typed(self, found: re.Match[str]) -> str:
        """Undo what Word and XML did to a tag, and let a column's name stand in it even with spaces."""
        tag = found[0].replace("&amp;", "&").replace("„", '"')
        name, bar, filters = tag[2:-2].partition("|")
        name = name.replace("\xa0", " ").strip()
        is_words = re.fullmatch(r"\w+( \w+)+", name) and not {"if", "or", "and", "not", "in", "is"} & set(name.split())
        if tag.startswith("{{") and not name.isidentifier() and (name in self._data or is_words):
            return f"{{{{ {COLUMN}({name!r}) {bar}{filters}}}}}"
        return tag

    def render_properties(self, context: Row, jinja_env: Tags) -> None:
        """These are plain text, which docxtpl would escape as if it were XML."""
        for name in _PROPERTIES:
            if "{{" in (text := getattr(self.docx.core_properties, name)):
                rendered = jinja_env.from_string(_TAG.sub(self._as_typed, text)).render(context)
                setattr(self.docx.core_properties, name, html.unescape(rendered)[:255])

    def map_tree(self, tree: Any) -> None:
        super().map_tree(tree)
        # Otherwise Word asks for the template's data source whenever the letter is opened.
        for link in self.docx.settings.element.findall("{*}mailMerge"):
            link.getparent().remove(link)
