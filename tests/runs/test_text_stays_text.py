"""Values in commands, addresses and documents, from a workflow's file to what arrives."""

import csv
import json
import sys
from pathlib import Path

import pytest

from tests.support.quoting import AWKWARD, filled
from tests.support.servers.mail import parse
from tipeline.connectors.database.target import Configuration
from tipeline.sdk.parameters import read_parameter
from tipeline.workflow.problems import UserError
from tipeline.workflow.serialization import pack

NAME = 'Salt & "Pepper" <#2>'
ESCAPED = "Salt &amp; &#34;Pepper&#34; &lt;#2&gt;"


def step(action, destination=None, **params):
    group, name = action.split(".")
    return {"group": group, "name": name, "params": params, "destination": destination}


@pytest.fixture
def run(flows):
    def run(*steps, preview=False, **values):
        variables = [{"name": name, "type": "string", "value": value} for name, value in ({"v": NAME} | values).items()]
        return flows.run(json.dumps(steps), variables=json.dumps(variables), preview=preview)

    return run


@pytest.mark.parametrize("shell", [False, True])
def test_a_value_in_a_command_is_one_argument(run, flows, shell):
    values = [value for value in AWKWARD if sys.platform != "win32" or not {"\n", "%"} & {*value}]
    command = '{{ python }} -Sc "import json, sys; print(json.dumps(sys.argv[1:]))" {{ v }} "a {{ v }}" {{ values }}'
    result = run(
        step("variable.set", name="values", value=values),
        step("system.runApplication", "printed", command=command, options={"shell": shell}),
        step("system.message", text="{{ printed }}"),
        python=sys.executable,
    )
    assert json.loads(flows.said(result)[0]) == [NAME, f"a {NAME}", *values]


def test_a_value_that_is_the_whole_command_is_a_command(run, flows):
    echo = step("system.runApplication", "printed", command="{{ v }}", options={"shell": True})
    assert flows.said(run(echo, step("system.message", text="{{ printed }}"), v="echo a b")) == ["a b"]


def test_the_end_of_an_address_can_be_kept_in_a_variable(run, web):
    end = step("variable.set", name="end", value="/pay?name={{ v }}")
    get = step("http.request", url="{{ base }}{{ end }}", allowPrivateNetwork=True)
    assert run(end, get, base=web.page("/api/pay", {}).removesuffix("/pay")).status == "success"
    assert web.requests[0].query == {"name": NAME}


def test_addresses_and_bodies_arrive_with_their_values(run, web):
    def post(data, kind=None, url="{{ base }}?name={{ v }}&amount=5"):
        headers = {"Content-Type": kind} if kind else None
        return step("http.request", url=url, method="post", data=data, headers=headers, allowPrivateNetwork=True)

    result = run(
        post('{"name": "{{ v }}"}', "application/json"),
        post("<name>{{ v }}</name>", "text/xml"),
        post("name={{ v }}&a=1", "application/x-www-form-urlencoded"),
        post("Hello {{ v }}"),
        step("variable.set", name="address", value="{{ base }}?name={{ v }}&amount=5"),
        post("{{ v }}", "application/json", url="{{ address }}"),
        step("string.encodeURIComponent", "encoded", string="{{ v }}"),
        step("api.request", url="{{ base }}?name={{ encoded }}", parameters='{"amount": "{{ 5 }}"}', method="POST",
             body='{"name": "{{ v }}"}', allowPrivateNetwork=True),
        base=web.page("/pay", {}),
    )  # fmt: skip
    assert result.status == "success"
    assert [request.query for request in web.requests] == [{"name": NAME, "amount": "5"}] * 6
    as_json, as_xml, form, text, whole, api = web.requests
    assert json.loads(as_json.body) == json.loads(api.body) == {"name": NAME}
    assert as_xml.body.decode() == f"<name>{ESCAPED}</name>"
    assert form.form == {"name": NAME, "a": "1"}
    assert (text.body.decode(), whole.body.decode()) == (f"Hello {NAME}", NAME)


