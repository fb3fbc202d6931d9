"""The program that shows a desktop notification. The text never becomes part of a script."""

import html
import sys

from tipeline import APP_NAME

_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $icon = New-Object Windows.Forms.NotifyIcon; "
    "$icon.Icon = [Drawing.SystemIcons]::Warning; $icon.Visible = $true; "
    "$icon.ShowBalloonTip(5000, $env:NEWS_TITLE, $env:NEWS_TEXT, 'Warning'); Start-Sleep 5; $icon.Dispose()"
)
PROGRAM = {"darwin": "osascript", "win32": "powershell"}.get(sys.platform, "notify-send")


def notification(title: str, text: str) -> tuple[list[str], dict[str, str]]:
    """Returns the command that shows a notification, and the environment variables that the command needs."""
    title, text = (part.replace("\0", "")[:300] for part in (title, text or title))
    arguments = {
        "osascript": ["-e", _APPLESCRIPT, "--", title, text],
        "powershell": ["-NoProfile", "-NonInteractive", "-Command", _POWERSHELL],
        "notify-send": [f"--app-name={APP_NAME}", "--", title, html.escape(text, quote=False)],
    }[PROGRAM]
    return [PROGRAM, *arguments], {"NEWS_TITLE": title, "NEWS_TEXT": text}
