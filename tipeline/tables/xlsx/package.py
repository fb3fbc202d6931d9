"""A workbook as the zip archive of parts that it is. A part that is not changed keeps its bytes."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Collection
from datetime import datetime
from functools import cached_property
from typing import TypeAlias
from urllib.parse import unquote

from lxml import etree

from tipeline.sdk import DataError, choices_hint
from tipeline.tables.common import limits
from tipeline.tables.common.grid import EPOCH_1900, EPOCH_1904
from tipeline.tables.xlsx.titles import same_title

Element: TypeAlias = etree._Element

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
CONTENT_TYPES = "[Content_Types].xml"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, etree.XMLSyntaxError)


def damaged(name: str, cause: object) -> DataError:
    return DataError(
        f"{name} is damaged, or is not a workbook.", cause=str(cause), fix="Open it in Excel and save it again."
    )


def is_xlsx(name: str, content: bytes) -> bool:
    """Also refuses an archive of any kind that unpacks to more than the limit."""
    if not content.startswith(b"PK"):
        return False
    members = _archive(name, content).namelist()
    return CONTENT_TYPES in members and "xl/workbook.bin" not in members


def sheet_named(wanted: str, titles: Collection[str], book: str) -> str:
    """Excel does not tell sheets apart by letter case."""
    found = wanted if wanted in titles else next((t for t in titles if same_title(t, wanted)), None)
    if found is None:
        raise DataError(
            f"{book} has no sheet “{wanted}”. {choices_hint(wanted, titles)}", fix="Correct the name of the sheet."
        )
    return found


def add_child(parent: Element, tag: str, /, **attributes: str) -> Element:
    """A new last child in its parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def add_in_order(parent: Element, tag: str, order: str) -> Element:
    """A new child, before those that the schema has after it. `order` names them all."""
    later = order.split()[order.split().index(tag) + 1 :]
    following = next((child for child in parent.iterchildren("{*}*") if etree.QName(child).localname in later), None)
    child = add_child(parent, tag)
    if following is not None:
        following.addprevious(child)
    return child


def detach(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)


