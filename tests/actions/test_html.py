import pytest

from tipeline.sdk import DataError

PAGE = """<h1 class=top> Tea &amp; cake </h1><p id=to>Ann<br>Bonn</p><input disabled>
<nav><a href="/a?x=1&amp;y=2" class=top>First <b>one</b></a><a name=end>Second</a></nav><a href=/c></a>"""

RESULTS = [
    ("html.getElement", {"selector": "h1", "attribute": "text"}, "Tea & cake"),
    ("html.getElement", {"selector": "#to", "attribute": "text"}, "Ann\nBonn"),
    ("html.getElement", {"selector": "a:contains(First)", "attribute": "HREF"}, "/a?x=1&y=2"),
    ("html.getElement", {"selector": "input", "attribute": "disabled"}, ""),
    ("html.getElement", {"selector": "h1", "attribute": "href"}, None),
    ("html.getElement", {"selector": "h2", "attribute": "text"}, None),
    ("html.getElements", {"selector": "a", "attribute": "text"}, ["First one", "Second"]),
    ("html.elementExists", {"selector": "nav > a b"}, True),
    ("html.elementExists", {"selector": "table"}, False),
    ("html.countElements", {"selector": "a, .top"}, 4),
    ("html.getLinks", {}, [{"text": "First one", "href": "/a?x=1&y=2"}, {"text": "", "href": "/c"}]),
    ("html.getLinks", {"selector": "nav"}, [{"text": "First one", "href": "/a?x=1&y=2"}]),
    ("html.extractData", {"schema": {"title": "h1", "price": ".price"}}, {"title": "Tea & cake", "price": ""}),
    ("html.getHtml", {"selector": "a"}, "First <b>one</b>"),
    ("html.getHtml", {"selector": "b", "outer": True}, "<b>one</b>"),
    ("html.getHtml", {"selector": "h2"}, None),
    ("html.findByText", {"selector": "a, h1", "text": "on"}, ["First one", "Second"]),
]


@pytest.mark.parametrize(("identifier", "params", "expected"), RESULTS)
def test_the_result(act, identifier, params, expected):
    assert act(identifier, html=PAGE, **params) == expected


def test_elements_are_removed_even_when_one_is_inside_another(act):
    page = act("html.removeElements", html="<div>a<div>b</div></div><p>c", selector="div")
    assert page == "<html><head></head><body><p>c</p></body></html>"


def test_a_selector_that_is_not_valid_is_named(act):
    with pytest.raises(DataError, match=r"“p\[” is not valid"):
        act("html.elementExists", html=PAGE, selector="p[")


@pytest.mark.parametrize(
    "table",
    [
        "<tr><th>Id<th>Unit price<tr><td>007<td>1,50",
        "<tr><th>Id<th>Unit price<tr><th>007<th>1,50",
        "<tr><td>Id<td>Unit<br>price<tr><td> <td>&nbsp;<tr><th>007<td>\n  <b>1</b>,50<script>x</script>",
        "<caption>Prices</caption><thead><tr><td>Id<td>Unit\n price<tbody><tr><td>007<td>1,50",
        "<tr><th colspan=2>Prices<tr><th>Id<th>Unit price<tr><td>007<td>1,50",
        "<tr><th rowspan=2>Id<th>Unit<tr><th>price<tr><td>007<td>1,50",
        "<thead><tr><th rowspan=2>Id<th>Unit price<tbody><tr><td>007<td>1,50",
    ],
)
def test_a_table_reads_the_same_however_it_is_marked_up(act, table):
    rows = act("html.tableToJson", html=f"<div id=list><table>{table}</table></div>", selector="#list")
    assert rows == [{"Id": "007", "Unit price": "1,50"}]


def test_no_cell_of_an_untidy_table_is_lost_or_shifted(act):
    table = """<table><tr><th>A<th>A<th>
        <tr><td rowspan=2>x<td>1<br>2<td><table><tr><td>3<td>4</table><td>extra
        <tr><td colspan=2>y</table>"""
    assert act("html.tableToJson", html=table, selector="table") == [
        {"A": "x", "A 2": "1\n2", "Column 3": "3\n4", "Column 4": "extra"},
        {"A": "x", "A 2": "y", "Column 3": "y", "Column 4": ""},
    ]


def test_rows_come_as_a_browser_shows_them(act):
    table = "<table><thead><tr><th>A<th>B<tfoot><tr><td>Sum<td>3<tbody><tr><td rowspan=0>x<td>1<tr><td>2</table>"
    rows = act("html.tableToJson", html=table, selector="table")
    assert rows == [{"A": "x", "B": "1"}, {"A": "x", "B": "2"}, {"A": "Sum", "B": "3"}]


def test_the_parts_of_a_table_are_one_and_different_tables_are_asked_about(act):
    parts = "<table><tr><th>Id<tr><td>1</table><p><table><tr><th>Id<tr><td>2</table>"
    assert act("html.tableToJson", html=parts, selector="table") == [{"Id": "1"}, {"Id": "2"}]
    page = f"<table><tr><th>Menu<tr><td>Home</table><div id=list>{parts}</div>"
    question = act.question("html.tableToJson", html=page, selector="table")
    chosen = [act("html.tableToJson", html=page, **choice.params) for choice in question.choices]
    assert chosen == [[{"Menu": "Home"}], [{"Id": "1"}, {"Id": "2"}]]
    act.answers[question.topic] = question.choices[1].key
    assert act("html.tableToJson", html=page, selector="table") == chosen[1]


def test_an_empty_table_has_no_rows(act):
    assert act("html.tableToJson", html="<table></table>", selector="table") == []


@pytest.mark.parametrize(
    ("html", "message"), [("<p>Please log in", "no table at"), ("<table><tr><td colspan=999999>", "is limited to")]
)
def test_a_missing_or_huge_table_is_refused(act, html, message):
    with pytest.raises(DataError, match=message):
        act("html.tableToJson", html=html, selector="table")


def test_markdown_becomes_html(act):
    assert act("html.fromMarkdown", markdown="# Hi\n\n*a* < b") == "<h1>Hi</h1>\n<p><em>a</em> &lt; b</p>\n"
    assert act("html.fromMarkdown", markdown="[a](/b)", inline=True) == '<a href="/b">a</a>'
    assert '<td style="text-align:right">1</td>' in act("html.fromMarkdown", markdown="|n|\n|-:|\n|1|")


def test_scripts_are_removed_from_markdown_unless_that_is_turned_off(act):
    markdown = 'a<script>x()</script><a href="javascript:x()" onclick="x()">b</a>'
    assert act("html.fromMarkdown", markdown=markdown, inline=True) == "a<a>b</a>"
    assert act("html.fromMarkdown", markdown=markdown, inline=True, sanitize=False) == markdown


def test_a_page_nested_beyond_the_limit_is_refused(act):
    with pytest.raises(DataError, match="nested deeper than the limit"):
        act("html.countElements", html="<div>" * 100_000 + "</div>" * 100_000, selector="div")
