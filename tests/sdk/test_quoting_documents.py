import csv
import io
import json
from datetime import date
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree

import pytest
from hypothesis import assume, given
from selectolax.lexbor import LexborHTMLParser

from tests.support.quoting import awkward_texts, filled
from tipeline.sdk import DataError
from tipeline.sdk.quoting import language_of, outline_of, to_csv, to_form, to_html, to_json_text, to_url, to_xml


@given(awkward_texts)
def test_each_part_of_an_address_holds_its_value(value):
    template = (
        "https://me:{{ v }}@example.org/a/x{{ v }}/x{{ v | url_encode }}?a={{ v }}&b={{ v | url_encode }}#{{ v }}"
    )
    url = urlsplit(to_url(filled(template, v=value)))
    assert (url.hostname, unquote(url.password), unquote(url.fragment)) == ("example.org", value, value)
    assert [unquote(piece) for piece in url.path.split("/")] == ["", "a", f"x{value}", f"x{value}"]
    query = to_form(filled("a={{ v }}&b={{ v | url_encode }}", v=value))
    for pairs in (url.query, query):
        assert parse_qsl(pairs, keep_blank_values=True) == [("a", value), ("b", value)]


@pytest.mark.parametrize(
    ("template", "value", "address"),
    [
        ("{{ v }}", "https://a.org/b?c=%20&d", "https://a.org/b?c=%20&d"),
        ("{{ v }}/pay/{{ 'a/b' }}", "https://a.org/v1", "https://a.org/v1/pay/a%2Fb"),
        ("{{ v }}{{ 'a&b' }}", "https://a.org/?q=", "https://a.org/?q=a%26b"),
        ("https://a.org{{ v }}", "/b?c=1&d=2", "https://a.org/b?c=1&d=2"),
        ("https://{{ v }}/pay", "a.org:8443/v1", "https://a.org:8443/v1/pay"),
        ("https://{{ v }}.a.org", "shop", "https://shop.a.org"),
        ("https://a.org/{{ v | safe }}", "b/c?d=1", "https://a.org/b/c?d=1"),
        ("https://a.org/?ids={{ v }}", [1, 2], "https://a.org/?ids=1%2C2"),
        ("{% assign q = v | url_encode | strip %}/?q={{ q }}", "a b", "/?q=a+b"),
        ("file://{{ v }}", "/in/Q1 #2.html", "file:///in/Q1%20%232.html"),
    ],
)
def test_a_value_that_starts_an_address_stays_one(template, value, address):
    assert to_url(filled(template, v=value)) == address


@pytest.mark.parametrize(
    ("template", "value"),
    [("https://{{ v }}.a.org/", "b.org/"), ("https://a.org{{ v }}", "@b.org"), ("https://a.org/x/{{ v }}/y", "..")],
)
def test_a_value_that_would_lead_elsewhere_fails(template, value):
    with pytest.raises(DataError, match="cannot be part of"):
        to_url(filled(template, v=value))


@given(awkward_texts)
def test_json_holds_its_values(value):
    template = '{"a\\"": "<{{ v }}>", "b": {{ v | json }}, "c": "{{ v | json }}", "{{ v }}.": [{{ row }}]}'
    expected = {'a"': f"<{value}>", "b": value, "c": value, f"{value}.": [{"x": value}]}
    assert json.loads(to_json_text(filled(template, v=value, row={"x": value}))) == expected


@pytest.mark.parametrize(
    ("value", "read"),
    [(5.5, 5.5), ("12", 12), ("007", "007"), (None, None), ("", ""), (True, True), ([1, "a"], [1, "a"]),
     ('1, "x": 2', '1, "x": 2'), ('{"b": 1}', {"b": 1}), (date(2026, 1, 31), "2026-01-31")],
)  # fmt: skip
def test_outside_quotes_a_value_is_one_json_value(value, read):
    assert json.loads(to_json_text(filled('{"a": {{ v }} }', v=value))) == {"a": read}


def test_joined_numbers_are_a_json_list():
    assert to_json_text(filled('[{{ ids | join: ", " }}]', ids=[1, 2])) == "[1, 2]"


@given(awkward_texts)
def test_html_holds_its_values_wherever_they_stand(value):
    template = """<!-- it's {{ v }}> --><p title="{{ v }}" lang='{{ v | escape }}' id=x{{ v }}
        >.{{ v }}{{ v | escape }}</p>
        <script>// it's\nshow(["{{ v }}", {{ v | json }}])</script><a href="/find?q={{ v }}&amp;n=1">.</a>"""
    page = LexborHTMLParser(to_html(filled(template, v=value)))
    assert [node.tag for node in page.body.iter()] == ["p", "script", "a"]
    assert page.css_first("p").attributes == {"title": value, "lang": value, "id": f"x{value}"}
    assert page.css_first("p").text() == f".{value}{value}"
    assert json.loads(page.css_first("script").text().partition("show(")[2][:-1]) == [value, value]
    query = urlsplit(page.css_first("a").attributes["href"]).query
    assert parse_qsl(query, keep_blank_values=True) == [("q", value), ("n", "1")]


