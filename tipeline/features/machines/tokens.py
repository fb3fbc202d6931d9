"""The tokens with which other machines authenticate."""

import builtins
import secrets
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import get_args

from tipeline.db.database import Store
from tipeline.db.errors import StorageError
from tipeline.db.models.machines import Token, TokenMachine, digest_of
from tipeline.db.paging import Schema
from tipeline.db.times import now, time_of
from tipeline.features.machines import token_ties
from tipeline.rpc import Role
from tipeline.sdk import choices_hint
from tipeline.workflow.problems import UserError

_USE_NOTED_EVERY = timedelta(minutes=10)


class Caller(Schema):
    name: str
    role: Role


class TokenRow(Caller):
    created_at: datetime
    last_used_at: datetime | None
    """Accurate to ten minutes."""
    machines: list[str]
    labels: list[str]
    held: bool
    """True if the token came from a backup. The token is then refused until it is allowed again."""


class NewToken(Schema):
    name: str
    role: Role
    token: str


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._used: set[str] = set()
        self._noting = threading.Lock()

    def add(self, name: str, role: str, machines: Sequence[str] = (), labels: Sequence[str] = ()) -> NewToken:
        """Makes a token. Its value is returned only this once, since only a hash is stored."""
        name, role = " ".join(name.split()), role.strip().lower()
        if role not in get_args(Role):
            raise UserError(f"There is no role “{role}”. {choices_hint(role, get_args(Role))}")
        if not name:
            raise UserError("Give the token the name of the person or machine that it is for.")
        secret = f"tpl_{secrets.token_hex(32)}"
        with self._store.writing():
            if Token.get_or_none(Token.name == name):
                raise UserError(f"There is already a token “{name}”. Revoke it first, or choose another name.")
            token = Token.create(name=name, role=role, digest=digest_of(secret))
            token_ties.grant(token, machines, labels)
        return NewToken(name, token.role, secret)

    def allow(self, name: str, machines: Sequence[str] = (), labels: Sequence[str] = ()) -> TokenRow:
        """Takes the token off hold, and adds machines and labels to it."""
        with self._store.writing():
            token = self._find(name)
            token.held = False
            token_ties.grant(token, machines, labels)
            return _row(token)

    def require_worker(self, caller: Caller, machine: str, labels: Sequence[str] = ()) -> None:
        """Raises NotTheirs unless the caller may act as that machine, and take runs with those labels."""
        if caller.role != "admin":
            with self._store.writing():
                token_ties.require(caller.name, machine, labels)

    def revoke(self, name: str) -> None:
        """Deletes the token. Open connections that use the token are closed."""
        with self._store.writing():
            self._find(name).delete_instance()

    def identify(self, secret: str) -> Caller | None:
        """Returns the token's caller, or None. Uses plain SQL: building a query would cost more than the request."""
        query = "SELECT name, role, last_used_at FROM token WHERE digest = ? AND NOT held"
        with self._store.reading():
            found = self._store.database.execute_sql(query, (digest_of(secret),)).fetchone()
        if found is None:
            return None
        name, role, used = found
        if used is None or now() - time_of(used) > _USE_NOTED_EVERY:
            self._note_use(name)
        return Caller(name, role)

    def _find(self, name: str) -> Token:
        token: Token | None = Token.get_or_none(Token.name == name)
        if token is None:
            raise UserError(f"There is no token “{name}”. {choices_hint(name, [row.name for row in self.list()])}")
        return token

    def _note_use(self, name: str) -> None:
        """Records the token's last use. When many requests come at once, one thread writes for all, and none waits."""
        self._used.add(name)
        if self._noting.acquire(blocking=False):
            try:
                names, self._used = self._used, set()
                with suppress(StorageError), self._store.writing():  # A full disk must not lock everyone out.
                    Token.update(last_used_at=now()).where(Token.name.in_([*names])).execute()
            finally:
                self._noting.release()

    def list(self) -> builtins.list[TokenRow]:
        with self._store.reading():
            return [_row(token) for token in Token.select().order_by(Token.name)]


def _row(token: Token) -> TokenRow:
    machines = sorted(TokenMachine.select(TokenMachine.machine).where(TokenMachine.token == token.name).scalars())
    return TokenRow(token.name, token.role, token.created_at, token.last_used_at, machines, token.labels, token.held)
