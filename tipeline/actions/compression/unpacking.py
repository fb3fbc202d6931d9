"""Unpacking an archive, inside its destination."""

import re
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import IO, Annotated, Literal, TypeAlias
from unicodedata import normalize

from tipeline.actions.compression.entries import ArchiveEntry, opened
from tipeline.actions.compression.links import SkipLinks, leave_out_links
from tipeline.sdk import (
    Choice,
    Context,
    DataError,
    Effect,
    Field,
    Folder,
    InputFile,
    Question,
    Secret,
    action,
    legal_filename,
)

_Duplicates: TypeAlias = Literal["keepBoth", "keepLast"]
_IGNORES_CASE = sys.platform in ("win32", "darwin")


@action(Effect.FILES, title="Unpack an archive", sentence="Unpack {path} into {destination}",
        keywords="unzip extract zip tar decompress")  # fmt: skip
def unarchive(
    run: Context,
    path: Annotated[InputFile, Field(label="Archive")],
    destination: Annotated[Folder, Field(label="Into")],
    password: Secret = "",
    skip_links: SkipLinks = False,
    duplicates: Annotated[_Duplicates | None, Field(label="Two files of one name", advanced=True)] = None,
) -> bool:
    """Unpacks a zip, tar or tar.gz file. Files of the same name are replaced.

    Args:
        path: The archive.
        destination: The folder to unpack into. It is made if it is not there.
        password: For a zip that has one.
        skip_links: Links and devices are never unpacked. With this, the step does not ask about them.
        duplicates: keepBoth numbers the later one. Unless given, the step asks.
    """
    with opened(run, run.files.readable(path), password) as entries:
        # Every name and size is checked before the first file is written.
        placed = list(_placed(run, path.name, entries, destination))
        if (links := [entry.name for _, entry in placed if entry.kind == "other"]) and not skip_links:
            leave_out_links(run, f"{path.name} holds links or devices, which cannot be unpacked.", links)
        plan = _one_for_each_name(run, path.name, [item for item in placed if item[1].kind == "file"], duplicates)
        run.files.make_folder(destination)
        for target in (target for target, entry in placed if entry.kind == "folder"):
            run.files.make_folder(target)
        for target, entry in plan:
            with entry.open() as packed, run.files.writing(target) as content:
                _copy(run, packed, content)
    return True


def _copy(run: Context, packed: IO[bytes], content: Path) -> None:
    with content.open("wb") as file:
        while block := packed.read(1 << 20):
            run.check()
            file.write(block)


def _placed(
    run: Context, archive: str, entries: list[ArchiveEntry], destination: Path
) -> Iterator[tuple[Path, ArchiveEntry]]:
    inside = destination.resolve()
    for entry in entries:
        run.check()
        parts = [part for part in re.split(r"[/\\]", entry.name) if part not in ("", ".")]
        if not parts or parts[0] == "__MACOSX":  # The Finder's own notes about the files.
            continue
        legal = [re.sub(r"[^.].*", lambda name: legal_filename(name[0]), part, flags=re.DOTALL) for part in parts]
        target = destination.joinpath(*legal)
        if ".." in parts or not target.resolve().is_relative_to(inside):
            raise DataError(
                f"{archive} has an entry that would land outside the folder: {entry.name}",
                fix="Nothing was unpacked. Ask the sender for a new archive.",
            )
        if legal != parts:
            run.warn(f"{entry.name} was renamed {'/'.join(legal)}, which every system accepts.")
        yield target, entry


def _one_for_each_name(
    run: Context, archive: str, files: list[tuple[Path, ArchiveEntry]], duplicates: str | None
) -> list[tuple[Path, ArchiveEntry]]:
    newest = {entry.name: entry for _, entry in files}
    files = [(target, entry) for target, entry in files if not entry.updates or newest[entry.name] is entry]
    plan: dict[str, tuple[Path, ArchiveEntry]] = {}
    repeated = [item for item in files if plan.setdefault(_key(item[0]), item) is not item]
    if repeated and not duplicates:
        choices = [
            Choice("keepBoth", "Keep both, and number the later one", {"duplicates": "keepBoth"}),
            Choice("keepLast", "Keep only the later one", {"duplicates": "keepLast"}),
        ]
        rows = [{"First": plan[_key(target)][1].name, "Later": entry.name} for target, entry in repeated[:10]]
        message = f"{archive} holds files that would get the same name, such as {repeated[0][0].name}."
        duplicates = run.ask(Question("duplicates", message, choices, rows))
    numbers: dict[str, Iterator[int]] = {}
    for target, entry in repeated:
        free, number = target, numbers.setdefault(_key(target), count(2))
        while duplicates == "keepBoth" and _key(free) in plan:
            free = target.with_stem(f"{target.stem} ({next(number)})")
        plan[_key(free)] = free, entry
    return list(plan.values())


def _key(target: Path) -> str:
    return normalize("NFC", str(target)).lower() if _IGNORES_CASE else str(target)