@pytest.mark.parametrize("action", ["file.write", "file.append"])
@pytest.mark.parametrize(
    ("name", "template", "written"),
    [
        ("a.HTML", "Dear {{ v }}", f"Dear {ESCAPED}"),
        ("a.xml", "<a>{{ v | escape }}</a>", f"<a>{ESCAPED}</a>"),
        ("a.xls", "<table><td>{{ v }}", f"<table><td>{ESCAPED}"),
        ("a.html", "{{ v }}\n", f"{NAME}\n"),
        ("a.txt", "Dear {{ v }}", f"Dear {NAME}"),
        ("a.json", '["{{ v }}"]', json.dumps([NAME])),
        ("a.csv", "1,{{ v }}", '1,"Salt & ""Pepper"" <#2>"'),
    ],
)
def test_a_file_gets_its_values_as_its_kind_needs_them(run, flows, action, name, template, written):
    run(step(action, src=name, data=template))
    assert flows.text(name) == written


@pytest.mark.parametrize(
    ("texts", "data"),
    [
        ({"line": "1,{{ v }}"}, "a,b\n{{ line }}\n"),
        ({"all": "a,b\n{% for n in (1..1) %}{{ n }},{{ v }}\n{% endfor %}"}, "{{ all }}"),
        ({"all": "a,b\n1,{{ v }}\n"}, "{= all =}"),
        ({"head": "a,b\n", "line": "1,{{ v }}\n", "all": "{{ head }}{{ line }}"}, "{{ all }}"),
        ({"head": "a,b\n", "cell": "{{ v }}"}, "{{ head }}1,{{ cell }}\n"),
    ],
)
def test_csv_that_is_put_together_in_variables_keeps_its_cells(run, flows, texts, data):
    steps = [step("string.template", name, content=text) for name, text in texts.items()]
    run(*steps, step("file.write", src="{{ path }}", data=data), path="a.csv")
    assert list(csv.reader(flows.text("a.csv").splitlines())) == [["a", "b"], ["1", NAME]]


def loop(items, *inside):
    return step("flow.forEachLoop", iterable=items, currentItem="x", actions=list(inside))


EMPTY_LIST = step("variable.set", name="list", value=[])
PUSH = step("array.push", "list", array="{= list =}", value="1,{{ v }}")
CELLS = step("variable.set", name="cells", value=[1, "{= v =}"])
APPENDED = 'one | append: "," | append: v'


@pytest.mark.parametrize(
    ("before", "data"),
    [
        ([], f"{{{{ {APPENDED} }}}}\n"), ([], f"{{= {APPENDED} =}}"), ([CELLS], '{{ cells | join: "," }}'),
        ([step("variable.set", name="line", value=f"{{= {APPENDED} =}}")], "{{ line }}\n"),
        ([step("variable.set", name="line", value="1"),
          step("variable.set", name="line", value='{{ line | append: "," | append: v }}')], "{{ line }}"),
        ([EMPTY_LIST, PUSH], '{{ list | join: "\n" }}'),
        ([EMPTY_LIST, PUSH], "{% for line in list %}{{ line }}\n{% endfor %}"),
        ([EMPTY_LIST, PUSH, step("array.join", "all", array="{= list =}", separator="\n")], "{= all =}"),
        ([EMPTY_LIST, PUSH, loop("{= list =}", step("variable.set", name="all", value="{{ x }}"))], "{{ all }}"),
        ([CELLS, step("array.join", "line", array="{= cells =}")], "{{ line }}\n"),
        ([step("string.format", "line", template="{a},{b}", values={"a": 1, "b": "{= v =}"})], "{{ line }}\n"),
    ],
)  # fmt: skip
def test_a_csv_line_keeps_its_cells_however_it_is_put_together(run, flows, before, data):
    assert run(*before, step("file.append", src="a.csv", data=data), one="1", v='Salt, "Pepper"').status == "success"
    assert list(csv.reader(flows.text("a.csv").splitlines())) == [["1", 'Salt, "Pepper"']]


