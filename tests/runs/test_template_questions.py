"""Templates, conditions and math totals ask what the table steps ask about the same rows."""

import pytest

from tests.runs.steps import append, each, fail, put, say, step, steps
from tests.support.runs import contents
from tipeline.features.runs.requests import ResumeRequest
from tipeline.workflow.problems import UserError

JOBS = "Job,Customer,Amount\nJ-1,Alder,10\nJ-2,Birch Inn,20\nJ-3,Cedar,40\nJ-4,Birch Inn,80\n"
PASTED = JOBS + "J-2,Birch Inn,20\n"
FORGOTTEN = JOBS + "J-5,Cedar,\n"
MIXED = "Currency,Amount\nEUR,5\nUSD,7\n"
READ = step("table.read", "path: jobs.csv", "destination: rows")
AMOUNTS = """array: '{= rows | map: "Amount" =}'"""
BIRCH = "rows | where: 'Customer', 'Birch Inn'"


def total(expression):
    return [put("n", f"{{= {expression} =}}")]


def math(name, array=AMOUNTS):
    return [step(f"math.{name}", array, "destination: n")]


def run(flows, text, *more, **options):
    (flows.folder / "jobs.csv").write_text(text, encoding="utf-8")
    return flows.run(steps(READ, *more), **options)


ASKING = {
    "pasted": (PASTED, total("rows | sum: 'Amount'"), "once", "150"),
    "pasted and meant": (PASTED, total("rows | sum: 'amount'"), "all", "170"),
    "pasted, mapped": (PASTED, total("rows | map: 'Amount' | sum"), "once", "150"),
    "pasted, of one customer": (PASTED, total(f"{BIRCH} | sum: 'Amount'"), "once", "100"),
    "pasted, of one customer, mapped": (PASTED, total(f"{BIRCH} | map: 'Amount' | sum"), "once", "100"),
    "pasted, in a step": (PASTED, math("sum"), "once", "150"),
    "pasted, in an average": (PASTED, math("mean"), "once", "37.5"),
    "forgotten": (FORGOTTEN, total("rows | sum: 'Amount'"), "skip", "150"),
    "forgotten, in a step": (FORGOTTEN, math("sum"), "skip", "150"),
    "currencies": (MIXED, math("sum"), "ignore", "12"),
    "units": ("Distance,Unit\n5,km\n7,miles\n", total("rows | sum: 'Distance'"), "ignore", "12"),
    "unit of a factor": (
        "Distance,Unit,Rate per mile\n10,km,0.5\n",
        total("rows[0].Distance | times: rows[0]['Rate per mile']"),
        "multiply",
        "5",
    ),
    "spelling": (JOBS + "J-5,Birch Inn Ltd,1\n", total(f"{BIRCH} | sum: 'Amount'"), "same", "101"),
    "no customer": (JOBS + "J-5,,1\n", total(f"{BIRCH} | sum: 'Amount'"), "skip", "100"),
}


@pytest.mark.parametrize(("text", "making", "choice", "expected"), ASKING.values(), ids=ASKING)
def test_a_total_waits_for_the_answer_and_can_be_undone(flows, text, making, choice, expected):
    paused = run(flows, text, *making, append("{{ n }}"))
    before = contents(flows.folder)
    assert (paused.status, "out.txt" in before) == ("paused", False)
    done = flows.resume(paused, choice=choice)
    assert (done.status, flows.text("out.txt")) == ("success", expected)
    flows.services.runs.undo(done.identifier)
    assert contents(flows.folder) == before


def test_a_preview_hands_its_answer_on_and_a_retry_keeps_it(flows):
    writing = append("{{ rows | sum: 'Amount' }};")
    previewed = flows.resume(run(flows, PASTED, each("[1]", writing, fail(), writing), preview=True), choice="once")
    previewed = flows.resume(previewed, choice="once") if previewed.status == "paused" else previewed
    failed = flows.again(answered_in=previewed.identifier)
    assert (failed.status, flows.text("out.txt")) == ("failed", "150;")
    flows.write(steps(READ, each("[1]", writing, fail("disabled: true"), writing)))
    done = flows.resume(flows.retry(failed), choice="once")
    assert (done.status, flows.text("out.txt")) == ("success", "150;150;")


def test_the_answer_is_remembered_in_a_math_step(flows):
    paused = run(flows, PASTED, *math("sum"), append("{{ n }};"))
    flows.wait(flows.services.runs.resume_and_remember(paused.identifier, ResumeRequest(choice="once")).identifier)
    assert (flows.again().status, flows.text("out.txt")) == ("success", "150;150;")


@pytest.mark.parametrize(
    ("text", "making", "expected"),
    [
        (JOBS, total("rows | sum: 'Amount'"), "150"),
        (PASTED, total("rows | where: 'Customer', 'Cedar' | sum: 'Amount'"), "40"),
        (FORGOTTEN, total(f"{BIRCH} | sum: 'Amount'"), "100"),
        (FORGOTTEN.replace("Amount", "Discount"), total("rows | sum: 'Discount'"), "150"),
        ("Item,Amount\nTea,2\nTea,2\nCake,3\nBun,1\n", math("sum"), "8"),
        (PASTED, math("sum", "array: [20, 20, 1, null, 3]"), "44"),
        (PASTED, math("max"), "80"),
    ],
)
def test_an_ordinary_total_does_not_ask(flows, text, making, expected):
    assert flows.said(run(flows, text, *making, say("{{ n }}"))) == [expected]


