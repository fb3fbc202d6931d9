"""Connecting, running a command, and copying a file."""

import secrets
import select
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Annotated

from tipeline.connectors.servers import LONG_SECONDS, last_lines, patience, reason
from tipeline.connectors.ssh import Config, SshConnection
from tipeline.sdk import Context, Effect, Field, InputFile, OutputFile, Row, StepError, action, legal_filename
from tipeline.sdk.quoting import Filled
from tipeline.sdk.quoting.commands import command_of, with_arguments
from tipeline.sdk.quoting.posix_shell import to_shell_line
from tipeline.sdk.quoting.windows_shell import to_cmd_line
from tipeline.sdk.shared_help import with_help
from tipeline.sdk.text import decode

if TYPE_CHECKING:
    import paramiko

MAX_OUTPUT_BYTES = 100_000_000

_SILENCE_SECONDS = 60.0
_BLOCK = 1 << 20
_connection_help = with_help(connection="The result of “Connect over SSH”.")


@action(Effect.SESSION, title="Connect over SSH", sentence="Connect over SSH", result="server", keywords="sftp remote")
def connect(run: Context, config: Annotated[Config, Field(label="Server")]) -> SshConnection:
    """Logs in to another computer, until the run ends. Its fingerprint must be given, or be in known_hosts.

    Args:
        config: The server, the user, and a password or key.
    """
    connection = SshConnection(config)
    run.on_close(connection.close)
    connection.transport(run)
    return connection


@action(
    Effect.EXTERNAL,
    name="exec",
    title="Run a command over SSH",
    sentence="Run {command} {args} on the server",
    result="outcome",
    keywords="remote shell",
)
@_connection_help
def exec_(
    run: Context,
    connection: SshConnection,
    command: Annotated[str, Field(quoting="own")],
    args: Annotated[list[str] | None, Field(label="Arguments")] = None,
    ok_codes: Annotated[list[int] | None, Field(label="Exit codes that mean success", advanced=True)] = None,
) -> Row:
    """Runs a command in the server's shell, and gives its stdout, stderr and code.

    Args:
        command: A line for the shell. Each value that a template puts into it is one argument.
        args: Added to it, each as one argument.
        ok_codes: Only 0, unless given. Any other code fails the step.
    """
    import paramiko

    sent, host = False, connection.config.host
    try:
        transport = connection.transport(run)
        line = _line(with_arguments(command_of(command), args or []), transport.remote_version)
        with transport.open_session() as channel:
            sent = True
            channel.exec_command(line)
            channel.shutdown_write()
            stdout, stderr = _output(run, channel)
            if (code := channel.recv_exit_status()) < 0:
                raise EOFError("it was ended by a signal, or the connection was lost")
    except (paramiko.SSHException, OSError, EOFError) as error:
        connection.drop()
        what = "did not report its end" if sent else "could not be started"
        raise StepError(f"The command on {host} {what}: {reason(error)}.", maybe_sent=sent) from error
    if code not in (ok_codes or [0]):
        raise StepError(
            f"The command on {host} ended with the code {code}. {last_lines(stderr.strip() or stdout)}".strip(),
            cause="The command did not report success.",
            fix="Put right what it says. If that code means success, add it to “Exit codes that mean success”.",
        )
    return {"stdout": stdout, "stderr": stderr, "code": code, "signal": None}


def _line(command: Filled, server: str) -> str:
    if "windows" not in server.lower():
        return to_shell_line(command)
    # Its shell is cmd or PowerShell, which agree on double quotes but for these characters.
    return to_cmd_line(command, refused='"%!$`“”„' + "'‘’‚‛" * ("'" in command.outline))


def _output(run: Context, channel: "paramiko.Channel") -> tuple[str, str]:
    """Both at once: the server stops when either is not read."""
    stdout, stderr, end = bytearray(), bytearray(), time.monotonic() + patience(run, LONG_SECONDS)
    while True:
        ended = channel.closed or (channel.eof_received and channel.exit_status_ready())
        stdout += channel.recv(_BLOCK) if (out := channel.recv_ready()) else b""
        stderr += channel.recv_stderr(_BLOCK) if (errors := channel.recv_stderr_ready()) else b""
        if ended and not out and not errors:
            region = run.files.region
            return decode(bytes(stdout), region, "replace").text, decode(bytes(stderr), region, "replace").text
        run.check()
        if len(stdout) + len(stderr) > MAX_OUTPUT_BYTES:
            message = f"The command printed more than the limit of {MAX_OUTPUT_BYTES // 1_000_000} MB."
            raise StepError(message, fix="Have it write to a file, and download that.", maybe_sent=True)
        if time.monotonic() > end:
            fix = "It may still be running. If it needs more time, give the step a time limit of its own."
            raise StepError("The command did not end in time.", fix=fix, maybe_sent=True)
        if channel.eof_received:
            channel.status_event.wait(0.05)
        else:
            select.select([channel], [], [], 0.05)


