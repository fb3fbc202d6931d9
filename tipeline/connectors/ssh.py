"""An SSH connection, to a server whose key is known."""

import io
import logging
import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from tipeline.connectors.servers import Host, Port, reason
from tipeline.sdk import (
    Context,
    DataError,
    Field,
    Handle,
    InputFile,
    Number,
    Secret,
    StepError,
    Value,
    display,
    to_boolean,
)

if TYPE_CHECKING:
    import paramiko

# paramiko logs a traceback for each error that it raises.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


def _to_agent(value: Value) -> bool:
    """Reads the agent option. Files from the TypeScript program give the agent's socket, or "pageant", for yes."""
    return bool(re.search(r"[/\\]|^pageant$", display(value))) or to_boolean(value)


@dataclass(frozen=True)
class Config:
    host: Host
    username: Annotated[str, Field(label="User name")]
    port: Port = 22
    password: Secret = ""
    private_key_path: Annotated[InputFile | None, Field(label="Key file")] = None
    private_key: Annotated[Secret, Field(label="Key as text", advanced=True)] = ""
    passphrase: Annotated[Secret, Field(label="Passphrase of the key")] = ""
    host_key: Annotated[str, Field(label="The server's fingerprint")] = ""
    known_hosts_path: Annotated[InputFile | None, Field(label="File of known servers", advanced=True)] = None
    agent: Annotated[bool, Field(label="Use the SSH agent", convert=_to_agent)] = False
    ready_timeout: Annotated[Number, Field(label="Time-out in ms", minimum=1, advanced=True)] = 20_000
    keepalive_interval: Annotated[Number, Field(label="Keep alive every ms", minimum=0, advanced=True)] = 30_000


class SshConnection(Handle, kind="sshConnection"):
    live = True

    def __init__(self, config: Config, *, is_open: bool = True) -> None:
        self.config = config
        self._is_open = is_open
        self._client: paramiko.SSHClient | None = None
        self._sftp: paramiko.SFTPClient | None = None

    def state(self) -> Any:
        return [self.config.host, self.config.username, self.config.port]

    @classmethod
    def from_state(cls, state: Any) -> Self:
        return cls(Config(*state), is_open=False)

    def close(self) -> None:
        self._is_open = False
        self.drop()

    def drop(self) -> None:
        if self._client:
            self._client.close()
        self._client = self._sftp = None

    def transport(self, run: Context) -> "paramiko.Transport":
        """Returns a connected transport. Reconnects if the connection was lost."""
        if not self._is_open:
            raise StepError("The SSH connection is closed.", fix="Close it later, or connect again.")
        if not (self._client and (transport := self._client.get_transport()) and transport.is_active()):
            self.drop()
            self._client = _connect(run, self.config)
            transport = self._client.get_transport()
        assert transport
        transport.set_keepalive(int(self.config.keepalive_interval / 1000))
        return transport

    def sftp(self, run: Context) -> "paramiko.SFTPClient":
        transport = self.transport(run)
        self._sftp = self._sftp or transport.open_sftp_client()
        assert self._sftp
        return self._sftp


def _connect(run: Context, config: Config) -> "paramiko.SSHClient":
    import paramiko

    class ByFingerprint(paramiko.MissingHostKeyPolicy):
        def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
            expected = config.host_key.replace("SHA256:", " ").replace("=", " ").split()
            if key.fingerprint.removeprefix("SHA256:") not in expected:
                raise _changed(config, key) if config.host_key.strip() else _unknown(config, key)

    run.network.check(config.host, allow_private=True)
    client, key, seconds = paramiko.SSHClient(), _private_key(run, config), config.ready_timeout / 1000
    client.set_missing_host_key_policy(ByFingerprint())
    if not config.host_key.strip():
        _learn_known_hosts(run, config, client.get_host_keys())
    connected = False
    try:
        client.connect(
            config.host, config.port, config.username, config.password or None, key, allow_agent=config.agent,
            look_for_keys=False, sock=socket.create_connection((config.host, config.port), seconds), timeout=seconds,
            banner_timeout=seconds, auth_timeout=seconds, channel_timeout=seconds,
        )  # fmt: skip
        connected = True
    except paramiko.BadHostKeyException as error:
        raise _changed(config, error.key) from None
    except paramiko.AuthenticationException as error:
        raise StepError(f"{config.host} refused the login of {config.username}: {reason(error)}.") from error
    except (paramiko.SSHException, OSError, EOFError) as error:
        raise StepError(f"There is no SSH connection to {config.host}:{config.port}: {reason(error)}.") from error
    finally:
        if not connected:
            client.close()
    return client


