"""Lists of gifts and declarations, with pasted blocks, remarks, slips and gaps."""

import random
from datetime import date

import pytest

from tipeline.sdk import DataError
from tipeline.tables.common.pasted_rows import pasted_in
from tipeline.workflow.templates import compile_condition

GIFTS = [
    {"Date": date(2026, 3, day), "Donor": donor, "Method": method, "Amount": amount}
    for day, donor, method, amount in [
        (2, "Bell", "Card", 20), (3, "Patel", "Card", 50), (5, "Cole", "Cheque", 100), (9, "Reed", "Cash", 15),
        (16, "Bell", "Cash", 12), (18, "Frost", "Cheque", 1250), (23, "Reed", "Card", 40), (31, "Patel", "Card", 75),
    ]
]  # fmt: skip
TOTAL, COVERED = 1562, 1462
SUM = "SELECT SUM(Amount) AS n FROM rows"
IS_DECLARED = compile_condition("row.Declared == 'Yes'").evaluate
CLAIM = "SELECT SUM(Amount) AS n FROM rows g JOIN d ON g.Donor = d.Donor WHERE Declared = 'Yes' AND g.Date >= d.Start"


def declarations(**frost):
    rows = [{"Donor": name, "Declared": "Yes", "Start": date(2020, 1, 14)} for name in ("Bell", "Patel", "Reed")]
    return {"d": [*rows, {"Donor": "Cole", "Declared": "No", "Start": None}, rows[0] | {"Donor": "Frost"} | frost]}


def remarked(text, name="Column E"):
    return [row | {name: text if row["Donor"] == "Frost" else None} for row in GIFTS]


def as_csv(rows):
    lines = [list(rows[0]), *(row.values() for row in rows)]
    return "\n".join(",".join(str(cell or "") for cell in line) for line in lines).replace("Column E", "")


@pytest.mark.parametrize("again", [GIFTS, GIFTS * 2, GIFTS * 3, GIFTS[-4:], GIFTS[-2:], GIFTS[2:5]])
def test_a_block_that_is_pasted_again_asks(act, again):
    assert act.question("table.query", rows=GIFTS + again, sql=SUM).topic == "rows listed twice"
    summary = act("table.summarize", rows=GIFTS + again, sum=["Amount"], answers={"rows listed twice": "once"})
    assert summary == [{"Count": 8, "Amount": TOTAL}]


def test_one_equal_row_is_a_second_gift(act):
    assert act("table.query", rows=GIFTS + GIFTS[-1:], sql=SUM) == [{"n": TOTAL + 75}]


@pytest.mark.parametrize(("count", "articles"), [(12, 3), (40, 4), (300, 6), (3000, 40)])
def test_a_till_repeats_runs_by_chance(count, articles):
    def till(seed):
        sold = random.Random(seed).choices(range(articles), k=count)
        return [{"Date": date(2026, 3, 2), "Sold": chr(65 + each), "Amount": each + 1} for each in sold]

    assert sum(pasted_in(till(seed)) is not None for seed in range(40)) <= 1


@pytest.mark.parametrize("text", ["Yes", "Yes.", "yes!"])
def test_yes_with_a_full_stop(act, text):
    assert act("table.query", rows=GIFTS, tables=declarations(Declared=text), sql=CLAIM) == [{"n": COVERED}]
    assert (
        len(
            act(
                "table.filter",
                rows=declarations(Declared=text)["d"],
                where=IS_DECLARED,
            )
        )
        == 4
    )


@pytest.mark.parametrize("text", ["Yse", "Yess", "Yes?"])
def test_a_mistyped_yes_fails(act, text):
    with pytest.raises(DataError, match="not clear whether"):
        act(
            "table.filter",
            rows=declarations(Declared=text)["d"],
            where=IS_DECLARED,
        )


@pytest.mark.parametrize(
    ("yes", "no", "odd"), [("Yes", "No", "Ja"), ("Yes", "No", "Tes"), ("Oui", "Non", "Oiu"), ("Ja", "Nein", "Ja.")]
)
def test_an_odd_answer_asks(act, yes, no, odd):
    rows = [{"Declared": text} for text in (yes, no, yes, odd, no, yes)]
    assert (
        odd
        in act.question("table.filter", rows=rows, where=compile_condition(f"row.Declared == '{yes}'").evaluate).topic
    )
    assert odd in act.question("table.query", rows=rows, sql=f"SELECT * FROM rows WHERE Declared = '{yes}'").topic


@pytest.mark.parametrize("text", ["n/a", "Pending", "No."])
def test_what_is_surely_no_yes_does_not_ask(act, text):
    assert act("table.query", rows=GIFTS, tables=declarations(Declared=text), sql=CLAIM) == [{"n": COVERED - 1250}]


@pytest.mark.parametrize("name", ["Declared", "Start"])
def test_a_forgotten_cell_that_loses_a_row_asks(act, name):
    params = {"rows": GIFTS, "tables": declarations(**{name: None}), "sql": CLAIM}
    question = act.question("table.query", **params)
    assert (question.topic, question.message[:10]) == (f"empty “{name}”", "Row 5 of d")
    assert act("table.query", **params, answers={f"empty {name}": "skip"}) == [{"n": COVERED - 1250}]


