"""A run's question as it goes on record: redacted, and of a bounded size."""

import json

from tipeline.engine.basics.control_flow import Paused
from tipeline.engine.state.questions import Asked
from tipeline.features.runs.schemas import RunChoice, RunQuestion
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import Row, plain
from tipeline.workflow.model import Step
from tipeline.workflow.step_edits import can_take

MOST_ROWS = 20
_MOST_PARAMS_CHARACTERS = 20_000


def recorded(paused: Paused, redactor: Redactor) -> RunQuestion:
    hide = redactor.preview
    if isinstance(paused, Asked):
        redactor.notice(paused.question.rows)  # The message may repeat what stands in a hidden column.
    lines = [hide(line) for line in paused.lines]
    message = redactor.explanation(paused.message)
    question = RunQuestion(paused.kind, message, paused.step, hide(paused.item), lines, paused.key)
    if isinstance(paused, Asked):
        step = paused.site.step
        question.rows = [hide(row) for row in paused.question.rows[:MOST_ROWS]]
        keys = {key: key if hide(key) == key else stand_in for key, stand_in in paused.stand_ins.items()}
        question.choices = [
            RunChoice(keys[choice.key], hide(choice.label), _writable(step, choice.params, redactor))
            for choice in paused.question.choices
        ]
        question.origin, question.step_id = paused.site.workflow.source.origin, step.identifier
        question.step_digest, question.topic, question.rereads = paused.step_digest, paused.topic, paused.rereads
    return question


def _writable(step: Step, params: Row, redactor: Redactor) -> Row:
    """Returns the parameters that "remember" may write into the step: none if they need redacting or cutting."""
    params = plain(params)
    small = len(json.dumps(params)) <= _MOST_PARAMS_CHARACTERS
    return params if small and can_take(step, params) and redactor.whole(params) == params else {}
