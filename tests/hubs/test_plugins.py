import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.hubs import install, run, update, workflow, write_plugin
from tipeline.features.plugins.loader import load_actions
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.sdk import DataError
from tipeline.workflow.packages import zipped
from tipeline.workflow.problems import UserError
from tipeline.workflow.yaml_text import parse_yaml

ROOT = Path(__file__).parents[2]
SAID = "- {name: said, type: string, output: true}"


def using(services, action, name="Report", more=""):
    text = workflow(f"- {{group: acme, name: {action}, destination: said, {more}}}", name=name, variables=SAID)
    services.workflows.create(parse_yaml(text, name)[0])


def test_no_code_runs_until_a_plugin_is_enabled_and_then_only_in_other_processes(services, tmp_path, real_workers):
    trace = tmp_path / "trace"
    top = f"import os\nopen({str(trace)!r}, 'a').write(f'{{os.getpid()}} ')\nprint('noise')"
    write_plugin(
        services.home.plugins / "acme", top=top, shout="return text.upper()", crash="os._exit(9)", hang="while 1: 0"
    )
    (row,) = services.plugins.rescan()
    assert (row.enabled, row.status, trace.exists(), "acme" in services.catalog.groups()) == (False, "ok", False, False)
    assert services.plugins.enable("acme").actions == ["shout", "crash", "hang"]
    assert [parameter.name for parameter in services.actions.get("acme.shout").parameters] == ["text"]
    using(services, "crash", "Crash")
    using(services, "hang", "Hang", "timeout: 0.1")
    using(services, "shout", more="params: {text: hi}")
    assert run(services, "Crash").status in ("failed", "interrupted")
    assert "took longer" in run(services, "Hang").failures[0].message
    assert run(services).outputs == {"said": "HI"}
    assert str(os.getpid()) not in trace.read_text().split()


def test_a_dropped_action_is_named_first_and_going_back_works_offline(services, shelf, tmp_path):
    source = write_plugin(tmp_path / "acme", shout="return 'one'", whisper="return 'psst'")
    services.hubs.publish("Office", str(source))
    assert install(services, "acme", "plugin").disabled_plugins == ["acme"]
    services.plugins.enable("acme")
    using(services, "whisper")

    write_plugin(source, "1.0.1", top="import nothing_of_the_kind", shout="return 1", whisper="return 1")
    services.hubs.publish("Office", str(source))
    assert "No module named 'nothing_of_the_kind' (actions.py, line 2)" in services.hubs.check().waiting[0].problem
    assert run(services).outputs == {"said": "psst"}

    services.hubs.publish("Office", str(write_plugin(source, "1.1.0", shout="return 'two'")))
    assert services.hubs.check().waiting[0].held == ["It drops acme.whisper, which is used by “Report”."]
    assert services.hubs.review("acme").affected == ["Report"]
    update(services, "acme")
    with pytest.raises(UserError, match="has no such action"):
        run(services)

    shutil.rmtree(shelf.folder)
    assert services.hubs.roll_back("acme").item.version == "1.0.0"
    assert run(services).outputs == {"said": "psst"}

    shutil.rmtree(services.home.plugins / "acme")
    assert [(row.status, row.hub) for row in services.plugins.rescan()] == [("missing", "Office")]
    document = services.workflows.get("Report").document | {"description": "Edited"}
    assert services.workflows.save("Report", document).document["pipeline"]["actions"][0]["name"] == "whisper"


def test_a_run_is_not_resumed_without_the_steps_of_a_plugin_that_has_gone(services):
    folder = write_plugin(services.home.plugins / "acme", leave="raise SystemExit(3)")
    services.plugins.enable("acme")
    using(services, "leave")
    failed = run(services)
    assert "tried to end the program" in failed.failures[0].message
    (folder / "actions.py").write_text("1 / 0")
    assert "cannot be loaded. ZeroDivisionError" in run(services).failures[0].message
    waiting = services.runs.create(RunRequest(task="Report")).identifier
    services.plugins.disable("acme")
    with pytest.raises(UserError, match="needs the plugin “acme”"):
        services.runs.resume(failed.identifier, ResumeRequest())
    services.runs.launch(waiting)
    assert "needs the plugin “acme”" in services.runs.wait(waiting, 60).failures[0].message


