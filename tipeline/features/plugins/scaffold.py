"""The files of a new plugin."""

from tipeline.features.plugins.manifest import MANIFEST, MODULE

_MANIFEST = """\
identifier: {group}
group: {group}
name: {title}
version: "1.0.0"
description: Say here what it is for.
dependencies: []
"""

_ACTIONS = '''\
from tipeline.sdk import DataError, Effect, action


@action(Effect.PURE, title="Greet someone", sentence="Greet {name}", result="greeting")
def greet(name: str, greeting: str = "Hello") -> str:
    """Makes a greeting.

    Args:
        name: Whom to greet.
        greeting: The word before the name.
    """
    if not name.strip():
        raise DataError("The name is empty.", fix="Give a name.")
    return f"{greeting}, {name.strip()}!"
'''

_TEST = '''\
"""Run it in this folder with: python -m unittest"""

import unittest

from actions import greet

from tipeline.sdk import DataError


class Greet(unittest.TestCase):
    def test_greets_by_name(self):
        self.assertEqual(greet.function(" Ada "), "Hello, Ada!")

    def test_refuses_an_empty_name(self):
        with self.assertRaises(DataError):
            greet.function("")
'''


def scaffold(group: str) -> dict[str, bytes]:
    manifest = _MANIFEST.format(group=f'"{group}"', title=f'"{group.capitalize()}"')
    return {MANIFEST: manifest.encode(), MODULE: _ACTIONS.encode(), "test_actions.py": _TEST.encode()}