@action(
    Effect.EXTERNAL, title="Upload a file over SSH", sentence="Upload {path} to {remotePath}", keywords="sftp scp put"
)
@_connection_help
def upload(
    run: Context,
    connection: SshConnection,
    path: Annotated[InputFile, Field(label="File")],
    remote_path: Annotated[str, Field(label="Place on the server")],
) -> str:
    """Copies a file to the server, and gives its path there. It takes its name only when it is whole.

    Args:
        path: The file on this computer.
        remote_path: A file, which is replaced, or an existing folder.
    """
    source = run.files.readable(path)
    with _transfer(run, connection, remote_path) as sftp:
        target = PurePosixPath(remote_path)
        if remote_path.endswith("/") or stat.S_ISDIR(_mode(sftp, target)):
            target /= path.name
        partial, renaming = str(target.with_name(f".{secrets.token_hex(8)}.part")), False
        try:
            sftp.put(str(source), partial, lambda *_: run.check())
            if mode := _mode(sftp, target):
                with suppress(OSError):  # Not every server has permissions.
                    sftp.chmod(partial, stat.S_IMODE(mode))
            renaming = True
            (sftp.posix_rename if mode else sftp.rename)(partial, str(target))
        except BaseException as error:
            if not _removed(sftp, partial) and renaming:
                message = f"{connection.config.host} did not confirm the upload: {reason(error)}."
                raise StepError(message, fix="Look whether the file is there.", maybe_sent=True) from error
            raise
    return str(target)


@action(
    Effect.FILES,
    title="Download a file over SSH",
    sentence="Download {remotePath} to {path}",
    result="file",
    keywords="sftp scp get",
)
@_connection_help
def download(
    run: Context,
    connection: SshConnection,
    remote_path: Annotated[str, Field(label="File on the server")],
    path: Annotated[OutputFile, Field(label="Save as")],
) -> Path:
    """Copies a file from the server, and gives its path here.

    Args:
        remote_path: The file to fetch.
        path: A file, which is replaced, or an existing folder.
    """
    target = path / legal_filename(PurePosixPath(remote_path).name) if run.files.is_folder(path) else path
    with run.files.writing(target) as scratch, _transfer(run, connection, remote_path) as sftp:
        if not stat.S_ISREG(sftp.stat(remote_path).st_mode or stat.S_IFREG):
            raise StepError(f"{remote_path} on the server is not a file.", fix="Give the path of one file.")
        sftp.get(remote_path, str(scratch), lambda *_: run.check(), max_concurrent_prefetch_requests=64)
    return target


@action(Effect.SESSION, title="Close an SSH connection", sentence="Close {connection}", keywords="disconnect")
@_connection_help
def close(connection: SshConnection) -> bool:
    """Closes the connection before the run ends, which would close it anyway."""
    connection.close()
    return True


@contextmanager
def _transfer(run: Context, connection: SshConnection, remote_path: str) -> Iterator["paramiko.SFTPClient"]:
    import paramiko

    host = connection.config.host
    try:
        sftp = connection.sftp(run)
        sftp.sock.settimeout(patience(run, _SILENCE_SECONDS))
        yield sftp
    except (FileNotFoundError, PermissionError) as error:
        message = f"{remote_path} on {host} cannot be used: {reason(error)}."
        raise StepError(message, fix="Check the path, and that this user may use it.") from None
    except (paramiko.SSHException, paramiko.SFTPError, OSError, EOFError) as error:
        connection.drop()
        raise StepError(f"The transfer of {remote_path} with {host} failed: {reason(error)}.") from error


def _mode(sftp: "paramiko.SFTPClient", path: PurePosixPath) -> int:
    """0 where there is nothing."""
    try:
        return sftp.stat(str(path)).st_mode or stat.S_IFREG | 0o644
    except FileNotFoundError:
        return 0


def _removed(sftp: "paramiko.SFTPClient", path: str) -> bool:
    import paramiko

    try:
        sftp.remove(path)
    except (paramiko.SSHException, OSError, EOFError):
        return False
    return True
