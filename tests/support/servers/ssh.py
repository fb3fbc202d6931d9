"""OpenSSH's server, which lets in the user who runs the tests, with a key made for the occasion."""

import os
import pwd
import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from tests.support.programs import need_program
from tests.support.servers.daemons import HOST, Daemon, find_daemon, free_port, is_open

PASSPHRASE = "open sesame"


@contextmanager
def sshd():
    program, keygen = find_daemon("sshd"), need_program("ssh-keygen")
    daemon, port = Daemon(as_nobody=False), free_port()  # nobody has no shell to log in to.
    folder = daemon.folder
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)  # Root's sshd needs it, and only the service makes it.
    for name, kind, passphrase in (
        ("host", "ed25519", ""),
        ("second", "ecdsa", ""),
        ("user", "ed25519", ""),
        ("locked", "ecdsa", PASSPHRASE),
    ):
        daemon.prepare(keygen, "-q", "-t", kind, "-a", "1", "-N", passphrase, "-C", "", "-f", name)
    daemon.write("authorized", (folder / "user.pub").read_text() + (folder / "locked.pub").read_text())
    settings = (
        f"ListenAddress {HOST}:{port}", f"HostKey {folder}/host", f"HostKey {folder}/second", "PidFile none",
        f"AuthorizedKeysFile {folder}/authorized", "StrictModes no", "UseDNS no", "UsePAM no", "DisableForwarding yes",
        "PasswordAuthentication no", "KbdInteractiveAuthentication no", "PermitUserRC no", f"SetEnv HOME={folder}",
        "Subsystem sftp internal-sftp",
    )  # fmt: skip
    listed = subprocess.check_output([keygen, "-lf", folder / "host.pub"], text=True)
    with daemon.running(
        program, "-D", "-e", "-f", daemon.write("config", "\n".join(settings)), ready=lambda: is_open(port)
    ):
        yield SimpleNamespace(
            port=port, folder=folder, user=pwd.getpwuid(os.geteuid()).pw_name, fingerprint=listed.split()[1]
        )
