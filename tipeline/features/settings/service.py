"""The home's settings."""

from typing import Any

from tipeline.db.database import Store
from tipeline.db.paging import Schema
from tipeline.db.settings import SETTINGS, Setting, read_setting, write_setting
from tipeline.rpc import operation


class SettingRow(Schema):
    setting: Setting
    value: Any


class Settings:
    def __init__(self, store: Store) -> None:
        self._store = store

    @operation("view")
    def list(self) -> list[SettingRow]:
        """Lists the settings that a person can change, in the order in which to show them."""
        with self._store.reading():
            return [SettingRow(setting, self.get(key)) for key, setting in SETTINGS.items() if setting.section]

    @operation("view")
    def get(self, key: str) -> Any:
        return read_setting(self._store, key)

    @operation("admin")
    def set(self, key: str, value: Any) -> Any:
        """Stores a setting, and returns the stored value. None restores the default."""
        write_setting(self._store, key, value)
        return self.get(key)
