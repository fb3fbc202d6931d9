"""Putting values into a Word template."""

import html
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any, cast

import jinja2
from docx.opc.exceptions import PackageNotFoundError
from docx.opc.part import Part, XmlPart
from docxtpl import DocxTemplate
from lxml import etree
from lxml.etree import _Element as Element

from tipeline.actions.document.holes import Holes
from tipeline.actions.document.leftovers import embedded_tag, mistyped_tag, text_of
from tipeline.actions.document.limits import check_paragraphs
from tipeline.actions.document.links import LINK, Links
from tipeline.actions.document.merge_fields import with_fields_as_tags
from tipeline.actions.document.repairs import W, repair
from tipeline.actions.document.spelling import Spelling
from tipeline.actions.document.tags import COLUMN, TemplateTags
from tipeline.sdk import Context, DataError, Row, no_such_column

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_MAY_HAVE_TAGS = re.compile(r"\{(?:<[^<>]*>| )*[{%#]|\}(?:<[^<>]*>| )*\}|«|fldSimple|instrText")
_UNREADABLE = (PackageNotFoundError, zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, KeyError, ValueError)
_DATA_SOURCES = ("mailMergeSource", "mailMergeHeaderSource", "recipientData")


def merge(run: Context, template: Path, data: Row, filled: Path, holes: Holes) -> None:
    document = _Template(template, run, data, holes)
    try:
        document.init_docx()
    except _UNREADABLE as error:
        raise DataError(
            f"{template.name} is not a .docx document, is damaged or has a password.",
            fix="Open it in Word, and save it as a Word Document (.docx) without a password.",
        ) from error
    try:
        has_tags = document.fill()
    except jinja2.TemplateSyntaxError as error:
        # docxtpl gives each paragraph a line.
        paragraph = document.spelling.as_typed(error.source.split("\n")[error.lineno - 1] if error.source else "")
        paragraph = text_of(_TAG.sub(lambda found: html.escape(found[0]), paragraph))
        raise DataError(
            f"{template.name} has a mistake in or near “{paragraph[:200]}”: {error.message}",
            fix='Write a value as {{ Name }}, and one with a filter as {{ Total | money("EUR") }}. '
            'Names must be spelt as in the data, or be written as row["Total due"] or line["Unit price"].',
        ) from error
    except etree.XMLSyntaxError as error:
        raise DataError(
            f"{template.name} is damaged, or has a tag that ends in another table, link or text box than it starts in.",
            fix="Put {% if %} and {% endif %} in one paragraph. Or use {%p if %} or {%tr if %}.",
        ) from error
    except (jinja2.TemplateError, TypeError, ValueError, RecursionError) as error:
        raise DataError(f"{template.name} cannot be filled in: {error}", fix="Correct the template.") from error
    if data and not has_tags:
        raise DataError(
            f"{template.name} has no merge fields and no names in double braces, so there is nothing to fill in.",
            fix="Type {{ Name }} where a value goes. To use the document as it is, copy it or save it as a PDF.",
        )
    document.docx.save(filled)


