"""Writes an item into a folder hub, so that a reader sees either the old catalog or the new one, complete."""

import json
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from tipeline.connectors.atomic_files import write_atomically
from tipeline.features.hubs.catalog import CATALOG, NO_ITEMS, CatalogItem, parse_catalog, read_items
from tipeline.sdk import legal_filename
from tipeline.workflow.packages import MAX_PACKAGE_BYTES, checksum
from tipeline.workflow.problems import UserError
from tipeline.workflow.versions import is_newer, next_minor

_LOCK_SECONDS = 30


def published_items(folder: Path) -> list[CatalogItem]:
    return read_items(_catalog(folder), str(folder))


def write_item(folder: Path, item: CatalogItem, content: bytes, suffix: str) -> CatalogItem:
    """Adds the item to the hub. Each version gets its own file, so a download of the last version is not disturbed."""
    if len(content) > MAX_PACKAGE_BYTES:
        raise UserError(f"“{item.name}” is larger than the limit of {MAX_PACKAGE_BYTES // 1_000_000} MB for an item.")
    item.file = f"{item.type}s/{legal_filename(f'{item.identifier}-{item.version}{suffix}')}"
    item.checksum, item.updated_at = checksum(content), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    try:
        folder.mkdir(exist_ok=True)
        with FileLock(folder / ".publishing", timeout=_LOCK_SECONDS, mode=0o666):
            require_newer(folder, item)
            catalog = parse_catalog(_catalog(folder), str(folder))
            others = [entry for entry in catalog["items"] if not _is_entry_of(entry, item)]
            entry = {key: value for key, value in msgspec.to_builtins(item).items() if value}
            catalog |= {"updatedAt": item.updated_at, "items": [*others, entry]}
            _put(folder / item.file, content)
            _put(folder / CATALOG, json.dumps(catalog, indent=2).encode() + b"\n")
    except Timeout:
        raise UserError(f"Someone else is publishing to {folder}. Try again in a moment.") from None
    except OSError as error:
        raise UserError(f"The hub's folder {folder} cannot be written: {error.strerror}.") from error
    return item


def _catalog(folder: Path) -> bytes:
    try:
        return (folder / CATALOG).read_bytes()
    except FileNotFoundError:
        return NO_ITEMS
    except OSError as error:
        raise UserError(f"The hub's folder {folder} cannot be read: {error.strerror}.") from error


def _is_entry_of(entry: object, item: CatalogItem) -> bool:
    return isinstance(entry, dict) and (entry.get("type"), entry.get("identifier")) == (item.type, item.identifier)


def require_newer(folder: Path, item: CatalogItem) -> None:
    for old in published_items(folder):
        same = (old.type, old.identifier) == (item.type, item.identifier)
        if same and not old.problem and not is_newer(item.version, old.version):
            raise UserError(
                f"The hub has version {old.version} of “{old.name}”, so nobody would get {item.version}. "
                f"Give it a higher version, such as {next_minor(old.version)}."
            )


def _put(path: Path, content: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, content)
