"""Models of hubs, of what was installed from them and what it may do, and of plugins."""

from peewee import BlobField, BooleanField, ForeignKeyField, JSONField, TextField

from tipeline.db.models.apps import App
from tipeline.db.models.base import Record, time_field
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.times import now


class Hub(Record):
    name = TextField()
    type = TextField()
    target = TextField()
    enabled = BooleanField(default=True)
    last_checked_at = time_field(null=True)
    created_at = time_field(default=now)
    updated_at = time_field(default=now)
    sealed_token = BlobField(null=True)
    managed = BooleanField(default=False)
    """Whether the machine's policy lists this hub."""
    problem = TextField(null=True)
    catalog_digest = TextField(null=True)
    policy_path = TextField(null=True)
    """The path of the policy that made the hub `managed`. Version 0.1.0 did not record the path."""


class HubItem(Record):
    """An entry of the last catalog that could be read. A hub's entries are stored in order of name."""

    hub = ForeignKeyField(Hub)
    type = TextField()
    identifier = TextField()
    words = TextField()
    data = TextField()


class Plugin(Record):
    identifier = TextField()
    group = TextField()
    name = TextField()
    description = TextField(default="")
    author = TextField(default="")
    version = TextField()
    image = TextField(null=True)
    enabled = BooleanField(default=False)
    path = TextField()
    """The name of its folder in the home's plugins folder."""
    status = TextField(null=True)
    """ok, missing or error."""
    created_at = time_field(default=now)
    updated_at = time_field(default=now)
    problem = TextField(null=True)
    declarations = TextField(default="[]")
    digest = TextField(null=True)
    """The digest of the plugin's files when `declarations` were read from them."""


class HubLink(Record):
    hub_version = TextField(null=True)
    hub_status = TextField(default="ok")
    auto_update = BooleanField(default=True)
    hub_user = TextField(null=True)
    last_synced_at = time_field(null=True)
    created_at = time_field(default=now)
    updated_at = time_field(default=now)
    held = JSONField(default=list)
    """Why `hub_version` waits for a review."""
    skipped_version = TextField(null=True)
    """A version that the user has declined or rolled back."""
    problem = TextField(null=True)


class WorkflowHubLink(HubLink):
    item = ForeignKeyField(WorkflowRecord, primary_key=True, column_name="task_id", object_id_name="item_id")
    hub = ForeignKeyField(Hub)
    identifier = TextField(column_name="hub_task_identifier")

    class Meta:
        table_name = "task_hub_link"


class PluginHubLink(HubLink):
    item = ForeignKeyField(Plugin, primary_key=True, column_name="plugin_id", object_id_name="item_id")
    hub = ForeignKeyField(Hub)
    identifier = TextField(column_name="hub_plugin_identifier")


class AppHubLink(HubLink):
    item = ForeignKeyField(App, primary_key=True, column_name="app_id", object_id_name="item_id")
    hub = ForeignKeyField(Hub)
    identifier = TextField(column_name="hub_app_identifier")


class HubRelease(Record):
    """A version of an item, as downloaded from its hub. The newest is installed; older versions allow a rollback."""

    task = ForeignKeyField(WorkflowRecord, null=True)
    plugin = ForeignKeyField(Plugin, null=True)
    app = ForeignKeyField(App, null=True)
    version = TextField()
    created_at = time_field(default=now)
    state = BlobField()
    package = BlobField()


class WorkflowAccess(Record):
    """The access limits of a workflow from a hub. The limits remain when the hub is removed."""

    task = ForeignKeyField(WorkflowRecord, primary_key=True)
    accepted = JSONField(default=list)
    """The access that the user accepted with the installed version."""
    allowed = JSONField(default=list)
    """The access that the user allowed later, after a run was refused."""
    sealed_asked = BlobField(null=True)

    class Meta:
        table_name = "task_access"
