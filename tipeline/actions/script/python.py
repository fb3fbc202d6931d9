"""Python, in a process of its own, with all the rights of the user."""

import sys
from keyword import iskeyword
from pathlib import Path

from tipeline.actions.script.fields import Code, Names, context_help, reserved_name
from tipeline.connectors.servers import last_lines, program_seconds
from tipeline.sdk import Context, DataError, Effect, StepError, Value, action, from_json, to_json

_MOST_LINES = 1000


@action(Effect.EXTERNAL, title="Run Python", sentence="Run Python", result="result", keywords="py code script custom")
@context_help
def run_python(run: Context, code: Code, context: Names = None) -> Value:
    """Runs Python, and gives what it returns. It can do all that you can, so a preview leaves it out.

    Args:
        code: The body of a function, such as: return sum(row["Amount"] for row in rows)
    """
    if any(map(iskeyword, context or ())):
        raise reserved_name("Python")
    answer = run.files.scratch() / "answer.json"
    command = [sys.executable, "-I", "-X", "utf8", str(Path(__file__).with_name("python_runner.py")), str(answer)]
    given = to_json({"code": code, "context": context or {}})
    done = run.programs.run(command, stdin=given, seconds=program_seconds(run))
    for line in done.stdout.splitlines()[:_MOST_LINES]:
        run.say(line)
    if not answer.exists():
        message = f"Python ended early, with the code {done.code}. {last_lines(done.stderr)}".strip()
        raise StepError(message, fix="Check how far the script got.", maybe_sent=True)
    outcome = from_json(answer.read_text(encoding="utf-8"))
    if "error" in outcome:
        where = f" in line {outcome['line']}" if outcome["line"] else ""
        fix = "Correct the script, or the values that it is given."
        raise DataError(f"The script failed{where}: {outcome['error']}", fix=fix, maybe_sent=outcome["finished"])
    return outcome["result"]
