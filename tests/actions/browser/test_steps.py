import pytest
from PIL import Image
from pypdf import PdfReader

from tests.support.servers.daemons import free_port
from tests.support.site import HTML
from tipeline.sdk import DataError, StepError

FORM = """<title>Orders</title><meta name=description content=About>
<label for=n>Customer name *</label><input id=n value=old maxlength=12>
<label>City</label><input name=c> <input placeholder=Search id=s> <input type=password id=p>
<label><input type=checkbox id=paid> Paid</label> <input type=file id=f>
<select id=size><option value=s>Small<option value=l>Large</select>
<button id=save onclick="if (confirm('Sure?')) out.textContent = 'saved ' + n.value">Save</button>
<button disabled>Later</button> <button>Twin</button><button>Twin</button>
<p id=out data-kind=note></p><a href=/next>Next</a> <a href=/file>Get</a>
<ul><li><b>A</b><i>1</i><li><b>B</b></ul>
<table><tr><th>Item<th>Price<tr><td>Nail<td>0,10</table>"""


@pytest.fixture
def do(do, web):
    """In a tab that shows FORM."""
    web.page("/next", (200, HTML, "<title>Next</title>"))
    do.reply = do.show(FORM)
    return do


def test_a_form_is_filled_in_by_the_labels_that_a_person_sees(do, act, tmp_path):
    (tmp_path / "a.txt").write_text("a")
    for label, text in (("customer  NAME", "Äb <c>"), ("City", "Oslo"), ("Search", "nails")):
        do("browser.typeInElement", selector=f"label={label}", text=text)
    act.hidden.append("hush-hush")
    do("browser.typeInElement", selector="#p", text="hush-hush")
    do("browser.setCheckState", selector="Paid", selectorType="label", checked=True)
    do("browser.setSelectState", selector="//select", selectorType="xpath", value="Large")
    do("browser.uploadFile", selector="#f", filePaths="a.txt")
    do("browser.clickElement", selector="Save", selectorType="aria", confirm="Sure")
    assert do("browser.getElement", selector="#out") == "saved Äb <c>"
    assert do("browser.getElements", selector="[name=c], #s, #p") == ["Oslo", "nails", "hush-hush"]
    assert (do("browser.getCheckState", selector="#paid"), do("browser.getSelectState", selector="#size")) == (
        True,
        ["l"],
    )
    assert do("browser.runJavaScript", script="return f.files[0].name + context.end", context={"end": "!"}) == "a.txt!"


def test_a_page_is_read(do, web):
    assert (do.reply["status"], do("browser.getPageTitle"), do("browser.getUrl")) == (200, "Orders", f"{web.url}/")
    assert do("browser.getTable") == [{"Item": "Nail", "Price": "0,10"}]
    parts = [{"selector": "b"}, {"selector": "i"}]
    assert do("browser.extractStructuredData", itemSelector="li", fieldSelectors=parts) == [["A", "1"], ["B", None]]
    facts = [
        ("#out", "data-kind"),
        ("a >> nth=0", "href"),
        ("#none", "exists"),
        ("label=Later", "enabled"),
        ("i", "ordinal"),
    ]
    found = [do("browser.getElement", selector=selector, attribute=name) for selector, name in facts]
    assert found == ["note", f"{web.url}/next", False, False, 1]
    assert do("browser.contains", mode="contain-text", value="Nail")
    assert do("browser.contains", mode="not-contain-element", value="#none")
    assert (do("browser.metadata", name="description"), "<table>" in do("browser.source")) == (["About"], True)


def test_going_from_page_to_page(do):
    do("browser.clickElement", selector="Next", selectorType="text", waitFor={"type": "navigation"})
    titles = []
    for step in ("browser.goBackPage", "browser.goForwardPage", "browser.reload"):
        do(step)
        do("browser.wait", type="navigation")
        titles.append(do("browser.getPageTitle"))
    do("browser.setContent", content="<title>Mine</title>")
    do("browser.wait", type="networkidle")
    assert [*titles, do("browser.getPageTitle")] == ["Orders", "Next", "Next", "Mine"]


