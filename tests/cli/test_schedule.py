import re
import shlex
import sys
from base64 import b64encode

import pytest

from tests.support.runs import until
from tests.support.schedules import StandIns, due_now, install, runs_of, serving, step
from tipeline.db.vault import Vault


@pytest.mark.parametrize(
    ("options", "times"),
    [
        (
            ("--cron", "30 2 * * *", "--zone", "America/New_York", "--after", "2026-03-08T06:00Z"),
            ["2026-03-08T07:00:00Z", "2026-03-09T06:30:00Z"],
        ),
        (("--every", "13h", "--after", "2026-06-01T00:00Z"), ["2026-06-01T13:00:00Z", "2026-06-02T02:00:00Z"]),
        (
            (
                "--when",
                "last working day of the month at 17:00",
                "--holidays",
                "US",
                "--zone",
                "UTC",
                "--after",
                "2027-05-01",
            ),
            ["2027-05-28T17:00:00Z", "2027-06-30T17:00:00Z"],
        ),
        (
            ("--cron", "0 9 * * *", "--zone", "UTC", "--day-off", "2027-01-01,2027-01-03", "--after", "2027-01-01"),
            ["2027-01-02T09:00:00Z", "2027-01-04T09:00:00Z"],
        ),
        (("--at", "tomorrow at 8", "--zone", "berlin", "--after", "2027-01-01T23:30Z"), ["2027-01-03T07:00:00Z"]),
    ],
)
def test_preview_gives_utc_times(cli, options, times):
    assert cli("schedule", "preview", *options, "--count", 2, "--json").json == times


def test_a_schedule_is_set_said_back_paused_resumed_and_removed(cli, services):
    install(services, inputs=[{"name": "to"}])
    made = cli("schedule", "set", "report", "--when", "every weekday at 8:30", "--var", "to=Ann", "--missed", "all")
    assert "Every weekday at 08:30" in made.out
    assert "Nothing is running the schedules" in made.err
    (row,) = cli("schedule", "list", "--json").json
    assert (row["when"]["cron"], row["inputs"], row["missed"], row["overlap"]) == (
        "30 8 * * 1-5",
        {"to": "Ann"},
        "all",
        "skip",
    )
    assert cli("schedule", "pause", "Report", "--json").json["nextRunAt"] is None
    assert cli("schedule", "resume", row["identifier"], "--json").json["nextRunAt"] == row["nextRunAt"]
    assert cli("schedule", "history", "Report").out == "It has not been due yet.\n"
    assert cli("schedule", "remove", "Report").code == 0
    assert cli("schedule", "list").out == "There are no schedules.\n"


