from copy import deepcopy
from datetime import date, datetime

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tipeline.sdk import DataError, to_number

SALES = [
    {"Region": "North", "Month": 2, "Amount": 0.1, "Day": date(2026, 2, 3)},
    {"Region": "South", "Month": 1, "Amount": 5, "Day": date(2026, 1, 9)},
    {"Region": "north ", "Month": 1, "Amount": 0.2, "Day": date(2026, 1, 5)},
    {"Region": "North", "Month": 1, "Amount": None, "Day": None},
]


@pytest.fixture(autouse=True)
def _steps_leave_their_input_alone():
    before = deepcopy(SALES)
    yield
    assert before == SALES


def table(name, *values):
    return [{name: value} for value in values]


def test_filter_and_add_column_evaluate_for_each_row(act):
    assert act("table.filter", rows=SALES, where=lambda names: names["row"]["Month"] == 2) == SALES[:1]
    rows = act("table.addColumn", rows=SALES, name="Next", value=lambda names: names["row"]["Month"] + 1)
    assert [row["Next"] for row in rows] == [3, 2, 2, 2]
    with pytest.raises(DataError, match="Row 4, column “Amount”: An empty value is not a number"):
        act("table.addColumn", rows=SALES, name="x", value=lambda names: to_number(names["row"]["Amount"]))


def test_sort_orders_as_people_do(act):
    for ordered in (
        [2, "10", None], [date(2026, 1, 1), datetime(2026, 1, 1, 9), "2026-01-02"], ["7", "a2", "A10", "Émile", "Zoe"],
        ["1.1", "1.2", "1.10"], ["007", "010", "none"],
    ):  # fmt: skip
        assert act("table.sort", rows=table("x", *reversed(ordered)), by="x") == table("x", *ordered)
    rows = act("table.sort", rows=SALES, by=["month", "Amount"], order=["asc", "desc"])
    assert [row["Amount"] for row in rows] == [5, 0.2, None, 0.1]


def test_select_keeps_drops_and_renames(act):
    assert act("table.select", rows=SALES[:1], columns=["Amount", "Month"], rename={"amount": "Sum"}) == [
        {"Sum": 0.1, "Month": 2}
    ]
    assert list(act("table.select", rows=SALES, without="Day")[0]) == ["Region", "Month", "Amount"]
    with pytest.raises(DataError, match="Two columns would be named “Day”"):
        act("table.select", rows=SALES, rename={"Month": "Day"})


def test_dedupe_keeps_the_first_or_the_last(act):
    assert act("table.dedupe", rows=SALES + SALES) == SALES
    assert act("table.dedupe", rows=SALES, by="Region", keep="last") == [SALES[1], SALES[3]]
    assert act("table.dedupe", rows=table("x", 7, "7", "007", True, 1), leadingZeros="count") == table(
        "x", 7, "007", True, 1
    )


def test_combine_lines_columns_up_by_name(act):
    rows = act("table.combine", tables=[[{"a": 1, "b": 2}], [], [{"B": 3, "A": 4, "c": 5}]])
    assert rows == [{"a": 1, "b": 2, "c": None}, {"a": 4, "b": 3, "c": 5}]
    assert act.warnings == []


def test_combine_asks_about_a_column_that_may_have_been_renamed(act):
    tables = [[{"Id": 1, "Amount": 5}], [{"Id": 2, "Total": 6}]]
    question = act.question("table.combine", tables=tables)
    assert "Table 2 has no column “Amount”" in question.message
    for choice, amounts in zip(question.choices, ([5, 6], [5, None]), strict=True):
        assert [row["Amount"] for row in act("table.combine", tables=tables, **choice.params)] == amounts
        act.answers[question.topic] = choice.key
        assert [row["Amount"] for row in act("table.combine", tables=tables)] == amounts


def test_keys_that_differ_in_letter_case_are_told_apart_on_request(act):
    rows = table("Id", "aB1", "Ab1")
    for action in ("table.group", "table.summarize", "table.dedupe"):
        assert [len(act(action, rows=rows, by="Id", matchCase=strict)) for strict in (False, True)] == [1, 2]
    assert act("table.join", rows=rows, lookup=rows[1:], keys="Id", ifMissing="drop", matchCase=True) == rows[1:]
    assert act("table.compare", left=rows, right=rows[1:], keys="Id", matchCase=True)["onlyLeft"] == rows[:1]


