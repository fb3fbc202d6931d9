"""Global variables, as a person manages them."""

from datetime import datetime
from typing import Any

from tipeline.db.database import Store
from tipeline.db.globals import GLOBAL_TYPES, converted, is_secret_by_nature, put_value, value_of
from tipeline.db.models.workflows import GlobalVariable
from tipeline.db.paging import PAGE_SIZE, Page, Schema
from tipeline.rpc import operation
from tipeline.sdk import StepError, choices_hint, plain
from tipeline.workflow.checks import name_problem
from tipeline.workflow.problems import UserError
from tipeline.workflow.variables import refuse_percent_sign, type_of


class VariableRow(Schema):
    identifier: str
    name: str
    type: str
    value: Any
    """None for a secret, whose value is never handed out."""
    has_value: bool
    description: str
    secret: bool
    readonly: bool
    """If true, workflows cannot change the variable. A person still can."""
    created_by: str | None
    updated_at: datetime


class Variables:
    def __init__(self, store: Store) -> None:
        self._store = store

    @operation("view")
    def list(self, search: str = "", offset: int = 0, limit: int = PAGE_SIZE) -> Page[VariableRow]:
        words = search.casefold().split()
        with self._store.reading():
            rows = sorted(GlobalVariable.select(), key=lambda row: row.name.casefold())
        found = [row for row in rows if all(word in f"{row.name} {row.description}".casefold() for word in words)]
        return Page([self._row(row) for row in found[offset : offset + limit]], len(found), offset)

    @operation("view")
    def get(self, name: str) -> VariableRow:
        with self._store.reading():
            return self._row(_find(name))

    @operation("admin")
    def set(
        self,
        name: str,
        value: Any = None,
        type: str | None = None,
        secret: bool | None = None,
        readonly: bool | None = None,
        description: str | None = None,
    ) -> VariableRow:
        """Creates or changes a variable. An argument that is None changes nothing; text is converted to the type.

        A new variable that is named like a password is secret unless `secret` says otherwise.
        """
        _check_name(name)
        if type is not None and type not in GLOBAL_TYPES:
            raise UserError(f"There is no type “{type}”. {choices_hint(type, GLOBAL_TYPES)}")
        with self._store.writing():
            row = GlobalVariable.get_or_none(GlobalVariable.name == name)
            if row is None:
                row = GlobalVariable(name=name, type=type or type_of(value))
                row.secret = secret is None and is_secret_by_nature(name, row.type)
            elif value is None:
                if row.sealed_value is not None and secret is False:
                    raise UserError(
                        f"“{name}” is secret, so its value is never shown. Enter it again to make it plain."
                    )
                value = value_of(self._store, row)
            row.type = type or row.type
            row.secret = row.secret if secret is None else secret
            row.readonly = row.readonly if readonly is None else readonly
            row.description = row.description if description is None else description
            try:
                if not row.secret:
                    refuse_percent_sign(name, row.type, value, usual=value_of(self._store, row))
                put_value(self._store, row, converted(name, row.type, value, secret=row.secret))
            except StepError as error:
                raise UserError(f"{error.message} {error.fix}".strip()) from None
            row.save()
        return self._row(row)

    @operation("admin")
    def rename(self, name: str, new_name: str) -> VariableRow:
        """Renames the variable. Workflows that use the old name are not changed."""
        _check_name(new_name)
        with self._store.writing():
            row = _find(name)
            if new_name != name and GlobalVariable.get_or_none(GlobalVariable.name == new_name):
                raise UserError(f"There is already a global variable “{new_name}”.")
            row.name = new_name
            row.save()
        return self._row(row)

    @operation("admin")
    def remove(self, name: str) -> None:
        with self._store.writing():
            _find(name).delete_instance()

    def _row(self, row: GlobalVariable) -> VariableRow:
        value = None if row.secret else plain(value_of(self._store, row))
        has_value = value is not None or row.sealed_value is not None
        details = (row.description, row.secret, row.readonly, row.created_by, row.updated_at)
        return VariableRow(row.identifier, row.name, row.type, value, has_value, *details)


def _check_name(name: str) -> None:
    if problem := name_problem(name):
        raise UserError(problem)


def _find(name: str) -> GlobalVariable:
    row: GlobalVariable | None = GlobalVariable.get_or_none(GlobalVariable.name == name)
    if row is None:
        names = (known.name for known in GlobalVariable.select(GlobalVariable.name))
        raise UserError(f"There is no global variable “{name}”. {choices_hint(name, names)}")
    return row
