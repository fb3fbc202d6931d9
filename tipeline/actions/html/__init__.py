"""Web pages as text: no browser is involved."""
# ruff: noqa: F403

from tipeline.actions.html.elements import *
from tipeline.actions.html.markdown import *
from tipeline.actions.html.tables import *
