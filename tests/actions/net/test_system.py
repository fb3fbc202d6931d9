import json
import subprocess
import sys

import pytest

from tests.support.limits import refusal_under_cap
from tests.support.processes import is_gone
from tests.support.runs import until
from tipeline.connectors.programs import ProgramRunner
from tipeline.sdk import StepError

AWKWARD = ["a b", "$(touch made)", "; touch made", "'\"", "*", ""]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


@pytest.fixture
def python(act):
    return lambda code, *args, **params: act(
        "system.runApplication", command=sys.executable, args=["-Sc", code, *args], **params
    )


def test_arguments_arrive_as_they_are_with_or_without_the_shell(act, python, tmp_path):
    assert json.loads(python(ECHO, *AWKWARD)) == AWKWARD
    line = f"true | {sys.executable} -Sc '{ECHO}'"
    assert json.loads(act("system.runApplication", command=line, args=AWKWARD, options={"shell": True})) == AWKWARD
    assert not (tmp_path / "made").exists()


def test_a_command_alone_is_split_into_words_and_no_shell_sees_it(act, tmp_path):
    assert act("system.runApplication", command='echo "a  b" #1 | cat > made $HOME') == "a  b #1 | cat > made $HOME"
    (tool := tmp_path / "my tool").write_text("#!/bin/sh\necho ran")
    tool.chmod(0o755)
    assert act("system.runApplication", command="./my tool") == act("system.runApplication", command=str(tool)) == "ran"


def test_a_program_gets_its_input_environment_and_folder(python, tmp_path):
    (tmp_path / "sub").mkdir()
    code = "import os; print(input(), os.environ['X'], os.path.basename(os.getcwd()))"
    assert python(code, input="Grüße", env={"X": 5}, options={"cwd": "sub"}) == "Grüße 5 sub"


def test_an_exit_code_fails_the_step_unless_it_is_listed(python):
    code = "import sys; print('out'); print('no such order', file=sys.stderr); sys.exit(3)"
    with pytest.raises(StepError, match=r"code 3. no such order") as caught:
        python(code)
    assert not caught.value.maybe_sent
    assert python(code, okCodes=[0, 3]) == "out"


def test_a_program_that_is_killed_may_have_done_its_work(python):
    with pytest.raises(StepError, match="signal 9") as caught:
        python("import os; os.kill(os.getpid(), 9)")
    assert caught.value.maybe_sent


@pytest.mark.parametrize(
    ("command", "said"),
    [("no-such-tool", "not found"), ("./", "cannot be started"), ('a "b', "not closed"), (" ", "empty")],
)
def test_what_cannot_be_started_is_named(act, command, said):
    with pytest.raises(StepError, match=said):
        act("system.runApplication", command=command)


def test_a_program_out_of_time_is_ended_with_what_it_started(tmp_path):
    child = tmp_path / "child"
    programs = ProgramRunner(tmp_path, lambda: until(lambda: child.exists() and child.read_text()))
    with pytest.raises(StepError, match="was stopped") as caught:
        programs.run(["sleep 600 & echo $! > child; wait"], shell=True, seconds=0)
    assert caught.value.maybe_sent
    until(lambda: is_gone(int(child.read_text())))


def test_endless_output_is_cut_off_in_little_memory(tmp_path):
    assert "limit of 100 MB" in refusal_under_cap(tmp_path, "system.runApplication", command="yes")


def test_what_a_program_leaves_running_does_not_hold_up_the_step_and_can_be_ended(act):
    pid = int(act("system.runApplication", command="sleep 600 & echo $!", options={"shell": True}))
    assert act("system.terminateProcess", pid=pid)
    until(lambda: is_gone(pid))


def test_a_process_is_sent_the_signal_asked_for(act):
    with subprocess.Popen(["sleep", "600"]) as process:
        act("system.terminateProcess", pid=process.pid, signal="SIGKILL")
    assert process.returncode == -9


def test_the_environment_reaches_later_steps_and_programs(act, python, monkeypatch):
    monkeypatch.setenv("BRANCH", "old")
    act("system.setEnvVariable", key="BRANCH", value="Nord")
    assert act("system.getEnvVariable", key="BRANCH") == python("import os; print(os.environ['BRANCH'])") == "Nord"
    act("system.deleteEnvVariable", key="BRANCH")
    assert act("system.getEnvVariable", key="BRANCH") is None


def test_a_secret_from_the_environment_stays_out_of_the_records(flows, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", "tok-55aa77")
    result = flows.run("""
        - {group: system, name: getEnvVariable, params: {key: CRM_TOKEN}, destination: found}
        - {group: system, name: message, params: {text: "It is {{ found }}"}}
    """)
    assert flows.said(result) == ["It is ****"]


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for notify-send")
def test_a_notification_is_handed_to_the_desktop_or_warned_about(act, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (act("system.notify", title="Done"), len(act.warnings)) == (False, 1)
    (tmp_path / "notify-send").write_text('#!/bin/sh\necho "$@" > shown')
    (tmp_path / "notify-send").chmod(0o755)
    assert act("system.notify", title="-Done", text="<b>")
    assert (tmp_path / "shown").read_text().endswith("-- -Done &lt;b&gt;\n")
