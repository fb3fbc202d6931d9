"""PDF files."""
# ruff: noqa: F403

from tipeline.actions.pdf.forms import *
from tipeline.actions.pdf.pages import *
from tipeline.actions.pdf.printing import *
from tipeline.actions.pdf.reading import *
from tipeline.actions.pdf.tables import *
