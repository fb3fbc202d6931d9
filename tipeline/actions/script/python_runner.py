"""The program that runs a user's Python. It reads {code, context}, and writes the outcome to the file it is given."""

import ast
import json
import sys
import textwrap
import traceback
from datetime import date, time
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any

_NAME = "<script>"


def _function(code: str, names: list[str]) -> Any:
    """Grafted, not indented, so that line numbers and texts of several lines stay as they were written."""
    module = ast.parse(f"def script({', '.join(names)}): pass")
    definition = module.body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.body = ast.parse(textwrap.dedent(code), _NAME).body or definition.body
    namespace: dict[str, Any] = {"__name__": "__main__"}
    exec(compile(module, _NAME, "exec"), namespace)
    return namespace["script"]


def _plain(value: object) -> object:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        if value.is_finite() and value == value.to_integral_value():
            return int(value)
        return float(value)
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, set | frozenset | range):
        return list(value)
    raise TypeError(f"a workflow cannot use a result of the type {type(value).__name__}")


def _outcome(code: str, context: dict[str, Any]) -> str:
    finished = False
    try:
        try:
            result = _function(code, list(context))(**context)
        except SystemExit as ending:
            if ending.code:
                raise
            result = None
        finished = True
        return json.dumps({"result": result}, default=_plain, allow_nan=False)
    except (Exception, SystemExit) as error:  # noqa: BLE001  Whatever it is, the step reports it.
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == _NAME]
        line, said = (error.lineno, error.msg) if isinstance(error, SyntaxError) else (lines and lines[-1], error)
        return json.dumps({"error": f"{type(error).__name__}: {said}", "line": line, "finished": finished})


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(_outcome(**json.load(sys.stdin)), encoding="utf-8")
