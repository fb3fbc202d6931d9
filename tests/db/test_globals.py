from datetime import date

import pytest

from tipeline.db.globals import Global, check_global, global_names, read_global, write_global
from tipeline.sdk import StepError


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("a", "string"),
        (1.5, "number"),
        (False, "boolean"),
        (date(2026, 1, 31), "date"),
        ([{"a": date(2026, 1, 1)}], "array"),
    ],
)
def test_a_workflow_makes_a_global_of_its_values_type(services, value, kind):
    assert read_global(services.store, "a") is None
    write_global(services.store, "a", value)
    assert read_global(services.store, "a") == Global(value, kind, secret=False, readonly=False)
    assert global_names(services.store) == ["a"]


def test_a_write_is_converted_to_the_type_or_fails(services):
    services.variables.set("count", "1", "number")
    assert check_global(services.store, "count", "12") == 12
    with pytest.raises(StepError, match="“count” is of the type number"):
        write_global(services.store, "count", "many")
    assert read_global(services.store, "count").value == 1


def test_a_workflow_cannot_write_a_read_only_global(services):
    services.variables.set("rate", 19, readonly=True)
    with pytest.raises(StepError, match="read-only"):
        write_global(services.store, "rate", 7)


def test_a_secret_stays_one(services):
    write_global(services.store, "code", "hunter2", secret=True)
    write_global(services.store, "code", "hunter3")
    assert read_global(services.store, "code") == Global("hunter3", "string", secret=True, readonly=False)
    assert services.variables.get("code").value is None
