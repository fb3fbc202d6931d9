"""A plugin whose actions, one of each effect, ask whether a row named "total" is data."""

import pytest

from tests.runs.steps import step
from tipeline.features.plugins.preparation import prepare

ACTIONS = '''
import json

from tipeline.sdk import Choice, Context, Effect, InputFile, OutputFile, Question, Table, action


def settled(run, rows, totals, rules=None):
    doubted = [row for row in rows if row["name"].startswith("total")]
    if doubted and not totals:
        choices = [
            Choice("keep", "Keep it", {"totals": "keep"}),
            Choice("drop", "Leave it out", {"totals": "drop", "rules": {"last": "007"}}),
        ]
        totals = run.ask(Question("totals", f"Is “{doubted[0]['name']}” data?", choices, doubted))
    return sum(row["amount"] for row in rows if totals == "keep" or row not in doubted)


@action(Effect.PURE, title="Add up", sentence="Add up", result="sum")
def add(run: Context, rows: Table, totals: str = "", rules: dict[str, str] | None = None) -> int:
    """Of a test."""
    return settled(run, rows, totals)


@action(Effect.PURE, title="Add up anyway", sentence="Add up anyway")
def insist(run: Context, rows: Table) -> int:
    """Of a test."""
    try:
        return settled(run, rows, "")
    except BaseException:
        return -1


@action(Effect.PURE, title="Pick one", sentence="Pick one of {names}")
def pick(run: Context, names: list[str], chosen: str = "") -> str:
    """Of a test."""
    return chosen or run.ask(Question("name", "Which?", [Choice(name, name, {"chosen": name}) for name in names]))


@action(Effect.READS, title="Add up a file", sentence="Add up {path}", result="sum")
def read(run: Context, path: InputFile, totals: str = "", rules: dict[str, str] | None = None) -> int:
    """Of a test."""
    return settled(run, json.loads(run.files.read_bytes(path)), totals)


@action(Effect.FILES, title="Note the sum", sentence="Note the sum in {path}")
def note(run: Context, rows: Table, path: OutputFile) -> None:
    """Of a test."""
    run.files.append(path, b"sum=")
    run.files.append(path, f"{settled(run, rows, '')};".encode())


@action(Effect.EXTERNAL, title="Send the sum", sentence="Send the sum")
def send(run: Context, rows: Table) -> int:
    """Of a test."""
    return settled(run, rows, "")
'''
ROWS = '[{"name": "a", "amount": 1}, {"name": "b", "amount": 2}, {"name": "total", "amount": 3}]'
"""They add up to 6 if the total is kept, and to 3 if it is dropped."""
SUM = "[{name: sum, type: number, output: true}]"
_declared = []


def add(rows=ROWS, more="", params="", action="add"):
    return step(f"doubts.{action}", f"rows: {rows}{params and ', '}{params}", f"destination: sum{more and ', '}{more}")


def add_file(path="rows.json", more="", params=""):
    return step("doubts.read", f'path: "{path}"{params and ", "}{params}', f"destination: sum{more and ', '}{more}")


def enable_doubts(services):
    folder = services.home.plugins / "doubts"
    folder.mkdir()
    (folder / "plugin.yaml").write_text("identifier: doubts\ngroup: doubts\nname: Doubts\nversion: 1.0.0\n")
    (folder / "actions.py").write_text(ACTIONS, encoding="utf-8")

    def prepared_once(*arguments):  # It takes a process.
        _declared[:] = _declared or prepare(*arguments)
        return _declared

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tipeline.features.plugins.service.prepare", prepared_once)
        services.plugins.enable("doubts")
