import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.hubs import install, run, update, workflow, write_plugin
from tipeline.core.requests import ResumeRequest, RunRequest
from tipeline.hubs.packages import zipped
from tipeline.hubs.plugins.loading import load_actions
from tipeline.sdk import DataError
from tipeline.workflow.problems import Refusal
from tipeline.workflow.yaml_text import parse_yaml

ROOT = Path(__file__).parents[2]
SAID = "- {name: said, type: string, output: true}"


def using(core, action, name="Report", more=""):
    text = workflow(f"- {{group: acme, name: {action}, destination: said, {more}}}", name=name, variables=SAID)
    core.tasks.create(parse_yaml(text, name)[0])


def test_no_code_runs_until_a_plugin_is_enabled_and_then_only_in_other_processes(core, tmp_path, real_workers):
    trace = tmp_path / "trace"
    top = f"import os\nopen({str(trace)!r}, 'a').write(f'{{os.getpid()}} ')\nprint('noise')"
    write_plugin(
        core.home.plugins / "acme", top=top, shout="return text.upper()", crash="os._exit(9)", hang="while 1: 0"
    )
    (row,) = core.plugins.rescan()
    assert (row.enabled, row.status, trace.exists(), "acme" in core.catalog.groups()) == (False, "ok", False, False)
    assert core.plugins.enable("acme").actions == ["shout", "crash", "hang"]
    assert [parameter.name for parameter in core.actions.get("acme.shout").parameters] == ["text"]
    using(core, "crash", "Crash")
    using(core, "hang", "Hang", "timeout: 0.1")
    using(core, "shout", more="params: {text: hi}")
    assert run(core, "Crash").status in ("failed", "interrupted")
    assert "took longer" in run(core, "Hang").failures[0].message
    assert run(core).outputs == {"said": "HI"}
    assert str(os.getpid()) not in trace.read_text().split()


def test_a_dropped_action_is_named_first_and_going_back_works_offline(core, shelf, tmp_path):
    source = write_plugin(tmp_path / "acme", shout="return 'one'", whisper="return 'psst'")
    core.hubs.publish("Office", str(source))
    assert install(core, "acme", "plugin").disabled_plugins == ["acme"]
    core.plugins.enable("acme")
    using(core, "whisper")

    write_plugin(source, "1.0.1", top="import nothing_of_the_kind", shout="return 1", whisper="return 1")
    core.hubs.publish("Office", str(source))
    assert "No module named 'nothing_of_the_kind' (actions.py, line 2)" in core.hubs.check().waiting[0].problem
    assert run(core).outputs == {"said": "psst"}

    core.hubs.publish("Office", str(write_plugin(source, "1.1.0", shout="return 'two'")))
    assert core.hubs.check().waiting[0].held == ["It drops acme.whisper, which is used by “Report”."]
    assert core.hubs.review("acme").affected == ["Report"]
    update(core, "acme")
    with pytest.raises(Refusal, match="has no such action"):
        run(core)

    shutil.rmtree(shelf.folder)
    assert core.hubs.roll_back("acme").item.version == "1.0.0"
    assert run(core).outputs == {"said": "psst"}

    shutil.rmtree(core.home.plugins / "acme")
    assert [(row.status, row.hub) for row in core.plugins.rescan()] == [("missing", "Office")]
    document = core.tasks.get("Report").document | {"description": "Edited"}
    assert core.tasks.save("Report", document).document["pipeline"]["actions"][0]["name"] == "whisper"


def test_a_run_is_not_resumed_without_the_steps_of_a_plugin_that_has_gone(core):
    folder = write_plugin(core.home.plugins / "acme", leave="raise SystemExit(3)")
    core.plugins.enable("acme")
    using(core, "leave")
    failed = run(core)
    assert "tried to end the program" in failed.failures[0].message
    (folder / "actions.py").write_text("1 / 0")
    assert "cannot be loaded. ZeroDivisionError" in run(core).failures[0].message
    waiting = core.pipelines.create(RunRequest(task="Report")).identifier
    core.plugins.disable("acme")
    with pytest.raises(Refusal, match="needs the plugin “acme”"):
        core.pipelines.resume(failed.identifier, ResumeRequest())
    core.pipelines.launch(waiting)
    assert "needs the plugin “acme”" in core.pipelines.wait(waiting, 60).failures[0].message


