from contextlib import closing

import pytest

TIMES = "created_at updated_at"
DOCUMENT = f"id identifier name description author version metadata source project_id {TIMES}"
LINK = f"hub_id hub_version hub_status auto_update hub_user last_synced_at {TIMES}"

PUBLISHED = {
    "task": f"{DOCUMENT} platform",
    "app": DOCUMENT,
    "pipeline": "id identifier task_id status metadata source started_at finished_at",
    "pipeline_block": "id pipeline_id parent_block_id parent_action_position iteration metadata",
    "pipeline_action": "id pipeline_id block_id position identifier status result error started_at finished_at",
    "pipeline_variable": "id pipeline_id name value type scope",
    "global_variable": f"id identifier name description metadata type value secret readonly created_by {TIMES}",
    "schedule": f"id identifier task_id cron every_seconds run_at enabled variables last_run_at {TIMES}",
    "connections": f"id name host token {TIMES}",
    "settings": "key value",
    "project": f"id identifier name description color {TIMES}",
    "tag": "id label created_at",
    "task_tag": "task_id tag_id",
    "hub": f"id name type target enabled last_checked_at {TIMES}",
    "task_hub_link": f"task_id hub_task_identifier {LINK}",
    "app_hub_link": f"app_id hub_app_identifier {LINK}",
    "plugin_hub_link": f"plugin_id hub_plugin_identifier {LINK}",
    "plugin": f"id identifier group name description author version image enabled path status {TIMES}",
    "agent_run": "id correlation_id prompt answer status task_identifier task_name pipeline_identifier error "
    "created_at finished_at",
    "cache_entries": "key kind owner label value size_bytes ttl_seconds hits source_pipeline created_at last_hit_at",
}


@pytest.fixture
def columns(services):
    with closing(services.store.connect()) as connection:
        yield lambda table: {name for (name,) in connection.execute("SELECT name FROM pragma_table_xinfo(?)", (table,))}


def test_every_published_table_has_its_columns(columns):
    missing = {table: set(names.split()) - columns(table) for table, names in PUBLISHED.items()}
    assert {table: names for table, names in missing.items() if names} == {}


def test_every_model_matches_its_table(columns):
    from tipeline.db.models import apps, assignments, assistant, hubs, journal, machines, runs, schedules, workflows
    from tipeline.db.models.base import Record

    modules = (apps, assignments, assistant, hubs, journal, machines, runs, schedules, workflows)
    found = {model for module in modules for model in vars(module).values() if isinstance(model, type)}
    models = [model for model in found if issubclass(model, Record) and not model.__subclasses__()]
    assert len(models) > 15
    for model in models:
        assert set(model._meta.columns) <= columns(model._meta.table_name), model
