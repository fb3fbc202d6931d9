"""What makes two calls of a cached step the same."""

from collections.abc import Iterable
from pathlib import Path

from tipeline.engine.files.volumes import Volume
from tipeline.sdk import Row, Value


def paths_among(arguments: Row) -> list[Path]:
    values = [item for value in arguments.values() for item in (value[:1000] if isinstance(value, list) else [value])]
    return [value for value in values if isinstance(value, Path)]


def file_marks(volume: Volume, paths: Iterable[Path]) -> list[Value]:
    """A file counts by its size and the time of its last change."""
    marks: list[Value] = []
    for path in (path.expanduser().resolve() for path in paths):
        stat = volume.real(path).stat() if volume.kind(path) else None
        marks.append([str(path), stat and stat.st_size, stat and stat.st_mtime_ns])
    return marks