def test_group_keeps_the_order_of_appearance(act):
    assert act("table.group", rows=SALES, by="Region") == [
        {"Region": "North", "rows": [SALES[0], SALES[2], SALES[3]]},
        {"Region": "South", "rows": [SALES[1]]},
    ]


def test_summarize_adds_up_in_decimals_and_passes_over_empty_cells(act):
    act.answers["empty “Amount”"] = "skip"
    north, _ = act(
        "table.summarize", rows=SALES, by="Region", sum="Amount", average="Amount", min="Day", max="Amount",
        distinct="Month",
    )  # fmt: skip
    assert north == {
        "Region": "North", "Count": 3, "Amount": 0.3, "Average Amount": 0.15, "Min Day": date(2026, 1, 5),
        "Max Amount": 0.2, "Distinct Month": 2,
    }  # fmt: skip
    assert act("table.summarize", rows=[], sum="Amount") == [{"Count": 0, "Amount": 0}]


def test_pivot_totals_where_rows_and_columns_cross(act):
    act.answers["empty “Amount”"] = "skip"
    rows = act("table.pivot", rows=SALES, by="Region", across="Month", value="Amount")
    assert [list(row.items()) for row in rows] == [
        [("Region", "North"), ("1", 0.2), ("2", 0.1)],
        [("Region", "South"), ("1", 5), ("2", None)],
    ]
    assert act("table.pivot", rows=SALES, by="Month", across="Region")[1] == {"Month": 1, "North": 2, "South": 1}


@pytest.mark.parametrize(
    ("action", "params"),
    [
        ("table.sort", {"by": "Regoin"}),
        ("table.group", {"by": "Regoin"}),
        ("table.summarize", {"sum": "Regoin"}),
        ("table.join", {"lookup": SALES, "keys": "Regoin"}),
        ("table.query", {"sql": 'SELECT "Regoin" FROM rows'}),
    ],
)
def test_a_misspelt_column_is_named_but_a_table_without_rows_has_any(act, action, params):
    with pytest.raises(DataError, match="Did you mean “Region”"):
        act(action, rows=SALES, **params)
    assert len(act(action, rows=[], **params | ({"lookup": []} if "lookup" in params else {}))) <= 1


class TestJoin:
    ORDERS = table("Customer", 7, " a1", "007", None)
    CUSTOMERS = ({"Id": "7", "Name": "Ann"}, {"Id": "A1", "Name": "Bob"}, {"Id": None, "Name": "Nobody"})

    def join(self, act, extra=(), **params):
        lookup = [*self.CUSTOMERS, *extra]
        params["leadingZeros"] = "count"
        return [
            row["Name"] for row in act("table.join", rows=self.ORDERS, lookup=lookup, keys={"Customer": "Id"}, **params)
        ]

    def test_rows_without_a_match_are_kept_dropped_or_refused_as_the_step_says(self, act):
        assert self.join(act) == ["Ann", "Bob", None, None]
        assert self.join(act, ifMissing="drop") == ["Ann", "Bob"]
        assert act.warnings == []
        with pytest.raises(DataError, match="have no match"):
            self.join(act, ifMissing="fail")

    def test_several_matches_do_not_multiply_rows_unasked(self, act):
        twin = [{"Id": 7, "Name": "Amy"}]
        params = {"rows": self.ORDERS, "lookup": [*self.CUSTOMERS, *twin], "keys": {"Customer": "Id"}}
        question = act.question("table.join", **params, leadingZeros="count")
        assert "where Customer is “7”. Its Name is “Ann” or “Amy”" in question.message
        assert question.rows == [self.CUSTOMERS[0], *twin]
        for choice in question.choices:
            act.answers[question.topic] = choice.key
            assert self.join(act, twin) == self.join(act, twin, **choice.params)
        act.answers.clear()
        assert self.join(act, [{"Id": 7, "Name": "Ann"}])[:2] == ["Ann", "Bob"]
        assert self.join(act, twin, ifSeveral="first")[:2] == ["Ann", "Bob"]
        assert self.join(act, twin, ifSeveral="last")[:2] == ["Amy", "Bob"]
        assert self.join(act, twin, ifSeveral="all")[:3] == ["Ann", "Amy", "Bob"]
        with pytest.raises(DataError, match="several matches"):
            self.join(act, twin, ifSeveral="fail")

    def test_a_column_of_the_same_name_is_not_overwritten(self, act):
        rows = act("table.join", rows=[{"Id": 7, "Name": "Pen"}], lookup=list(self.CUSTOMERS), keys="Id")
        assert rows == [{"Id": 7, "Name": "Pen", "Name 2": "Ann"}]


