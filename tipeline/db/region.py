"""The country whose old encoding is expected in text files."""

import os
import sys

from tipeline.db.database import Store
from tipeline.db.settings import read_setting
from tipeline.sdk.text import DEFAULT_REGION, region_of


def region_setting(store: Store) -> str:
    return str(read_setting(store, "region")).lower() or region_of(_locale_name()) or DEFAULT_REGION


def _locale_name() -> str:
    if sys.platform == "win32":
        import ctypes

        # The system's locale, not the user's, is the one that gives old programs their encoding.
        name = ctypes.create_unicode_buffer(85)
        ctypes.windll.kernel32.GetSystemDefaultLocaleName(name, len(name))
        return name.value
    named = os.environ.get("LC_ALL") or os.environ.get("LC_CTYPE") or os.environ.get("LANG", "")
    if sys.platform == "darwin" and not region_of(named):  # A program that is started from the Finder has no LANG.
        import plistlib
        from pathlib import Path

        try:
            preferences = Path.home().joinpath("Library/Preferences/.GlobalPreferences.plist").read_bytes()
            return str(plistlib.loads(preferences).get("AppleLocale", ""))
        except (OSError, ValueError):
            return ""
    return named