def test_what_is_appended_beside_other_cells_is_one_cell(run, flows):
    run(step("file.write", src="a.csv", data=f"{{{{ {APPENDED} }}}},2"), one="1", v="a")
    assert flows.text("a.csv") == '"1,a",2'


@pytest.mark.parametrize(
    ("composing", "url"),
    [
        (step("variable.set", name="path", value="/c/{{ v }}"), "{{ base }}{{ path }}"),
        (step("string.template", "path", content="c/{{ v }}"), "{{ base }}/{{ path }}"),
        (step("variable.set", name="path", value="{{ base }}/c/{{ v }}"), "{= path =}"),
        (step("string.format", "path", template="/c/{n}", values={"n": "{= v =}"}), "{{ base }}{{ path }}"),
    ],
)
def test_a_path_in_a_variable_is_encoded_only_in_an_address(run, flows, web, composing, url):
    get, note = (
        step("http.request", url=url, allowPrivateNetwork=True),
        step("file.write", src="a.txt", data="{{ path }}"),
    )
    run(composing, note, get, base=web.page("/api/c", {}).removesuffix("/c"), v="A/B #2?")
    assert [request.target for request in web.requests] == ["/api/c/A%2FB%20%232%3F"]
    assert flows.text("a.txt").endswith("c/A/B #2?")


def test_csv_may_grow_line_by_line_and_other_texts_get_no_quotes(run, flows):
    add = step("variable.set", name="lines", value="{{ lines }}{{ name }};{{ v }}\n")
    name = step("variable.set", name="name", value="{{ v }}; Ltd")
    run(name, add, add, step("file.append", src="a.csv", data="{{ lines }}"), lines="")
    assert list(csv.reader(flows.text("a.csv").splitlines(), delimiter=";")) == [[f"{NAME}; Ltd", NAME]] * 2


def test_commas_in_earlier_lines_do_not_change_the_separator(run, flows):
    add = step("variable.set", name="lines", value="{{ lines }}{{ w }};{{ w }}\n")
    run(add, add, step("file.write", src="a.csv", data="{{ lines }}"), lines="", w="1,50")
    assert flows.text("a.csv").splitlines() == ["1,50;1,50"] * 2


def test_html_that_earlier_steps_made_is_escaped_once(run, flows):
    add_row = step("variable.set", name="rows", value="{{ rows }}<li>{{ v }}</li>")
    run(
        add_row,
        add_row,
        step("html.fromMarkdown", "note", markdown="*a*", inline=True),
        step("variable.set", name="title", value="{{ v | escape }}"),
        step("string.template", "plain", content="Dear {{ v }}"),
        step("file.write", src="a.html", data="<ul>{{ rows }}</ul>{{ note }}{{ title }}{{ plain }}"),
        rows="",
    )
    page = flows.text("a.html").replace("&quot;", "&#34;")
    assert page == f"<ul><li>{ESCAPED}</li><li>{ESCAPED}</li></ul><em>a</em>{ESCAPED}Dear {ESCAPED}"


def test_a_template_that_is_filled_in_later_escapes_html_and_reads_no_value_as_a_template(run, flows):
    inline = "<td>{% raw %}{{ Name }}{% endraw %}{{ braces }}</td>"
    result = run(
        step("string.renderTemplate", "a", template="{= page =}", data={"Name": "{{ v }}"}),
        step("string.renderTemplate", "b", template="{{ letter }}", data={"Name": "{{ v }}"}),
        step("string.format", "c", template="<td>{Name}</td>", values={"Name": "{{ v }}"}),
        step("variable.set", name="braces", value="{% raw %}<{{ Name }}{% endraw %}"),
        step("string.renderTemplate", "d", template=inline, data={"Name": "{{ v }}"}),
        step("system.message", text="{{ a }}|{{ b }}|{{ c }}|{{ d }}"),
        page="<td>{{ Name }}</td>",
        letter="Dear {{ Name }}",
    )
    cell = f"<td>{ESCAPED}</td>"
    assert flows.said(result)[0].split("|") == [cell, f"Dear {NAME}", cell, f"<td>{ESCAPED}&lt;{{{{ Name }}}}</td>"]