def _learn_known_hosts(run: Context, config: Config, known: "paramiko.HostKeys") -> None:
    """Loads known_hosts line by line, since paramiko rejects a whole file if one line has a marker such as @revoked."""
    from paramiko.hostkeys import HostKeyEntry, InvalidHostKey

    path = config.known_hosts_path or Path.home() / ".ssh" / "known_hosts"
    text = run.files.read_text(path) if config.known_hosts_path or run.files.exists(path) else ""
    lines = [words for line in text.splitlines() if len(words := line.split()) > 2 and words[0][0] != "#"]
    revoked = {word for words in lines if words[0] == "@revoked" for word in words[3:4]}
    for words in (words for words in lines if words[0][0] != "@" and words[2] not in revoked):
        with suppress(InvalidHostKey, ValueError):
            if entry := HostKeyEntry.from_line(" ".join(words)):
                for name in entry.hostnames or ():
                    known.add(name, words[1], entry.key)


def _private_key(run: Context, config: Config) -> "paramiko.PKey | None":
    """Loads the key with `cryptography`: paramiko knows no PKCS #8, and fails on some keys that have no comment."""
    import paramiko
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization as formats
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

    text = run.files.read_text(config.private_key_path) if config.private_key_path else config.private_key
    if not text:
        if not (config.password or config.agent):
            raise DataError("The step has nothing to log in with.", fix="Give a password or a key, or use the agent.")
        return None
    load = formats.load_ssh_private_key if "OPENSSH PRIVATE KEY" in text else formats.load_pem_private_key
    for passphrase in (None, config.passphrase.encode()):
        with suppress(ValueError, TypeError, UnsupportedAlgorithm):
            match key := load(text.encode(), passphrase):
                case rsa.RSAPrivateKey():
                    return paramiko.RSAKey(key=key)
                case ec.EllipticCurvePrivateKey():
                    return paramiko.ECDSAKey(vals=(key, key.public_key()))
                case ed25519.Ed25519PrivateKey():
                    plain = key.private_bytes(
                        formats.Encoding.PEM, formats.PrivateFormat.OpenSSH, formats.NoEncryption()
                    )
                    return paramiko.Ed25519Key.from_private_key(io.StringIO(plain.decode()))
    raise DataError(
        "The key cannot be read.",
        cause="Its passphrase is missing or wrong, or it is a public key, or in PuTTY's format.",
        fix="Give the private key in OpenSSH's format, and its passphrase.",
    )


def _unknown(config: Config, key: "paramiko.PKey") -> StepError:
    return StepError(
        f"{config.host} is not known yet, so no login was sent. Its fingerprint is {key.fingerprint}",
        cause="Without a known fingerprint, another computer could pose as the server.",
        fix="Have the server's owner confirm the fingerprint, then enter it in the step (hostKey).",
    )


def _changed(config: Config, key: "paramiko.PKey") -> StepError:
    return StepError(
        f"{config.host} has another key than expected, so no login was sent. Its fingerprint is now {key.fingerprint}",
        cause="The server was set up anew, or another computer poses as it.",
        fix="Ask the server's owner. Only if they confirm the new fingerprint, enter it in the step (hostKey).",
    )
