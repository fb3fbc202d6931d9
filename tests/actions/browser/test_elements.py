"""Which element a selector means."""

import pytest

from tests.support.site import HTML
from tipeline.sdk import StepError

TWINS = "<p class=x onclick='this.remove()'>Ten</p><p class=x onclick='this.remove()'>Ninety</p><b id=one>1</b>"


def test_every_step_for_one_element_fails_on_two_and_touches_neither(do):
    do.show(TWINS)
    more = {
        "typeInElement": {"text": "a"}, "keyboardType": {"text": "a"}, "setCheckState": {"checked": True},
        "setSelectState": {"value": "a"}, "uploadFile": {"filePaths": []}, "downloadFile": {"path": "in"},
        "takeScreenshotElement": {"options": {"path": "a.png"}},
    }  # fmt: skip
    plain = (
        "clickElement",
        "focusElement",
        "hoverElement",
        "getElement",
        "getTable",
        "getCheckState",
        "getSelectState",
    )
    calls = [(name, {"selector": ".x"} | more.get(name, {})) for name in (*plain, *more)]
    calls += [
        ("dragAndDropByElements", {"sourceSelector": ".x", "targetSelector": "#one"}),
        ("dragAndDropByElements", {"sourceSelector": "#one", "targetSelector": ".x"}),
        ("extractStructuredData", {"itemSelector": "body", "fieldSelectors": [{"selector": ".x"}]}),
    ]
    for name, params in calls:
        with pytest.raises(StepError, match=r"has 2 elements “\.x”") as raised:
            do(f"browser.{name}", **params)
        assert ("nth=0" in raised.value.fix, raised.value.maybe_sent) == (True, False)
    assert do("browser.wait", type="selector", selector=".x")
    assert do("browser.getElements", selector=".x") == ["Ten", "Ninety"]


@pytest.mark.parametrize(
    ("selector", "kind"), [("a", "css"), ("//a", "xpath"), ("Op", "text"), ("Open", "aria"), ("label=Open", "css")]
)
def test_a_position_says_which_also_across_frames(do, selector, kind):
    do.show("<a href=/1 name=a>Open</a><a href=/2 name=b>Open</a><iframe srcdoc='<a href=/3 name=c>Open</a>'></iframe>")

    def read(position):
        return do("browser.getElement", selector=selector + position, selectorType=kind, attribute="name")

    assert [read(f" >> nth={index}") for index in (0, 1, -1)] == ["a", "b", "c"]
    with pytest.raises(StepError, match="has 3 elements"):
        read("")


def test_a_label_finds_the_field_inside_it_beside_it_or_after_it(do):
    do.show("""<label>Cost centre <select name=centre><option>Admin<option>Sales</select></label>
        <label><span>Note</span>: <textarea name=note>old text</textarea></label>
        <label>Amount <input name=amount> EUR</label>
        <input type=checkbox id=paid name=paid><label for=paid>Paid</label>
        <label for=gone>Städte / Orte</label><input name=city>
        <input aria-label=Search name=words><button name=go onclick="document.title = 'pressed'">Search</button>""")
    labels = ("Cost centre", "Note", "Amount", "Amount EUR", "Paid", "städte / orte", "Search")
    found = [do("browser.getElement", selector=f"label={label}", attribute="name") for label in labels]
    assert found == ["centre", "note", "amount", "amount", "paid", "city", "words"]
    do("browser.setSelectState", selector="label=Cost centre", value="Sales")
    do("browser.clickElement", selector="label=Search")
    assert (do("browser.getSelectState", selector="select"), do("browser.getPageTitle")) == (["Sales"], "pressed")


def test_checks_and_steps_see_into_the_frames_that_are_shown(do, web):
    inner = web.page("/inner", (200, HTML, "<p id=state>Payment&nbsp;rejected</p><label>Reason <input></label>"))
    other_site = inner.replace("127.0.0.1", "localhost")
    outer = web.page("/outer", (200, HTML, f"<iframe src={other_site}></iframe>"))
    late = web.page("/late", (200, HTML, "Far below"))
    do.show(f"""<iframe src={outer} width=500 height=300></iframe><iframe hidden srcdoc='<p id=state>Old'></iframe>
        <div><template shadowrootmode=open><p>In a component</p></template></div>
        <div style='height: 20000px'></div><iframe loading=lazy src={late}></iframe>""")
    do("browser.typeInElement", selector="label=Reason", text="none")
    assert do("browser.getElement", selector="input") == "none"
    texts = ("Payment rejected", "Far below", "In a component", "Old")
    assert [do("browser.contains", mode="not-contain-text", value=text) for text in texts] == [False] * 3 + [True]
    assert do("browser.contains", mode="contain-element", value="#state")


def test_frames_without_a_page_of_their_own_hold_nothing_up(do, web):
    nothing = web.page("/nothing", (204, {}, ""))
    do.show(f"""<iframe src={nothing}></iframe><iframe src=javascript:false></iframe><iframe></iframe>
        <script>onload = () => {{ frames[1].document.write("Written"); frames[1].document.close() }}</script>""")
    assert do("browser.contains", mode="contain-text", value="Written")


def test_a_page_that_is_nothing_but_frames_has_text(do, web):
    do.show(f"<frameset cols=*><frame src={web.page('/main', (200, HTML, 'Booked'))}></frameset>")
    assert do("browser.contains", mode="contain-text", value="Booked")