def test_triggers_stand_beside_a_schedule_and_a_folder_starts_where_the_command_does(
    cli, services, tmp_path, monkeypatch
):
    install(services, inputs=[{"name": "source", "format": "file", "required": True}])
    monkeypatch.chdir(tmp_path)
    when = cli("schedule", "set", "Report", "--watch", ".", "--pattern", "*.csv", "--json").json["when"]
    assert (when["folder"], when["input"]) == (str(tmp_path), "source")
    cli("schedule", "set", "Report", "--every", "1h", "--var", "source=a.csv")
    cli("schedule", "set", install(services, "Warn"), "--following", "Report", "--on", "fails")
    assert [row["description"] for row in cli("schedule", "list", "--json").json] == [
        f"When a file like *.csv arrives in {tmp_path.name}",
        "Every hour",
        "When “Report” fails",
    ]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ((), 2, "exactly one of"),
        (("--cron", "0 9 * * *", "--every", "1h"), 2, "exactly one of"),
        (("--cron", "0 9 * * *", "--pattern", "*.csv"), 2, "does not go with --cron"),
        (("--cron", "0 9 * * *", "--missed", "twice"), 2, "twice"),
        (("--cron", "0 0 30 2 *"), 1, "never run"),
        (("--every", "soon"), 1, "length of time"),
        (("--every", "500ms"), 1, "whole seconds"),
        (("--at", "2001-01-01T08:00"), 1, "already passed"),
        (("--at", "every day at 8"), 1, "not a single time"),
        (("--every", "1h", "--expect-by", "25:00"), 1, "not a time of day"),
    ],
)
def test_wrong_options_get_one_message_and_change_nothing(cli, services, options, code, message):
    before = cli("schedule", "set", install(services), "--cron", "0 7 * * *", "--json").json
    outcome = cli("schedule", "set", "Report", *options)
    assert (outcome.code, message in outcome.err) == (code, True)
    assert cli("schedule", "list", "--json").json == [before]


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are systemd's programs")
def test_a_service_that_starts_at_boot_finds_the_key_without_the_keyring(cli, services, tmp_path, monkeypatch):
    StandIns(tmp_path, monkeypatch).add("systemctl", "loginctl")
    keyring = {}
    with monkeypatch.context() as logged_in:
        logged_in.setattr("keyring.set_password", lambda _, name, key: keyring.update({name: key}))
        logged_in.setattr("keyring.get_password", lambda _, name: keyring[name])
        assert "starts at boot" in cli("service", "install", "--at-boot").out
    assert [Vault.of(services.home).key.hex()] == list(keyring.values())
    assert cli("service", "status", "--json").json["installed"]
    assert cli("service", "uninstall").out == "The service is not installed.\n"


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are systemd's programs")
def test_a_service_can_listen_for_other_machines(cli, services, tmp_path, monkeypatch):
    (system := StandIns(tmp_path, monkeypatch)).add("systemctl", "loginctl")
    monkeypatch.chdir(tmp_path)
    options = ("service", "install", "--listen", "0.0.0.0:8765", "--certificate", "server.pem")
    assert "unencrypted" in cli(*options[:4]).err
    assert "There is no file server.pem" in cli(*options).err
    (tmp_path / "server.pem").touch()
    assert cli(*options).code == 0
    unit = next(system.home.rglob("*.service")).read_text()
    assert f'"--listen=0.0.0.0:8765" "--certificate={tmp_path / "server.pem"}"' in unit


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are systemd's programs")
def test_the_service_keeps_the_network_settings_and_no_file_shows_their_secrets(
    cli, services, web, tmp_path, monkeypatch
):
    given = {"http_proxy": f"http://ann:pw-Z9x7q@127.0.0.1:{web.port}", "TEMPORAL_API_KEY": "key-Z9x7q"}
    with monkeypatch.context() as terminal:
        (system := StandIns(tmp_path, terminal)).add("systemctl")
        terminal.chdir(tmp_path)
        for name, value in (given | {"TEMPORAL_CONFIG_FILE": "temporal.toml", "OTHER": "x"}).items():
            terminal.setenv(name, value)
        assert cli("service", "install").code == 0
    (unit,) = system.home.rglob("*.service")

    fetch = step("http.request", "reply", url=web.page("/", lambda asked: asked.target), allowPrivateNetwork=True)
    says = "{{ reply.data }} {{ _env.TEMPORAL_CONFIG_FILE }} {{ _env.OTHER | default: 'none' }}"
    due_now(services, install(services, "Fetch", fetch, says=says))
    command = shlex.split(re.search("ExecStart=(.*)", unit.read_text())[1])
    with serving(*command[command.index("serve") + 1 :]):
        result = services.runs.wait(until(lambda: runs_of(services))[0].identifier)
    assert result.outputs["said"] == f"{web.url}/ {tmp_path / 'temporal.toml'} none"
    assert web.requests[0].headers["proxy-authorization"] == f"Basic {b64encode(b'ann:pw-Z9x7q').decode()}"
    # Last, since closing the database's file here ends this process's locks on it.
    assert not any(b"Z9x7q" in path.read_bytes() for path in (unit, *services.home.root.rglob("*")) if path.is_file())
