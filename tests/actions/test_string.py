from datetime import date

import pytest

from tipeline.actions.string import searching
from tipeline.sdk import DataError

INVOICE = "ACME Ltd\r\nInvoice  number:\xa0 INV-7 \r\nDue\r\n31 March\r\nTotal 279.84 EUR\r\n"

RESULTS = [
    ("string.camelCase", "__Order date__", {}, "orderDate"),
    ("string.camelCase", "XMLHttpRequest", {}, "xmlHttpRequest"),
    ("string.kebabCase", "Größe in m2", {}, "grosse-in-m-2"),
    ("string.snakeCase", "customer's 1st ID", {}, "customers_1st_id"),
    ("string.startCase", "order_dateISO", {}, "Order Date ISO"),
    ("string.capitalize", "éLAN VITAL", {}, "Élan vital"),
    ("string.upperFirst", "van Dyke", {}, "Van Dyke"),
    ("string.lowerFirst", "ABC", {}, "aBC"),
    ("string.toUpperCase", "straße", {}, "STRASSE"),
    ("string.toLowerCase", "ÄB", {}, "äb"),
    ("string.slugify", " Café Q3 report! ", {}, "cafe-q3-report"),
    ("string.words", "fred, barneyRubble & 報告 2", {}, ["fred", "barney", "Rubble", "報告", "2"]),
    ("string.words", "a, b & c", {"pattern": "[^, ]+"}, ["a", "b", "&", "c"]),
    ("string.includes", "abcabc", {"search": "a", "position": 4}, False),
    ("string.startsWith", "abc", {"target": "b", "position": 1}, True),
    ("string.endsWith", "abc", {"search": "b", "position": 2}, True),
    ("string.endsWith", "abc", {"search": "b"}, False),
    ("string.indexOf", "😀ab", {"search": "b"}, 3),
    ("string.indexOf", "ab", {"search": "c"}, -1),
    ("string.containsRegex", "INV-12", {"pattern": r"^INV-\d+$"}, True),
    ("string.search", "ab12", {"pattern": r"\d"}, 2),
    ("string.match", "a1 b2", {"pattern": r"(?<letter>[a-z])(\d)"}, ["a1", "a", "1"]),
    ("string.match", "A1 b2", {"pattern": r"[a-z](\d)", "flag": "gi"}, ["A1", "b2"]),
    ("string.match", "ab", {"pattern": r"\d", "flag": "g"}, None),
    ("string.match", "a 1\r\nb 2\r\n", {"pattern": r"\d$", "flag": "gm"}, ["1", "2"]),
    ("string.match", "No. 7\r\nDue", {"pattern": r"No\. (.*)"}, ["No. 7", "7"]),
    ("string.replace", "a.b.c", {"pattern": ".", "replacement": r"\1"}, r"a\1b.c"),
    ("string.replaceAll", "a.b.c", {"pattern": "."}, "abc"),
    ("string.slice", "abcdef", {"start": -3, "end": -1}, "de"),
    ("string.slice", "a😀b", {"start": 1, "end": 3}, "😀"),
    ("string.substring", "abcdef", {"start": 4, "end": -2}, "abcd"),
    ("string.split", "a,b,,c", {"separator": ",", "limit": 3}, ["a", "b", ""]),
    ("string.split", "ab", {"separator": ""}, ["a", "b"]),
    ("string.trim", "\ufeff\xa0 a b\r\n", {}, "a b"),
    ("string.trimStart", " a ", {}, "a "),
    ("string.trimEnd", " a ", {}, " a"),
    ("string.len", "é😀", {}, 3),
    ("string.len", 1234.0, {}, 4),
    ("string.encodeHTMLEntities", "<a b='c'>&\"", {}, "&lt;a b=&#39;c&#39;&gt;&amp;&quot;"),
    ("string.decodeHTMLEntities", "&lt;&euro;&#x41;&amp;lt; ?a&copy=2", {}, "<€A&lt; ?a&copy=2"),
    ("string.encodeURIComponent", "a b/ü&(x)~", {}, "a%20b%2F%C3%BC%26(x)~"),
    ("string.decodeURIComponent", "a+b%20%C3%BC", {}, "a+b ü"),
    ("string.parseQueryString", "?a=1&a=2&b=x+y&c=#top", {}, {"a": ["1", "2"], "b": "x y", "c": ""}),
    ("string.after", INVOICE, {"search": "invoice number:", "oneLine": True, "ignoreCase": True}, "INV-7"),
    ("string.after", INVOICE, {"search": "Invoice\xa0number: ", "oneLine": True}, "INV-7"),
    ("string.after", INVOICE, {"search": "Due", "oneLine": True}, "31 March"),
    ("string.after", INVOICE, {"search": "Total"}, "279.84 EUR"),
    ("string.after", INVOICE, {"search": "VAT", "defaultValue": ""}, ""),
    ("string.before", INVOICE, {"search": "EUR", "oneLine": True}, "Total 279.84"),
    ("string.between", INVOICE, {"start": "Total", "end": "EUR"}, "279.84"),
    ("string.between", INVOICE, {"start": "number:", "end": "\n"}, "INV-7"),
]


