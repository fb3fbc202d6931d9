import json
from functools import partial

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.limits import command_under_cap
from tests.support.quoting import AWKWARD, filled
from tests.support.runs import until
from tests.support.servers.daemons import HOST
from tests.support.servers.relay import Relay
from tests.support.servers.ssh import PASSPHRASE
from tipeline.sdk import DataError, StepError


@pytest.fixture
def connect(act, sshd, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    usual = {"host": HOST, "port": sshd.port, "username": sshd.user, "hostKey": sshd.fingerprint}
    return lambda **config: act("ssh.connect", config=usual | {"privateKeyPath": str(sshd.folder / "user")} | config)


@pytest.fixture
def ssh(act, connect):
    connection = connect()
    return lambda identifier, **params: act(identifier, connection=connection, **params)


def test_an_unknown_or_changed_server_gets_no_login(connect, sshd):
    for given, said in (("", "is not known yet"), ("SHA256:other", "has another key")):
        with pytest.raises(StepError, match=said) as caught:
            connect(hostKey=given)
        assert caught.value.message.endswith(sshd.fingerprint)


@pytest.mark.parametrize("off", ["no", "off", "0", "False"])
def test_the_agent_is_not_used_however_no_is_spelt(connect, off):
    with pytest.raises(DataError, match="nothing to log in with"):
        connect(privateKeyPath=None, agent=off)


def test_known_hosts_decides_where_no_fingerprint_is_given(connect, sshd, tmp_path):
    def line(name):
        return f"[{HOST}]:{sshd.port} {(sshd.folder / f'{name}.pub').read_text()}"

    (known := tmp_path / ".ssh" / "known_hosts").parent.mkdir()
    known.write_text(f"# mine\n@cert-authority {line('user')}broken line here\n{line('second')}")
    assert connect(hostKey="")
    known.write_text(line("user"))
    with pytest.raises(StepError, match="has another key"):
        connect(hostKey="")
    for text in (f"{line('host')}@revoked {line('host')}", ""):
        known.write_text(text)
        with pytest.raises(StepError, match="is not known"):
            connect(hostKey="")


def test_a_key_needs_its_passphrase_and_a_wrong_login_is_refused(connect, sshd):
    locked = {"privateKeyPath": None, "privateKey": (sshd.folder / "locked").read_text()}
    assert connect(**locked, passphrase=PASSPHRASE)
    with pytest.raises(DataError, match="key cannot be read"):
        connect(**locked)
    with pytest.raises(StepError, match="refused the login"):
        connect(privateKeyPath=str(sshd.folder / "second"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_that_windows_has_saved_are_read(connect, sshd, tmp_path, encoding):
    known = f"[{HOST}]:{sshd.port} {(sshd.folder / 'host.pub').read_text()}"
    for name, text in (("key", (sshd.folder / "user").read_text()), ("known", known)):
        (tmp_path / name).write_text(text, encoding, newline="\r\n")
    assert connect(hostKey="", privateKeyPath=str(tmp_path / "key"), knownHostsPath=str(tmp_path / "known"))


def test_an_rsa_key_in_pkcs8_is_offered_to_the_server(connect):
    key = rsa.generate_private_key(65537, 2048).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    with pytest.raises(StepError, match="refused the login"):
        connect(privateKeyPath=None, privateKey=key.decode())


def test_a_command_gives_its_output_and_code_and_arguments_stay_text(ssh):
    assert ssh("ssh.exec", command="printf '%s|'", args=["a b", "$(id)", "'"])["stdout"] == "a b|$(id)|'|"
    assert ssh("ssh.exec", command="cat; echo ü >&2; exit 3", okCodes=[3]) == {
        "stdout": "",
        "stderr": "ü\n",
        "code": 3,
        "signal": None,
    }
    with pytest.raises(StepError, match=r"code 3\. no space") as caught:
        ssh("ssh.exec", command="echo no space >&2; exit 3")
    assert not caught.value.maybe_sent
    much = ssh("ssh.exec", command="head -c 5000000 /dev/zero >&2; head -c 5000000 /dev/zero")
    assert (len(much["stdout"]), len(much["stderr"])) == (5_000_000, 5_000_000)
    assert ssh("ssh.close")
    with pytest.raises(StepError, match="is closed"):
        ssh("ssh.exec", command="true")


def test_values_in_a_command_are_one_argument_each(ssh):
    line = """printf '[%s]' {% for v in values %}{{ v }} "{{ v }}" '{{ v }}' {% endfor %}"""
    assert ssh("ssh.exec", command=filled(line, values=AWKWARD))["stdout"] == "".join(f"[{v}]" * 3 for v in AWKWARD)


def test_a_windows_server_gets_values_in_double_quotes(act, connect):
    connection = connect()
    ssh = partial(act, connection=connection)
    connection.transport(None).remote_version = "SSH-2.0-OpenSSH_for_Windows_9.5"
    assert ssh("ssh.exec", command=filled("echo '{{ v }}'", v="a & b"))["stdout"] == '"a & b"\n'
    with pytest.raises(DataError, match="'%'"):
        ssh("ssh.exec", command="echo", args=["%PATH%"])


def test_endless_output_is_refused_in_little_memory(sshd, flows):
    config = {"host": HOST, "port": sshd.port, "username": sshd.user, "hostKey": sshd.fingerprint}
    config["privateKeyPath"] = str(sshd.folder / "user")
    path = flows.write(f"""
        - {{group: ssh, name: connect, params: {{config: {json.dumps(config)} }}, destination: server}}
        - {{group: ssh, name: exec, params: {{connection: "{{= server =}}", command: "yes"}} }}
    """)
    assert "limit of 100 MB" in command_under_cap("workflow", "run", path)[1]


def test_a_command_that_is_cut_off_may_have_run_and_the_next_one_connects_again(
    act, connect, sshd, monkeypatch, tmp_path
):
    def cut_once_it_runs(*_):
        until((tmp_path / "ran").exists)
        line.hang_up()

    with Relay(sshd.port) as line:
        connection = connect(port=line.port)
        with monkeypatch.context() as patch:
            patch.setattr("tipeline.actions.ssh.steps.patience", lambda *_: cut_once_it_runs() or 60)
            with pytest.raises(StepError, match="did not report its end") as caught:
                act("ssh.exec", connection=connection, command=f"touch {tmp_path}/ran; sleep 5")
        assert caught.value.maybe_sent
        assert act("ssh.exec", connection=connection, command="echo back")["stdout"] == "back\n"


def test_a_file_goes_there_and_back_and_replaces_one_whole(ssh, tmp_path):
    (remote := tmp_path / "remote").mkdir()
    (tmp_path / "back").mkdir()
    for content in (b"first", bytes(range(256)) * 4000):
        (tmp_path / "März.bin").write_bytes(content)
        assert ssh("ssh.upload", path="März.bin", remotePath=str(remote)) == str(remote / "März.bin")
        if content == b"first":
            (remote / "März.bin").chmod(0o600)
    assert [(path.name, path.stat().st_mode & 0o777) for path in remote.iterdir()] == [("März.bin", 0o600)]
    assert ssh("ssh.download", remotePath=str(remote / "März.bin"), path="back") == str(tmp_path / "back" / "März.bin")
    assert (tmp_path / "back" / "März.bin").read_bytes() == content


def test_a_wrong_remote_path_changes_nothing(ssh, tmp_path):
    (tmp_path / "a").write_text("old")
    for identifier, remote in (("ssh.download", "gone"), ("ssh.download", ""), ("ssh.upload", "gone/")):
        with pytest.raises(StepError, match=r"No such file|not a file") as caught:
            ssh(identifier, path="a", remotePath=f"{tmp_path}/{remote}")
        assert not caught.value.maybe_sent
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]
