import json

import pytest

from tests.support.servers.sql_server import SqlServer
from tipeline.sdk import DataError, StepError

BROKEN_RULE = (547, "The UPDATE statement conflicted with the CHECK constraint")
LOCKED = (50000, "Period is locked")
BATCHES = [
    "DECLARE @backup money = 1; INSERT INTO payments VALUES (@backup); UPDATE accounts SET a = a - 1",
    "SET NOCOUNT ON INSERT INTO payments VALUES (1) UPDATE accounts SET a = a - 1",
    "IF 1 = 1 BEGIN INSERT INTO payments VALUES (1) UPDATE accounts SET a = a - 1 END",
    "-- pay\nTRUNCATE TABLE payments; INSERT INTO payments VALUES (1)",
    "SELECT 1 /* a /* b */ isn't used */ DELETE payments WHERE a = 'x'",
    "SELECT NEXT VALUE FOR invoice_numbers",
]


@pytest.fixture
def server():
    with SqlServer() as server:
        yield server


@pytest.fixture
def sql(act, server):
    connection = act("database.connect", configuration=server.configuration)

    def run(text, *outcomes, **params):
        server.answers[text] = outcomes
        return act("database.query", connection=connection, sql=text, **params)

    run.connection = connection
    return run


def failure(call, *arguments, **params):
    with pytest.raises(StepError) as caught:
        call(*arguments, **params)
    return caught.value


@pytest.mark.parametrize("batch", BATCHES)
def test_a_batch_is_one_transaction_whatever_its_first_word(sql, server, batch):
    for before in (1, {"n": 1}):
        error = failure(sql, batch, before, BROKEN_RULE)
        assert (type(error), error.maybe_sent, server.saved) == (DataError, False, [])
    sql(batch, 1, 1)
    assert server.saved == [batch]


def test_the_last_result_is_given(sql):
    assert sql("SELECT 1 AS a; SELECT 2 AS b", {"a": 1}, {"b": 2}) == [{"b": 2}]
    assert sql("EXEC report", 5, {"a": 1}, 3, {"b": 2}, 1) == [{"b": 2}]


@pytest.mark.parametrize("call", ["EXEC close_month", "close_month 12"])
def test_an_error_after_a_result_counts_and_a_procedure_may_have_committed(sql, server, call):
    error = failure(sql, call, {"a": 1}, 1, {"b": 2}, LOCKED, 1)
    assert (error.message, error.maybe_sent, server.saved) == ("The database said: Period is locked.", True, [])


def test_an_error_after_a_result_counts_when_rows_are_added(act, sql, server):
    server.answers["SELECT * FROM [t] WHERE 1 = 0"] = [{"id": 0}]
    server.answers["INSERT INTO [t] ([id]) VALUES ( 1 )"] = [{"fromTrigger": 1}, LOCKED]
    error = failure(act, "database.insertRows", connection=sql.connection, table="t", rows=[{"id": 1}, {"id": 2}])
    assert ("Period is locked" in error.message, server.saved) == (True, [])


def test_a_transaction_that_the_batch_leaves_open_is_not_called_done(sql, server):
    batch = "SET NOCOUNT ON; BEGIN TRAN; DELETE payments"
    assert "left a transaction open" in failure(sql, batch, 1).message
    sql(f"{batch}; COMMIT", 1)
    assert server.saved == [f"{batch}; COMMIT"]


@pytest.mark.parametrize(
    ("batch", "params"), [("BACKUP DATABASE shop TO DISK = 'a'", {}), ("EXEC nightly", {"transaction": False})]
)
def test_what_can_have_no_transaction_leaves_doubt(sql, server, batch, params):
    assert (failure(sql, batch, 1, LOCKED, **params).maybe_sent, server.saved) == (True, [batch])


def test_values_go_to_the_question_marks_and_not_to_percent_signs(sql, server):
    sent = "DELETE t WHERE a LIKE '%smith%d' AND b IN ( N'O''Neil %s' ,1- -1 )"
    server.answers[sent] = [1]
    sql("DELETE t WHERE a LIKE '%smith%d' AND b IN (?,1-?)", bindings=["O'Neil %s", -1])
    assert server.saved == [sent]


def test_a_preview_sends_no_batch_that_writes_and_a_resume_saves_each_once(flows, server):
    connect = {"name": "connect", "params": {"configuration": server.configuration}, "destination": "db"}
    queries = [{"name": "query", "params": {"connection": "{= db =}", "sql": batch}} for batch in BATCHES]
    steps = "\n".join(f"- {json.dumps({'group': 'database'} | step)}" for step in (connect, *queries))
    server.answers = {batch: [1] for batch in BATCHES} | {BATCHES[1]: [1, BROKEN_RULE]}
    assert (flows.run(steps, preview=True).status, server.batches) == ("success", [])
    failed = flows.again()
    server.answers[BATCHES[1]] = [1, 1]
    assert (failed.status, flows.resume(failed).status, server.saved) == ("failed", "success", BATCHES)
