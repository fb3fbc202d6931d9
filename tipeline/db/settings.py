"""The home's settings. Each is declared once, here; the Settings page and the command line follow from that."""

import re
from contextlib import suppress
from typing import Any, Literal

from tipeline import sdk
from tipeline.db.database import Store
from tipeline.db.models.workflows import SettingRecord
from tipeline.db.paging import Schema
from tipeline.db.policy import read_policy
from tipeline.sdk import DataError, choices_hint
from tipeline.workflow.problems import UserError


class Setting(Schema):
    key: str
    type: Literal["text", "integer", "boolean", "choice", "list"]
    default: Any
    label: str
    help: str
    section: str
    """The section of the Settings page. Empty for an internal setting that the page does not show."""
    choices: list[str] = []
    minimum: int = 0
    maximum: int = 1_000_000
    pattern: str = ""
    """A regular expression that a text value must match. `help` describes the format in words."""


# fmt: off
SETTINGS = {setting.key: setting for setting in (
    Setting("theme", "choice", "system", "Theme", "Light, dark, or the same as the system.", "General",
            choices=["system", "light", "dark"]),
    Setting("notifications", "boolean", True, "Notifications", "Tell me when a run fails or needs me.", "General"),
    Setting("region", "text", "", "Region of text files",
            "The two letters of the country that old-style text files come from, such as de or pl. "
            "Empty for this computer's.", "General", pattern="([A-Za-z]{2})?"),
    Setting("maxRuns", "integer", 4, "Runs at the same time", "Further runs wait for their turn.", "Runs",
            minimum=1, maximum=64),
    Setting("cacheSizeMb", "integer", 200, "Cache size (MB)", "Beyond it, the least used results go.", "Runs"),
    Setting("keptFileMb", "integer", 200, "Largest file kept for undo (MB)",
            "A change to a larger file cannot be undone.", "Runs"),
    Setting("historyDays", "integer", 90, "Keep runs for (days)", "Older runs are removed with their logs.", "History",
            minimum=1, maximum=36_500),
    Setting("historySizeMb", "integer", 2000, "History size (MB)", "Beyond it, the oldest runs are removed.", "History",
            minimum=1),
    Setting("redact", "list", [], "Fields to hide",
            "Columns and variables whose values never appear in run records, such as salary or iban.", "Privacy"),
    Setting("redactContacts", "boolean", True, "Hide contact details",
            "Keep e-mail addresses and phone numbers out of run records.", "Privacy"),
    Setting("reportAccount", "text", "", "Mail me reports with the account",
            "The name of a mail account, from the Variables page. Without one, nothing is mailed.", "Mail"),
    Setting("reportTo", "text", "", "Reports go to", "Mail addresses. Without any, the account's own.", "Mail"),
    Setting("mailFailures", "boolean", True, "Mail what needs me",
            "Alerts, and runs that started on their own and fail or wait. At most one mail in 15 minutes.", "Mail"),
    Setting("digestAt", "text", "07:00", "Mail the digest at", "What ran since the last one. Empty for none.", "Mail"),
    Setting("failuresMailedUntil", "text", "", "Failures mailed", "Up to when.", ""),
    Setting("mattersMailed", "list", [], "Alerts and questions mailed", "The open ones that were.", ""),
    Setting("digestMailedAt", "text", "", "Digest mailed", "When the last one was.", ""),
    Setting("microsoftClientId", "text", "", "Microsoft client id",
            "Of the app that your administrator registered for Microsoft 365 mail.", "Mail"),
    Setting("microsoftTenant", "text", "", "Microsoft tenant",
            "Needed if the app is for one organization only.", "Mail"),
    Setting("googleClientId", "text", "", "Google client id",
            "Of the desktop app that your administrator registered for Gmail.", "Mail"),
    Setting("googleClientSecret", "text", "", "Google client secret",
            "It comes with the client id. For a desktop app it is not confidential.", "Mail"),
    Setting("temporalAddress", "text", "", "Temporal server",
            "HOST:PORT. With one, installed workflows run on the workers instead of this computer.", "Workers"),
    Setting("workerSilenceSeconds", "integer", 30, "Give up on a silent worker after (seconds)",
            "Its runs then go on elsewhere.", "Workers", minimum=3, maximum=3600),
    Setting("aiSeconds", "integer", 120, "Wait for a model (seconds)",
            "For each of its replies. The model itself is chosen on the Assistant page.", "Assistant",
            minimum=1, maximum=3600),
    Setting("aiProvider", "choice", "none", "Model provider", "Who runs the language model.", "",
            choices=["none", "ollama", "llama.cpp", "openai", "anthropic", "deepseek", "other"]),
    Setting("aiUrl", "text", "", "Model server", "Its address, unless that is the provider's usual one.", ""),
    Setting("aiModel", "text", "", "Model", "Its name.", ""),
    Setting("windowGeometry", "text", "", "Window", "Its size and place.", ""),
    Setting("leftAt", "text", "", "Last visit", "When the window was last closed.", ""),
)}
# fmt: on


def find_setting(key: str) -> Setting:
    if key not in SETTINGS:
        raise UserError(f"There is no setting “{key}”. {choices_hint(key, SETTINGS, most=40)}")
    return SETTINGS[key]


def read_setting(store: Store, key: str) -> Any:
    setting = find_setting(key)
    if key in (fixed := read_policy().settings):
        with suppress(DataError):  # Applying the policy reports it.
            return accepted(setting, fixed[key])
    with store.reading():
        row = SettingRecord.get_or_none(SettingRecord.key == key)
    return sdk.plain(setting.default) if row is None else sdk.from_json(row.value)


def write_setting(store: Store, key: str, value: Any) -> None:
    """Stores a setting. The value may also be text as a user typed it. None restores the default."""
    setting = find_setting(key)
    if key in (policy := read_policy()).settings:
        raise UserError(f"{setting.label}: Your administrator has set this for the computer ({policy.path}).")
    with store.writing():
        if value is None:
            SettingRecord.delete().where(SettingRecord.key == key).execute()
            return
        try:
            SettingRecord.replace(key=key, value=sdk.to_json(accepted(setting, value))).execute()
        except DataError as error:
            raise UserError(f"{setting.label}: {error.message}") from error


def accepted(setting: Setting, value: Any) -> Any:
    if setting.type == "boolean":
        return sdk.to_boolean(value)
    if setting.type == "list":
        return to_names(value)
    if setting.type == "integer":
        if not setting.minimum <= (number := sdk.to_integer(value)) <= setting.maximum:
            raise DataError(f"Give a number from {setting.minimum:,} to {setting.maximum:,}.")
        return number
    text = sdk.to_text(value)
    if setting.type == "choice" and (text := text.strip().lower()) not in setting.choices:
        raise DataError(f"“{text}” is not one of the choices. {choices_hint(text, setting.choices)}")
    if setting.pattern and not re.fullmatch(setting.pattern, text := text.strip()):
        raise DataError(f"“{text}” does not fit. {setting.help}")
    return text


def to_names(value: Any) -> list[str]:
    """A list of names, from a list, from JSON text, or from text with commas between them."""
    typed = isinstance(value, str) and not value.lstrip().startswith("[")
    names = (sdk.to_text(name).strip() for name in (value.split(",") if typed else sdk.to_list(value)))
    return list(dict.fromkeys(name for name in names if name))
