"""The operations that a server offers, each with the least role that may call it. What is not listed is not offered."""

import inspect
from dataclasses import dataclass
from functools import cache
from typing import Any, get_type_hints

from tipeline.features.machines.tokens import Role
from tipeline.services import attribute_of, part_class

_VIEW = {
    "accounts": "list get",
    "actions": "list topics get search comparisons",
    "alerts": "list",
    "approvals": "list",
    "apps": "list get inputs outcome latest",
    "assistant": "model",
    "background": "status",
    "cache": "list",
    "done_items": "list",
    "gallery": "list",
    "hubs": "list catalog installed permissions",
    "insights": "query export views report digest overview failures slowest slowest_result workflows questions",
    "machines": "list",
    "mcp_access": "workflows",
    "overview": "count_needs needs activity workflows",
    "pipelines": "has_ended summary get list failures changes variables_to_correct safe_to_resume",
    "plugins": "list",
    "policy": "get",
    "previews": "standing",
    "projects": "list get tags",
    "retention": "usage",
    "schedules": "list get of_run upcoming slots week preview read_words read_moment zones places",
    "search": "find",
    "service": "status",
    "settings": "list get",
    "tasks": "list get inputs needs to_yaml from_yaml versions version diff compare export export_name",
    "timeline": "outline position items log strip variables result_labels is_outdated detail",
    "variables": "list get",
}
_RUN = {
    "alerts": "dismiss",
    "approvals": "decide",
    "apps": "start",
    "assistant": "explain get list cancel",
    "overview": "dismiss_alike dismiss_ended leave",
    "pipelines": "start messages cancel resume retry undo dismiss",
    "previews": "run_for_real again",
    "schedules": "run_now",
}
_ADMIN = {
    "accounts": "save remove test",
    "assistant": "ask choose confirm mark_ready set_model",
    "apps": "check create make save save_draft duplicate set_project remove install export_file",
    "cache": "clear",
    "debugger": "samples halt proceed",
    "done_items": "forget",
    "gallery": "install",
    "hubs": "add edit set_enabled remove refresh check offer install uninstall set_auto_update review update "
    "roll_back set_allowed next_version publish",
    "insights": "save_question remove_question",
    "machines": "forget",
    "mcp_access": "set_open",
    "pipelines": "resume_and_remember",
    "plugins": "rescan new enable disable remove",
    "policy": "apply",
    "projects": "create update remove",
    "retention": "apply",
    "schedules": "save set pause resume remove",
    "settings": "set",
    "tasks": "validate validate_text validate_file create save duplicate rename set_tags set_project set_folder "
    "save_draft discard_draft restore_version trash restore purge empty_trash install reload export_file",
    "variables": "set rename remove",
    "webhooks": "new_address",
}
"""Checking a document is here because it reads the sub-workflow files that the document names."""

_TABLES: dict[Role, dict[str, str]] = {"view": _VIEW, "run": _RUN, "admin": _ADMIN}

ROLES: dict[str, Role] = {
    f"{part}.{name}": role for role, parts in _TABLES.items() for part, names in parts.items() for name in names.split()
}

UPLOADS = {"tasks.validate_file", "tasks.install", "tasks.reload", "apps.install"}
DOWNLOADS = {"tasks.export_file", "apps.export_file"}
"""Their `path` is on the caller's computer, and the file travels with the call or its answer."""

_READ_TOO = DOWNLOADS | {
    *("tasks.validate", "tasks.validate_text", "tasks.validate_file", "apps.check", "pipelines.messages"),
    *("debugger.samples", "debugger.halt", "assistant.get", "assistant.list"),
}


@dataclass(frozen=True)
class Offer:
    name: str
    signature: inspect.Signature
    types: dict[str, Any]
    """Of each parameter, and of "return"."""


@cache
def offer(name: str) -> Offer:
    part, _, method = name.partition(".")
    function = getattr(part_class(attribute_of(part)), method)
    signature = inspect.signature(function)
    return Offer(name, signature.replace(parameters=list(signature.parameters.values())[1:]), get_type_hints(function))


def allows(role: Role, name: str) -> bool:
    ranks = list(_TABLES)
    return role in ranks and name in ROLES and ranks.index(role) >= ranks.index(ROLES[name])


def only_reads(name: str) -> bool:
    """Then it does no harm to carry it out again."""
    return ROLES.get(name) == "view" or name in _READ_TOO
