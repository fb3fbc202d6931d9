"""Lists."""
# ruff: noqa: F403

from tipeline.actions.array.as_text import *
from tipeline.actions.array.by_key import *
from tipeline.actions.array.items import *
from tipeline.actions.array.matching import *
from tipeline.actions.array.whole_lists import *
