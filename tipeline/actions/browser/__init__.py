"""A real web browser: the Chrome, Edge or Chromium that is installed, steered through Playwright."""
# ruff: noqa: F403

from tipeline.actions.browser.forms import *
from tipeline.actions.browser.mouse_keyboard import *
from tipeline.actions.browser.navigating import *
from tipeline.actions.browser.reading import *
from tipeline.actions.browser.saving import *
from tipeline.actions.browser.settings import *