class XlsxPackage:
    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self._content = content
        self._archive = _archive(name, content)
        self._members = dict.fromkeys(self._archive.namelist())
        self._trees: dict[str, Element] = {}
        self._changed: set[str] = set()
        self._searched: dict[tuple[str, bytes], bool] = {}

    @cached_property
    def main(self) -> str:
        """The name of the part that lists the sheets."""
        found = self.related("", "officeDocument")
        if not found or etree.QName(self.tree(found[0])).localname != "workbook":
            raise damaged(self.name, "It has no sheets.")
        return found[0]

    @cached_property
    def epoch(self) -> datetime:
        settings = self.tree(self.main).find("{*}workbookPr")
        return EPOCH_1904 if settings is not None and settings.get("date1904") in ("1", "true") else EPOCH_1900

    def parts(self) -> list[str]:
        return list(self._members)

    def sheet_parts(self) -> dict[str, str]:
        """By the title of each sheet, including those that only hold a chart."""
        targets = {link.get("Id"): target for link, target in self.links(self.main)}
        return {
            sheet.get("name", ""): targets.get(link_id(sheet), "")
            for sheet in self.tree(self.main).iterfind("{*}sheets/{*}sheet")
        }

    def read(self, part: str) -> bytes:
        if part in self._changed:
            return etree.tostring(self._trees[part], xml_declaration=True, encoding="UTF-8", standalone=True)
        try:
            return self._archive.read(part)
        except _UNREADABLE as error:
            raise damaged(self.name, error) from error

    def tree(self, part: str) -> Element:
        """For looking at. To change it, use `edit`."""
        if part not in self._trees:
            try:
                parser = etree.XMLParser(resolve_entities=False, huge_tree=True)
                self._trees[part] = etree.fromstring(self.read(part), parser)
            except _UNREADABLE as error:
                raise damaged(self.name, error) from error
        return self._trees[part]

    def may_hold(self, part: str, text: bytes) -> bool:
        """Spares the parsing of a large part in which there is nothing to find."""
        if (part, text) not in self._searched and part not in self._trees:
            self._searched[part, text] = text in self.read(part)
        return part in self._trees or self._searched[part, text]

    def edit(self, part: str) -> Element:
        tree = self.tree(part)
        self._changed.add(part)
        return tree

    def links(self, part: str) -> list[tuple[Element, str]]:
        """A part's relationships within the file, each with the part that it leads to."""
        if links_part(part) not in self._members:
            return []
        return [
            (link, self._spelled(posixpath.join("/", posixpath.dirname(part), link.get("Target", ""))))
            for link in self.tree(links_part(part)).iterfind("{*}Relationship")
            if link.get("TargetMode") != "External" and not link.get("Target", "").startswith("#")
        ]

    def related(self, part: str, kind: str) -> list[str]:
        return [target for link, target in self.links(part) if link.get("Type", "").endswith(f"/{kind}")]

    def add(self, kind: str, name_pattern: str, tree: Element) -> tuple[str, str]:
        """Add a part that the workbook links to. Returns its name and the identifier of the link."""
        part = _unused(name_pattern, self._members)
        self._members[part], self._trees[part] = None, tree
        self._changed.add(part)
        content_type = f"application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"
        add_child(self.edit(CONTENT_TYPES), "Override", PartName=f"/{part}", ContentType=content_type)
        links = self.edit(links_part(self.main))
        identifier = _unused("rId{}", {link.get("Id", "") for link in links})
        target = posixpath.relpath(f"/{part}", f"/{posixpath.dirname(self.main)}")
        add_child(links, "Relationship", Id=identifier, Type=f"{RELATIONS}/{kind}", Target=target)
        return part, identifier

    def remove(self, part: str) -> None:
        """Remove a part that the workbook links to, with all that only it used."""
        before = self.reachable()
        for link, target in self.links(self.main):
            if target == part:
                self.edit(links_part(self.main)).remove(link)
        gone = before - self.reachable()
        for name in (*gone, *map(links_part, gone)):
            self._members.pop(name, None)
            self._trees.pop(name, None)
        for entry in list(self.edit(CONTENT_TYPES)):
            if entry.get("PartName", "").lstrip("/") in gone:
                detach(entry)

    def to_bytes(self) -> bytes:
        """Equal content gives equal bytes."""
        if not self._changed:
            return self._content
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for part in self._members:
                archive.writestr(zipfile.ZipInfo(part), self.read(part), zipfile.ZIP_DEFLATED, compresslevel=3)
        return buffer.getvalue()

    def reachable(self, start: str = "", kinds: Collection[str] = ()) -> set[str]:
        """A part, and all that its links lead to: any, or those of these kinds."""
        found, waiting = {start}, [start]
        while waiting:
            links = self.links(waiting.pop())
            targets = {
                to for link, to in links if not kinds or link.get("Type", "").rpartition("/")[2] in kinds
            } - found
            found |= targets
            waiting += targets
        return found

    def _spelled(self, path: str) -> str:
        """The name that the archive has for a part. Links need not agree with it in letter case."""
        part = posixpath.normpath(path).lstrip("/")
        if part in self._members:
            return part
        return next((name for name in self._members if name.lower() == unquote(part).lower()), part)


def link_id(element: Element) -> str | None:
    return next((value for key, value in element.items() if key.endswith("}id")), None)


def _archive(name: str, content: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except _UNREADABLE as error:
        raise damaged(name, error) from error
    limits.check_bytes(name, sum(member.file_size for member in archive.infolist()), unpacked=True)
    return archive


def links_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _unused(pattern: str, taken: Collection[str]) -> str:
    return next(name for number in range(1, len(taken) + 2) if (name := pattern.format(number)) not in taken)
