"""The catalog of actions: the built-in ones, and those of the plugins that are enabled."""

from functools import lru_cache, partial
from typing import Any

import msgspec

from tipeline.actions import BuiltIn
from tipeline.db.database import Store
from tipeline.db.hub_access import is_policys_own
from tipeline.db.models.hubs import Hub, HubRelease, Plugin, PluginHubLink
from tipeline.db.policy import read_policy
from tipeline.features.plugins.declarations import Declared, stand_in
from tipeline.sdk import Action, StepError


class WithPlugins:
    """Implements `workflow.model.Catalog` from the plugins' declarations, and imports none of their code."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._built_in = BuiltIn()

    def groups(self) -> list[str]:
        with self._store.reading():
            return [*self._built_in.groups(), *sorted(plugin.group for plugin in usable_plugins())]

    def actions(self, group: str) -> dict[str, Action]:
        if group in self._built_in.groups():
            return self._built_in.actions(group)
        with self._store.reading():
            plugin = usable_plugins().where(Plugin.group == group).first()
        return self._of_plugin(plugin) if plugin else {}

    def _of_plugin(self, plugin: Plugin) -> dict[str, Action]:
        return _stand_ins(plugin.declarations, plugin.name, "Its code runs only in a run's own process.")


class WithPluginCode(WithPlugins):
    """The catalog for a run's process, which imports a plugin when the run uses it.

    If the import fails, the plugin's steps fail.
    """

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._loaded: dict[str, dict[str, Action]] = {}

    def _of_plugin(self, plugin: Plugin) -> dict[str, Action]:
        from tipeline.features.plugins.loader import explain, load_actions

        if plugin.group not in self._loaded:
            folder = self._store.home.plugins / plugin.path
            if self._is_edited_despite_lock(plugin):
                cause = "Its files have been changed here, and your administrator has locked plugins."
                return _stand_ins(plugin.declarations, plugin.name, cause)
            try:
                self._loaded[plugin.group] = load_actions(folder, plugin.name)
            except (Exception, SystemExit) as error:  # noqa: BLE001  Whatever it raises is the plugin's fault.
                self._loaded[plugin.group] = _stand_ins(plugin.declarations, plugin.name, explain(error, folder))
        return self._loaded[plugin.group]

    def _is_edited_despite_lock(self, plugin: Plugin) -> bool:
        if "plugins" not in read_policy().lock:
            return False
        from tipeline.features.plugins.manifest import is_own_file, own_files
        from tipeline.workflow.packages import Package

        with self._store.reading():
            releases = HubRelease.select(HubRelease.package).where(HubRelease.plugin == plugin.id)
            package = msgspec.msgpack.decode(bytes(releases.order_by(-HubRelease.id).scalar()), type=Package)
        delivered = {name: content for name, content in package.files.items() if is_own_file(name)}
        return own_files(self._store.home.plugins / plugin.path) != delivered


def usable_plugins() -> Any:
    return permitted_plugins().where(Plugin.enabled, Plugin.status == "ok")


def permitted_plugins() -> Any:
    """Returns a query of the plugins that the policy permits. If plugins are locked, only its hubs' plugins count."""
    if "plugins" in read_policy().lock:
        return Plugin.select().join(PluginHubLink).join(Hub).where(is_policys_own())
    return Plugin.select()


@lru_cache(maxsize=100)
def _stand_ins(declarations: str, plugin: str, cause: str) -> dict[str, Action]:
    message = f"The plugin “{plugin}” cannot be loaded. {cause}"
    failure = partial(StepError, message, fix="Correct the plugin, or go back to its earlier version.")
    return {d.name: stand_in(d, plugin, failure) for d in msgspec.json.decode(declarations, type=list[Declared])}
