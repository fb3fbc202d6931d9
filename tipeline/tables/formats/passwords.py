"""Workbooks that need a password to be opened."""

import io

from tipeline.sdk import DataError

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How an .xls file begins, and any Excel file with a password."""

# Excel encrypts with it when only changes are protected, and opens such a file without asking.
_DEFAULT_PASSWORD = "VelvetSweatshop"


def unlocked(name: str, content: bytes, password: str = "") -> bytes:
    """The workbook without its encryption. One that has none, or is damaged, is given back as it is."""
    if not content.startswith(COMPOUND_FILE):
        return content
    import msoffcrypto
    from msoffcrypto.exceptions import InvalidKeyError

    try:
        if not msoffcrypto.OfficeFile(io.BytesIO(content)).is_encrypted():
            return content
    except Exception:  # noqa: BLE001 - it has no one error for damage, which the reader then names
        return content
    for attempt in filter(None, (password, _DEFAULT_PASSWORD)):
        try:
            file, plain = msoffcrypto.OfficeFile(io.BytesIO(content)), io.BytesIO()
            file.load_key(password=attempt)
            file.decrypt(plain)
        except InvalidKeyError:
            continue
        except Exception as error:
            raise cannot_unlock(name, error) from error
        return plain.getvalue()
    if password:
        raise DataError(f"The password for {name} is wrong.", fix="Correct Password. Capital letters count.")
    raise DataError(f"{name} is protected by a password.", fix="Give it under Password.")


def kept_password(given: str) -> str:
    """That of a workbook which had to be unlocked."""
    return given or _DEFAULT_PASSWORD


def locked(content: bytes, password: str) -> bytes:
    """An .xlsx workbook that needs the password, if there is one, to be opened."""
    if not password:
        return content
    from msoffcrypto.format.ooxml import OOXMLFile

    OOXMLFile(io.BytesIO(content)).encrypt(password, encrypted := io.BytesIO())
    return encrypted.getvalue()


def cannot_unlock(name: str, cause: object = "") -> DataError:
    return DataError(
        f"{name} is protected by a password of a kind that cannot be opened, or is damaged.",
        cause=str(cause),
        fix="Save it as .xlsx, with or without a password.",
    )
