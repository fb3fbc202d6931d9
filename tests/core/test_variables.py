import pytest

from tests.support.documents import SECRET, files_holding
from tipeline.store.globals import read_global
from tipeline.workflow.problems import Refusal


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
def test_typed_text_becomes_the_type(core, kind, typed, value):
    assert core.variables.set("a", typed, kind).value == value == core.variables.get("a").value


def test_what_is_not_given_stays(core):
    core.variables.set("rate", "19", "number", readonly=True, description="VAT")
    row = core.variables.set("rate", "7")
    assert (row.value, row.type, row.readonly, row.description) == (7, "number", True, "VAT")
    with pytest.raises(Refusal, match="7,500"):
        core.variables.set("rate", "7,500")
    assert core.variables.set("rate", type="string").value == "7"


def test_a_secret_is_never_returned_or_stored_in_clear(core):
    rows = [core.variables.set("code", SECRET, secret=True), core.variables.set("mailPassword", SECRET)]
    rows += [
        core.variables.set("code", description="x"),
        core.variables.rename("code", "key"),
        *core.variables.list().rows,
    ]
    assert {(row.value, row.has_value, row.secret) for row in rows} == {(None, True, True)}
    assert files_holding(core.home.root, SECRET) == []
    assert read_global(core.store, "key").value == SECRET


@pytest.mark.parametrize("change", [{"secret": False}, {"type": "number"}])
def test_a_secret_cannot_be_drawn_out(core, change):
    core.variables.set("code", SECRET, secret=True)
    with pytest.raises(Refusal) as refused:
        core.variables.set("code", **change)
    assert SECRET not in str(refused.value)


def test_names_are_checked(core):
    core.variables.set("rate", 1)
    core.variables.set("other", 1)
    for call, message in [
        (lambda: core.variables.set("my rate", 1), "cannot name"),
        (lambda: core.variables.set("a", 1, "workbook"), "no type"),
        (lambda: core.variables.rename("rate", "other"), "already"),
        (lambda: core.variables.remove("rte"), "Did you mean “rate”"),
    ]:
        with pytest.raises(Refusal, match=message):
            call()
    assert [row.name for row in core.variables.list("RAT").rows] == ["rate"]
