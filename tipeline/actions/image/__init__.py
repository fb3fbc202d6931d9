"""Pictures. Every step gives a new image and leaves the one that it took as it was."""
# ruff: noqa: F403

from tipeline.actions.image.colours import *
from tipeline.actions.image.files import *
from tipeline.actions.image.shapes import *
