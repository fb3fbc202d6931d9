"""Puts a template's values into an address, a document or a command line so that they stay values.

Each function takes any text. Only a `Filled` one has values, so all others come back as they are.
"""

import re

from tipeline.sdk.quoting.data import CsvPattern, check_json, to_csv, to_form, to_json_text
from tipeline.sdk.quoting.filled import SLOT, Filled, Language, Part, side_by_side
from tipeline.sdk.quoting.markup import to_html, to_xml
from tipeline.sdk.quoting.urls import as_path, may_be_path, to_url

__all__ = [
    "SLOT",
    "CsvPattern",
    "Filled",
    "Language",
    "Part",
    "check_json",
    "language_of",
    "may_be_path",
    "outline_of",
    "quoted",
    "side_by_side",
    "to_csv",
    "to_form",
    "to_html",
    "to_json_text",
    "to_url",
    "to_xml",
]

_JSON = re.compile(r'[\[\s]*(\{\s*"[^"]*"\s*:|(?<=[\[\s])")')
_MARKUP = re.compile(
    r"</[a-z][\w:.-]*\s*>|<[a-z][\w:.-]*\s[^<>]*/>|<(\?xml|!doctype|html|meta|div|p|br|hr|img|input|li|t[rdh])[\s/>]",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"https?://\S+|(?:(?:[\0/][^\s?]*)?\?|&)[\w.\[\]$-]+=\S*")
_TAG = re.compile(r"\{%(?:[^%{]|%(?!\})|\{(?!%))*+%\}")
_OUTPUT = re.compile(r"\{\{[^{}]*\}\}")


def outline_of(template: str) -> str:
    """As `Filled.outline`, for a template that has not been filled in."""
    return _OUTPUT.sub(SLOT, _TAG.sub("", template))


def language_of(outline: str) -> Language | None:
    """What a text is written in, where the typed parts leave no doubt."""
    text = outline.strip()
    if text.startswith(("{", "[")) and text.endswith(("}", "]")) and _JSON.match(text):
        return "json"
    if _MARKUP.search(text):
        return "html"
    return "url" if _ADDRESS.fullmatch(text) else None


def quoted(text: str, language: Language | None) -> str:
    if language is None:
        return as_path(text)
    return {"html": to_html, "url": to_url, "json": to_json_text}[language](text)