def test_reloading_does_not_send_a_form_again(do, web):
    form = "<form method=post><button>Go</button></form><iframe src=/next></iframe>"
    do("browser.goTo", url=web.page("/form", (200, HTML, form)))
    do("browser.clickElement", selector="button", waitFor={"type": "navigation"})
    do("browser.reload")
    assert [request.method for request in web.requests if request.target == "/form"] == ["GET", "POST", "GET"]


@pytest.mark.parametrize(
    ("identifier", "params", "message"),
    [
        ("browser.clickElement", {"selector": "label=Nowhere"}, "has no element “Nowhere”"),
        ("browser.clickElement", {"selector": "label=Twin"}, "has 2 elements “Twin”"),
        ("browser.clickElement", {"selector": "label=Later"}, "greyed out"),
        ("browser.setSelectState", {"selector": "#size", "value": "Larg"}, "Did you mean “Large”"),
        ("browser.typeInElement", {"selector": "#n", "text": "x" * 13}, "takes 12 characters"),
        ("browser.goTo", {"url": "example"}, "not a web address"),
        ("browser.goTo", {"url": "http://[example"}, "not a web address"),
    ],
)
def test_a_failure_names_its_cause_and_is_known_not_to_have_sent_anything(do, identifier, params, message):
    do("browser.getElement", selector="label=Later")
    do.browser.milliseconds = 1500
    with pytest.raises(StepError, match=message) as raised:
        do(identifier, **params)
    assert not raised.value.maybe_sent


def test_a_covered_element_and_a_site_that_is_down_say_so(do):
    do("browser.addStyleTag", css="ul {position: fixed; inset: 0; margin: 0}")
    do.browser.milliseconds = 2500
    with pytest.raises(StepError, match="covers it"):
        do("browser.clickElement", selector="#save")
    with pytest.raises(StepError, match="Nothing answers"):
        do("browser.goTo", url=f"http://127.0.0.1:{free_port()}/")


def test_an_error_page_fails_unless_it_asks_for_a_password_or_is_accepted(do, web):
    gone = web.page("/gone", (404, HTML, "<p>Not here"))
    with pytest.raises(StepError, match="gave an error page: 404"):
        do("browser.goTo", url=gone)
    assert do("browser.goTo", url=gone, anyStatus=True)["status"] == 404
    assert do("browser.goTo", url=web.page("/in", (401, HTML, "<input type=password>")))["status"] == 401


def test_a_login_page_is_not_saved_as_the_download(do, web, tmp_path):
    web.page("/file", (200, {"Content-Disposition": 'attachment; filename="a.pdf"'}, "\n<!DOCTYPE html><p>Sign in"))
    with pytest.raises(DataError, match=r"web page in place of a\.pdf"):
        do("browser.downloadFile", selector="label=Get", path="in")
    assert not (tmp_path / "in" / "a.pdf").exists()


def test_pictures_pdf_and_downloads_are_saved(do, web, tmp_path):
    web.page("/file", (200, {"Content-Disposition": 'attachment; filename="list.csv"'}, "a,b"))
    do("browser.takeScreenshot", options={"path": "page.webp"})
    do("browser.takeScreenshotElement", selector="table", options={"path": "table.png"})
    do("browser.generatePDF", options={"path": "page.pdf", "margin": {"top": "2cm"}})
    for _ in range(2):
        do("browser.downloadFile", selector="label=Get", path="in")
    with Image.open(tmp_path / "page.webp") as page, Image.open(tmp_path / "table.png") as table:
        assert (page.format, page.size, table.height < 100) == ("WEBP", (800, 600), True)
    assert "Nail" in PdfReader(tmp_path / "page.pdf").pages[0].extract_text()
    assert {path.name: path.read_text() for path in (tmp_path / "in").iterdir()} == {
        "list.csv": "a,b",
        "list (2).csv": "a,b",
    }


