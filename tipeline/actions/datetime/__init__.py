"""Dates and times."""
# ruff: noqa: F403

from tipeline.actions.datetime.as_text import *
from tipeline.actions.datetime.calculating import *
from tipeline.actions.datetime.moments import *
from tipeline.actions.datetime.working_days import *