@pytest.mark.parametrize(("text", "name"), [("BOUNCED", "Column E"), ("geplatzt", "Column E"), ("BOUNCED", "Notes")])
def test_a_remark_asks_where_its_row_is_added(act, text, name):
    rows = remarked(text, name)
    assert text in act.question("table.query", rows=rows, sql=SUM).message
    assert act("table.query", rows=rows, sql=SUM, answers={f"remark {text}": "leave"}) == [{"n": TOTAL - 1250}]
    assert act("table.summarize", rows=rows, sum=["Amount"], answers={f"remark {text}": "count"})[0]["Amount"] == TOTAL
    assert act("table.query", rows=rows, sql=f"{SUM} WHERE Donor = 'Bell'") == [{"n": 32}]


def test_ordinary_notes_and_used_remarks_do_not_ask(act):
    assert act("table.query", rows=remarked("thanks sent", "Notes"), sql=SUM) == [{"n": TOTAL}]
    assert act("table.query", rows=remarked("thanks sent"), sql=f"{SUM} WHERE \"Column E\" <> 'x'") == [{"n": TOTAL}]


def test_a_remark_that_columns_would_hide_asks_on_reading(act, read):
    assert len(read(as_csv(remarked("BOUNCED")))) == 8
    assert act.question("table.read", path="table.csv", columns=["Donor", "Amount"]).topic == "remark “BOUNCED”"


@pytest.mark.parametrize("kind", ["Refund", "Card refund", "Remboursement"])
def test_a_refund_among_methods_asks(act, read, kind):
    rows = read(as_csv([*GIFTS, GIFTS[1] | {"Method": kind}]), answers={"signs in Amount": "credits"})
    assert sum(row["Amount"] for row in rows) == TOTAL - 50
    assert act.question("table.read", path="table.csv").topic == "signs in “Amount”"


@pytest.mark.parametrize(("last", "meant"), [("15/03/2026", date(2026, 3, 15)), ("-", None)])
def test_a_dash_among_dates_is_empty(read, last, meant):
    rows = read(f"Donor,Ended\nBell,-\nCole,–\nReed,-\nFrost,{last}\n")
    assert [row["Ended"] for row in rows] == [None, None, None, meant]


def test_the_question_about_a_join_names_its_key(act):
    tables = {"d": [*declarations()["d"], {"Donor": "Frost", "Declared": "Yes", "Start": date(2021, 1, 1)}]}
    assert "“Frost” under “Donor”" in act.question("table.query", rows=GIFTS, tables=tables, sql=CLAIM).message


def test_a_filter_asks_about_a_block_of_which_it_keeps_one_row(act):
    params = {"rows": GIFTS + GIFTS[1:3], "where": compile_condition("row.Method == 'Card'").evaluate}
    assert act.question("table.filter", **params).topic == "rows listed twice"
    kept = act("table.filter", **params, answers={"rows listed twice": "once"})
    assert [row["Amount"] for row in kept] == [20, 50, 40, 75]
    assert len(act("table.filter", **params | {"where": compile_condition("row.Method == 'Cash'").evaluate})) == 2


@pytest.mark.parametrize("edited", [1, 3])
def test_a_pasted_block_goes_on_past_an_edited_row(act, edited):
    again = [row | {"Amount": 1} if at == edited else row for at, row in enumerate(GIFTS[1:6])]
    assert act("table.query", rows=GIFTS + again, sql=SUM, answers={"rows listed twice": "once"}) == [{"n": TOTAL + 1}]


def test_a_note_does_not_hide_a_pasted_block(act):
    rows = remarked("thanks sent", "Notes") + [row | {"Notes": None} for row in GIFTS[4:6]]
    assert act("table.query", rows=rows, sql=SUM, answers={"rows listed twice": "once"}) == [{"n": TOTAL}]


def approved(*cells):
    return [{"Approved": cell, "Miles": miles} for miles, cell in enumerate([*["Yes", "Yes", "No"] * 3, *cells], 1)]


@pytest.mark.parametrize("cells", [[None], ["x"], ["OK"] * 3])
def test_a_gap_or_a_tick_among_yes_and_no_asks(act, cells):
    question = act.question("table.query", rows=approved(*cells), sql="SELECT * FROM rows WHERE Approved = 'Yes'")
    assert (cells[0] or "Approved") in question.topic


def test_a_test_for_no_asks_about_the_row_that_says_neither(act):
    rows, sql = approved(None), "SELECT COUNT(*) AS n FROM rows WHERE Approved = 'No'"
    assert act.question("table.query", rows=rows, sql=sql).topic == "empty “Approved”"
    assert act("table.query", rows=rows, sql=sql, answers={"empty Approved": "skip"}) == [{"n": 3}]


@pytest.mark.parametrize("text", ["No - too far", "No (too far)", "No: too far"])
def test_a_no_with_a_reason_does_not_pass_for_something_else(act, text):
    with pytest.raises(DataError, match="not clear whether"):
        act("table.query", rows=approved(text), sql="SELECT * FROM rows WHERE Approved <> 'No'")


def test_minutes_times_an_hourly_rate_asks(act):
    rows, sql = [{"Minutes": 90, "Hourly rate": 20}], 'SELECT Minutes * "Hourly rate"{} AS n FROM rows'
    assert "per hour" in act.question("table.query", rows=rows, sql=sql.format("")).message
    assert act("table.query", rows=rows, sql=sql.format(" / 60")) == [{"n": 30}]


def test_a_short_note_cancels_its_row(read):
    rows = read(as_csv(remarked("Gift cancelled", "Notes")), answers={"cancelled rows": "leave"})
    assert sum(row["Amount"] for row in rows) == TOTAL - 1250
