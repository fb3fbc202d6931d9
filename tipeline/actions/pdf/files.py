"""Opening a PDF for the library that takes it apart, and saving what it makes."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tipeline.sdk import Context, DataError

if TYPE_CHECKING:
    from pypdf import PdfReader, PdfWriter

MOST_EDITED_BYTES = 250_000_000
"""All that is copied stays in memory until it is saved."""

# It logs every flaw that it repairs, which Python would print for want of a handler.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


@dataclass
class Lock:
    """The protection of the PDFs that a step has opened, which passes to what it makes of them."""

    password: str = ""
    forbidden: int = 0
    """The flags of what a reader may not do, such as printing."""
    owner_password: str = ""

    def open(self, reader: "PdfReader", password: str) -> None:
        from pypdf import PasswordType
        from pypdf.constants import UserAccessPermissions

        if not reader.is_encrypted:
            return
        if not reader.decrypt(""):
            self.password = password
        if reader.decrypt(password) == PasswordType.OWNER_PASSWORD:
            self.owner_password = password
        self.forbidden |= int(UserAccessPermissions.all()) & ~int(reader.user_access_permissions or 0)

    def put_on(self, writer: "PdfWriter") -> None:
        from pypdf.constants import UserAccessPermissions

        if self.password or self.forbidden:
            allowed = UserAccessPermissions(int(UserAccessPermissions.all()) & ~self.forbidden)
            # Whoever could not lift the original's restrictions must not be able to lift the copy's.
            owner = self.owner_password or (secrets.token_urlsafe() if self.forbidden else self.password)
            writer.encrypt(self.password, owner, permissions_flag=allowed, algorithm="AES-256")


@contextmanager
def editable(run: Context, path: Path, password: str, lock: Lock) -> Iterator["PdfReader"]:
    import pypdf

    from tipeline.connectors.imaging.pdfium import opened_pdf, unreadable

    real = run.files.readable(path)
    check_size(path.name, real.stat().st_size)
    # PDFium looks first, so that every step refuses the same files in the same words.
    with opened_pdf(real, path.name, password):
        pass
    try:
        reader = pypdf.PdfReader(real)
        lock.open(reader, password)
        yield reader
    except (pypdf.errors.PyPdfError, ValueError, AssertionError) as error:  # It raises all three for damage.
        raise unreadable(path.name, error) from error


def check_size(name: str, size: int) -> None:
    if size > MOST_EDITED_BYTES:
        message = f"{name} is larger than the limit of {MOST_EDITED_BYTES // 10**6} MB for making a PDF from others."
        raise DataError(message, fix="Use fewer or smaller files.")


def save(run: Context, writer: "PdfWriter", path: Path, lock: Lock) -> Path:
    lock.put_on(writer)
    with run.files.writing(path) as content:
        writer.write(content)
    return path