class TestCompare:
    def test_a_bank_statement_is_paired_one_to_one_and_closest_first(self, act):
        ledger = [{"Sum": amount, "Day": date(2026, 3, day)} for amount, day in [(50, 1), (50, 3), (19.99, 9), (7, 9)]]
        bank = [{"Amount": amount, "On": f"2026-03-{day:02}"} for amount, day in [(20, 11), (50, 4), (7, 20)]]
        result = act(
            "table.compare", left=ledger, right=bank, amounts={"Sum": "Amount"}, dates={"Day": "On"},
            amountTolerance=0.01, dayTolerance=3,
        )  # fmt: skip
        assert result == {
            "matched": [{"left": ledger[1], "right": bank[1]}, {"left": ledger[2], "right": bank[0]}],
            "different": [],
            "onlyLeft": [ledger[0], ledger[3]],
            "onlyRight": [bank[2]],
        }

    @settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
    @example([(0, 12), (0, 14)], [(0, 14), (0, 16)])
    @given(*[st.lists(st.tuples(st.integers(0, 2), st.integers(10, 18)), max_size=6)] * 2)
    def test_it_makes_the_most_pairs_and_of_those_the_closest(self, act, ours, theirs):
        def best(ours, theirs):
            """By trying every way. A distance is in thirds of a tolerance."""
            ways = [best(ours[1:], theirs)] if ours else [(0, 0)]
            for at, (amount, day) in enumerate(theirs if ours else ()):
                if abs(amount - ours[0][0]) <= 1 and abs(day - ours[0][1]) <= 3:
                    count, distance = best(ours[1:], theirs[:at] + theirs[at + 1 :])
                    ways.append((count - 1, distance + 3 * abs(amount - ours[0][0]) + abs(day - ours[0][1])))
            return min(ways)

        left, right = ([{"x": x, "On": date(2026, 3, day)} for x, day in rows] for rows in (ours, theirs))
        result = act(
            "table.compare", left=left, right=right, amounts="x", dates="On", amountTolerance=1, dayTolerance=3
        )
        pairs = [(pair["left"], pair["right"]) for pair in result["matched"]]
        distance = sum(3 * abs(a["x"] - b["x"]) + abs(a["On"] - b["On"]).days for a, b in pairs)
        assert (-len(pairs), distance) == best(ours, theirs)

    def test_rows_that_share_a_key_show_where_they_differ(self, act):
        left = [{"Id": 1, "Sum": 5}, {"Id": 1, "Sum": 6}, {"Id": None, "Sum": 1}]
        right = [{"id": "1", "sum": 6}, {"id": "1", "sum": 9}, {"id": None, "sum": 2}]
        assert act("table.compare", left=left, right=right, keys="Id") == {
            "matched": [{"left": left[1], "right": right[0]}],
            "different": [
                {"left": left[0], "right": right[1], "differences": [{"column": "Sum", "left": 5, "right": 9}]}
            ],
            "onlyLeft": [left[2]],
            "onlyRight": [right[2]],
        }

    @settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
    @given(st.lists(st.integers(0, 9)), st.lists(st.integers(0, 9)), st.integers(0, 2))
    def test_every_row_is_accounted_for_once_and_no_leftovers_agree(self, act, ours, theirs, tolerance):
        left, right = table("x", *ours), table("x", *theirs)
        result = act("table.compare", left=left, right=right, amounts="x", amountTolerance=tolerance)
        for side, rows, alone in (("left", left, "onlyLeft"), ("right", right, "onlyRight")):
            seen = [pair[side] for pair in result["matched"]] + result[alone]
            assert sorted(map(id, seen)) == sorted(map(id, rows))
        assert all(abs(pair["left"]["x"] - pair["right"]["x"]) <= tolerance for pair in result["matched"])
        assert all(abs(a["x"] - b["x"]) > tolerance for a in result["onlyLeft"] for b in result["onlyRight"])