@pytest.mark.parametrize(
    ("template", "page"),
    [
        ("{{ v | safe }}", "<i>\n&"),
        ("{{ v | safe | strip }}", "<i>\n&"),
        ("{{ v | newline_to_br }}", "&lt;i&gt;<br />\n&amp;"),
        ("{{ v | escape | newline_to_br }}", "&lt;i&gt;<br />\n&amp;"),
        ("{{ v | escape | strip_newlines }}", "&lt;i&gt;&amp;"),
        ("{{ v | replace: '&', '<hr>' }}", "&lt;i&gt;\n<hr>"),
        ("{{ 'a' | escape | append: v }}", "a&lt;i&gt;\n&amp;"),
        ("{{ v | split: '\n' | join: '<br>' }}", "&lt;i&gt;<br>&amp;"),
        ("{{ missing | default: '<i>none</i>' }}", "<i>none</i>"),
        ("{% capture c %}<b>{{ v }}</b>{% endcapture %}{{ c }}", "<b>&lt;i&gt;\n&amp;</b>"),
        ("{% assign a = 'x' %}{% if a == 'x' %}{% echo v %}{% endif %}", "&lt;i&gt;\n&amp;"),
        ("<a href='{{ 'https://a.org/?b=1&c' }}'>", "<a href='https://a.org/?b=1&amp;c'>"),
        ("<script>a = '{{ '<' | escapejs }}'", "<script>a = '\\u003C'"),
        ("<a href='{{ 'https://a.org/x' }}/pay/{{ 'A/7' }}'>", "<a href='https://a.org/x/pay/A%2F7'>"),
        ("<a href='/pay/{{ 'A/7' }}'>", "<a href='/pay/A%2F7'>"),
        ("<img src='pictures/{{ 'a/b c.png' }}'>", "<img src='pictures/a/b%20c.png'>"),
        ("<a href='mailto:{{ 'a+b@c.org' }}'>", "<a href='mailto:a+b@c.org'>"),
    ],
)
def test_markup_that_the_author_wrote_stays_markup(template, page):
    assert to_html(filled(template, v="<i>\n&")) == page


@given(awkward_texts)
def test_xml_holds_its_values(value):
    template = '<?xml version="1.0"?><a b="{{ v }}"><script>{{ v }}</script><d><![CDATA[{{ v }}]]></d></a>'
    root = ElementTree.fromstring(to_xml(filled(template, v=f"]]>{value}")))
    assert [root.get("b"), *(child.text for child in root)] == [f"]]>{value}"] * 3


def test_a_character_that_xml_cannot_hold_is_named():
    with pytest.raises(DataError, match=r"U\+000B"):
        to_xml(filled("<a>{{ v }}</a>", v="a\vb"))


@pytest.mark.parametrize("separator", ",;\t")
@given(awkward_texts)
def test_a_value_stays_in_its_cell(separator, value):
    assume(not value.lstrip().startswith(tuple("=+-@")))
    template = separator.join(["{{ v }}", '"a ""{{ v }}"', "No. {{ v }}\n{{ line }}\n"])
    text = to_csv(filled(template, v=value, line=f"a{separator}b"))
    assert [*csv.reader(io.StringIO(text), delimiter=separator)] == [[value, f'a "{value}', f"No. {value}"], ["a", "b"]]


def test_a_value_starts_no_formula():
    assert to_csv(filled("{{ a }};{{ b }};=A{{ 1 }}", a="=1+1", b="-1,50")) == "'=1+1;-1,50;=A1"


@pytest.mark.parametrize(
    ("template", "language"),
    [
        ("{{ rows }}<tr><td>{{ a }}", "html"),
        ("{% if a %}<Name>{{ a }}</Name>{% endif %}", "html"),
        ('[{% for a in b %}{"a": {{ a }} }{% endfor %}]', "json"),
        ('{% if a contains "%" %}["{{ a }}"]{% endif %}', "json"),
        ("https://a.org/{{ a }}", "url"),
        ("{{ base }}/pay?name={{ a }}", "url"),
        ("Ada <ada@example.org> wrote: {{ a }} < 5", None),
        ("[{{ level }}] {{ text }} [done]", None),
        ("See https://a.org/{{ a }}", None),
        ("{{ folder }}/{{ name }}", None),
    ],
)
def test_typed_text_shows_what_it_is(template, language):
    assert language_of(outline_of(template)) == language
