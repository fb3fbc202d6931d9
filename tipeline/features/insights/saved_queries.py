"""Queries that have a name: the user's own, and examples to start from."""

from peewee import TextField

from tipeline.db.models.base import Record
from tipeline.db.paging import Schema


class SavedQuestion(Record):
    name = TextField(primary_key=True)
    sql = TextField()


class NamedQuery(Schema):
    name: str
    sql: str
    saved: bool = False


EXAMPLES = (
    NamedQuery(
        "What failed in the last 24 hours?",
        "SELECT failed_at, flow_name, step_name, loop_item, message, execution_id\n"
        "FROM v_failures\nWHERE failed_at >= datetime('now', '-1 day')\nORDER BY failed_at DESC",
    ),
    NamedQuery(
        "Which items keep failing?",
        "SELECT flow_name, loop_item, count(*) AS failures, max(failed_at) AS last_failed_at, message, execution_id\n"
        "FROM v_failures\nWHERE loop_item IS NOT NULL\nGROUP BY flow_name, loop_item\nORDER BY failures DESC",
    ),
    NamedQuery(
        "How many items were done each month?",
        "SELECT strftime('%Y-%m', started_at, 'localtime') AS month, flow_name, sum(items_done) AS items\n"
        "FROM v_runs\nWHERE items_done > 0\nGROUP BY month, flow_name\nORDER BY month DESC, items DESC",
    ),
    NamedQuery(
        "Which runs took longest this week?",
        "SELECT started_at, flow_name, status, duration_seconds, execution_id\n"
        "FROM v_runs\nWHERE started_at >= datetime('now', '-7 days')\nORDER BY duration_seconds DESC\nLIMIT 20",
    ),
    NamedQuery(
        "Which workflows have gone quiet?",
        "SELECT flow_name, last_run_at, last_status\nFROM v_flows\nORDER BY last_run_at",
    ),
)
