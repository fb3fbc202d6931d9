"""A page's questions are answered with OK only where the step names them."""

import pytest

from tests.support.site import HTML
from tipeline.actions import BuiltIn
from tipeline.sdk import Effect, StepError

PAGE = """<title>kept</title>
<script>const ask = () => { if (confirm("Delete order 12\\nfor good?")) document.title = "gone" }</script>
<button id=now onclick="ask()">a</button> <button id=checked onclick="fetch('/check').then(ask)">b</button>
<button id=twice onclick="confirm('Book it?') && ask()">c</button> <select onchange="ask()"><option>x<option>y</select>
<button id=prompt onclick="document.title = prompt('Which reason?', 'none')">d</button>
<button id=alert onclick="alert('Payment rejected')">e</button>
<button id=guard onclick="onbeforeunload = event => event.preventDefault()">f</button>"""

ASKING = [
    ("clickElement", {"selector": "#now"}),
    ("clickElement", {"selector": "#checked"}),
    ("keyboardType", {"selector": "#now", "text": "\n"}),
    ("setSelectState", {"selector": "select", "value": "y"}),
    ("runJavaScript", {"script": "ask()"}),
]


@pytest.mark.parametrize(("name", "params"), ASKING)
def test_a_question_fails_the_step_unless_it_names_it(do, web, name, params):
    web.page("/check", (200, HTML, "fine"))
    do.show(PAGE)
    with pytest.raises(StepError, match=r"asked “Delete order 12 for good\?”, and was answered with Cancel"):
        do(f"browser.{name}", **params)
    assert do("browser.getPageTitle") == "kept"
    do(f"browser.{name}", **params, confirm="delete order 12")
    assert do("browser.getPageTitle") == "gone"


@pytest.mark.parametrize(("button", "confirm"), [("#now", "order 1"), ("#now", [""]), ("#twice", "Book it")])
def test_another_question_than_the_one_named_is_refused(do, button, confirm):
    do.show(PAGE)
    with pytest.raises(StepError, match="Delete order 12") as raised:
        do("browser.clickElement", selector=button, confirm=confirm, waitFor={"type": "navigation"})
    assert (raised.value.maybe_sent, do("browser.getPageTitle")) == (True, "kept")


def test_an_ok_is_not_for_the_next_click(do):
    do.show(PAGE)
    do("browser.clickElement", selector="#twice", confirm=["Book it", "Delete order"])
    with pytest.raises(StepError, match="answered with Cancel"):
        do("browser.clickElement", selector="#now")


def test_a_box_is_filled_in_and_a_message_counts_as_the_pages_text(do):
    do.show(PAGE)
    with pytest.raises(StepError, match="Which reason"):
        do("browser.clickElement", selector="#prompt")
    do("browser.clickElement", selector="#prompt", confirm="reason", answer="Duplicate")
    assert do("browser.getPageTitle") == "Duplicate"
    do("browser.clickElement", selector="#alert")
    assert do("browser.contains", mode="contain-text", value="Payment rejected")


@pytest.mark.parametrize("name", ["goTo", "reload"])
def test_a_page_that_warns_is_left_only_where_the_step_says_so(do, web, name):
    do.show(PAGE)
    do("browser.clickElement", selector="#guard")
    do("browser.setSelectState", selector="select", value="y", confirm="Delete")
    params = {"url": f"{web.url}/?again"} if name == "goTo" else {}
    with pytest.raises(StepError, match="Leave this page"):
        do(f"browser.{name}", **params, timeout=3000)  # Chromium does not report that a reload was called off.
    assert do("browser.getPageTitle") == "gone"
    do(f"browser.{name}", **params, confirm="Leave this page")
    assert do("browser.getPageTitle") == "kept"


def test_a_choice_that_confirms_something_is_an_outside_effect_but_leaving_a_page_is_not():
    effect_of = BuiltIn().actions("browser")["setSelectState"].effect_of
    effects = [effect_of({"confirm": confirm}) for confirm in (None, ["leave this page"], ["Cancel the order"])]
    assert effects == [Effect.SESSION, Effect.SESSION, Effect.EXTERNAL]