PAID = "Name,Paid\nAnn,Yes\nBob,N\nCy,{}\nDi,No\n"
TESTS = [
    each("rows", say("{{ x.Name }}", "when: x.Paid"), label=""),
    each("rows", say("{{ x.Name }}", """when: 'x["paid"] | default: false'"""), label=""),
    say("{% for x in rows %}{% if x.Paid %}{{ x.Name }}{% endif %}{% endfor %}"),
    say("{{ rows | where: 'Paid' | map: 'Name' | join: '' }}"),
]


@pytest.mark.parametrize("test", TESTS)
def test_a_word_among_yes_and_no_is_neither(flows, test):
    result = run(flows, PAID.format("part"), test)
    assert "“part” is neither yes nor no" in result.failures[0].message
    assert "Cy" not in "".join(flows.said(result))
    assert "".join(flows.said(run(flows, PAID.format("y"), test))) == "AnnCy"


def test_a_text_in_another_column_is_true(flows):
    result = run(
        flows, "Name,Note\nAnn,late\nBob,\nCy,no\n", each("rows", say("{{ x.Name }}", "when: x.Note"), label="")
    )
    assert flows.said(result) == ["Ann"]


PEOPLE = "Mail,Name,Notes,Amount\na@example.com,Ann,x,100\nb@example.com,,,50\nc@example.com,Cy,y,10\n"


def mails(text, *before):
    params = f"host: 127.0.0.1, from: me@example.com, to: '{{{{ x.Mail }}}}', subject: Rent, {text}"
    return each("rows", *before, step("email.send", params), label="{{ x.Mail }}")


@pytest.mark.parametrize(
    "sending",
    [
        mails("text: 'Dear {{ x.Name }},'"),
        mails("""html: '<p>Dear {{ x["name"] | upcase }},</p>'"""),
        mails("text: '{{ body }}'", step("string.template", "content: 'Dear {{ x.Name }},'", "destination: body")),
        mails(
            "text: '{= body =}'",
            step(
                "string.renderTemplate",
                "template: '{% raw %}Dear {{ Name }},{% endraw %}', data: '{= x =}'",
                "destination: body",
            ),
        ),
    ],
)
def test_a_mail_with_a_hole_asks(flows, sending):
    paused = run(flows, PEOPLE, sending, preview=True)
    assert paused.summary.question.message.startswith("“Name” is empty in row 2")
    assert "“Name” is empty" in flows.resume(paused, choice="fail").failures[0].message
    assert flows.resume(flows.again(preview=True), choice="blank").status == "success"


@pytest.mark.parametrize(
    "text",
    [
        "text: 'Hello. {{ x.Notes }}'",
        """text: 'Dear {{ x.Name | default: "tenant" }},'""",
        "text: 'Hello{% if x.Name %} {{ x.Name }}{% endif %},'",
        "text: 'Dear {{ x.Name }},', answers: {empty Name: blank}",
    ],
)
def test_a_mail_that_allows_for_an_empty_cell_does_not_ask(flows, text):
    assert run(flows, PEOPLE, mails(text), preview=True).status == "success"


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("a.txt", "Pay {{ 100 | divided_by: 3 }} each", "Pay 33.33 each"),
        ("a.txt", "{% if true %}Rate {{ 1 | divided_by: 240 }}{% endif %}", "Rate 0.00417"),
        ("a.txt", "Rate {{ 1.08345 }} {{ 0.30000000000000004 }}", "Rate 1.08345 0.3"),
        ("a.txt", "Is {{ 100 | divided_by: 3 | round: 4 }}", "Is 33.3333"),
        ("a.txt", "See https://example.com/?a={{ 1 }}&b={{ 100 | divided_by: 3 }}", "b=33.333333333333336"),
        ("a.txt", "{{ 100 | divided_by: 3 }}", "33.333333333333336"),
        ("a.csv", "share,{{ 100 | divided_by: 3 }}", "share,33.333333333333336"),
    ],
)
def test_a_fraction_is_cut_short_for_readers_only(flows, file, text, expected):
    flows.run(steps(append(text, file)))
    assert flows.text(file).endswith(expected)


def test_amounts_from_a_database_are_not_added_across_currencies(flows):
    (flows.folder / "a.db").touch()
    sql = "SELECT 5 AS amount, ''EUR'' AS currency_code UNION SELECT 7, ''USD''"
    reading = (
        step("database.connect", "configuration: {client: sqlite3, connection: {filename: a.db}}", "destination: c"),
        step("database.query", f"connection: '{{= c =}}', sql: '{sql}'", "destination: rows"),
    )
    for adding in (
        *math("sum"),
        step("table.summarize", "rows: '{= rows =}', sum: [amount]"),
        step("table.query", "rows: '{= rows =}', sql: SELECT SUM(amount) FROM rows"),
    ):
        assert "would add up EUR and USD" in flows.run(steps(*reading, adding)).summary.question.message


