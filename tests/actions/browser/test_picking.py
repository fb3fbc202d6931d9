import pytest

from tests.support.site import HTML, need_browser
from tipeline.connectors.browser.picker import Picking

FORM = """<form method=post action=/save onsubmit="return confirm('Book it?')">
<label>Cost centre <select><option>Admin<option>Sales</select></label> <button>Save</button></form>"""
SENDS = "fetch('/save', {method: 'POST'})"


@pytest.fixture(scope="module")
def picker():
    need_browser()
    picker = Picking("", headless=True)
    yield picker
    picker.close()


def pick(picker, locator):
    locator.click(force=True)
    return next(filter(None, (picker.picked(20) for _ in range(500))))


def posts(web):
    return [request.target for request in web.requests if request.method == "POST"]


def test_picking_gives_the_label_where_that_is_unique_and_does_not_act_on_the_page(picker, web):
    page = picker.browser.page
    html = f"""<script>addEventListener("mousedown", () => {SENDS}, true)</script>
        <label for=n>Customer name *</label><input id=n> <label>City</label><input name=c> <a href=/next>Next</a>
        <label>Code <input type=password id=p></label> <button>Twin</button><button>Twin</button>
        <button disabled>Later</button>"""
    page.goto(web.page("/", (200, HTML, html)))
    targets = ("#n", "[name=c]", "a", "#p", ":disabled", "text=Twin >> nth=1")
    *found, twin = [pick(picker, page.locator(target)) for target in targets]
    assert found == ["label=Customer name", "label=City", "label=Next", "#p[type=password]", "label=Later"]
    assert (twin.endswith("button:nth-of-type(2)"), page.url, posts(web)) == (True, f"{web.url}/", [])


@pytest.mark.parametrize("kind", ["same site", "other site", "written"])
def test_picking_in_a_frame_presses_nothing(picker, web, kind):
    page, form = picker.browser.page, web.page("/form", (200, HTML, FORM.replace("onsubmit", "title")))
    html = {
        "same site": f"<iframe src={form}></iframe>",
        "other site": f"<iframe src={form.replace('127.0.0.1', 'localhost')}></iframe>",
        "written": f"<iframe></iframe><script>frames[0].document.write(`{FORM}`); frames[0].document.close()</script>",
    }
    page.goto(web.page("/", (200, HTML, html[kind])))
    frame = page.frame_locator("iframe")
    assert [pick(picker, frame.locator(one)) for one in ("button", "select")] == ["label=Save", "label=Cost centre"]
    assert posts(web) == []


def test_a_frame_without_scripts_takes_no_click(picker, web):
    page, form = picker.browser.page, web.page("/form", (200, HTML, FORM))
    page.goto(web.page("/", (200, HTML, f"<iframe id=box sandbox=allow-forms src={form}></iframe>")))
    assert (pick(picker, page.frame_locator("iframe").locator("button")) is not None, posts(web)) == (True, [])


def test_the_page_and_its_frames_can_be_used_first_and_twin_frames_are_told_apart(picker, web):
    page = picker.browser.page
    inner = web.page("/inner", (200, HTML, "<button onclick='this.title += 1'>Go</button>"))
    page.goto(web.page("/", (200, HTML, f"<iframe src={inner.replace('127.0.0.1', 'localhost')}></iframe>" * 2)))
    button = page.frames[2].locator("button")
    page.click("text=use the page first")
    page.wait_for_selector("text=Click here to pick")
    button.click()
    page.click("text=Click here to pick")
    page.wait_for_selector("text=use the page first")
    assert (pick(picker, button).endswith(" >> nth=1"), button.get_attribute("title")) == (True, "1")