class TestQuery:
    def test_tables_are_joined_and_values_keep_their_types(self, act):
        sql = """SELECT MIN(Day) AS "First day", SUM(Amount) AS Total, Open, COUNT(*) FROM rows
                 JOIN months USING (Month) WHERE Amount < ? AND Day >= '2026-01-01'"""
        months = [{"Month": 1, "Open": True}, {"Month": 2, "Open": True}]
        [row] = act(
            "table.query", sql=sql, rows=SALES, tables={"months": months}, bindings=[1], answers={"empty Day": "skip"}
        )
        assert row == {"First day": date(2026, 1, 5), "Total": 0.3, "Open": True, "COUNT(*)": 2}
        assert row["Open"] is True

    def test_odd_names_and_values_stay_data(self, act):
        rows = [{'a"); DROP `x`': "'; --", "id": "007"}]
        assert act("table.query", sql="SELECT * FROM rows", rows=rows) == rows

    @pytest.mark.parametrize(
        "sql", ["DELETE FROM rows", "ATTACH '{}' AS other", "VACUUM INTO '{}'", "PRAGMA page_size"]
    )
    def test_only_reading_is_allowed(self, act, sql):
        with pytest.raises(DataError):
            act("table.query", sql=sql.format(act.folder / "made.db"), rows=SALES)
        assert list(act.folder.iterdir()) == []


def test_tidying_makes_spellings_alike_and_leaves_the_rest(act):
    cells = [" o'neil's  CAFÉ", None, "canceled", 7]
    rows = [{"Status": cell, "Code": "aB"} for cell in cells]
    tidied = act("table.tidy", rows=rows, columns=["status"], replace={"CANCELED": "Cancelled"}, fillDown=True)
    assert tidied == [{"Status": cell, "Code": "aB"} for cell in ("O'Neil's Café", "O'Neil's Café", "Cancelled", 7)]
    assert [row["Status"] for row in rows] == cells
    assert act("table.tidy", rows=rows[:2], columns=["Status"], letterCase="upperCase")[1]["Status"] is None


def test_keys_that_differ_in_leading_zeros_are_asked_about(act):
    tables = {"rows": [{"No": 742}, {"No": 15}], "lookup": [{"No": "000742", "Name": "Ann"}], "keys": "No"}
    question = act.question("table.join", **tables)
    assert "the key 742, and the other table has 000742" in question.message
    assert [act("table.join", **tables, **choice.params)[0]["Name"] for choice in question.choices] == ["Ann", None]


def test_a_total_that_would_mix_currencies_is_asked_about(act):
    rows = [
        {"Who": "Ann", "Amount": amount, "Amount EUR": euros, "Currency": currency}
        for amount, euros, currency in ((10, 10, "EUR"), (1500, 9, "JPY"), (5, 5, "EUR"))
    ]
    separate, ignore = act.question("table.summarize", rows=rows, by="Who", sum="Amount").choices
    totals = act("table.summarize", rows=rows, by="Who", sum="Amount", count="", **separate.params)
    assert [list(row.values()) for row in totals] == [["Ann", "EUR", 15], ["Ann", "JPY", 1500]]
    assert act("table.summarize", rows=rows, sum="Amount", **ignore.params)[0]["Amount"] == 1515
    assert act("table.summarize", rows=rows, sum="Amount EUR")[0]["Amount EUR"] == 24
    assert act("table.pivot", rows=rows, by="Who", across="Currency", value="Amount") == [
        {"Who": "Ann", "EUR": 15, "JPY": 1500}
    ]
    assert act.question("table.pivot", rows=rows, by=[], across="Who", value="Amount").topic == "currencies"