def _parsed(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def _as_field_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


class _Template(DocxTemplate):  # type: ignore[misc]
    """docxtpl's own `render` knows only some of a document's parts, and fills in footnotes once for each section."""

    def __init__(self, path: Path, run: Context, data: Row, holes: Holes) -> None:
        super().__init__(str(path))
        self._name, self._data, self._tags = path.name, data, TemplateTags(run, data, holes)
        self.spelling = Spelling(data)

    def fill(self) -> bool:
        """Whether there was anything to fill in."""
        self.render_init()
        self._forget_data_source()
        languages = self.docx.styles.element.xpath(
            "w:style[@w:default='1']//w:lang/@w:val | w:docDefaults//w:lang/@w:val"
        )
        language = self._tags.language = str(languages[-1]) if languages else "en-US"
        has_tags = False
        for part in list(self.docx.part.package.iter_parts()):
            if part.content_type.startswith(("image/", "audio/", "video/")) or "font" in part.content_type.lower():
                continue
            if part.content_type.endswith(("+xml", "/xml")):
                has_tags |= self._fill_part(part, language)
            elif tag := embedded_tag(part.blob):
                message = f"The tag {tag} is in a file that is embedded in {self._name}, where it cannot be filled in."
                raise DataError(message, fix="Put that text into the document itself.")
        return has_tags

    def _fill_part(self, part: Part, language: str) -> bool:
        xml = etree.tostring(_parsed(part.blob), encoding="unicode")
        links = Links(part, self.spelling.as_jinja)
        if not links.tagged and not _MAY_HAVE_TAGS.search(xml):
            return False
        xml = self.patch_xml(with_fields_as_tags(_with_whole_tags(xml), language, links))
        if tag := mistyped_tag(_TAG.sub(" ", xml), self._data):
            raise DataError(f"{self._name} has {tag}, which would not be filled in.", fix="Write it as {{ Name }}.")
        _check_cells(self._name, xml)
        source = links.put_in(_TAG.sub(lambda found: self.spelling.as_jinja(found[0]), xml))
        self._tags.filters[LINK] = links.filled
        context = {"row": self._data, **self._data, COLUMN: self._column}
        filled = self.render_xml_part(source, part, context, self._tags).encode()
        links.drop_tagged()
        check_paragraphs("The filled-in document", filled)
        repair(root := _parsed(filled))
        if root.find(f".//{W}tbl") is not None and "{%" in xml:  # Tags may have added or removed columns.
            root = self.fix_tables(etree.tostring(root))
        self.fix_docpr_ids(root)
        if isinstance(part, XmlPart):
            part._element = cast(Any, root)  # From here on it is only saved.
        else:
            part._blob = etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)
        return _TAG.search(source) is not None

    def _column(self, name: str) -> Any:
        """Word writes the column "First name" as First_name, in any letter case."""
        spelt_alike = (key for key in self._data if _as_field_name(key) == _as_field_name(name))
        if (key := name if name in self._data else next(spelt_alike, None)) is None:
            raise no_such_column(name, self._data)
        return self._data[key]

    def _forget_data_source(self) -> None:
        """Otherwise Word asks for it whenever the letter is opened, and the letter tells where it is."""
        settings = self.docx.part._settings_part
        for element in settings.element.findall(f"{W}mailMerge"):
            settings.element.remove(element)
        for key, link in list(settings.rels.items()):
            if link.reltype.endswith(_DATA_SOURCES):
                del settings.rels[key]


def _check_cells(name: str, xml: str) -> None:
    """A loop or a choice from one cell of a row to another would add cells to the row, or take some away."""
    opened: list[tuple[str, int, int]] = []
    rows = cells = 0
    for found in re.finditer(r"</w:t([rc])>|\{%[-+]?\s*(end)?(?:for|if)\b.*?%\}", xml, re.DOTALL):
        if found[1]:
            rows, cells = rows + (found[1] == "r"), cells + (found[1] == "c")
        elif not found[2]:
            opened.append((found[0], rows, cells))
        elif opened:
            tag, row, cell = opened.pop()
            # The tags of {%tc for %} stand between the cells.
            if row == rows and cell != cells and not xml.endswith("</w:tc>", 0, found.start()):
                raise DataError(
                    f"{name} has {html.unescape(tag)} in one cell of a table, and its end in another.",
                    fix="To repeat a row, put {%tr for line in lines %} in a row of its own above it, and "
                    "{%tr endfor %} in one below. To leave a row out, use {%tr if … %} and {%tr endif %} likewise.",
                )


def _with_whole_tags(xml: str) -> str:
    """Charts and diagrams cut a tag into runs as the text does, but docxtpl joins only the text's."""
    if "<a:t>" not in xml:
        return xml

    def joined(found: re.Match[str]) -> str:
        return re.sub(r"<[^<>]*>", "", found[0]) if "</a:t>" in found[0] and "</a:p>" not in found[0] else found[0]

    return re.sub(r"\{(?:<[^<>]*>)*[{%][^{}]*[}%](?:<[^<>]*>)*\}", joined, xml)
