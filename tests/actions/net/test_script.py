import base64
from datetime import date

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
    code = "log('rows', rows[0]); return {sum: await rows.reduce((a, r) => a + r.n, 0), day, at: new Date(0)}"
    found = js(code, rows=[{"n": 1}, {"n": 2.5}], day=date(2026, 3, 4))
    assert found == {"sum": 3.5, "day": "2026-03-04", "at": "1970-01-01T00:00:00.000Z"}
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
        ("return {total: 'n/a' * 2}", "failed: RangeError: The result holds NaN"),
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


def test_a_number_that_javascript_would_round_is_warned_about(js, act):
    js("return id", id=12345678901234567890)
    assert "more digits" in act.warnings[0]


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
