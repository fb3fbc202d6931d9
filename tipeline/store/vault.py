"""Encryption at rest, for secrets and for everything that holds a run's exact values."""

import hashlib
import os
import secrets
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tipeline import APP_NAME
from tipeline.sdk import Value
from tipeline.store.home import Home
from tipeline.workflow.exact import pack, unpack
from tipeline.workflow.problems import Refusal

_NONCE_BYTES = 12
_IN_KEYRING = "keyring:"


class Vault:
    def __init__(self, key: bytes) -> None:
        self.key = key
        self._cipher = AESGCM(key)
        self.hash_key = hashlib.sha256(b"hash" + key).digest()
        """Workers on other machines get this one. The key cannot be found from it."""

    @classmethod
    def of(cls, home: Home) -> Self:
        """The home's key file holds the key itself or, where the system has a keyring, its name there."""
        path = home.private / "key"
        if not path.exists():
            from filelock import FileLock

            with FileLock(home.locks / "key"):
                if not path.exists():
                    _write_private(path, _placed(secrets.token_hex(32)))
        try:
            entry = path.read_text("ascii").strip()
            return cls(bytes.fromhex(_from_keyring(entry) if entry.startswith(_IN_KEYRING) else entry))
        except ValueError:
            raise Refusal(f"The key file {path} is damaged. Restore a backup that has a passphrase.") from None

    def keep(self, home: Home) -> None:
        """Make this the home's key."""
        _write_private(home.private / "key", _placed(self.key.hex()))

    def keep_in_file(self, home: Home) -> None:
        """For a service that starts before anyone has logged in and unlocked the keyring."""
        _write_private(home.private / "key", self.key.hex())

    def encrypt(self, data: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, None)

    def decrypt(self, data: bytes) -> bytes:
        try:
            return self._cipher.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None)
        except InvalidTag:
            raise Refusal(
                "A stored value cannot be decrypted: it was saved with another key than this home has now. "
                "Restore a backup, or enter the value again."
            ) from None

    def seal(self, value: Value) -> bytes:
        """A workflow value, exact and encrypted."""
        return self.encrypt(pack(value))

    def unseal(self, data: bytes) -> Value:
        return unpack(self.decrypt(data))

    def digest(self, data: bytes) -> bytes:
        """A hash from which the data cannot be guessed without the key."""
        return keyed_digest(self.hash_key, data)


def keyed_digest(key: bytes, data: bytes) -> bytes:
    return hashlib.blake2b(data, key=key, digest_size=16).digest()


def _placed(key: str) -> str:
    import keyring
    from keyring.errors import KeyringError

    name = secrets.token_hex(8)
    try:
        keyring.set_password(APP_NAME, name, key)
        return f"{_IN_KEYRING}{name}" if keyring.get_password(APP_NAME, name) == key else key
    except KeyringError:  # There is none, as on a Linux server.
        return key


def _from_keyring(entry: str) -> str:
    import keyring
    from keyring.errors import KeyringError

    missing = Refusal("The key of this home is in the system's keyring, which does not give it. Log in and unlock it.")
    try:
        key = keyring.get_password(APP_NAME, entry.removeprefix(_IN_KEYRING))
    except KeyringError as error:
        raise missing from error
    if key is None:
        raise missing
    return key


def _write_private(path: Path, text: str) -> None:
    partial = path.with_suffix(".part")
    partial.touch(mode=0o600)
    with partial.open("w", encoding="ascii") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
