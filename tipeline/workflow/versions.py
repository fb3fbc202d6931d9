"""Comparing version numbers."""

import re
from typing import Any, TypeAlias

VersionKey: TypeAlias = tuple[int, int, int, bool, list[tuple[bool, Any]]]

_VERSION = re.compile(
    r"[vV]?(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?(?:-([\w.-]{1,60}))?(?:\+[\w.-]{1,60})?", re.ASCII
)


def version_key(version: str) -> VersionKey | None:
    """Returns a key that sorts as semantic versions do: 1.10.0 after 1.9.0, and 2.0.0-beta before 2.0.0."""
    if not (match := _VERSION.fullmatch(version.strip())):
        return None
    major, minor, patch, trial = match.groups("")
    words = [(not word.isdigit(), int(word) if word.isdigit() else word) for word in trial.split(".")]
    return int(major), int(minor or 0), int(patch or 0), not trial, words


def is_newer(version: str | None, than: str) -> bool:
    new, old = version_key(version or ""), version_key(than)
    return bool(new and old and new > old)


def is_major(version: str, than: str) -> bool:
    return (version_key(version) or (0,))[0] != (version_key(than) or (0,))[0]


def next_minor(version: str) -> str:
    major, minor = (version_key(version) or (1, -1))[:2]
    return f"{major}.{minor + 1}.0"