TRIPS = "Name,Miles,Rate\nAnn,100,45p per km\nRaj,10,25p per km\n"
REMARKED = "Job,Customer,Amount,\nJ-1,Alder,10,\nJ-2,Birch,20,bounced\nJ-3,Cedar,40,\nJ-4,Alder,80,thanked\n"


def added_column(formula):
    return [step("table.addColumn", f"rows: '{{= rows =}}', name: Due, value: '{{= {formula} =}}'", "destination: n")]


@pytest.mark.parametrize(
    "more",
    [
        added_column("row.Miles | times: row.Rate"),
        added_column("row.Rate | times: row.Miles | times: 2 | round: 2"),
        added_column("row.Miles | default: 0 | times: (row.Rate | default: 0)"),
        [put("r", "{= rows[0].Rate =}"), *added_column("row.Miles | times: r")],
        [put("n", "{% for row in rows %}{{ row.Miles | times: row.Rate }}{% endfor %}")],
        [step("table.query", "rows: '{= rows =}', sql: 'SELECT 2 * Miles * Rate FROM rows'")],
    ],
)
def test_miles_times_a_rate_per_km_asks(flows, more):
    assert run(flows, TRIPS, *more).status == "paused"
    assert run(flows, TRIPS.replace("km", "mile"), *more).status == "success"


def test_a_converted_product_does_not_ask(flows):
    done = run(flows, TRIPS, *added_column("row.Miles | times: 1.6 | times: row.Rate"), say("{{ n[0].Due }}"))
    assert flows.said(done) == ["72"]


def test_a_sum_asks_about_remarks_unless_the_workflow_goes_by_them(flows):
    assert run(flows, REMARKED, *total("rows | sum: 'Amount'")).status == "paused"
    kept = step("table.filter", """rows: '{= rows =}', where: 'row["Column D"] != "bounced"'""", "destination: rows")
    assert flows.said(run(flows, REMARKED, kept, *total("rows | sum: 'Amount'"), say("{{ n }}"))) == ["130"]


@pytest.mark.parametrize(
    "more",
    [
        added_column("row.Amount | times: row.Discount | divided_by: 100"),
        [step("table.query", "rows: '{= rows =}', sql: 'SELECT Amount * (1 - Discount / 100) FROM rows'")],
        [put("pct", "{{ rows[0].Text }}"), *total("200 | times: pct | divided_by: 100")],
    ],
)
def test_a_percentage_that_is_divided_by_100_asks(flows, more):
    text = "Amount,Discount,Text\n200,10%,10%\n80,5%,none yet\n70,5%,to come\n"
    assert "divides by 100 once more" in run(flows, text, *more).summary.question.message
    assert run(flows, text.replace("%", ""), *more).status == "success"


def test_an_input_in_whole_percents_takes_no_percent_sign(flows):
    with pytest.raises(UserError, match="20% would count as 20 divided by 100"):
        flows.run(
            steps(say("a")),
            variables="[{name: vat, type: number, visibility: public, value: 19}]",
            inputs={"vat": "20%"},
        )
    with pytest.raises(UserError, match="10% would count"):
        flows.services.variables.set("restockPct", "10%", type="number")
    assert flows.services.variables.set("share", "10%", type="number").value == 0.1


def test_a_failure_names_the_empty_value(flows):
    failed = run(flows, "Job,Price\nJ-1,\n", *total("2 | times: rows[0].Price"))
    assert "“Price” has no value" in failed.failures[0].details.root_cause


def test_an_empty_status_beside_one_mark_is_an_open_row(flows):
    text = "Job,Amount,Status\nJ-1,10,\nJ-2,20,Ordered\nJ-3,40,Ordered\nJ-4,80,Ordered\n"
    assert flows.said(run(flows, text, say("{{ rows | reject: 'Status', 'Ordered' | size }}"))) == ["1"]


def test_a_product_reads_only_the_global_that_it_names(flows):
    flows.services.variables.set("fee", 2, type="number")
    flows.services.variables.set("other", 1, type="number")
    body = [
        put("n", "3"),
        put("due", "{= _global.fee | times: n =}"),
        step("approval.request", "title: Go"),
        append("{{ due }}"),
    ]
    waiting = flows.run(steps(*body))
    flows.services.variables.set("other", 5)
    assert flows.wait(flows.services.approvals.decide(waiting.identifier, True).identifier).status == "success"


@pytest.mark.parametrize("formula", ["120 | times: cut | divided_by: 100", "100 | minus: cut"])
def test_an_input_that_a_formula_takes_as_whole_percents_takes_no_percent_sign(flows, formula):
    given = {"variables": "[{name: cut, type: number, visibility: public, value: 0}]", "inputs": {"cut": "10%"}}
    with pytest.raises(UserError, match="10% would count"):
        flows.run(steps(say(f"{{{{ {formula} }}}}")), **given)
    assert flows.said(flows.run(steps(say("{{ 120 | times: cut | divided_by: 1000 }}")), **given)) == ["0.012"]
