"""JavaScript, in an interpreter that has no way to files, the network or other programs."""

import json
import re
import time
from datetime import date, datetime
from importlib.resources import files
from typing import TYPE_CHECKING

from tipeline.actions.script.fields import Code, Names, context_help, reserved_name
from tipeline.connectors.servers import patience
from tipeline.sdk import Context, DataError, Effect, Row, StepError, Value, action, to_json

if TYPE_CHECKING:
    import quickjs

USUAL_SECONDS = 30.0
MEMORY_BYTES = 256_000_000

_STACK_BYTES = 400_000
_LINES_BEFORE_THE_CODE = 2


@action(
    Effect.READS,
    title="Run JavaScript",
    sentence="Run JavaScript",
    result="result",
    keywords="js code script function custom",
)
@context_help
def run_script(run: Context, code: Code, context: Names = None) -> Value:
    """Runs JavaScript, and gives what it returns. It has log(), Buffer and Intl, but no modules, files or network.

    It gets 256 MB, and 30 seconds unless the step has a time limit.

    Args:
        code: The body of an async function, such as: return price * 1.19
    """
    seconds, values = patience(run, USUAL_SECONDS), to_json(context or {})
    end, known = time.monotonic() + seconds, dict[str, Value]()
    # The interpreter cannot call us while it has a time limit. A script changes nothing, so it is simply run again.
    while wanted := (outcome := _attempt(code, values, known, end)).get("wanted"):
        from tipeline.actions.script.locale_data import answer

        run.check()
        known[wanted] = answer(*json.loads(wanted))
    for line in outcome["lines"]:
        run.say(line)
    if "error" in outcome:
        run.check()
        raise _failure(outcome, seconds)
    return json.loads(outcome["result"], object_hook=_with_dates)


def _with_dates(found: Row) -> Value:
    """A Date comes back as a local time. As text in UTC, it could be written as the day before."""
    if found.keys() != {"__date"}:
        return found
    text = found["__date"]
    return datetime.fromisoformat(text).astimezone() if "T" in text else date.fromisoformat(text)


def _attempt(code: str, values: str, known: Row, end: float) -> Row:
    import quickjs

    interpreter = quickjs.Context()
    interpreter.set_max_stack_size(_STACK_BYTES)
    for name in ("prelude.js", "collation.js", "locales.js", "days.js"):
        interpreter.eval(files(__package__).joinpath(name).read_text(encoding="utf-8"))
    interpreter.set_memory_limit(MEMORY_BYTES)
    try:
        return _outcome(interpreter, code, values, to_json(known), end)
    except (quickjs.JSException, MemoryError) as error:
        return {"error": str(error).partition("\n")[0] or "out of memory", "lines": []}


def _outcome(interpreter: "quickjs.Context", code: str, values: str, known: str, end: float) -> Row:
    start, report = interpreter.get("__start"), interpreter.get("__outcome")
    interpreter.set_time_limit(max(end - time.monotonic(), 0.001))
    start(code, values, known)
    while (left := end - time.monotonic()) > 0:
        interpreter.set_time_limit(left)  # It counts anew for each job.
        if not interpreter.execute_pending_job():
            found: Row = json.loads(report())
            return found
    return {"error": "InternalError: interrupted", "lines": []}


def _failure(outcome: Row, seconds: float) -> StepError:
    said = outcome["error"]
    if said.endswith("InternalError: interrupted") or said == "InternalError: timeout":
        fix = "Look for a loop without end, or give the step a time limit of its own."
        return StepError(f"The script was stopped after {seconds:.3g} s.", fix=fix)
    if said.endswith("out of memory") or said == "null":
        return DataError(
            f"The script needs more than the limit of {MEMORY_BYTES // 1_000_000} MB.", fix="Give it less."
        )
    line = re.search(r"at (?:anonymous \()?<input>:(\d+)", outcome.get("stack", ""))
    if line and int(line[1]) <= _LINES_BEFORE_THE_CODE:
        return reserved_name("JavaScript")
    where = f" in line {int(line[1]) - _LINES_BEFORE_THE_CODE}" if line else ""
    return DataError(f"The script failed{where}: {said}", fix="Correct the script, or the values that it is given.")
