"""Encryption at rest, for secrets and for everything that holds a run's exact values."""

import hashlib
import os
import secrets
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tipeline import APP_NAME
from tipeline.connectors.atomic_files import write_atomically
from tipeline.db import encrypted_columns
from tipeline.db.errors import storage_errors
from tipeline.db.home import Home
from tipeline.sdk import Value
from tipeline.workflow.problems import UserError
from tipeline.workflow.serialization import pack, unpack

_NONCE_BYTES = 12
_IN_KEYRING = "keyring:"
_PUT_BACK = "Put the old file back."

WAYS_ON = (
    "Or take the key from a backup that has a passphrase, with “tipeline key restore BACKUP”. If it is gone for "
    "good, “tipeline key reset” starts afresh, without the secrets and without the list of what is already done."
)


class NoKey(UserError):
    """The home's key is unavailable. `cause` says why, and `fix` how to get it back without this program's help."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix} {WAYS_ON}")
        self.cause, self.fix = cause, fix


class Vault:
    def __init__(self, key: bytes) -> None:
        self.key = key
        self._cipher = AESGCM(key)
        self.hash_key = hashlib.sha256(b"hash" + key).digest()
        """The key for hashes, which remote workers also get. The encryption key cannot be derived from it."""

    @classmethod
    def of(cls, home: Home) -> Self:
        """Returns the home's vault. Creates a key only if the home has no key and no data that needs a key."""
        if vault := cls.found_in(home):
            return vault
        from filelock import FileLock

        with FileLock(home.locks / "key"):
            if not (vault := cls.stored_in(home.key)):
                (vault := cls(secrets.token_bytes(32))).keep(home)
        return vault

    @classmethod
    def found_in(cls, home: Home) -> Self | None:
        """Returns the vault, or None if the home has no key and needs none. Raises NoKey for a missing or wrong key."""
        if not home.database.exists():
            return cls.stored_in(home.key)
        with storage_errors(home), closing(sqlite3.connect(home.database, 15)) as database:
            # In this order, since another process may be making the first key and using it just now.
            needed, vault = encrypted_columns.needs_key(database), cls.stored_in(home.key)
            if vault is None and needed:
                raise NoKey(f"The key file {home.key} is missing.", _PUT_BACK)
            if vault and not vault.opens(database):
                raise NoKey(f"The key file {home.key} is not the one that this home's data was saved with.", _PUT_BACK)
        return vault

    @classmethod
    def stored_in(cls, path: Path) -> Self | None:
        """Reads a key file, which holds the key itself or the key's name in the system's keyring."""
        try:
            entry = path.read_text("ascii").strip()
            return cls(bytes.fromhex(_from_keyring(entry) if entry.startswith(_IN_KEYRING) else entry))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise NoKey(f"The key file {path} cannot be read: {error.strerror}.", "Allow reading it.") from error
        except ValueError:
            raise NoKey(f"The key file {path} is damaged.", _PUT_BACK) from None

    def opens(self, database: sqlite3.Connection) -> bool:
        """Whether this key decrypts the database's encrypted values. True if the database has no such values."""
        is_empty = True
        for data in encrypted_columns.samples(database):
            with suppress(UserError):
                self.decrypt(data)
                return True
            is_empty = False
        return is_empty

    def keep(self, home: Home) -> None:
        """Make this the home's key."""
        _write_private(home.key, _placed(self.key.hex()))

    def keep_in_file(self, home: Home) -> None:
        """Stores the key in the key file itself, for a service that starts before a login has unlocked the keyring."""
        _write_private(home.key, self.key.hex())

    def encrypt(self, data: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, None)

    def decrypt(self, data: bytes) -> bytes:
        try:
            return self._cipher.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None)
        except InvalidTag:
            raise UserError(
                "A stored value cannot be decrypted: it was saved with another key than this home has now. "
                "Restore a backup, or enter the value again."
            ) from None

    def seal(self, value: Value) -> bytes:
        """Packs a workflow value without loss, and encrypts it."""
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
    except KeyringError:  # There is no keyring, as on a Linux server.
        return key


def _from_keyring(entry: str) -> str:
    import keyring
    from keyring.errors import KeyringError, NoKeyringError

    kept = "The key of this home is kept in the system's keyring"
    try:
        key = keyring.get_password(APP_NAME, entry.removeprefix(_IN_KEYRING))
    except NoKeyringError as error:
        raise NoKey(f"{kept}, and this session has none.", "Log in at the desktop, and try again there.") from error
    except KeyringError as error:
        raise NoKey(f"{kept}, which is locked.", "Unlock it, and try again.") from error
    if key is None:
        raise NoKey(f"{kept}, and this user's keyring does not have it.", "Log in as the user who made the home.")
    return key


def _write_private(path: Path, text: str) -> None:
    write_atomically(path, text.encode("ascii"), private=True)
