"""hub.json: what a hub offers."""

import re
from typing import Any

import msgspec

from tipeline.db.paging import Schema
from tipeline.features.plugins.manifest import NO_JAVASCRIPT
from tipeline.workflow.packages import inner_path
from tipeline.workflow.problems import UserError
from tipeline.workflow.versions import version_key

CATALOG = "hub.json"
NO_ITEMS = b'{"items": []}'
MAX_CATALOG_BYTES = 20_000_000
MAX_ITEMS = 50_000
TYPES = ("task", "app", "plugin")

_REQUIRED = ("type", "identifier", "name", "version", "file")


class CatalogItem(Schema):
    type: str = ""
    identifier: str = ""
    name: str = ""
    version: str = ""
    file: str = ""
    description: str = ""
    author: str = ""
    updated_at: str = ""
    image: str = ""
    group: str = ""
    checksum: str = ""
    problem: str = ""
    """Why the item cannot be installed."""


_KEYS = {field.encode_name: field.name for field in msgspec.structs.fields(CatalogItem) if field.name != "problem"}


def parse_catalog(data: bytes, hub: str) -> dict[str, Any]:
    """Returns the catalog's JSON unchanged, after checking that `items` is a list."""
    import json

    try:
        catalog = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UserError(f"The {CATALOG} of {hub} is not valid JSON: {error}.") from None
    if not isinstance(catalog, dict) or not isinstance(catalog.get("items"), list):
        raise UserError(f"The {CATALOG} of {hub} has no list of “items”.")
    if len(catalog["items"]) > MAX_ITEMS:
        raise UserError(f"The {CATALOG} of {hub} has more than the limit of {MAX_ITEMS:,} items.")
    return catalog


def read_items(data: bytes, hub: str) -> list[CatalogItem]:
    """Reads the items. A faulty entry is kept with its problem. If an identifier repeats, the highest version wins."""
    items = [_item(entry, number) for number, entry in enumerate(parse_catalog(data, hub)["items"], 1)]
    items.sort(key=lambda item: (not item.problem, version_key(item.version) or ()))
    newest = {(item.type, item.identifier): item for item in items}
    return sorted(newest.values(), key=lambda item: item.name.casefold())


def _item(entry: object, number: int) -> CatalogItem:
    given = {key: value for key, value in entry.items() if key in _KEYS} if isinstance(entry, dict) else {}
    texts = {key: value for key, value in given.items() if type(value) in (str, int, float)}
    item = CatalogItem(
        **{_KEYS[key]: str(value).encode(errors="replace").decode().strip() for key, value in texts.items()}
    )
    missing = [key for key in _REQUIRED if not getattr(item, key)]
    item.type, item.identifier = item.type.lower(), item.identifier or f"#{number}"
    item.name = item.name or f"Item {item.identifier}"
    fault = f"has no {', no '.join(f'“{key}”' for key in missing)} in the catalog" if missing else _fault(item)
    if given.get("checksum") is not None and "checksum" not in texts:
        fault = "has a checksum that is not text"
    item.problem = f"“{item.name}” {fault}." if fault else ""
    return item


def _fault(item: CatalogItem) -> str | None:
    if item.type not in TYPES:
        return f"has the type “{item.type}”, which is none of {', '.join(TYPES)}"
    if version_key(item.version) is None:
        return f"has the version “{item.version}”, which is not like 1.0.0"
    if inner_path(item.file) is None:
        return f"has the file “{item.file}”, which lies outside the hub"
    if item.checksum and not re.fullmatch(r"sha256:[0-9a-f]{64}", item.checksum.lower()):
        return "has a checksum that is not written as sha256:<64 hex digits>"
    if item.type == "plugin" and item.file.lower().endswith((".js", ".mjs", ".cjs", ".ts", ".tgz")):
        return NO_JAVASCRIPT
    return None
