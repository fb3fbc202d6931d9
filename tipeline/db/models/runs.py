"""Models of a run's history. All clear text in them has been redacted."""

from peewee import BlobField, BooleanField, FloatField, ForeignKeyField, IntegerField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.times import now
from tipeline.workflow.identifiers import new_identifier

ROW_SPAN = 1 << 32
"""A run's steps, blocks and actions have the ids from `pipeline.id * ROW_SPAN` on, in the order in which they began.

So the run's process needs no round trip for an id, and the rows of one run, or of one block, lie side by side.
"""


class RunRecord(Record):
    identifier = TextField(default=new_identifier)
    task = ForeignKeyField(WorkflowRecord, null=True)
    status = TextField()
    """Only `features.runs.lifecycle` writes it."""
    state = TextField(null=True)
    """Calculated: `status`, with completed as success or partial, and failed as failed or interrupted."""
    started_at = time_field(default=now)
    finished_at = time_field(null=True)
    noticed_at = time_field(null=True)
    """When the run was found to be interrupted. Its `finished_at` is the time of its last recorded step."""
    run_id = TextField()
    flow_name = TextField()
    origin = TextField()
    """The workflow's identifier, or the path of its file."""
    worker_id = TextField()
    tipeline_version = TextField(null=True)
    trigger = TextField()
    started_by = TextField(null=True)
    scheduled_for = time_field(null=True)
    day = TextField(null=True)
    """`_run.today`, as YYYY-MM-DD, where it is not simply the day on which the run started."""
    preview = BooleanField(default=False)
    attempt = IntegerField(default=1)
    interrupted = BooleanField(default=False)
    items_total = IntegerField(null=True)
    items_done = IntegerField(null=True)
    items_failed = IntegerField(null=True)
    step_count = IntegerField(default=0)
    failed_step_count = IntegerField(default=0)
    skipped_step_count = IntegerField(default=0)
    failure_count = IntegerField(default=0)
    warning_count = IntegerField(default=0)
    duration_seconds = FloatField(null=True)
    minutes_saved = FloatField(default=0)
    current_step = TextField(null=True)
    failure_id = IntegerField(null=True)
    """The failure that stopped the latest attempt."""
    retry_of_id = IntegerField(null=True)
    parent_id = IntegerField(null=True)
    cancel_requested = IntegerField(default=0)
    """1 asks the run to stop and run Finally; 2 ends it at once."""
    undone_at = time_field(null=True)
    dismissed_at = time_field(null=True)
    live_log = TextField(null=True)
    log_path = TextField(null=True)
    """The path of the final log. This path and `live_log` are relative to the home."""
    question = JSONField(null=True)
    metadata = JSONField(default=dict)
    report_md = TextField(null=True)
    source = JSONField(null=True)
    outputs = BlobField(null=True)
    """The run's outputs. They are encrypted, because only secrets are masked in them."""
    raw_log = TextField(null=True)

    class Meta:
        table_name = "pipeline"


class StepRecord(Record):
    """A step of the workflow, once for each way by which the run reached it."""

    pipeline = ForeignKeyField(RunRecord)
    identifier = TextField()
    name = TextField()
    action = TextField()
    path = TextField()
    subflow = TextField(null=True)
    line = IntegerField(null=True)
    section = TextField()
    number = TextField(default="")
    origin = TextField(default="")
    runs = IntegerField(default=0)
    seconds = FloatField(default=0)
    """The total duration of the step's successful executions, which `runs` counts. Filled in when the run ends."""

    class Meta:
        table_name = "pipeline_step"


class BlockRecord(Record):
    pipeline = ForeignKeyField(RunRecord)
    parent_block_id = IntegerField(null=True)
    parent_action_position = IntegerField(null=True)
    iteration = IntegerField(null=True)
    metadata = JSONField(null=True)
    """`value`: a preview of a failed item. `reason`: why an item was skipped."""
    action_id = IntegerField(null=True)
    kind = TextField()
    """steps, on_error or finally (of the run or of a sub-workflow); item, pass, branch or fallback."""
    status = TextField()
    """running, done, failed, skipped or canceled."""
    loop_item = TextField(null=True)
    loop_index = IntegerField(null=True)
    loop_of = IntegerField(null=True)
    """`loop_index` and `loop_of` give the position in the nearest labelled loop, or else in the nearest loop."""
    started_at = time_field()
    finished_at = time_field(null=True)
    end_tick = IntegerField(null=True)

    class Meta:
        table_name = "pipeline_block"


class StepRunRecord(Record):
    pipeline = ForeignKeyField(RunRecord)
    block = ForeignKeyField(BlockRecord)
    position = IntegerField()
    identifier = TextField()
    status = TextField()
    """A skipped step is completed, with a `skipped_reason`."""
    result = TextField(null=True)
    error = TextField(null=True)
    started_at = time_field()
    finished_at = time_field(null=True)
    step = ForeignKeyField(StepRecord)
    seq = IntegerField(null=True)
    duration_seconds = FloatField(null=True)
    size = IntegerField(null=True)
    """How long the result was, if it is a list: `result` is only a preview."""
    retries = IntegerField(default=0)
    skipped_reason = TextField(null=True)
    note = TextField(null=True)
    """cached, earlier (taken over from the run that this one retries), or what a reading step has left out."""
    warnings = JSONField(null=True)
    end_tick = IntegerField(null=True)

    class Meta:
        table_name = "pipeline_action"


class VariableRecord(Record):
    pipeline = ForeignKeyField(RunRecord)
    name = TextField()
    value = TextField(null=True)
    type = TextField()
    scope = TextField()

    class Meta:
        table_name = "pipeline_variable"


class FailureRecord(Record):
    execution_id = TextField()
    step_result_id = IntegerField(null=True)
    failed_at = time_field(default=now)
    flow_name = TextField()
    worker_id = TextField()
    step_name = TextField(null=True)
    action = TextField(null=True)
    error_type = TextField(null=True)
    handled = TextField(null=True)
    message = TextField()
    details = JSONField()
    """A `runs.schemas.FailureDetails`."""

    class Meta:
        table_name = "failures"
