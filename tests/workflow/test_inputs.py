from datetime import date

import pytest

from tipeline.workflow.inputs import accept_inputs
from tipeline.workflow.problems import UserError


@pytest.fixture
def workflow(compiled):
    return compiled("""
        name: A
        pipeline:
          variables:
            - {name: source, type: string, format: file, label: Orders, visibility: public, required: true}
            - {name: limit, type: number, visibility: public, value: 5}
            - {name: day, type: date, visibility: public}
            - {name: names, type: array, visibility: public}
            - {name: size, type: string, choices: [S, M], visibility: public}
            - {name: code, type: number, secret: true, required: true, valueFromEnv: CODE, visibility: public}
            - {name: own, type: string}
    """)


def test_typed_text_becomes_the_declared_type(workflow, tmp_path):
    given = {"source": "a.csv", "limit": " 12 ", "day": "2026-03-01", "names": '["a"]'}
    expected = {"source": str(tmp_path / "a.csv"), "limit": 12, "day": date(2026, 3, 1), "names": ["a"]}
    assert accept_inputs(workflow, given, tmp_path) == expected


def test_an_empty_field_leaves_the_default(workflow):
    assert accept_inputs(workflow, {"source": "a.csv", "limit": ""}, None) == {"source": "a.csv"}


def test_all_wrong_inputs_are_named_at_once_and_no_secret_is_repeated(workflow):
    with pytest.raises(UserError) as refused:
        accept_inputs(workflow, {"limt": 1, "limit": "12 kg", "size": "XL", "own": "x", "code": "hunter2"}, None)
    message = str(refused.value)
    for part in (
        "Did you mean “limit”?",
        "is not a number",
        "There are: S, M",
        "it is private",
        "(Orders) needs a value",
    ):
        assert part in message
    assert "“code” has a wrong value" in message
    assert "hunter2" not in message
