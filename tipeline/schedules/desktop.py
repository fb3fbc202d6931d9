"""Shows a notification without Qt, for a process that has no tray icon. The text never becomes part of a script."""

import html
import logging
import os
import shutil
import subprocess
import sys

from tipeline import APP_NAME
from tipeline.schedules.shapes import News

_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $icon = New-Object Windows.Forms.NotifyIcon; "
    "$icon.Icon = [Drawing.SystemIcons]::Warning; $icon.Visible = $true; "
    "$icon.ShowBalloonTip(5000, $env:NEWS_TITLE, $env:NEWS_TEXT, 'Warning'); Start-Sleep 5; $icon.Dispose()"
)
_PROGRAM = {"darwin": "osascript", "win32": "powershell"}.get(sys.platform, "notify-send")

logger = logging.getLogger(__name__)


def can_notify() -> bool:
    return shutil.which(_PROGRAM) is not None


def notify(news: News) -> bool:
    """Whether it was shown."""
    title, text = (part.replace("\0", "")[:300] for part in (news.title, news.text or news.title))
    arguments = {
        "osascript": ["-e", _APPLESCRIPT, "--", title, text],
        "powershell": ["-NoProfile", "-NonInteractive", "-Command", _POWERSHELL],
        "notify-send": [f"--app-name={APP_NAME}", "--", title, html.escape(text, quote=False)],
    }[_PROGRAM]
    try:
        subprocess.run(
            [_PROGRAM, *arguments],
            env=os.environ | {"NEWS_TITLE": title, "NEWS_TEXT": text},
            capture_output=True,
            check=True,
            timeout=15,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.SubprocessError) as error:
        logger.info("A notification could not be shown: %s", error)
        return False
    return True
