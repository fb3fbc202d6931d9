import copy
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tipeline.sdk import DataError, StepError

ANN = {"name": "Ann", "amount": 120, "to": {"city": "Bonn"}}
BOB = {"name": "bob", "amount": "80", "to": {"city": "Oslo"}}
CY = {"name": "Cy", "amount": None, "to": {"city": "Bonn"}}
ROWS = [ANN, BOB, CY]
OVER_100 = {"key": "amount", "compareAs": "number", "operator": "gt", "value": "100"}

RESULTS = [
    ("array.parse", {"text": '[1, "a"]'}, [1, "a"]),
    ("array.parse", {"text": 'a, "b, c" ,d', "type": "csv"}, ["a", "b, c", "d"]),
    ("array.parse", {"text": "1\r\n\r\n 2.5 \n", "type": "lines", "elementType": "number"}, [1, 2.5]),
    (
        "array.parse",
        {"text": "007|7|TRUE", "type": "custom", "separator": "|", "elementType": "auto"},
        ["007", 7, True],
    ),
    ("array.toString", {"array": ["a,b", 2.0, None]}, '"a,b",2,'),
    ("array.toString", {"array": ["a", 1], "format": "json"}, '["a",1]'),
    ("array.toString", {"array": ["a", 1], "format": "lines"}, "a\n1"),
    ("array.join", {"array": ["a", [1, 2], None], "separator": "; "}, "a; 1,2; "),
    ("array.join", {"array": ["a", "b"], "separator": ""}, "ab"),
    ("array.length", {"array": ROWS}, 3),
    ("array.contains", {"array": [1, 2], "value": "2"}, True),
    ("array.contains", {"array": ["007"], "value": 7}, True),
    ("array.indexOf", {"array": [{"a": 1, "b": 2}], "value": {"b": 2, "a": 1.0}}, 0),
    ("array.indexOf", {"array": [""], "value": None}, -1),
    ("array.get", {"array": ROWS, "index": -1}, CY),
    ("array.get", {"array": ROWS, "index": 3, "defaultValue": "none"}, "none"),
    ("array.unique", {"array": [2, 1, 2.0, [1], [1], True]}, [2, 1, [1], True]),
    ("array.compact", {"array": [0, 1, False, "", None, "0", [], {}]}, [0, 1, False, "0", [], {}]),
    ("array.groupBy", {"array": [CY], "key": "amount"}, {"": [CY]}),
    ("array.find", {"array": ROWS, **OVER_100}, ANN),
    ("array.find", {"array": [], **OVER_100}, None),
    ("array.filter", {"array": ROWS, **OVER_100, "operator": "lt"}, [BOB]),
    ("array.filter", {"array": ROWS, "key": "amount", "compareAs": "any", "operator": "empty"}, [CY]),
    (
        "array.some",
        {"array": ["Bob"], "compareAs": "string", "operator": "eq", "value": "BOB", "ignoreCase": True},
        True,
    ),
    ("array.every", {"array": ROWS, **OVER_100}, False),
    ("array.count", {"array": ROWS, "key": "to.city", "compareAs": "string", "operator": "eq", "value": "Bonn"}, 2),
    ("array.pluck", {"array": [*ROWS, {}], "key": "to.city"}, ["Bonn", "Oslo", "Bonn", None]),
    ("array.groupBy", {"array": ROWS, "key": "to.city"}, {"Bonn": [ANN, CY], "Oslo": [BOB]}),
    ("array.keyBy", {"array": ROWS, "key": "to.city", "ifSeveral": "last"}, {"Bonn": CY, "Oslo": BOB}),
    ("array.sample", {"array": ["only"]}, "only"),
    ("array.sample", {"array": []}, None),
    ("array.chunk", {"array": [1, 2, 3], "size": 2}, [[1, 2], [3]]),
    ("array.flatten", {"array": [1, [2, [3]]]}, [1, 2, [3]]),
    ("array.flatten", {"array": [1, [2, [3]]], "depth": 5}, [1, 2, 3]),
    ("array.intersection", {"arrays": [[3, 1, 2, 1], [1, 3], [3, 1, 9]]}, [3, 1]),
    ("array.union", {"arrays": [[2], [1, 2]]}, [2, 1]),
    ("array.difference", {"array": [2, 1, 1], "exclude": ["2"]}, [1, 1]),
    ("array.concat", {"arrays": [[1], [[2]], []]}, [1, [2]]),
    ("array.sort", {"array": [10, None, "9.5", 9]}, [9, "9.5", 10, None]),
    ("array.sort", {"array": ["b", None, "B"], "orders": ["desc"]}, ["b", "B", None]),
    ("array.sort", {"array": [date(2026, 2, 1), date(2025, 3, 1)]}, [date(2025, 3, 1), date(2026, 2, 1)]),
    ("array.sort", {"array": ROWS, "keys": ["to.city", "name"], "orders": ["asc", "desc"]}, [CY, ANN, BOB]),
    ("array.reverse", {"array": ROWS}, [CY, BOB, ANN]),
    ("array.slice", {"array": [1, 2, 3, 4], "start": 1, "end": -1}, [2, 3]),
]