def test_a_password_in_a_databases_address_stays_the_password():
    address = filled("postgres://clerk:{{ v }}@db.example.org/shop", v="p@ss/#%41")
    configuration = read_parameter("a", Configuration).convert({"client": "pg", "connection": address}, Path())
    assert (configuration.connection.host, configuration.connection.password) == ("db.example.org", "p@ss/#%41")


def test_a_mail_keeps_values_as_text(run, smtp):
    server = {"host": "127.0.0.1", "port": smtp.port, "from": "a@example.org", "to": "b@example.org"}
    html = '<a href="https://example.org/?q={{ v }}">{{ v }}</a>'
    run(step("email.send", **server, subject="{{ subject }}", html=html), subject="Hi\nBcc: c@example.org")
    mail = parse(smtp.mails[0].raw)
    assert (mail["subject"], mail["bcc"]) == ("Hi Bcc: c@example.org", None)
    link = "https://example.org/?q=Salt%20%26%20%22Pepper%22%20%3C%232%3E"
    assert mail.get_content().strip() == f'<a href="{link}">{ESCAPED}</a>'


def test_a_preview_shows_what_would_be_sent_and_no_secret(run):
    result = run(
        step("system.runApplication", command="tool {{ v }} -p {{ password }}", options={"shell": True}),
        step("http.request", url="https://example.org/{{ v }}/{{ password }}", method="post"),
        v="a b",
        password="it's a/secret",
        preview=True,
    )
    assert [change.target.strip() for change in result.changes] == [
        'Run tool "a b" -p "****"',
        "Send a post request to https://example.org/a%20b/****",
    ]


def test_the_journal_knows_a_step_by_its_plain_text():
    assert pack(filled("https://a.org/{{ v }}", v="a b")) == b'"https://a.org/a b"'


def test_a_resumed_run_does_not_send_again(run, flows, web):
    post = step("http.request", url="{{ base }}?name={{ v }}", method="post", allowPrivateNetwork=True)
    failed = run(post, step("file.read", src="late.txt"), base=web.page("/", {}))
    (flows.folder / "late.txt").touch()
    assert (failed.status, flows.resume(failed).status, len(web.requests)) == ("failed", "success", 1)


def test_a_template_in_a_first_value_is_filled_in(flows, monkeypatch):
    monkeypatch.setenv("BRANCH", "Nord")
    variables = """
        - {name: folder, type: string, value: "{{ _env.BRANCH }}/out"}
        - {name: paths, type: array, value: ["{{ folder }}/a.txt"]}
        - {name: next, type: number, value: "{= paths.size | plus: 1 =}"}
        - {name: braces, type: string, value: "{% raw %}{{ Name }}{% endraw %}"}
        - {name: password, type: string, value: "a{%b"}
    """
    say = step("system.message", text="{{ paths[0] }} {{ next }} {{ braces }} {{ password.size }}")
    assert flows.said(flows.run(json.dumps([say]), variables=variables)) == ["Nord/out/a.txt 2 {{ Name }} 4"]


@pytest.mark.parametrize(
    ("declared", "said"),
    [
        ('{name: a, type: string, value: "{{ b }}"}, {name: b, type: string}', "It needs “b”"),
        ('{name: a, type: string, value: "{{ today }}", visibility: public}', "The run form"),
        ('{name: a, type: string, value: "{{ today"}', "cannot be read"),
    ],
)
def test_a_first_value_that_cannot_be_filled_in_is_refused_by_name(flows, declared, said):
    with pytest.raises(UserError, match=f"first value of “a” holds a template.*{said}"):
        flows.run("[]", variables=f"[{declared}]")
