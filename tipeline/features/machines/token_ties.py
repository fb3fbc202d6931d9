"""Which machines and labels a worker's token may use. Call these functions inside `store.writing()`."""

import shlex
from collections.abc import Sequence

from peewee import fn

from tipeline.db.models.assignments import Assignment
from tipeline.db.models.base import current_database
from tipeline.db.models.machines import Machine, Token, TokenMachine
from tipeline.db.models.runs import RunRecord
from tipeline.workflow.problems import UserError
from tipeline.workflow.worker_labels import label_of

_IS_TIED = "SELECT 1 FROM token_machine WHERE token = ? AND machine = ?"


class NotTheirs(UserError):
    pass


def grant(token: Token, machines: Sequence[str], labels: Sequence[str]) -> None:
    """Adds machines and labels to a token. Several tokens may have one machine, as on a shared computer."""
    if (machines or labels) and token.role != "worker":
        raise UserError(
            f"Machines and labels are for tokens with the role worker, and “{token.name}” has {token.role}."
        )
    for machine in filter(None, map(str.strip, machines)):
        TokenMachine.replace(token=token.name, machine=machine).execute()
    given = (label for typed in labels for part in typed.split(",") if (label := label_of(part)))
    token.labels = sorted({*token.labels, *given})
    token.save()


def require(name: str, machine: str, labels: Sequence[str]) -> None:
    # Plain SQL is faster, and this check runs for every report.
    if not current_database.get().execute_sql(_IS_TIED, (name, machine)).fetchone():
        _tie(_token(name), machine)
    if labels and (missing := [label for label in labels if label not in _token(name).labels]):
        raise NotTheirs(
            f"The token “{name}” does not have the label “{missing[0]}”. {_remedy(name, 'label', missing[0])}"
        )


def _tie(token: Token, machine: str) -> None:
    """Ties a machine to the token on first use. A token from 0.1.0 also gets the labels of the machine's past runs."""
    if not _is_free_for(token, machine):
        remedy = _remedy(token.name, "machine", machine)
        raise NotTheirs(f"The token “{token.name}” does not speak for the machine “{machine}”. {remedy}")
    served = Assignment.select(Assignment.label).where(Assignment.site_name == machine, Assignment.label.is_null(False))
    TokenMachine.create(token=token.name, machine=machine)
    if token.predates_ties:
        token.labels = sorted({*token.labels, *served.distinct().scalars()})
        token.save()


def _is_free_for(token: Token, machine: str) -> bool:
    """Returns whether the token may take the machine's name: the token's own name, or one name that is new here.

    In version 0.1.0 machines could share a token, so a token from that version may take several names.
    """
    if TokenMachine.select().where(TokenMachine.machine == machine).exists():
        return False
    if namesake := Token.get_or_none(Token.name == machine, Token.role == "worker"):
        return bool(namesake.id == token.id)
    if token.predates_ties:
        return True
    others = TokenMachine.select().where(TokenMachine.token == token.name, TokenMachine.machine != token.name)
    heard = Machine.select().where(fn.lower(Machine.id) == fn.lower(machine))
    reported = RunRecord.select().where(RunRecord.worker_id == machine, RunRecord.raw_log.is_null(False))
    worked = Assignment.select().where(Assignment.site_name == machine)
    return not any(query.exists() for query in (others, heard, reported, worked))


def _token(name: str) -> Token:
    token: Token | None = Token.get_or_none(Token.name == name)
    if token is None:
        raise NotTheirs(f"The token “{name}” has been revoked.")
    return token


def _remedy(name: str, option: str, value: str) -> str:
    return f"If it should, run this on the server: tipeline token allow {shlex.join([name, f'--{option}', value])}"
