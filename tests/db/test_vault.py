from datetime import date

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked, NoKeyringError

from tipeline.db.home import Home
from tipeline.db.vault import Vault
from tipeline.workflow.problems import UserError


@pytest.fixture
def home():
    home = Home.default()
    home.create()
    return home


@pytest.fixture
def system_keyring():
    class InMemory(KeyringBackend):
        priority = 0
        entries = {}

        def get_password(self, service, username):
            if error := self.entries.get("error"):
                raise error
            return self.entries.get(username)

        def set_password(self, service, username, password):
            self.entries[username] = password

    before = keyring.get_keyring()
    keyring.set_keyring(InMemory())
    yield InMemory.entries
    keyring.set_keyring(before)


def test_a_sealed_value_is_unreadable_never_alike_and_comes_back_exact(home):
    value = {"password": "hunter2", "day": date(2026, 1, 31)}
    sealed = Vault.of(home).seal(value)
    assert b"hunter2" not in sealed
    assert sealed != Vault.of(home).seal(value)
    assert Vault.of(home).unseal(sealed) == value


def test_another_key_or_a_changed_byte_is_refused(home):
    sealed = Vault.of(home).seal("a")
    for vault, data in ((Vault(bytes(32)), sealed), (Vault.of(home), sealed[:-1] + bytes([sealed[-1] ^ 1]))):
        with pytest.raises(UserError, match="cannot be decrypted"):
            vault.unseal(data)


def test_a_digest_depends_on_the_key(home):
    assert Vault.of(home).digest(b"a") == Vault.of(home).digest(b"a") != Vault(bytes(32)).digest(b"a")


def test_the_key_is_in_the_systems_keyring_where_there_is_one(home, system_keyring):
    key = Vault.of(home).key
    assert list(system_keyring.values()) == [key.hex()]
    assert key.hex() not in (home.private / "key").read_text()
    assert Vault.of(home).key == key


@pytest.mark.parametrize(
    ("error", "said"), [(KeyringLocked(), "is locked"), (NoKeyringError(), "has none"), (None, "does not have it")]
)
def test_a_keyring_that_does_not_give_the_key_gets_no_new_one(home, system_keyring, error, said):
    key, entries = Vault.of(home).key, dict(system_keyring)
    system_keyring.clear()
    system_keyring["error"] = error
    with pytest.raises(UserError, match=said):
        Vault.of(home)
    system_keyring.update(entries, error=None)
    assert Vault.of(home).key == key


@pytest.mark.parametrize("content", [b"", b"abcd", b"\xff\xfe"])
def test_a_damaged_key_file_is_refused_and_not_replaced(home, content):
    (home.private / "key").write_bytes(content)
    with pytest.raises(UserError, match="is damaged"):
        Vault.of(home)
    assert (home.private / "key").read_bytes() == content
