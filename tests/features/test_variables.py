import pytest

from tests.support.documents import SECRET, files_holding
from tipeline.db.globals import read_global
from tipeline.workflow.problems import UserError


@pytest.mark.parametrize(
    ("kind", "typed", "value"),
    [
        (None, "007", "007"),
        ("number", "12", 12),
        ("boolean", "No", False),
        ("date", "2026-01-31", "2026-01-31"),
        ("array", "[1]", [1]),
    ],
)
def test_typed_text_becomes_the_type(services, kind, typed, value):
    assert services.variables.set("a", typed, kind).value == value == services.variables.get("a").value


def test_what_is_not_given_stays(services):
    services.variables.set("rate", "19", "number", readonly=True, description="VAT")
    row = services.variables.set("rate", "7")
    assert (row.value, row.type, row.readonly, row.description) == (7, "number", True, "VAT")
    with pytest.raises(UserError, match="7,500"):
        services.variables.set("rate", "7,500")
    assert services.variables.set("rate", type="string").value == "7"


def test_a_secret_is_never_returned_or_stored_in_clear(services):
    rows = [services.variables.set("code", SECRET, secret=True), services.variables.set("mailPassword", SECRET)]
    rows += [
        services.variables.set("code", description="x"),
        services.variables.rename("code", "key"),
        *services.variables.list().rows,
    ]
    assert {(row.value, row.has_value, row.secret) for row in rows} == {(None, True, True)}
    assert files_holding(services.home.root, SECRET) == []
    assert read_global(services.store, "key").value == SECRET


@pytest.mark.parametrize("change", [{"secret": False}, {"type": "number"}])
def test_a_secret_cannot_be_drawn_out(services, change):
    services.variables.set("code", SECRET, secret=True)
    with pytest.raises(UserError) as refused:
        services.variables.set("code", **change)
    assert SECRET not in str(refused.value)


def test_names_are_checked(services):
    services.variables.set("rate", 1)
    services.variables.set("other", 1)
    for call, message in [
        (lambda: services.variables.set("my rate", 1), "cannot name"),
        (lambda: services.variables.set("a", 1, "workbook"), "no type"),
        (lambda: services.variables.rename("rate", "other"), "already"),
        (lambda: services.variables.remove("rte"), "Did you mean “rate”"),
    ]:
        with pytest.raises(UserError, match=message):
            call()
    assert [row.name for row in services.variables.list("RAT").rows] == ["rate"]
