"""Shows a notification without Qt, for a process that has no tray icon."""

import logging
import os
import shutil
import subprocess

from tipeline.connectors.notifications import PROGRAM, notification
from tipeline.features.schedules.schemas import News

logger = logging.getLogger(__name__)


def can_notify() -> bool:
    return shutil.which(PROGRAM) is not None


def notify(news: News) -> bool:
    """Shows the notification, and returns whether that worked."""
    command, environment = notification(news.title, news.text)
    try:
        subprocess.run(
            command,
            env=os.environ | environment,
            capture_output=True,
            check=True,
            timeout=15,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.SubprocessError) as error:
        logger.info("A notification could not be shown: %s", error)
        return False
    return True
