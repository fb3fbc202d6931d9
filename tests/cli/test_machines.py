import re
import subprocess
import sys

import httpx
import pytest

from tests.runs.steps import each, fail, say, steps, when
from tests.support.machines import office
from tests.support.runs import Flows

__all__ = ["office"]


def test_a_token_is_printed_once_listed_and_revoked(cli):
    token = cli("token", "add", "Front desk", "--role", "View", "--json").json["token"]
    listed = cli("token", "list").out
    assert ("Front desk  view" in listed, token in listed) == (True, False)
    assert "already a token" in cli("token", "add", "front desk", "--role", "run").err
    assert "no role “boss”" in cli("token", "add", "b", "--role", "boss").err
    assert (cli("token", "revoke", "Front desk").code, cli("token", "list", "--json").json) == (0, [])


def test_commands_go_to_the_connection_that_is_named(cli, office):
    assert "refused" in cli("connection", "add", "hq", office.address, "--token", "tpl_wrong").err
    assert cli("connection", "add", "hq", office.address, stdin=office.token("admin") + "\n").code == 0
    file = office.flows.write(
        steps(say("Hello"), each("[A, B]", when("{{ x }}", "eq", "B", fail()), more="onError: nextItem"))
    )
    assert cli("--connection", "hq", "workflow", "install", file).code == 0
    ran = cli("workflow", "exec", "flow", "--connection=hq", "--json")
    assert (ran.code, ran.json["items"], ran.err) == (3, {"total": 2, "done": 1, "failed": 1}, "Hello\n")
    assert cli("query", "v_failures", "--connection", "hq", "--json").json[0]["loop_item"] == "B"
    assert "tipeline --connection hq pipeline retry" in cli("workflow", "exec", "flow", "--connection", "hq").out
    hooked = cli("schedule", "set", "flow", "--webhook", "--connection", "hq", "--json")
    assert (hooked.json["address"].startswith("/api/v1/hooks/"), hooked.err) == (True, "")
    assert cli("schedule", "address", "flow", "--connection", "hq", "--json").json["address"] != hooked.json["address"]
    assert cli("workflow", "list", "--json").json == []
    assert "no connection “hg”" in cli("workflow", "list", "--connection", "hg").err


@pytest.mark.parametrize("words", [("restore", "a.zip", "--connection", "hq"), ("serve", "--behind-proxy")])
def test_options_that_would_be_ignored_are_wrong_usage(cli, words):
    assert cli(*words).code == 2


def test_a_machine_without_a_service_reports_on_demand(cli, office, tmp_path):
    cli("connection", "add", "hq", office.address, "--report", stdin=office.token("worker"))
    Flows(office.here, tmp_path).run(steps(say("a")))
    office.cut()
    assert cli("connection", "send").code == 1
    office.mend()
    assert (cli("connection", "send").code, office.services.runs.list().total) == (0, 1)
    assert (cli("connection", "remove", "hq").code, cli("connection", "list", "--json").json) == (0, [])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signal to send")
def test_serve_listens_where_it_is_told_and_stops_cleanly():
    command = [sys.executable, "-m", "tipeline", "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.fullmatch(r"Listening on (\S+)\.\n", process.stdout.readline())[1]
            assert httpx.get(f"{address}/api/v1/healthz", trust_env=False).status_code == 200
        finally:
            process.terminate()
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
