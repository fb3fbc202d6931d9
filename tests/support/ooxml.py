"""Holds the workbooks and Word files that a step writes to the rules of their format."""

import tempfile
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

SUFFIXES = (".xlsx", ".xlsm", ".docx")
LARGEST_CHECKED = 200_000


@contextmanager
def checking_office_files(folder):
    """A fault that a file in the folder had before is the input's, not the step's."""
    before = _files_in(folder)
    yield
    for path, content in _files_in(folder).items():
        if content != before.get(path) and (found := _faults(path.suffix, content)):
            known = {fault for old, bytes_ in before.items() for fault in _faults(old.suffix, bytes_)}
            assert not found - known, f"{path.name} is not valid: {sorted(found - known)}"


def _files_in(folder):
    paths = (path for path in folder.rglob("*.[xd][lo][sc][xm]") if path.suffix in SUFFIXES and path.is_file())
    return {path: path.read_bytes() for path in paths if path.stat().st_size <= LARGEST_CHECKED}


@lru_cache(maxsize=32)
def _faults(suffix, content):
    if not content.startswith(b"PK"):  # It has a password, or is a stand-in.
        return frozenset()
    from openxml_audit import FileFormat, OpenXmlValidator, ValidationSeverity

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"file{suffix}")).write_bytes(content)
        errors = OpenXmlValidator(FileFormat.MICROSOFT_365).validate(path).errors
    return frozenset(f"{e.part_uri}: {e.description}" for e in errors if e.severity is ValidationSeverity.ERROR)