def test_a_workflow_brings_its_plugin_disabled_or_else_nothing(core, shelf, tmp_path):
    core.hubs.publish("Office", str(write_plugin(tmp_path / "acme", shout="return 1")))
    (tmp_path / "r.yaml").write_text(workflow("- {group: acme, name: shout, source: plugin}"))
    core.hubs.publish("Office", str(tmp_path / "r.yaml"))
    archive = shelf.folder / "plugins" / "acme-1.0.0.zip"
    archive.write_bytes((whole := archive.read_bytes()) + b"!")
    with pytest.raises(Refusal, match="“Acme” does not match its checksum"):
        install(core)
    assert (core.tasks.list().rows, core.plugins.rescan()) == ([], [])
    archive.write_bytes(whole)
    assert core.hubs.offer("Office", "task", "report").access[0].unlimited
    assert install(core).disabled_plugins == ["acme"]


def test_libraries_go_into_the_plugins_own_folder_when_it_is_enabled(core):
    folder = core.home.plugins / "acme"
    write_plugin(folder, manifest="dependencies: [tinylib>=1]", top="import tinylib", ask="return tinylib.ANSWER")
    (folder / "wheels").mkdir()
    info = {"METADATA": "Metadata-Version: 2.1\nName: tinylib\nVersion: 1", "WHEEL": "Wheel-Version: 1.0", "RECORD": ""}
    files = {f"tinylib-1.dist-info/{name}": text.encode() for name, text in info.items()}
    (folder / "wheels/tinylib-1-py3-none-any.whl").write_bytes(zipped(files | {"tinylib.py": b"ANSWER = 'yes'"}))
    core.plugins.rescan()
    assert not (folder / ".libraries").exists()
    assert core.plugins.enable("acme").actions == ["ask"]
    assert (folder / ".libraries/tinylib.py").is_file()


def test_folders_that_are_no_plugin_are_listed_with_the_reason(core):
    plugins = core.home.plugins
    (plugins / "old").mkdir()
    (plugins / "old/index.js").touch()
    write_plugin(plugins / "acme")
    write_plugin(plugins / "acme copy")
    write_plugin(plugins / "pip", manifest="dependencies: ['--index-url=x']")
    problems = {Path(row.path).name: row.problem for row in core.plugins.rescan()}
    assert problems["acme"] is None
    assert "already" in problems["acme copy"]
    assert "A dependency is a library's name" in problems["pip"]
    with pytest.raises(Refusal, match="“old” is a JavaScript plugin"):
        core.plugins.enable("old")
    with pytest.raises(Refusal, match="belongs to the built-in actions"):
        core.plugins.new("file")


def test_the_tutorial_can_be_followed(core, tmp_path):
    tutorial = (ROOT / "docs/admin/plugins.md").read_text("utf-8")
    blocks = dict(reversed(re.findall(r"```(python|yaml)\n(.*?)```", tutorial, re.DOTALL)))
    folder = Path(core.plugins.new("acme").path)
    with (folder / "actions.py").open("a", encoding="utf-8") as file:
        file.write(f"\n\n{blocks['python']}")
    tested = subprocess.run([sys.executable, "-m", "unittest"], cwd=folder, capture_output=True, text=True, check=True)
    assert "Ran 2 tests" in tested.stderr
    core.plugins.enable("acme")
    (tmp_path / "try.yaml").write_text(blocks["yaml"], "utf-8")
    assert run(core, core.tasks.install(str(tmp_path / "try.yaml")).identifier).outputs == {"number": "INV-2027-00042"}
    assert "INV-2027-00042" in tutorial


def test_the_manuals_question_is_asked_and_answered(core, flows):
    (example,) = re.findall(
        r"## Asking.*?```python\n(.*?)```", (ROOT / "docs/admin/plugins.md").read_text("utf-8"), re.DOTALL
    )
    imports = "from typing import Literal\nfrom tipeline.sdk import Choice, Context, Question, Table\n"
    write_plugin(core.home.plugins / "acme", top=imports + example)
    core.plugins.enable("acme")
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
