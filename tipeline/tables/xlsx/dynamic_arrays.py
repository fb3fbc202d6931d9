"""The mark by which Excel tells a formula that spills from an array formula of fixed size."""

from lxml import etree

from tipeline.tables.xlsx.package import MAIN, Element, XlsxPackage, add_child, add_in_order

_TYPE = "XLDAPR"
_ORDER = "metadataTypes metadataStrings mdxMetadata futureMetadata cellMetadata valueMetadata extLst"
_FLAGS = "copy pasteAll pasteValues merge splitFirst rowColShift clearFormats clearComments assign coerce cellMeta"
_PROPERTIES = (
    f'<bk xmlns="{MAIN}"><extLst><ext uri="{{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}}"><xda:dynamicArrayProperties '
    'xmlns:xda="http://schemas.microsoft.com/office/spreadsheetml/2017/dynamicarray" fDynamic="1" fCollapsed="0"/>'
    "</ext></extLst></bk>"
)


def dynamic_mark(package: XlsxPackage) -> str:
    """What such a formula's cell has as `cm`: the number of an entry in the metadata, which is added if need be."""
    found = package.related(package.main, "sheetMetadata")
    bare = etree.fromstring(f'<metadata xmlns="{MAIN}"/>')
    part = found[0] if found else package.add("sheetMetadata", "xl/metadata.xml", bare)[0]
    root = package.tree(part)
    types = [each.get("name") for each in root.iterfind("{*}metadataTypes/{*}metadataType")]
    if _TYPE not in types:
        package.edit(part)
        flags = dict.fromkeys(_FLAGS.split(), "1")
        add_child(_longer(root, "metadataTypes"), "metadataType", name=_TYPE, minSupportedVersion="120000", **flags)
        future = add_in_order(root, "futureMetadata", _ORDER)
        future.attrib.update({"name": _TYPE, "count": "1"})
        future.append(etree.fromstring(_PROPERTIES))
        types.append(_TYPE)
    wanted = {"t": str(types.index(_TYPE) + 1), "v": "0"}
    entries = [dict(record.attrib) for record in root.iterfind("{*}cellMetadata/{*}bk/{*}rc")]
    if wanted not in entries:
        add_child(add_child(_longer(package.edit(part), "cellMetadata"), "bk"), "rc", **wanted)
        entries.append(wanted)
    return str(entries.index(wanted) + 1)


def _longer(root: Element, tag: str) -> Element:
    """A list that counts the entry which it is about to get."""
    entries = root.find(f"{{*}}{tag}")
    entries = add_in_order(root, tag, _ORDER) if entries is None else entries
    entries.set("count", str(len(entries) + 1))
    return entries
