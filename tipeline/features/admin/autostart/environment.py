"""The network settings that the service inherits from the user who installs it.

These settings can hold a password or a key, and other users can read a service's definition. So the settings are stored
in the home, encrypted.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tipeline.db.database import Store
from tipeline.workflow.problems import UserError

_KEPT = re.compile(r"(https?|all|socks|no|grpc|no_grpc)_proxy|TEMPORAL_\w+|SSL_CERT_(FILE|DIR)", re.IGNORECASE)
_PATHS = re.compile(r"TEMPORAL_(CONFIG_FILE|TLS_\w+_PATH)|SSL_CERT_FILE")


@contextmanager
def keeping_environment(store: Store) -> Iterator[None]:
    """Stores the current network settings. If the installation in the block fails, restores the earlier ones."""
    kept = {name: value for name, value in os.environ.items() if _KEPT.fullmatch(name)}
    kept |= {name: str(Path(value).absolute()) for name, value in kept.items() if value and _PATHS.fullmatch(name)}
    before = file.read_bytes() if (file := _file(store)).exists() else None
    file.touch(mode=0o600)
    file.write_bytes(store.vault.seal(kept))
    try:
        yield
    except UserError:
        if before is None:
            file.unlink()
        else:
            file.write_bytes(before)
        raise


def load_environment(store: Store) -> None:
    vault = store.vault
    try:
        os.environ.update(vault.unseal(_file(store).read_bytes()))
    except (OSError, UserError):
        raise UserError(
            "The service's network settings cannot be read. Run “tipeline service install” again."
        ) from None


def forget_environment(store: Store) -> None:
    _file(store).unlink(missing_ok=True)


def _file(store: Store) -> Path:
    return store.home.private / "service-environment"
