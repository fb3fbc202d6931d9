"""A join that repeats rows, under totals of all kinds."""

import pytest

TABLES = {
    "invoices": [
        {"Id": 1, "Customer": "a", "Region": "N", "Amount": 100},
        {"Id": 2, "Customer": "a", "Region": "N", "Amount": 40},
        {"Id": 3, "Customer": "b", "Region": "S", "Amount": 10},
    ],
    "payments": [{"Id": 1, "Paid": 60, "Day": 5}, {"Id": 1, "Paid": 30, "Day": 9}, {"Id": 2, "Paid": 30, "Day": 1}],
    "customers": [{"Customer": "a", "Discount": 0.5, "Price": 2}, {"Customer": "b", "Discount": 0.2, "Price": 5}],
}
JOIN = "FROM invoices i LEFT JOIN payments p ON p.Id = i.Id"
LOOKUP = "FROM invoices JOIN customers USING (Customer)"
CHAIN = "FROM customers c JOIN invoices i USING (Customer) JOIN payments p USING (Id)"
PAID = "(SELECT Id, SUM(Paid) AS Paid FROM payments GROUP BY Id)"


def first(act, sql, **params):
    return [next(iter(row.values())) for row in act("table.query", sql=sql, tables=TABLES, **params)]


@pytest.mark.parametrize(
    ("sql", "for_each_match"),
    [
        (f"SELECT AVG(Amount) {JOIN}", [62.5]), (f"SELECT COUNT(i.Id) {JOIN}", [4]), (f"SELECT COUNT(*) {JOIN}", [4]),
        (f"SELECT COUNT(*) {JOIN} GROUP BY Region", [3, 1]), (f"SELECT COUNT(i.Id) {CHAIN}", [3]),
        (f"SELECT COUNT(*) AS Invoices, SUM(Paid) {JOIN}", [4]), (f"SELECT SUM(Amount * Discount) {CHAIN}", [120]),
        (f"SELECT SUM(Amount) OVER (PARTITION BY Region) {JOIN}", [240, 240, 240, 10]),
        (f"SELECT AVG(Amount) FILTER (WHERE Paid > 0) {JOIN}", [80]),
        (f"SELECT SUM(CASE WHEN Paid > 0 THEN Amount END) {JOIN}", [240]),
        (f"SELECT SUM(Amount) FROM (SELECT * {JOIN})", [250]), (f"SELECT COUNT(*) FROM (SELECT i.* {JOIN})", [4]),
        (f"WITH j AS (SELECT Amount - Paid AS x {JOIN}), k AS (SELECT * FROM j) SELECT SUM(x) FROM k", [130]),
        (f"WITH t AS (SELECT AVG(Amount) a {JOIN}) SELECT SUM(a) FROM t", [62.5]),
        (f"SELECT (SELECT SUM(Amount) {JOIN})", [250]),
        ("SELECT SUM(x) FROM (SELECT Id, Amount x FROM invoices) JOIN payments USING (Id)", [240]),
        ("SELECT SUM(x) FROM (SELECT DISTINCT Id, Amount x FROM invoices) JOIN payments USING (Id)", [240]),
        (f"WITH t(Id, x) AS {PAID} SELECT SUM(x) FROM t JOIN payments USING (Id)", [210]),
    ],
)  # fmt: skip
def test_it_asks(act, sql, for_each_match):
    assert act.question("table.query", sql=sql, tables=TABLES).topic == "repeated rows"
    act.answers["repeated rows"] = "count"
    assert first(act, sql) == first(act, sql, repeatedRows="count") == for_each_match


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (f"SELECT AVG(Paid) {JOIN}", [40]), (f"SELECT COUNT(p.Id) {JOIN}", [3]), (f"SELECT MAX(Amount) {JOIN}", [100]),
        (f"SELECT COUNT(DISTINCT i.Id) {JOIN}", [3]), (f"SELECT AVG(Amount) {JOIN} GROUP BY i.Id", [100, 40, 10]),
        (f"SELECT COUNT(*) {JOIN} GROUP BY i.Id", [2, 1, 1]), (f"SELECT COUNT(*) AS Payments {CHAIN}", [3]),
        (f"SELECT COUNT(*), SUM(Paid) {CHAIN}", [3]), (f"SELECT AVG(Day - i.Id) {CHAIN}", [3.66666666666667]),
        (f"SELECT COUNT(*) {LOOKUP}", [3]), (f"SELECT AVG(Price) {LOOKUP}", [3]),
        (f"SELECT COUNT(Discount) {LOOKUP}", [3]), (f"SELECT SUM(Amount * Discount) {LOOKUP}", [72]),
        (f"SELECT SUM(x) FROM (SELECT Amount * Discount AS x {LOOKUP})", [72]),
        (f"SELECT SUM(Amount - Paid) FROM invoices LEFT JOIN {PAID} USING (Id)", [30]),
        (f"SELECT SUM(Amount) - SUM(Paid) FROM invoices LEFT JOIN {PAID} USING (Id) GROUP BY Region", [20, 10]),
        (f"SELECT SUM(x) FROM (SELECT Amount - SUM(Paid) AS x {JOIN} GROUP BY i.Id)", [30]),
        (f"SELECT SUM(Amount) FROM (SELECT Amount, SUM(Paid) {JOIN} GROUP BY i.Id)", [150]),
        (f"SELECT SUM(Amount) FROM (SELECT DISTINCT i.Id, Amount {JOIN})", [150]),
        (f"WITH j AS (SELECT * {LOOKUP}) SELECT SUM(Amount) FROM j UNION ALL SELECT COUNT(*) FROM j", [150, 3]),
        ("SELECT SUM(Amount / t) FROM invoices, (SELECT SUM(Amount) t FROM invoices)", [1]),
        ("SELECT SUM(b.Amount) FROM invoices a JOIN invoices b ON b.Id <= a.Id GROUP BY a.Id", [100, 140, 150]),
        ("WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 2) "
         "SELECT SUM(Amount) FROM n JOIN invoices ON Id = i", [140]),
    ],
)  # fmt: skip
def test_it_does_not_ask(act, sql, expected):
    assert first(act, sql) == expected
