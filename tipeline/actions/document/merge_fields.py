"""Word's own merge fields, such as «First_name», rewritten as tags."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from lxml import etree
from lxml.etree import _Element as Element

from tipeline.actions.document.tags import COLUMN
from tipeline.sdk import DataError

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MERGE_FIELD = re.compile(r'\s*MERGEFIELD\s+(?:"([^"]+)"|([^\s\\]+))(.*)', re.IGNORECASE | re.DOTALL)
_KEEP_LOOKS = re.compile(r"\\\*\s*(MERGEFORMAT|CHARFORMAT)", re.IGNORECASE)
_RULE = re.compile(r"\s*(ADDRESSBLOCK|GREETINGLINE|NEXTIF|NEXT|SKIPIF|MERGEREC|MERGESEQ)\b", re.IGNORECASE)


@dataclass
class _Field:
    """Word spreads a field over several runs of text, from a mark that begins it to one that ends it."""

    runs: list[Element] = field(default_factory=list)
    instruction: str = ""


def with_fields_as_tags(xml: str, warn: Callable[[str], None]) -> str:
    if "fldSimple" not in xml and "instrText" not in xml:
        return xml
    root = etree.fromstring(xml.encode(), etree.XMLParser(resolve_entities=False))
    for simple in list(root.iter(f"{_W}fldSimple")):
        _replace([simple], simple.get(f"{_W}instr", ""), warn)
    open_fields: list[_Field] = []
    for run in list(root.iter(f"{_W}r")):
        for part in run:
            mark = part.get(f"{_W}fldCharType")
            if mark == "begin":
                open_fields.append(_Field())
            if not open_fields:
                continue
            current = open_fields[-1]
            current.runs += [] if current.runs[-1:] == [run] else [run]
            if part.tag == f"{_W}instrText":
                current.instruction += part.text or ""
            elif mark == "end":
                open_fields.pop()
                if _replace(current.runs, current.instruction, warn) and open_fields:
                    raise _unsupported("IF")
    return etree.tostring(root, encoding="unicode")


def _unsupported(rule: str) -> DataError:
    return DataError(
        f"The template uses Word's {rule} rule, which cannot be filled in.",
        fix="Use plain merge fields, and write a choice as {% if Paid %}…{% else %}…{% endif %}.",
    )


def _replace(elements: list[Element], instruction: str, warn: Callable[[str], None]) -> bool:
    """False for any other kind of field, such as a page number."""
    if rule := _RULE.match(instruction):
        raise _unsupported(rule[1].upper())
    if not (found := _MERGE_FIELD.match(instruction)):
        return False
    name = found[1] or found[2]
    if switches := _KEEP_LOOKS.sub("", found[3]).strip():
        warn(f"The merge field {name} was filled in without its format, {switches}. A tag with a filter can format it.")
    run = etree.Element(f"{_W}r")
    shown = [each for element in elements for each in element.iter(f"{_W}r") if each.find(f"{_W}t") is not None]
    run.extend(map(copy.deepcopy, (shown or elements)[0].findall(f"{_W}rPr")))
    elements[0].addprevious(run)
    etree.SubElement(run, f"{_W}t").text = f"{{{{ {COLUMN}({name!r}) }}}}"
    for element in elements:
        if (parent := element.getparent()) is not None:
            parent.remove(element)
    return True
