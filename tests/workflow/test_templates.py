import os
import time
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipeline.sdk import DataError, Html, StepError
from tipeline.sdk.parameters import read_parameter
from tipeline.workflow.templates import (
    Extended,
    Lazy,
    TemplateSyntaxError,
    compile_condition,
    compile_value,
    render,
)

NAMES = {
    "name": "Ada & Co",
    "n": 3.0,
    "yes": True,
    "nothing": None,
    "day": date(2026, 1, 31),
    "row": {"Unit price": 2.5, "qty": 4, "limit": 7, "Größe": "XL", "in": 1, "2026": "year", "note": None},
    "rows": [{"city": "Oslo", "amount": 10, "paid": True}, {"city": "bern", "amount": 9, "paid": False}],
    "letters": ["b", "a", "c"],
    "column": "qty",
    "limit": 5,
    "größe": 42,
    "_now": datetime(2026, 3, 4, 12, 0).astimezone(),
}


def value_of(template, **names):
    return compile_value(template).evaluate(NAMES | names)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ name }}!", "Ada & Co!"),
        ("{{ n }} {{ yes }} [{{ nothing }}] {{ day }} {{ letters }}", "3 true [] 2026-01-31 bac"),
        ("{{ rows[0] }}", '{"city":"Oslo","amount":10,"paid":true}'),
        ('{{ row["Unit price"] }} {{ row[column] }} {{ row.limit }} {{ row.in }} {{ row.2026 }}', "2.5 4 7 1 year"),
        ("{{ row.Größe }} {{ größe }} {{ limit }}", "XL 42 5"),
        ("{{ letters.first }}{{ letters.last }}{{ letters[-2] }}{{ letters.size }}{{ name.size }}", "bca38"),
        ("a {{- name -}} b", "aAda & Cob"),
        ("{{ 'a limit, or with' }}", "a limit, or with"),
        ("{% raw %}{{ limit }}{% endraw %}", "{{ limit }}"),
        ("{% comment %}no{% endcomment %}yes", "yes"),
        ("{% for l in letters limit: 2 %}{{ forloop.index }}{{ l }}{% endfor %}", "1b2a"),
        (
            "{% for r in rows %}{{ r.city }}{{ n }}{% unless forloop.last %}, {% endunless %}{% endfor %}",
            "Oslo3, bern3",
        ),
        ("{% for i in (1..n) %}{{ i }}{% endfor %}", "123"),
        ("{% assign limit = n | times: 2 %}{{ limit }}", "6"),
        ("{% capture x %}<{{ n }}>{% endcapture %}{{ x }}", "<3>"),
        ("{% case n %}{% when 3 %}three{% else %}other{% endcase %}", "three"),
        ("{% if n > 2 and yes %}big{% elsif n %}small{% endif %}", "big"),
        ("{% liquid\nassign x = limit\necho x\n%}", "5"),
        ("{{ name | upcase | replace: '&', 'and' | truncate: 8 }}", "ADA a..."),
        ("{{ n | append: yes }}", "3true"),
        ("{{ 20260131.0 | slice: 4, 2 }} {{ day | slice: 0, 4 }}", "01 2026"),
        ("{{ n | split: '.' | join: '+' }}", "3"),
        ("{{ rows | map: 'city' | sort_natural | join: ', ' }}", "bern, Oslo"),
        ("{{ rows | where: 'paid' | size }} {{ rows | where: 'amount', 9 | map: 'city' }}", "1 bern"),
        ("{{ rows | sum: 'amount' }}", "19"),
        ("{{ row | json }}", '{"Unit price":2.5,"qty":4,"limit":7,"Größe":"XL","in":1,"2026":"year","note":null}'),
        (
            "{{ 1234.5 | money }} {{ 1234.5 | money: 'EUR', 'de-DE' }} {{ 2.5 | money: 'JPY' }}",
            "1,234.50 1.234,50\xa0€ ¥3",
        ),
        (
            "{{ 1234567.891 | number }} {{ 2.675 | number: 2 }} {{ 1234.5 | number: 0, 'de' }}",
            "1,234,567.891 2.68 1.235",
        ),
        ("{{ 'a/b: c?.pdf' | filename }} {{ 'CON.txt' | filename }}", "a_b_ c_.pdf _CON.txt"),
        ("{{ day | date: '%d.%m.%Y' }} [{{ nothing | date: '%Y' }}] {{ 'now' | date: '%H' }}", "31.01.2026 [] 12"),
        (
            "{{ day | add_days: 1 }} {{ day | add_months: 1 }} {{ '2026-03-31' | add_months: -13 }}",
            "2026-02-01 2026-02-28 2025-02-28",
        ),
        (
            "{{ day | start_of: 'week' }} {{ day | end_of: 'quarter' }} {{ day | start_of: 'year' }}",
            "2026-01-26 2026-03-31 2026-01-01",
        ),
    ],
)
@pytest.mark.parametrize("prefix", ["", "{% if true %}{% endif %}"], ids=["compiled", "with tags"])
def test_a_template_gives_text(template, expected, prefix):
    assert value_of(prefix + template) == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{= n =}", 3.0),
        (" {=letters=} ", ["b", "a", "c"]),
        ("{= day =}", date(2026, 1, 31)),
        ("{= nothing =}", None),
        ("{= true =}", True),
        ("{= nil =}", None),
        ("{= (1..3) =}", [1, 2, 3]),
        ('{= row["Unit price"] | times: row.qty | round: 2 =}', 10),
        ("{= letters | reverse =}", ["c", "a", "b"]),
        ("{= 'a,b' | split: ',' =}", ["a", "b"]),
        ("{= nothing | first =}", None),
        ("{= rows | find: 'city', 'Rome' =}", None),
        ({"a": ["{= n =}", "{{ n }}", 1], "{{ key }}": None}, {"a": [3.0, "3", 1], "{{ key }}": None}),
    ],
)
def test_a_whole_value_keeps_its_type(template, expected):
    found = value_of(template)
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0.1 | plus: 0.2", "0.3"),
        ("7 | divided_by: 2", "3.5"),
        ("2.675 | round: 2", "2.68"),
        ("2.5 | round", "3"),
        ("-2.5 | round", "-3"),
        ("1.5 | times: 2", "3"),
        ("'12' | minus: ' 2.5 '", "9.5"),
        ("-7 | modulo: 3", "2"),
        ("1.2 | ceil", "2"),
        ("-1.2 | floor", "-2"),
        ("4 | at_least: 5 | at_most: 4.5", "4.5"),
    ],
)
def test_arithmetic_is_a_spreadsheets(expression, expected):
    assert value_of(f"{{{{ {expression} }}}}") == expected


