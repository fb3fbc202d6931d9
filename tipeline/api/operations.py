"""The services whose operations a server offers."""

from tipeline.features.admin.policy import Policy
from tipeline.features.admin.system_service import SystemService
from tipeline.features.alerts.service import AlertService
from tipeline.features.apps.service import Apps
from tipeline.features.assistant.mcp_access import McpAccess
from tipeline.features.assistant.service import Assistant
from tipeline.features.background.service import Background
from tipeline.features.home.overview import Overview
from tipeline.features.home.search import Search
from tipeline.features.hubs.service import Hubs
from tipeline.features.insights.service import Insights
from tipeline.features.machines.service import Machines
from tipeline.features.plugins.service import Plugins
from tipeline.features.runs.approvals import Approvals
from tipeline.features.runs.cache import Cache
from tipeline.features.runs.debugger import Debugger
from tipeline.features.runs.details import RunDetails
from tipeline.features.runs.done_items import DoneItems
from tipeline.features.runs.previews import Previews
from tipeline.features.runs.retention import Retention
from tipeline.features.runs.service import Runs
from tipeline.features.schedules.service import Schedules
from tipeline.features.schedules.webhooks import Webhooks
from tipeline.features.settings.service import Settings
from tipeline.features.variables.accounts import MailAccounts
from tipeline.features.variables.service import Variables
from tipeline.features.workflows.actions import Actions
from tipeline.features.workflows.gallery import Gallery
from tipeline.features.workflows.projects import Projects
from tipeline.features.workflows.service import Workflows
from tipeline.rpc import operations_of

_SERVICES: dict[str, type] = {
    "accounts": MailAccounts,
    "actions": Actions,
    "alerts": AlertService,
    "approvals": Approvals,
    "apps": Apps,
    "assistant": Assistant,
    "background": Background,
    "cache": Cache,
    "debugger": Debugger,
    "done_items": DoneItems,
    "gallery": Gallery,
    "hubs": Hubs,
    "insights": Insights,
    "machines": Machines,
    "mcp_access": McpAccess,
    "overview": Overview,
    "plugins": Plugins,
    "policy": Policy,
    "previews": Previews,
    "projects": Projects,
    "retention": Retention,
    "run_details": RunDetails,
    "runs": Runs,
    "schedules": Schedules,
    "search": Search,
    "settings": Settings,
    "system_service": SystemService,
    "variables": Variables,
    "webhooks": Webhooks,
    "workflows": Workflows,
}
"""The service classes, by their attribute names in `Services`."""
_WIRE_NAMES = {"runs": "pipelines", "workflows": "tasks", "run_details": "timeline", "system_service": "service"}
"""The services that have a different name in the documented protocol."""
_ATTRIBUTES = {wire: attribute for attribute, wire in _WIRE_NAMES.items()}


def wire_name(service: str) -> str:
    return _WIRE_NAMES.get(service, service)


def attribute_of(operation: str) -> str:
    """Returns an operation's attribute path in `Services`: "runs.get" for "pipelines.get"."""
    service, _, method = operation.partition(".")
    return f"{_ATTRIBUTES.get(service, service)}.{method}"


def is_repeatable(operation: str) -> bool:
    return operation in OPERATIONS and OPERATIONS[operation].repeatable


OPERATIONS = operations_of({wire_name(service): kind for service, kind in _SERVICES.items()})
