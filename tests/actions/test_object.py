import copy

import pytest

from tipeline.sdk import DataError

ORDER = {"No.": 7, "note": None, "to": {"name": "Ann", "city": "Bonn"}, "lines": [{"price": 2}, {"price": 5}]}

RESULTS = [
    ("object.getProperty", {"property": "lines[1].price"}, 5),
    ("object.getProperty", {"property": "lines.0.price"}, 2),
    ("object.getProperty", {"property": "lines.length"}, 2),
    ("object.getProperty", {"property": "No."}, 7),
    ("object.getProperty", {"property": '["to"].name'}, "Ann"),
    ("object.getProperty", {"property": "to.zip", "defaultValue": "?"}, "?"),
    ("object.getProperty", {"property": "note", "defaultValue": "?"}, None),
    ("object.hasProperty", {"property": "note"}, True),
    ("object.hasProperty", {"property": "lines[2]"}, False),
    ("object.keys", {}, ["No.", "note", "to", "lines"]),
    ("object.values", {}, [7, None, ORDER["to"], ORDER["lines"]]),
    ("object.entries", {"object": '{"a": 1}'}, [["a", 1]]),
    ("object.pick", {"properties": ["No.", "to.city", "zip"]}, {"No.": 7, "to": {"city": "Bonn"}}),
    ("object.omit", {"properties": ["lines", "note", "to.city"]}, {"No.": 7, "to": {"name": "Ann"}}),
    ("object.pick", {"object": {"in": {"2026": 5, "2027": 6}}, "properties": "in.2026"}, {"in": {"2026": 5}}),
    ("object.pick", {"properties": ["lines[-1].price", "to.zip"]}, {"lines": [None, {"price": 5}]}),
    ("object.omit", {"object": {"a": [1, 2, 3]}, "properties": ["a[0]", "a[1]"]}, {"a": [3]}),
    ("object.clone", {}, ORDER),
]


@pytest.mark.parametrize(("identifier", "params", "expected"), RESULTS)
def test_the_result_is_right_and_the_input_is_unchanged(act, identifier, params, expected):
    order = copy.deepcopy(ORDER)
    assert act(identifier, **{"object": order} | params) == expected
    assert order == ORDER


def test_json_text_is_read_with_its_long_numbers_whole(act):
    assert act("object.parse", text='{"id": 12345678901234567890, "a": [1.5]}') == {
        "id": 12345678901234567890,
        "a": [1.5],
    }


@pytest.mark.parametrize(
    "text", ["{'a': 1}", "", '{"a": NaN}', '{"a": 1e999}', "[" * 100_000], ids=lambda text: text[:12]
)
def test_what_is_not_json_is_refused(act, text):
    with pytest.raises(DataError):
        act("object.parse", text=text)


def test_json_text_may_start_with_a_byte_order_mark(act):
    assert act("object.parse", text="\ufeff[1]") == [1]


def test_setting_a_path_makes_what_is_missing(act):
    assert act("object.setProperty", object={}, property="a.b[1].c", value=1) == {"a": {"b": [None, {"c": 1}]}}


def test_a_huge_position_is_refused_instead_of_filling_the_memory(act):
    with pytest.raises(DataError, match="not a position"):
        act("object.setProperty", object={}, property="a[999999999]", value=1)


def test_changing_a_copy_leaves_the_original_alone_at_every_level(act):
    order = copy.deepcopy(ORDER)
    changed = act("object.setProperty", object=act("object.clone", object=order), property="lines[0].price", value=9)
    changed = act("object.deleteProperty", object=changed, property="to.city")
    assert (changed["lines"], changed["to"]) == ([{"price": 9}, {"price": 5}], {"name": "Ann"})
    assert order == ORDER


def test_objects_merge_at_every_level_and_the_later_wins(act):
    objects = [{"a": {"x": 1, "y": 1}, "b": [1, 2]}, {"a": {"y": None}, "b": [3]}]
    assert act("object.merge", objects=objects) == {"a": {"x": 1, "y": None}, "b": [3, 2]}
    assert objects[0] == {"a": {"x": 1, "y": 1}, "b": [1, 2]}