@given(*[st.decimals(-(10**6), 10**6, places=2)] * 2)
def test_sums_of_amounts_are_exact(left, right):
    assert Decimal(value_of("{{ a | plus: b }}", a=float(left), b=float(right))) == left + right


@pytest.mark.parametrize("bad", ["n/a", "12 kg", "", None, True, [1]])
@pytest.mark.parametrize("template", ["{{ x | times: 2 }}", "{% if true %}{{ 2 | plus: x }}{% endif %}"])
def test_what_is_not_a_number_is_never_zero(template, bad):
    with pytest.raises(DataError, match="is not a number"):
        value_of(template, x=bad)


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ nmae }}", "There is no variable “nmae”. Did you mean “name”?"),
        ("{= row.Qtty =}", "row has no “Qtty”. Did you mean “qty”? There are: Unit price, qty"),
        ("{{ letters[3] }}", "it is a list of 3, counted from 0"),
        ("{{ name.first }}", "name has no “first”"),
        ("{% for r in rows %}{{ r.cty }}{% endfor %}", "Did you mean “city”?"),
        ("{% for r in rws %}x{% endfor %}", "Did you mean “rows”?"),
        ("{% if missing == 1 %}x{% endif %}", "There is no variable “missing”"),
        ("{{ missing | upcase | default: 'x' }}", "There is no variable “missing”"),
        ("{{ rows | map: 'amont' }}", "There is no column “amont”"),
        ("{{ rows | where: 'Town', 'Oslo' }}", "There is no column “Town”"),
        ("{{ name.__class__ }}", "has no “__class__”"),
        ("{{ 1 | divided_by: 0 }}", "divided by zero"),
        ("{{ '03/04/2026' | add_days: 1 }}", "is not a date"),
        ("{{ day | add_days: 9999999 }}", "add_days failed"),
        ("{{ day | start_of: 'fortnight' }}", "is not a period"),
        ("{{ 1 | number: 2, 'xx-YY' }}", "not a known locale"),
        ("{{ n | plus }}", "plus"),
        ("{% if true %}{{ n | plus }}{% endif %}", "failed"),
    ],
)
def test_a_mistake_fails_with_what_there_is(template, message):
    with pytest.raises(StepError) as failure:
        value_of(template)
    assert message in failure.value.message


def test_a_missing_name_is_allowed_before_default_and_as_a_whole_test():
    assert value_of("{{ missing.part | default: 'x' }}{{ row.other | default: 0 }}") == "x0"
    assert value_of("{% if missing %}a{% elsif row.other %}b{% else %}c{% endif %}") == "c"
    assert value_of("{% unless missing %}a{% endunless %}") == "a"


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("'10' > 9", "y"),
        ("amount == 10", "y"),
        ("amount > '9'", "y"),
        ("day > '2026-01-30'", "y"),
        ("day == '2026-01-31'", "y"),
    ],
)
def test_if_compares_numbers_and_dates_by_value(test, expected):
    assert value_of(f"{{% if {test} %}}y{{% else %}}n{{% endif %}}", amount="10") == expected