@pytest.mark.parametrize(("identifier", "params", "expected"), RESULTS)
def test_the_result_is_right_and_the_input_is_unchanged(act, identifier, params, expected):
    given = copy.deepcopy(params)
    assert act(identifier, **given) == expected
    assert given == params


def test_one_item_is_added_replaced_or_removed(act):
    assert act("array.push", array=[1], value=[2]) == [1, [2]]
    assert act("array.push", array=[1], value=None, position="start") == [None, 1]
    assert act("array.set", array=[1, 2], index=-1, value="b") == [1, "b"]
    assert act("array.remove", array=[1, 2, 3], index=1) == [1, 3]


def test_shuffling_changes_only_the_order(act):
    numbers = list(range(50))
    shuffled = act("array.shuffle", array=numbers)
    assert shuffled != numbers
    assert sorted(shuffled) == numbers


@pytest.mark.parametrize(
    ("identifier", "params", "message"),
    [
        ("array.parse", {"text": "{}"}, "holds an object, not a list"),
        ("array.parse", {"text": "1;x", "type": "csv", "separator": ";", "elementType": "number"}, "“x” is not a num"),
        ("array.set", {"array": [1], "index": 1, "value": 0}, "no position 1 in a list of 1"),
        ("array.chunk", {"array": [1], "size": 0}, "the least is 1"),
        ("array.length", {"array": "abc"}, "not a list"),
        ("array.filter", {"array": ROWS, **OVER_100, "value": "lots"}, "“lots” is not a number"),
    ],
)
def test_bad_input_is_named(act, identifier, params, message):
    with pytest.raises(DataError, match=message):
        act(identifier, **params)


def test_an_operator_of_another_kind_is_refused(act):
    with pytest.raises(StepError, match="“after” is not a way to compare as number"):
        act("array.filter", array=ROWS, **OVER_100 | {"operator": "after"})


def test_no_item_is_dropped_for_the_way_it_is_written(act):
    written = {"amount": "1.200,50"}
    assert act("array.filter", array=[ANN, written, CY], **OVER_100) == [ANN, written]
    assert act("array.filter", array=[0, None, 5], compareAs="number", operator="neq", value=0) == [None, 5]


@pytest.mark.parametrize("identifier", ["array.pluck", "array.groupBy", "array.keyBy", "array.filter", "array.some"])
def test_a_misspelt_key_fails(act, identifier):
    test = OVER_100 if identifier in ("array.filter", "array.some") else {}
    with pytest.raises(DataError, match="Did you mean “amount”"):
        act(identifier, array=ROWS, **test | {"key": "amuont"})


def test_a_lookup_asks_before_it_drops_an_item(act):
    items = [{"Id": 1, "n": 5}, {"Id": 2, "n": 6}, {"Id": 2, "n": 6}, {"Id": 1, "n": 7}]
    assert list(act("array.keyBy", array=items[:3], key="Id")) == ["1", "2"]
    question = act.question("array.keyBy", array=items, key="Id")
    assert ("the Id “1”" in question.message, question.rows) == (True, [items[0], items[3]])
    for choice, kept in zip(question.choices, (5, 7), strict=True):
        assert act("array.keyBy", array=items, key="Id", **choice.params)["1"]["n"] == kept
        act.answers[question.topic] = choice.key
        assert act("array.keyBy", array=items, key="Id")["1"]["n"] == kept


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(alphabet='ab;, "\r\n'), max_size=5))
def test_a_list_written_as_csv_reads_back_the_same(act, items):
    text = act("array.toString", array=items, separator=";")
    assert act("array.parse", text=text, type="csv", separator=";", trim=False) == items