def test_a_workflow_brings_its_plugin_disabled_or_else_nothing(services, shelf, tmp_path):
    services.hubs.publish("Office", str(write_plugin(tmp_path / "acme", shout="return 1")))
    (tmp_path / "r.yaml").write_text(workflow("- {group: acme, name: shout, source: plugin}"))
    services.hubs.publish("Office", str(tmp_path / "r.yaml"))
    archive = shelf.folder / "plugins" / "acme-1.0.0.zip"
    archive.write_bytes((whole := archive.read_bytes()) + b"!")
    with pytest.raises(UserError, match="“Acme” does not match its checksum"):
        install(services)
    assert (services.workflows.list().rows, services.plugins.rescan()) == ([], [])
    archive.write_bytes(whole)
    assert services.hubs.offer("Office", "task", "report").access[0].unlimited
    assert install(services).disabled_plugins == ["acme"]


def test_libraries_go_into_the_plugins_own_folder_when_it_is_enabled(services):
    folder = services.home.plugins / "acme"
    write_plugin(folder, manifest="dependencies: [tinylib>=1]", top="import tinylib", ask="return tinylib.ANSWER")
    (folder / "wheels").mkdir()
    info = {"METADATA": "Metadata-Version: 2.1\nName: tinylib\nVersion: 1", "WHEEL": "Wheel-Version: 1.0", "RECORD": ""}
    files = {f"tinylib-1.dist-info/{name}": text.encode() for name, text in info.items()}
    (folder / "wheels/tinylib-1-py3-none-any.whl").write_bytes(zipped(files | {"tinylib.py": b"ANSWER = 'yes'"}))
    services.plugins.rescan()
    assert not (folder / ".libraries").exists()
    assert services.plugins.enable("acme").actions == ["ask"]
    assert (folder / ".libraries/tinylib.py").is_file()


def test_folders_that_are_no_plugin_are_listed_with_the_reason(services):
    plugins = services.home.plugins
    (plugins / "old").mkdir()
    (plugins / "old/index.js").touch()
    write_plugin(plugins / "acme")
    write_plugin(plugins / "acme copy")
    write_plugin(plugins / "pip", manifest="dependencies: ['--index-url=x']")
    problems = {Path(row.path).name: row.problem for row in services.plugins.rescan()}
    assert problems["acme"] is None
    assert "already" in problems["acme copy"]
    assert "A dependency is a library's name" in problems["pip"]
    with pytest.raises(UserError, match="“old” is a JavaScript plugin"):
        services.plugins.enable("old")
    with pytest.raises(UserError, match="belongs to the built-in actions"):
        services.plugins.new("file")


def test_the_tutorial_can_be_followed(services, tmp_path):
    tutorial = (ROOT / "docs/admin/plugins.md").read_text("utf-8")
    blocks = dict(reversed(re.findall(r"```(python|yaml)\n(.*?)```", tutorial, re.DOTALL)))
    folder = Path(services.plugins.new("acme").path)
    with (folder / "actions.py").open("a", encoding="utf-8") as file:
        file.write(f"\n\n{blocks['python']}")
    tested = subprocess.run([sys.executable, "-m", "unittest"], cwd=folder, capture_output=True, text=True, check=True)
    assert "Ran 2 tests" in tested.stderr
    services.plugins.enable("acme")
    (tmp_path / "try.yaml").write_text(blocks["yaml"], "utf-8")
    assert run(services, services.workflows.install(str(tmp_path / "try.yaml")).identifier).outputs == {
        "number": "INV-2027-00042"
    }
    assert "INV-2027-00042" in tutorial


def test_the_manuals_question_is_asked_and_answered(services, flows):
    (example,) = re.findall(
        r"## Asking.*?```python\n(.*?)```", (ROOT / "docs/admin/plugins.md").read_text("utf-8"), re.DOTALL
    )
    imports = "from typing import Literal\nfrom tipeline.sdk import Choice, Context, Question, Table\n"
    write_plugin(services.home.plugins / "acme", top=imports + example)
    services.plugins.enable("acme")
    rows = "[{Status: sent, Amount: 5}, {Status: draft, Amount: 2}]"
    adding = f"[{{group: acme, name: addUp, params: {{rows: {rows}}}, destination: sum}}]"
    paused = flows.run(adding, variables="[{name: sum, type: number, output: true}]")
    assert paused.summary.question.rows == [{"Status": "draft", "Amount": 2}]
    assert flows.resume(paused, choice="skip").outputs == {"sum": 5}


def test_the_sample_plugin_agrees_with_the_standards_examples():
    actions = load_actions(ROOT / "resources/plugins/bank", "bank")
    assert actions["checkIban"].function("iban: gb82 west 1234 5698 7654 32") == "GB82WEST12345698765432"
    assert actions["makeReference"].function("5390 0754 7034") == "RF18539007547034"
    with pytest.raises(DataError, match="typing mistake"):
        actions["checkIban"].function("GB82 WEST 1234 5698 7654 23")