def test_a_column_called_size_is_not_answered_with_a_count():
    assert value_of("{{ shirt.size }}", shirt={"Size": "XL"}) == "XL"
    assert value_of("{% for shirt in shirts %}{{ shirt.size }}{% endfor %}", shirts=[{"SIZE": "XL"}]) == "XL"


@given(st.text() | st.sampled_from(["{{ name }}", "{= n =}", "{% if %}"]))
def test_a_variables_content_is_never_a_template(text):
    assert value_of("<{{ x }}>", x=text) == value_of("{% if true %}<{{ x }}>{% endif %}", x=text) == f"<{text}>"


def test_html_escapes_values_but_not_the_markup():
    page = compile_value(
        "<b>{{ name }}</b>{{ lines | newline_to_br }}{{ tags | join: ', ' }}", read_parameter("a", Html)
    )
    names = NAMES | {"lines": "<i>\nx", "tags": ["<a>", "b"]}
    assert page.evaluate(names) == "<b>Ada &amp; Co</b>&lt;i&gt;<br />\nx&lt;a&gt;, b"


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ name", "cannot be read"),
        ("{{ }}", "cannot be read"),
        ("{% if n %}x", "cannot be read"),
        ("{{ n | tims: 2 }}", "Did you mean “times”?"),
        ("{% include 'other.txt' %}", "include"),
        ("{% render 'other.txt' %}", "render"),
        ("Total: {= n =}", "must be the whole value"),
        ("=} {= n =}" + "{= " * 99_999, "must be the whole value"),
        ("{= n }}{{ n =}", "should hold one value"),
        ("{{ row.qty * 2 }}", "times"),
        ("{= n + 1 =}", "plus"),
        ("{{ row.Unit price }}", '["Unit price"]'),
        ("{% if n %}" * 2000 + "{% endif %}" * 2000, "cannot be read"),
        ("{{ n" + " | plus: 1" * 500 + " }}", "more than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_template_that_cannot_be_read_is_refused_when_compiled(template, message):
    with pytest.raises(TemplateSyntaxError) as failure:
        compile_value(template)
    assert message in failure.value.message


@pytest.mark.parametrize(
    "template",
    [
        "{= (1..2000000) =}",
        "{% for i in (1..2000) %}{% for j in (1..2000) %}{% endfor %}{% endfor %}",
        "{% assign s = 'xx' %}{% for i in (1..40) %}{% assign s = s | append: s %}{% endfor %}",
        "{% if true %}{{ (1..2000000) | join }}{% endif %}",
    ],
)
def test_runaway_templates_stop_at_a_limit(template):
    with pytest.raises(DataError, match="limit"):
        value_of(template)


def test_references_are_the_names_that_must_exist():
    template = "{{ a.b[0] | plus: c }}{{ d | default: e }}{% for x in f %}{{ x.y }}{{ forloop.index }}{% endfor %}"
    assert set(compile_value(template).references) == {("a", "b", 0), ("c",), ("e",), ("f",)}
    assert compile_value("{= rows =}").variable == "rows"
    assert compile_value("{= rows | first =}").variable is None


def test_lazy_names_are_fetched_only_when_asked_for():
    asked = []
    lazy = Lazy(lambda name: asked.append(name) or name.upper(), lambda: ["a", "b"])
    assert render("{{ _global.a }}{{ n }}", Extended({"_global": lazy}, NAMES)) == "A3"
    assert asked == ["a"]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone of a process cannot be changed here")
def test_adding_a_day_keeps_the_hour_when_the_clocks_change():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        later = value_of("{{ at | add_days: 1 }}", at=datetime(2026, 3, 28, 8, tzinfo=UTC))
    time.tzset()
    assert later == "2026-03-29T09:00:00+02:00"


def test_an_argument_in_brackets_is_worked_out_first():
    assert value_of('{= n | times: 2 | plus: (row.qty | times: (limit | minus: row["Unit price"])) =}') == 16
    assert value_of('{% if yes %}{{ name | append: (": (a | b)" | upcase) }}{% endif %}') == "Ada & Co: (A | B)"
    assert value_of("{= letters | concat: (1..2) | size =}") == 5
    assert compile_value("{= n | plus: (row.qty | abs) =}").references == (("n",), ("row", "qty"))
    assert compile_condition("(n | plus: (n | times: 2) == 9 or n < 0) and yes").evaluate(NAMES)
    for faulty in ("(n | nope)", "(n | abs", "(n n | abs)"):
        with pytest.raises(TemplateSyntaxError):
            compile_value(f"{{= n | plus: {faulty} =}}")
