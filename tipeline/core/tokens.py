"""The tokens with which other machines get in."""

import secrets
import threading
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from tipeline.core.operations import Operations
from tipeline.sdk import choices_hint
from tipeline.store.faults import StorageFault
from tipeline.store.machines import Token, digest_of
from tipeline.store.paging import Shape
from tipeline.store.records import now, time_of
from tipeline.workflow.problems import Refusal

if TYPE_CHECKING:
    from tipeline.core.core import Core

Role: TypeAlias = Literal["view", "run", "admin", "worker"]

_USE_NOTED_EVERY = timedelta(minutes=10)


class TokenRow(Shape):
    name: str
    role: Role
    created_at: datetime
    last_used_at: datetime | None
    """To ten minutes."""


class NewToken(Shape):
    name: str
    role: Role
    token: str


class Tokens(Operations):
    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self._used: set[str] = set()
        self._noting = threading.Lock()

    def add(self, name: str, role: str) -> NewToken:
        """The one time that its value is given: only a hash is kept."""
        name, role = " ".join(name.split()), role.strip().lower()
        if role not in get_args(Role):
            raise Refusal(f"There is no role “{role}”. {choices_hint(role, get_args(Role))}")
        if not name:
            raise Refusal("Give the token the name of the person or machine that it is for.")
        secret = f"tpl_{secrets.token_hex(32)}"
        with self._store.writing():
            if Token.get_or_none(Token.name == name):
                raise Refusal(f"There is already a token “{name}”. Revoke it first, or choose another name.")
            return NewToken(name, Token.create(name=name, role=role, digest=digest_of(secret)).role, secret)

    def revoke(self, name: str) -> None:
        """Links that use it are closed."""
        with self._store.writing():
            if not Token.delete().where(Token.name == name).execute():
                raise Refusal(f"There is no token “{name}”. {choices_hint(name, [row.name for row in self.list()])}")

    def identify(self, secret: str) -> TokenRow | None:
        """It runs for every request, where building a query would cost more than the request."""
        query = "SELECT name, role, created_at, last_used_at FROM token WHERE digest = ?"
        with self._store.reading():
            found = self._store.database.execute_sql(query, (digest_of(secret),)).fetchone()
        if found is None:
            return None
        name, role, created, used = found
        row = TokenRow(name, role, time_of(created), used and time_of(used))
        if row.last_used_at is None or now() - row.last_used_at > _USE_NOTED_EVERY:
            self._note_use(name)
        return row

    def _note_use(self, name: str) -> None:
        """When many machines come at once, one thread writes for them all, and the others do not wait."""
        self._used.add(name)
        if self._noting.acquire(blocking=False):
            try:
                names, self._used = self._used, set()
                with suppress(StorageFault), self._store.writing():  # A full disk must not lock everyone out.
                    Token.update(last_used_at=now()).where(Token.name.in_([*names])).execute()
            finally:
                self._noting.release()

    def list(self) -> list[TokenRow]:
        with self._store.reading():
            return [_row(token) for token in Token.select().order_by(Token.name)]


def _row(token: Token) -> TokenRow:
    return TokenRow(token.name, token.role, token.created_at, token.last_used_at)
