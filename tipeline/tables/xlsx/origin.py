"""Whether a workbook is the result of an earlier run, which the next run may simply write again."""

from tipeline.tables.xlsx.package import XlsxPackage

AUTHOR = "Tipeline"
_XLSXWRITER_VERSION = "12.0000"


def is_own(package: XlsxPackage) -> bool:
    return _property(package, "core-properties", "creator") == AUTHOR


def is_untouched(package: XlsxPackage) -> bool:
    """Also, no other program has saved it since. Each of them puts its own version or user there."""
    is_last = _property(package, "core-properties", "lastModifiedBy") == AUTHOR
    return is_last and _property(package, "extended-properties", "AppVersion") == _XLSXWRITER_VERSION


def _property(package: XlsxPackage, kind: str, tag: str) -> str:
    parts = [part for part in package.related("", kind) if part in package.parts()]
    return package.tree(parts[0]).findtext(f"{{*}}{tag}", "") if parts else ""