@pytest.mark.parametrize(("identifier", "string", "params", "expected"), RESULTS)
def test_the_result(act, identifier, string, params, expected):
    assert act(identifier, string=string, **params) == expected


@pytest.mark.parametrize(
    ("identifier", "params", "message"),
    [
        ("string.after", {"string": "a", "search": "VAT"}, "does not contain “VAT”"),
        ("string.between", {"string": "b a", "start": "a", "end": "b"}, "does not contain “b” after “a”"),
        ("string.match", {"string": "a", "pattern": "("}, "not a valid pattern"),
        ("string.match", {"string": "a", "pattern": "a", "flag": "x"}, "not a pattern flag"),
        ("string.decodeURIComponent", {"string": "100%"}, "incomplete % code"),
        ("string.trim", {"string": ["a"]}, "A list is not text"),
        ("string.format", {"template": "{nmae}", "values": {"name": 1}}, "Did you mean “name”"),
    ],
)
def test_bad_input_is_named(act, identifier, params, message):
    with pytest.raises(DataError, match=message):
        act(identifier, **params)


@pytest.mark.parametrize("identifier", ["string.match", "string.search", "string.containsRegex"])
def test_a_pattern_that_never_ends_is_stopped(act, monkeypatch, identifier):
    monkeypatch.setattr(searching, "PATTERN_SECONDS", 0.05)
    with pytest.raises(DataError, match="was still searching"):
        act(identifier, string="a" * 80 + "!", pattern="(a|aa)+$")


def test_values_are_written_as_json(act):
    value = {"due": date(2026, 3, 31), "total": 3.0, "name": "Zoë"}
    assert act("string.stringify", value=value) == '{"due":"2026-03-31","total":3,"name":"Zoë"}'
    assert act("string.stringify", value=[1], pretty=True, indent=1) == "[\n 1\n]"


def test_values_stay_text_in_a_query(act):
    assert act("string.stringifyQueryObject", object={"q": "a&b=c d", "id": [1, 2]}) == "q=a%26b%3Dc%20d&id=1&id=2"


def test_slots_are_filled_once(act):
    values = {"name": "{total}", "total": 3.0, "to": {"city": "Bonn"}}
    assert act("string.format", template="{name} {total} {to.city} { }", values=values) == "{total} 3 Bonn { }"


def test_a_composed_text_is_given_as_it_is(act):
    assert act("string.template", content="<b>{{ a }}</b>", format="html") == "<b>{{ a }}</b>"


def test_a_template_from_a_variable_is_filled_in(act):
    params = {"template": "<b>{{ name }}</b>", "data": {"name": "A & B"}}
    assert act("string.renderTemplate", **params, html=False) == "<b>A & B</b>"
    assert act("string.renderTemplate", **params) == "<b>A &amp; B</b>"
