"""Turning users' text into names that every system accepts."""

import re

_ILLEGAL = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]')
_RESERVED = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
_MOST_BYTES = 200


def legal_filename(text: str) -> str:
    """One file name that Windows, macOS and Linux accept, and that cannot leave its folder."""
    name = _ILLEGAL.sub("_", text).strip(" .") or "_"
    name = f"_{name}" if _RESERVED.match(name) else name
    if len(name.encode()) > _MOST_BYTES:
        suffix = match.group() if (match := re.search(r"\.[A-Za-z0-9]{1,8}$", name)) else ""
        name = name.encode()[: _MOST_BYTES - len(suffix)].decode(errors="ignore").rstrip(" .") + suffix
    return name


def slug(text: str) -> str:
    """A lower-case folder name: "Order totals" becomes order_totals."""
    return legal_filename(re.sub(r"[\W_]+", "_", text.lower()).strip("_")[:60] or "workflow")