def test_keyboard_and_mouse(do):
    do("browser.focusElement", selector="#s")
    do("browser.keyboardType", text="ab")
    do("browser.keyboardDown", key="Shift")
    do("browser.keyboardPress", key="KeyC")
    do("browser.keyboardUp", key="Shift")
    do("browser.keyboardSendCharacter", char="報")
    assert do("browser.getElement", selector="#s") == "abC報"
    listen = (
        "for (const k of ['mousedown', 'mouseup']) addEventListener(k, e => seen.push(`${k} ${e.target.id || e.x}`))"
    )
    do("browser.runJavaScript", script=f"window.seen = []; document.body.style.height = '3000px'; {listen}")
    do("browser.mouseClick", x=700, y=500)
    do("browser.mouseMove", x=710, y=500)
    do("browser.mouseDown")
    do("browser.mouseUp")
    do("browser.dragAndDropByCoordinates", start={"x": 720, "y": 500}, target={"x": 730, "y": 500})
    do("browser.dragAndDropByElements", sourceSelector="#p", targetSelector="#s")
    do("browser.hoverElement", selector="#save")
    assert do("browser.contains", mode="contain-element", value="#save:hover")
    seen = [event.split()[1] for event in do("browser.runJavaScript", script="return seen")]
    assert seen == ["700", "700", "710", "710", "720", "730", "p", "s"]
    do("browser.mouseWheel", options={"deltaY": 300})
    do.browser.page.wait_for_function("scrollY === 300")


def test_how_the_browser_presents_itself(do, web, act):
    do("browser.setUserAgent", userAgent="Clerk/1")
    do("browser.emulateTimezone", timezoneId="Asia/Tokyo")
    do("browser.setGeolocation", coordinates={"latitude": 59.9, "longitude": 10.7})
    do("browser.setCacheEnabled", enabled=False)
    do("browser.setViewport", width=500, height=400)
    do("browser.setCookies", cookies=[{"name": "id", "value": "long-enough"}, {"name": "gone", "value": "1"}])
    do("browser.deleteCookies", cookies=[{"name": "gone"}])
    do("browser.reload")
    sent = [request.headers for request in web.requests if request.target == "/"][-1]
    assert (sent["user-agent"], sent["cookie"], sent["cache-control"]) == ("Clerk/1", "id=long-enough", "no-cache")
    place = "await new Promise(done => navigator.geolocation.getCurrentPosition(p => done(p.coords.latitude)))"
    assert do("browser.runJavaScript", script=f"return [new Date().getTimezoneOffset(), {place}]") == [-540, 59.9]
    assert (do("browser.getUserAgent"), do("browser.isJavaScriptEnabled")) == ("Clerk/1", True)
    assert ([cookie["name"] for cookie in do("browser.getCookies")], act.hidden) == (["id"], [["long-enough"]])
    assert do("browser.getViewport")["width"] == 500
    do("browser.emulateDevice", device="Pixel 7")
    assert (do("browser.getViewport")["width"], "Android" in do("browser.getUserAgent")) == (412, True)
    with pytest.raises(DataError, match="Did you mean “Pixel 7”"):
        do("browser.emulateDevice", device="pixel7")


def test_a_second_browser_opens_beside_the_first_and_closes(do, act, web):
    second = act("browser.launch", headless="shell", viewport={"width": 300, "height": 200})
    assert act("browser.getViewport", browser=second)["width"] == 300
    act("browser.close", browser=second)
    with pytest.raises(StepError, match="has been closed") as raised:
        act("browser.keyboardPress", browser=second, key="Enter")
    assert not raised.value.maybe_sent
    with pytest.raises(StepError, match="has been closed"):
        act("http.downloadFile", browser=second, url=web.url, path="a", allowPrivateNetwork=True)
    assert do("browser.getPageTitle") == "Orders"
