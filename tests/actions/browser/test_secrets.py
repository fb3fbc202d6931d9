"""A picture that shows no secret is the same whatever the secret is."""

import pytest

from tests.support.site import HTML
from tipeline.sdk import DataError

PLACES = [
    "<input value=SECRET><textarea>SECRET</textarea><select><option>SECRET</select>",
    "Your key is SECRET. <p>HEAD<b>TAIL</b></p><svg><text y=20>SECRET</text></svg>",
    "<div><template shadowrootmode=open>SECRET<p>SECRET</p></template></div><select size=3><option>SECRET</select>",
    "<iframe src=OTHER_SITE></iframe><iframe sandbox srcdoc=SECRET></iframe>",
]


@pytest.mark.parametrize("place", PLACES)
def test_pictures_show_no_secret_and_leave_the_page_as_it_was(do, act, web, tmp_path, place):
    def pictures(secret, words="Plain"):
        frame = web.page("/frame", (200, HTML, f"<p>{secret}<input value={secret}>")).replace("127.0.0.1", "localhost")
        html = place.replace("SECRET", secret).replace("HEAD", secret[:4]).replace("TAIL", secret[4:])
        do.show(f"<style>* {{font-family: monospace}}</style><h1>{words}</h1>{html.replace('OTHER_SITE', frame)}")
        before = do("browser.source")
        do("browser.takeScreenshot", options={"path": "page.png"})
        do("browser.takeScreenshotElement", selector="body >> nth=0", options={"path": "body.png"})
        found = [(tmp_path / "page.png").read_bytes(), (tmp_path / "body.png").read_bytes(), do.browser.picture()]
        assert do("browser.source").replace(' style=""', "") == before
        return found

    act.hidden += ["blue-heron", "grey-otter"]
    first = pictures("blue-heron")
    assert first == pictures("grey-otter")
    assert not set(first) & set(pictures("blue-heron", words="Other"))


def test_a_text_that_is_not_kept_secret_is_not_typed_into_a_password_field(do, act):
    do.show("<iframe srcdoc='<input type=password id=f2>'></iframe>")
    do("browser.focusElement", selector="#f2")
    for name, params in (
        ("typeInElement", {"selector": "#f2", "text": "one"}),
        ("keyboardType", {"text": "two"}),
        ("keyboardSendCharacter", {"char": "three"}),
    ):
        with pytest.raises(DataError, match="password field"):
            do(f"browser.{name}", **params)
    assert (do("browser.getElement", selector="#f2"), act.hidden) == ("", ["one", "two", "three"])
