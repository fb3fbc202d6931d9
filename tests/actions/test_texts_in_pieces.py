"""Addresses, CSV and JSON that templates put together."""

import json

import pytest

from tests.support.quoting import filled
from tipeline.actions import BuiltIn
from tipeline.connectors.http.bodies import body_text
from tipeline.sdk import DataError
from tipeline.sdk.quoting import Filled, Part, to_csv, to_json_text, to_url
from tipeline.workflow.templates import compile_value

VALUES = {"base": "https://example.org/api", "n": "A&B/C"}
ADDRESS = "https://example.org/api/c?n=A%26B%2FC"


def variable(template):
    return compile_value(template, BuiltIn().actions("variable")["set"].parameters["value"]).evaluate(VALUES)


@pytest.mark.parametrize(
    "template",
    [
        '{{ base | append: "/c?n=" | append: n }}',
        '{= base | append: "/c?n=" | append: n =}',
        '{{ base | append: "/c?n=" | append: (n | url_encode) }}',
        '{% assign u = n | prepend: "/c?n=" %}{{ base }}{{ u }}',
    ],
)
def test_a_value_that_is_appended_to_an_address_stays_whole(template):
    assert to_url(filled(template, **VALUES)) == ADDRESS


def test_a_variable_can_hold_an_address_or_its_end():
    assert variable('{{ base | append: "/c?n=" | append: n }}') == ADDRESS
    end = Filled([Part(variable("/c?n={{ n }}"), encoded="url")])
    assert to_url(filled("{{ base }}{{ u }}", u=end, **VALUES)) == ADDRESS
    assert to_url(filled("{{ base }}?next={{ u }}", u=end, **VALUES)).endswith("?next=%2Fc%3Fn%3DA%2526B%252FC")


@pytest.mark.parametrize(
    ("cell", "written"), [("-12,50 €",) * 2, ("-$12.50",) * 2, ("-01:30",) * 2, ("-1+A1", "'-1+A1")]
)
def test_a_negative_figure_is_no_formula(act, cell, written):
    assert to_csv(filled("a;{{ cell }}", cell=cell)) == f"a;{written}"
    act("table.write", rows=[{"A": cell}], path="out.csv", delimiter=";")
    assert (act.folder / "out.csv").read_text(encoding="utf-8-sig").splitlines()[1] == written


def test_a_formatted_number_outside_quotes_is_always_a_number():
    template = '[{{ 12.5 | number: 2 }}, {{ x | number: 2 }}, {{ x | number: 0, "de" }}, "{{ x | money }}"]'
    assert json.loads(to_json_text(filled(template, x=1234.4))) == [12.5, 1234.4, 1234, "1,234.40"]


def test_invalid_json_is_neither_written_nor_sent(act):
    text = filled('[{% for n in (1..2) %}{"n": {{ n }} },{% endfor %}]')
    with pytest.raises(DataError, match="not valid JSON"):
        act("file.write", src="out.json", data=text)
    assert not (act.folder / "out.json").exists()
    with pytest.raises(DataError, match="not valid JSON"):
        body_text(text, "application/json")
