"""Word's own merge fields, such as «First_name», rewritten as tags."""

import copy
import re
from dataclasses import dataclass, field

from lxml import etree
from lxml.etree import _Element as Element

from tipeline.actions.document.links import Links, has_tags
from tipeline.actions.document.repairs import W
from tipeline.actions.document.tags import COLUMN, FORMATTED
from tipeline.sdk import DataError

_MERGE_FIELD = re.compile(r'\s*MERGEFIELD\s+(?:"([^"]+)"|([^\s\\]+))(.*)', re.IGNORECASE | re.DOTALL)
_LINK_FIELD = re.compile(r'(\s*HYPERLINK\s+")((?:\{\{.*?\}\}|[^"])*)(".*)', re.IGNORECASE | re.DOTALL)
_RULE = re.compile(r"\s*(ADDRESSBLOCK|GREETINGLINE|NEXTIF|NEXT|SKIPIF|MERGEREC|MERGESEQ|ASK|FILLIN)\b", re.IGNORECASE)


@dataclass
class _Field:
    """Word spreads a field over several runs of text, from a mark that begins it to one that ends it."""

    runs: list[Element] = field(default_factory=list)
    codes: list[Element] = field(default_factory=list)
    has_result: bool = False

    @property
    def instruction(self) -> str:
        return "".join(code.text or "" for code in self.codes)


def with_fields_as_tags(xml: str, language: str, links: Links) -> str:
    """`language` is that of text which names none."""
    if "fldSimple" not in xml and "instrText" not in xml:
        return xml
    root = etree.fromstring(xml.encode(), etree.XMLParser(resolve_entities=False))
    for simple in list(root.iter(f"{W}fldSimple")):
        simple.set(f"{W}instr", instruction := _with_link(simple.get(f"{W}instr", ""), links))
        _replace([simple], instruction, language)
    open_fields: list[_Field] = []
    for run in list(root.iter(f"{W}r")):
        for part in run:
            mark = part.get(f"{W}fldCharType")
            if mark == "begin":
                open_fields.append(_Field())
            if not open_fields:
                continue
            current = open_fields[-1]
            current.runs += [] if current.runs[-1:] == [run] else [run]
            if part.tag == f"{W}instrText":
                current.codes.append(part)
            elif mark == "separate":
                current.has_result = True
            elif mark == "end":
                open_fields.pop()
                _join_tags(current, links)
                outer = [each for each in open_fields if not each.has_result]
                if _replace(current.runs, current.instruction, language) and outer:
                    raise _unsupported((outer[0].instruction.split() or ["IF"])[0].upper())
    return etree.tostring(root, encoding="unicode")


def _join_tags(found: _Field, links: Links) -> None:
    if has_tags(instruction := found.instruction):
        for code in found.codes:
            code.text = ""
        found.codes[0].text = _with_link(instruction, links)
        found.codes[0].set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def _with_link(instruction: str, links: Links) -> str:
    found = _LINK_FIELD.match(instruction)
    return found[1] + links.set_aside(found[2]) + found[3] if found and has_tags(found[2]) else instruction


def _unsupported(rule: str) -> DataError:
    return DataError(
        f"The template uses Word's {rule} rule, which cannot be filled in.",
        fix="Use plain merge fields, and write a choice as {% if Paid %}…{% else %}…{% endif %}.",
    )


def _replace(elements: list[Element], instruction: str, language: str) -> bool:
    """False for any other kind of field, such as a page number."""
    if rule := _RULE.match(instruction):
        raise _unsupported(rule[1].upper())
    if not (found := _MERGE_FIELD.match(instruction)):
        return False
    name = found[1] or found[2]
    run = etree.Element(f"{W}r")
    shown = [each for element in elements for each in element.iter(f"{W}r") if each.find(f"{W}t") is not None]
    run.extend(map(copy.deepcopy, (shown or elements)[0].findall(f"{W}rPr")))
    elements[0].addprevious(run)
    own = [each.get(f"{W}val") for each in run.iter(f"{W}lang")]
    arguments = ", ".join(map(_quoted, (name, found[3], next(filter(None, own), language))))
    etree.SubElement(run, f"{W}t").text = f"{{{{ {COLUMN}({_quoted(name)}) | {FORMATTED}({arguments}) }}}}"
    for element in elements:
        if (parent := element.getparent()) is not None:
            parent.remove(element)
    return True


def _quoted(text: str) -> str:
    """As Jinja's text, with nothing in it that docxtpl would rewrite."""
    return "'" + "".join(letter if letter.isalnum() else f"\\U{ord(letter):08x}" for letter in text) + "'"
