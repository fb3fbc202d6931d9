"""What a preview has seen of the disk and the clock, so that the real run can tell what has changed since."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path

import msgspec

from tipeline.engine.files.filesystem import Disk, Kind, Overlay
from tipeline.engine.files.step_files import LISTING

_LITTER = ("~$", ".~", ".DS_Store", "Thumbs.db", "desktop.ini")
"""Such files come and go when somebody opens a document or looks into a folder."""


class Seen(msgspec.Struct):
    day: date
    kinds: dict[str, Kind] = {}
    """What stood at each path that was looked at."""
    digests: dict[str, str | None] = {}
    """The digests of the files that were read."""
    listed: set[str] = set()
    """The folders whose entries are all among `kinds`."""
    clock: bool = False
    """A step asked for the time."""

    def differences(self) -> list[str]:
        lines = sorted(f"{path} {change}." for path, change in self._changes() if not path.name.startswith(_LITTER))
        if self.clock and date.today() != self.day:
            lines.insert(0, f"The preview was made on {self.day}, and a step uses the present date and time.")
        return lines

    def _changes(self) -> Iterator[tuple[Path, str]]:
        disk = Disk()
        for name, kind in self.kinds.items():
            path = Path(name)
            try:
                if (now := disk.kind(path)) != kind:
                    yield path, "is gone" if now is None else "is new" if kind is None else "has changed"
                elif name in self.digests and disk.digest(path) != self.digests[name]:
                    yield path, "has changed"
                elif name in self.listed and kind == "folder":
                    yield from ((entry, "is new") for entry in disk.entries(path) if str(entry) not in self.kinds)
            except OSError:
                yield path, "cannot be read now"


class WatchedOverlay(Overlay):
    """A preview's volume. It notes what the disk holds under the preview's own changes."""

    def __init__(self, store: Path) -> None:
        super().__init__(store)
        self.seen = Seen(date.today())

    def kind(self, path: Path) -> Kind:
        kind = super().kind(path)
        if (name := str(path)) not in self.seen.kinds:
            self.seen.kinds[name] = self._disk.kind(path) if path in self.changed else kind
        return kind

    def entries(self, folder: Path) -> list[Path]:
        self.seen.listed.add(str(folder))
        return super().entries(folder)

    def note_read(self, inputs: Mapping[str, str]) -> None:
        """Note the files that a step has read. The digests in `inputs` are of the files as the preview has changed
        them.
        """
        for name, digest in inputs.items():
            if name not in self.seen.digests and not digest.startswith(LISTING):
                path = Path(name)
                with suppress(OSError):  # The step has read the preview's own file, not the one on the disk.
                    self.seen.digests[name] = self._disk.digest(path) if path in self.changed else digest
