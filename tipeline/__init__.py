"""Desktop automation that you can preview, resume, retry and undo."""

__version__ = "0.1.0"

APP_NAME = "Tipeline"
