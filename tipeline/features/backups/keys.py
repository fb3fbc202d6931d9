"""Restores a lost key, or starts afresh with a new one. Like restoring a backup, this needs no open services."""

from contextlib import closing
from pathlib import Path

from tipeline.db.database import Store
from tipeline.db.errors import storage_errors
from tipeline.db.home import Home
from tipeline.db.paging import Schema
from tipeline.db.vault import NoKey, Vault
from tipeline.features.backups import archive
from tipeline.features.backups.home_swap import keep_current, require_closed
from tipeline.features.backups.lost_data import drop_sealed
from tipeline.features.backups.restore import PassphraseNeeded
from tipeline.workflow.problems import UserError

_MOST_KEY_FILE_BYTES = 200


class KeyReset(Schema):
    replaced: str
    """A folder with the database as it was before the reset. If the old key turns up, restore this folder."""
    notes: list[str]


def restore_key(home: Home, path: Path, passphrase: str | None = None) -> None:
    """Restores only the key, from a backup that has a passphrase, a key file, or a copy of the home's folder."""
    path = path.expanduser().resolve()
    _require_lost(home, "There is nothing to restore.")
    with storage_errors(home), closing(Store.open(home)) as store, closing(store.connect()) as database:
        if not (vault := _key_in(path, passphrase)).opens(database):
            raise UserError(f"The key in {path} is not the one that this home's data was saved with.")
        if home.key.exists():
            keep_current(home, sound=True)
        vault.keep(home)


def reset_key(home: Home) -> KeyReset:
    """Gives the home a new key, and deletes all data that the lost key protects."""
    _require_lost(home, "There is no need to start afresh.")
    with storage_errors(home), closing(Store.open(home)) as store:
        require_closed(home)
        kept = keep_current(home, sound=True)
        with closing(store.connect()) as database, database:
            database.execute("BEGIN IMMEDIATE")
            notes = drop_sealed(database)
        home.key.unlink(missing_ok=True)
        Vault.of(home)
    return KeyReset(str(kept.root), notes)


def _require_lost(home: Home, otherwise: str) -> None:
    try:
        Vault.found_in(home)
    except NoKey:
        return
    raise UserError(f"The key of this home is not lost. {otherwise}")


def _key_in(path: Path, passphrase: str | None) -> Vault:
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_dir() or path.stat().st_size <= _MOST_KEY_FILE_BYTES:
        try:
            vault = Vault.stored_in(Home(path).key if path.is_dir() else path)
        except NoKey as lost:
            raise UserError(f"{path} does not give a key. {lost.cause}") from None
        if vault is None:
            raise UserError(f"{path} is a folder, and not one that holds a home with its key.")
        return vault
    manifest = archive.read_manifest(path)
    if not manifest.secrets:
        raise UserError(f"{path} was made without a passphrase, so the key is not in it.")
    if passphrase is None:
        raise PassphraseNeeded("The key in this backup is under a passphrase. Give it.")
    return Vault(manifest.unlock(passphrase).key)
