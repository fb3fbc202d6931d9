"""Variables that all workflows share. Each function opens its own transaction, which nests in the caller's."""

from dataclasses import dataclass

from tipeline.db.database import Store
from tipeline.db.models.workflows import GlobalVariable
from tipeline.db.times import now
from tipeline.sdk import DataError, Handle, StepError, Value, from_json, to_json
from tipeline.workflow.checks import name_problem
from tipeline.workflow.secrets import looks_secret
from tipeline.workflow.serialization import pack, unpack
from tipeline.workflow.variables import convert_to, type_of

GLOBAL_TYPES = ("string", "number", "boolean", "date", "array", "object", "oauthToken")


@dataclass(frozen=True)
class Global:
    value: Value
    type: str
    secret: bool
    readonly: bool


def read_global(store: Store, name: str) -> Global | None:
    with store.reading():
        row = GlobalVariable.get_or_none(GlobalVariable.name == name)
    return None if row is None else Global(value_of(store, row), row.type, row.secret, row.readonly)


def global_names(store: Store) -> list[str]:
    with store.reading():
        return [row.name for row in GlobalVariable.select(GlobalVariable.name).order_by(GlobalVariable.name)]


def check_global(store: Store, name: str, value: Value) -> Value:
    """The value as a workflow's write would store it."""
    with store.reading():
        row = GlobalVariable.get_or_none(GlobalVariable.name == name)
    if row is None and (problem := name_problem(name)):
        raise StepError(problem)
    if row is not None and row.readonly:
        raise StepError(
            f"The global variable “{name}” is read-only.",
            fix="Store the result elsewhere, or allow changes to it on the Variables page.",
        )
    if isinstance(value, Handle):
        raise StepError(f"An open {value.kind} ends with its run, so the global variable “{name}” cannot keep it.")
    return value if row is None else converted(name, row.type, value, secret=row.secret)


def write_global(store: Store, name: str, value: Value, *, secret: bool = False, by: str | None = None) -> None:
    """Writes a global for a workflow, creating it if needed. The global can become secret, but never the reverse."""
    with store.writing():
        value = check_global(store, name, value)
        row = GlobalVariable.get_or_none(GlobalVariable.name == name)
        row = row or GlobalVariable(name=name, type=type_of(value), created_by=by)
        row.secret = row.secret or secret or (row.id is None and is_secret_by_nature(name, row.type))
        put_value(store, row, value)
        row.save()


def is_secret_by_nature(name: str, kind: str) -> bool:
    return kind == "oauthToken" or (kind == "string" and looks_secret(name))


def converted(name: str, kind: str, value: Value, *, secret: bool) -> Value:
    try:
        return convert_to(kind, value)
    except StepError as error:
        detail, fix = ("The value is of another type.", "") if secret else (error.message, error.fix)
        raise DataError(f"The global variable “{name}” is of the type {kind}. {detail}", fix=fix) from None


def value_of(store: Store, row: GlobalVariable) -> Value:
    if row.sealed_value is not None:
        return store.vault.unseal(bytes(row.sealed_value))
    if row.value is None:
        return None
    return convert_to("date", from_json(row.value)) if row.type == "date" else unpack(row.value.encode())


def put_value(store: Store, row: GlobalVariable, value: Value) -> None:
    row.sealed_value = store.vault.seal(value) if row.secret and value is not None else None
    row.value = None if row.secret else to_json(value) if row.type == "date" else pack(value).decode()
    row.updated_at = now()
