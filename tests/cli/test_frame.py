import subprocess
import sys

import pytest

from tests.support.documents import SECRET
from tipeline import __version__
from tipeline.cli import starts_a_run_here
from tipeline.cli.commands import COMMANDS
from tipeline.db.home import Home
from tipeline.features.variables.service import Variables


def imported_by(*arguments):
    script = (
        "import sys; from tipeline.cli.commands import run; run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    )
    return set(
        subprocess.run(
            [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
        ).stderr.split()
    )


def test_help_imports_no_command_and_a_command_neither_qt_nor_rich():
    assert imported_by("--help") & {"peewee", "rich", "tipeline.cli.workflow"} == set()
    modules = imported_by("workflow", "list", "--json")
    assert "tipeline.features.workflows.service" in modules
    assert modules & {"PySide6", "rich", "liquid", "tipeline.cli.variable"} == set()


def test_the_package_runs_as_a_module():
    output = subprocess.run([sys.executable, "-m", "tipeline", "--version"], capture_output=True, text=True, check=True)
    assert output.stdout == f"Tipeline {__version__}\n"


def test_a_worker_is_started_ahead_only_for_a_run_on_this_computer():
    assert all(starts_a_run_here(line.split()) for line in ("--json task exec Report", "pipeline resume last"))
    others = ("--version", "workflow", "workflow list", "workflow run --help", "workflow run a --connection=office")
    assert not any(starts_a_run_here(line.split()) for line in others)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    outcome = cli(command, "--help")
    assert (outcome.code, outcome.out.startswith(f"Usage: tipeline {command}")) == (0, True)


@pytest.mark.parametrize("arguments", [["setings"], ["settings"], ["settings", "get"], ["settings", "list", "--nope"]])
def test_wrong_usage_is_exit_code_2(cli, arguments):
    outcome = cli(*arguments)
    assert (outcome.code, outcome.out, "Usage:" in outcome.err) == (2, "", True)


def test_a_refusal_is_exit_code_1_and_one_json_document(cli):
    outcome = cli("--json", "settings", "get", "them")
    assert (outcome.code, outcome.json) == (1, {"error": outcome.err.strip()})
    assert "Did you mean “theme”?" in outcome.err


def test_a_crash_shows_no_secret_and_a_traceback_only_when_asked(cli, monkeypatch):
    def crash(self, name, value, *_):
        raise RuntimeError(f"cannot store {value}")

    monkeypatch.setattr(Variables, "set", crash)
    quiet, verbose = (cli("variable", "set", "a", SECRET, "--secret", *more) for more in ([], ["--verbose"]))
    assert (quiet.code, "Traceback" in quiet.err, "Traceback" in verbose.err) == (1, False, True)
    assert "cannot store" in quiet.err
    assert SECRET not in quiet.err + verbose.err


def test_a_model_s_key_stays_out_of_an_error(cli, monkeypatch):
    def crash(self, name, value, **_):
        raise RuntimeError(f"cannot store {value}")

    monkeypatch.setattr(Variables, "set", crash)
    outcome = cli("assistant", "model", "openai", "--key", stdin=f"{SECRET}\n")
    assert ("cannot store" in outcome.err, SECRET in outcome.err) == (True, False)


def test_a_database_that_cannot_be_opened_is_one_message(cli):
    Home.default().create()
    Home.default().database.write_text("junk" * 100)
    outcome = cli("variable", "list")
    assert (outcome.code, outcome.err.count("\n"), "is damaged" in outcome.err) == (1, 1, True)


def test_stored_text_cannot_steer_the_terminal(cli):
    cli("variable", "set", "a", "\x1b[2J[bold]x")
    assert "\ufffd[2J[bold]x" in cli("variable", "list").out
