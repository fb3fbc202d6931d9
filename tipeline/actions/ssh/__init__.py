"""Commands and files on another computer, over SSH."""

from tipeline.actions.ssh.steps import close, connect, download, exec_, upload

__all__ = ["close", "connect", "download", "exec_", "upload"]
