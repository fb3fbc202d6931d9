"""Dates and times."""
# ruff: noqa: F403

from tipeline.actions.datetime.as_text import *
from tipeline.actions.datetime.calculating import *
from tipeline.actions.datetime.now_and_compare import *
from tipeline.actions.datetime.working_days import *
