import base64
from datetime import UTC, date, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tipeline.actions.script import javascript
from tipeline.sdk import DataError, StepError


@pytest.fixture
def js(act):
    return lambda code, **context: act("script.runScript", code=code, context=context)


@pytest.fixture
def py(act):
    return lambda code, **context: act("script.runPython", code=code, context=context)


def test_javascript_gets_values_awaits_logs_and_returns(js, act):
    code = "log('rows', rows[0]); return {sum: await rows.reduce((a, r) => a + r.n, 0), day, at: new Date(1000)}"
    found = js(code, rows=[{"n": 1}, {"n": 2.5}], day=date(2026, 3, 4))
    assert found == {"sum": 3.5, "day": "2026-03-04", "at": datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)}
    assert (act.said, js("1")) == (['rows {"n":1}'], None)


def test_javascript_has_no_way_out(js):
    names = ["require", "process", "fetch", "setTimeout", "std", "os", "XMLHttpRequest"]
    assert js("return names.filter(name => name in globalThis)", names=names) == []
    with pytest.raises(DataError, match="could not load module"):
        js("await import('os')")


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text())
def test_buffer_agrees_with_python(js, text):
    code = "const b = Buffer.from(text), back = Buffer.from(coded, 'base64')"
    code += "; return [b.toString('base64'), b.toString('hex'), back.toString()]"
    coded = base64.b64encode(text.encode()).decode()
    assert js(code, text=text, coded=coded) == [coded, text.encode().hex(), text]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("const a = 1\nreturn b", "in line 2: ReferenceError: b is not defined"),
        ("\n\nreturn Buffer.from('a', 'ebcdic')", "in line 3: TypeError: Unknown encoding"),
        ("1\nreturn )", "in line 2: SyntaxError"),
        ("throw 'No order'", "failed: No order"),
        ("return {total: 'n/a' * 2}", "failed: RangeError: The result, in “total”, holds NaN"),
        ("await new Promise(() => {})", "never happens"),
        ("function f() { f() }; f()", "stack"),
        ("const a = []; for (;;) a.push(new Uint8Array(1e7))", "limit of 256 MB"),
    ],
)
def test_a_failing_script_says_why(js, code, said):
    with pytest.raises(DataError, match=said):
        js(code)


@pytest.mark.parametrize(
    "code", ["for (;;) try { for (;;); } catch {}", "for (;;) await 1", "/(a+)+$/.test('a'.repeat(60) + 'b')"]
)
def test_javascript_without_end_is_stopped(js, code, monkeypatch):
    monkeypatch.setattr(javascript, "USUAL_SECONDS", 0.2)
    with pytest.raises(StepError, match=r"stopped after 0.2 s"):
        js(code)


def test_a_number_that_javascript_would_round_is_kept_or_refused(js):
    rows = [{"id": 12345678901234567891, "n": 2}]
    assert js("return [rows, `${rows[0].id}`]", rows=rows) == [rows, "12345678901234567891"]
    for code in ("return rows[0].id + 1", "return Number(rows[0].id)"):
        with pytest.raises(DataError, match=r"(?i)bigint"):
            js(code, rows=rows)


# The expected texts are those that Node.js 20 gives.
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("(1234.5).toLocaleString('de-DE', {style: 'currency', currency: 'EUR'})", "1.234,50\xa0€"),
        ("(-1234.5).toLocaleString('en-US', {style: 'currency', currency: 'CHF'})", "-CHF\xa01,234.50"),
        ("(0.256).toLocaleString('en-US', {style: 'percent'})", "26%"),
        ("(0.1 + 0.2).toLocaleString('en-US', {minimumFractionDigits: 2})", "0.30"),
        ("new Intl.NumberFormat('en-IN', {maximumFractionDigits: 2}).format(1234567.005)", "12,34,567.01"),
        ("day.toLocaleDateString('en-GB')", "04/03/2026"),
        ("day.toLocaleDateString('de-DE', {month: 'long', year: 'numeric'})", "März 2026"),
        ("new Intl.DateTimeFormat('fr-FR', {dateStyle: 'full'}).format(day)", "mercredi 4 mars 2026"),
        ("day.toLocaleString('en-US')", "3/4/2026, 2:05:09 PM"),
        ("new Date('2026-07-01T23:30Z').toLocaleString('de-DE', {timeZone: 'Europe/Berlin'})", "2.7.2026, 01:30:00"),
        ("['zinc', 'Élan', 'apple', 'Birch'].sort((a, b) => a.localeCompare(b, 'en')).join()", "apple,Birch,Élan,zinc"),
        ("['Öl', 'Zebra', 'Ost'].sort(new Intl.Collator('sv').compare).join()", "Ost,Zebra,Öl"),
        ("'a10'.localeCompare('A9', 'en', {numeric: true})", 1),
        ("'é'.localeCompare('E', 'en', {sensitivity: 'base'})", 0),
        ("'izmir'.toLocaleUpperCase('tr')", "İZMİR"),
    ],
)
def test_a_locale_is_honoured(js, act, expression, expected):
    assert js(f"log('once'); const day = new Date(2026, 2, 4, 14, 5, 9); return {expression}") == expected
    assert act.said == ["once"]


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("(1).toLocaleString('xx-YY')", "xx-YY"),
        ("(1e6).toLocaleString('en', {notation: 'compact'})", "notation"),
        ("new Date().toLocaleDateString('th-TH')", "th-TH"),
        ("new Date().toLocaleDateString('en', {timeZone: 'Paris'})", "Paris"),
        ("'a'.localeCompare('b', 'zh')", "zh"),
    ],
)
def test_a_locale_or_an_option_that_cannot_be_honoured_fails(js, expression, named):
    with pytest.raises(DataError, match=f"line 1.*{named}"):
        js(f"return {expression}")


def test_a_value_named_like_a_keyword_is_not_blamed_on_the_code(js, py):
    for run in (js, py):
        with pytest.raises(DataError, match="keeps for itself"):
            run("return 1", **{"class": "A"})


def test_python_gets_values_prints_and_returns(py, act):
    code = 'import datetime\nprint("Grüße")\nreturn [sum(r["n"] for r in rows), """a\n b""", datetime.date(2026, 3, 4)]'
    assert (py(code, rows=[{"n": 1}, {"n": 2}]), act.said) == ([3, "a\n b", "2026-03-04"], ["Grüße"])


@pytest.mark.parametrize(
    ("code", "said", "doubt"),
    [
        ("a = 1\nreturn a / 0", "in line 2: ZeroDivisionError", False),
        ("\nreturn )", "in line 2: SyntaxError", False),
        ("return object()", "type object", True),
        ("import os; os._exit(4)", "ended early, with the code 4", True),
    ],
)
def test_failing_python_says_why_and_whether_it_may_have_done_its_work(py, code, said, doubt):
    with pytest.raises(StepError, match=said) as caught:
        py(code)
    assert caught.value.maybe_sent is doubt
