import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tipeline.ui.fields.conditions import FORMS, Check, Condition, read_condition
from tipeline.ui.fields.descriptions import chip_label
from tipeline.ui.fields.expressions import (
    Calculation,
    Chip,
    Filter,
    as_name,
    from_operand,
    join,
    plain_value,
    read_path,
    rename_in_value,
    split,
    to_operand,
    write_path,
)
from tipeline.workflow.templates import compile_condition, compile_value

seeded = settings(derandomize=True, max_examples=150, deadline=None)
words = st.text("abZ é-_.,:|#%()<>=!/5", min_size=1, max_size=8)


@seeded
@given(words | st.sampled_from(["size", "first", "empty", "and", "Unit price", "Größe", '5" nails', "Men's", "2024"]))
def test_a_chip_reads_its_column_whatever_that_is_called(column):
    chip = Chip(write_path(("row", column)))
    assert read_path(chip.source) == ("row", column)
    assert split(join(["a ", chip])) == ["a ", chip]
    assert compile_value(join([chip], typed=True)).evaluate({"row": {column: 7, "other": 1}}) == 7


def test_a_lone_chip_keeps_its_type_and_one_in_a_text_does_not():
    assert join([Chip("rows"), " "], typed=True) == "{= rows =}"
    assert join(["No. ", Chip("n")], typed=True) == "No. {{ n }}"


@pytest.mark.parametrize("template", ["{% if a %}{{ a }}{% endif %}", "a {{- b -}} c", "{{ open", '{"a": {"b": 1}}'])
def test_what_is_not_a_chip_comes_back_as_it_was_written(template):
    assert join(split(template)) == template


@pytest.mark.parametrize(
    ("typed", "value"),
    [("100", 100), ("-2.5", -2.5), ("true", True), ("007", "007"), ("1.50", "1.50"), ("1e3", "1e3"), ("1" * 20,) * 2],
)
def test_typed_text_becomes_a_number_only_where_nothing_is_lost(typed, value):
    assert (plain_value(typed), type(plain_value(typed))) == (value, type(value))


@seeded
@given(st.text("ab \"'|,:<=()", min_size=1, max_size=10).filter(lambda text: text == text.strip()))
@example("salt and pepper")
@example("not this or that")
def test_any_typed_text_is_compared_as_that_text(text):
    written = str(Condition((Check("name", "eq", to_operand([text])), Check("1", "lt", "2"))))
    holds = compile_condition(written).evaluate
    assert (holds({"name": text}), holds({"name": text + "x"})) == (True, False)
    assert str(read_condition(written)) == written
    assert to_operand(from_operand(to_operand([text]))) == to_operand([text])


@pytest.mark.parametrize("operator", FORMS)
def test_each_test_is_read_back_as_itself(operator):
    check = Check('row["Not (yet) > due"]', operator, '"a or b"' if "{right}" in FORMS[operator] else "")
    condition = Condition((check, Check("notes.knot", "gte", "limit | times: 2")), "or")
    assert read_condition(str(condition)) == condition
    compile_condition(str(condition))


@pytest.mark.parametrize("text", ["a > 1 and b > 2 or c > 3", "(a > 1)", "not a == 1", "paid", "{{ a }} > 1"])
def test_a_condition_that_rows_would_distort_is_not_read(text):
    assert read_condition(text) is None


def test_a_half_finished_test_is_kept_so_that_it_is_reported():
    assert str(Condition((Check("a", "gt", ""), Check()))) == "a >"
    assert read_condition("a >") == Condition((Check("a", "gt", ""),))


def test_a_calculation_is_read_without_splitting_inside_quotation_marks():
    source = 'row["a|b"] | money: "EUR", "de,DE" | upcase'
    assert Calculation.read(source) == ('row["a|b"]', (Filter("money", ('"EUR"', '"de,DE"')), Filter("upcase")))
    assert str(Calculation.read(source)) == source


@pytest.mark.parametrize(
    ("source", "label"),
    [
        ('row["Unit price"] | times: row.Qty', "row › Unit price × row › Qty"),
        ("a | plus: b | times: 2", "(a + b) × 2"),
        ('_run.today | date: "%d.%m.%Y"', "today · as dd.mm.yyyy"),
    ],
)
def test_a_chip_says_what_it_calculates(source, label):
    assert chip_label(source) == label


def test_renaming_leaves_text_columns_filters_and_longer_names_alone():
    before = 'size {{ size.size | size }} {{ sizes["size"] | plus: size }} {% if size %}{{ size-b }}{% endif %}'
    after = 'size {{ big.size | size }} {{ sizes["size"] | plus: big }} {% if big %}{{ size-b }}{% endif %}'
    assert rename_in_value({"size": [before, 3]}, "size", "big") == {"size": [after, 3]}


@pytest.mark.parametrize(
    ("typed", "name"), [("Total amount", "totalAmount"), ("my_rows", "my_rows"), ("2024 sales", "n2024Sales")]
)
def test_words_become_a_name(typed, name):
    assert as_name(typed) == name
