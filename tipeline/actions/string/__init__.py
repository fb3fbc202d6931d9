"""Text."""
# ruff: noqa: F403

from tipeline.actions.string.cutting import *
from tipeline.actions.string.encoding import *
from tipeline.actions.string.filling import *
from tipeline.actions.string.letter_case import *
from tipeline.actions.string.searching import *
