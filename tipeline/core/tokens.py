"""The tokens with which other machines get in."""

import secrets
from datetime import datetime, timedelta
from typing import Literal, TypeAlias, get_args

from tipeline.core.operations import Operations
from tipeline.sdk import choices_hint
from tipeline.store.machines import Token, digest_of
from tipeline.store.paging import Shape
from tipeline.store.records import now
from tipeline.workflow.problems import Refusal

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
        with self._store.reading():
            token = Token.get_or_none(Token.digest == digest_of(secret))
        if token and (token.last_used_at is None or now() - token.last_used_at > _USE_NOTED_EVERY):
            with self._store.writing():
                Token.update(last_used_at=now()).where(Token.id == token.id).execute()
        return _row(token) if token else None

    def list(self) -> list[TokenRow]:
        with self._store.reading():
            return [_row(token) for token in Token.select().order_by(Token.name)]


def _row(token: Token) -> TokenRow:
    return TokenRow(token.name, token.role, token.created_at, token.last_used_at)
