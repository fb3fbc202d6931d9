import io
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest

from tests.support.history import add_run
from tipeline.db.times import now, time_text
from tipeline.features.insights import queries
from tipeline.features.insights.periods import period_end, period_start
from tipeline.features.insights.queries import Query, QueryResult
from tipeline.workflow.problems import UserError


@pytest.fixture
def ask(services):
    add_run(services, "Sales", "failed", hours_ago=2, steps=[("Save", 1, 1)], failures=[("Save", None, "Locked")])
    add_run(services, "Sales", hours_ago=100, worker_id="pi")
    add_run(services, "Übersicht", "partial", hours_ago=3, failures=[("Send", "A-1", "x" * 900)])
    add_run(services, "Sales", "failed", preview=True, steps=[("Save", 1, 1)], failures=[("Save", None, "Preview")])
    return lambda text, **options: services.insights.query(Query(text, **options))


def test_previews_stay_out_of_every_view(ask):
    views = ("v_runs", "executions", "v_failures", "v_steps", "step_results", "v_flows")
    assert [len(ask(view).rows) for view in views] == [3, 3, 2, 1, 1, 2]
    assert ask("SELECT run_count, success_count, failed_count, last_status FROM v_flows").rows[0] == [2, 1, 1, "failed"]


def test_long_messages_are_cut_in_the_view(ask):
    assert ask("SELECT message FROM v_failures WHERE loop_item = 'A-1'").rows == [["x" * 497 + "..."]]


@pytest.mark.parametrize("source", ["v_runs", "RUNS", "select * from v_runs; -- all"])
@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"since": "12h"}, 2),
        ({"until": "12h"}, 1),
        ({"flow": "übersicht"}, 1),
        ({"filters": [("flow_name", "üBERSICHT")]}, 1),
        ({"since": "7d", "flow": "sales", "status": "Failed"}, 1),
        ({"worker": "pi"}, 1),
        ({"filters": [("items_done", "10"), ("Duration_Seconds", "2")]}, 1),
        ({"filters": [("error_message", ""), ("trigger", "manual")]}, 2),
        ({"filters": [("trigger", "x' OR '1'='1")]}, 0),
    ],
)
def test_filters_narrow_a_view_or_a_select(ask, source, options, count):
    assert len(ask(source, **options).rows) == count


def test_an_answer_says_when_there_are_more_rows(ask):
    assert [ask("v_runs", limit=limit).more for limit in (2, 3)] == [True, False]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("v_failure", {}, "Did you mean “v_failures”"),
        ("v_runs", {"flow": "Sale"}, "Did you mean “Sales”"),
        ("v_runs", {"status": "faild"}, "Did you mean “failed”"),
        ("v_runs", {"filters": [("triger", "x")]}, "Did you mean “trigger”"),
        ("v_runs", {"since": "03/04/2026"}, "year first"),
        ("v_runs", {"since": "7"}, "7d"),
        ("SELECT nope FROM v_runs", {}, "no such column: nope"),
        ("SELECT 1; DELETE FROM pipeline", {}, "one question at a time"),
        ("DELETE FROM pipeline", {}, "only read"),
        ("WITH x AS (SELECT 1) DELETE FROM pipeline", {}, "only read"),
        ("WITH x AS (SELECT 1) UPDATE failures SET message = ''", {}, "only read"),
        ("PRAGMA user_version = 5", {}, "only read"),
        ("ATTACH ':memory:' AS other", {}, "only read"),
        ("SELECT * FROM global_variable", {}, "not part of the run history"),
        ("SELECT count(*) FROM Journal", {}, "not part of the run history"),
        ("WITH v_runs AS (SELECT data FROM pipeline_plan) SELECT * FROM v_runs", {}, "not part of the run history"),
        ("SELECT zeroblob(900000000)", {}, "too big"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused_with_the_reason(ask, text, options, words):
    with pytest.raises(UserError, match=words):
        ask(text, **options)
    assert len(ask("v_runs").rows) == 3


def test_sealed_columns_read_as_empty_and_the_answer_says_so(services, ask):
    add_run(services, "Sealed", outputs=b"sealed")
    answer = ask("SELECT count(outputs), count(*) FROM pipeline")
    assert answer.rows == [[0, 5]]
    assert "pipeline.outputs" in answer.notes[0]


def test_an_endless_query_is_stopped(services):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    with pytest.raises(UserError, match="was stopped after"):
        queries.ask(services.home, Query(endless), seconds=0.05)


def test_custom_views_are_read_from_the_home_and_a_broken_one_harms_no_other(services, ask):
    files = {
        "custom_bad": "SELEKT 1",
        "custom_bare": "\ufeff-- Runs that failed\r\nSELECT * FROM custom_named WHERE status = 'failed';\r\n",
        "custom_named": "DROP VIEW IF EXISTS custom_named;\nCREATE VIEW custom_named AS SELECT * FROM v_runs",
        "custom_private": "SELECT * FROM global_variable",
    }
    for name, sql in files.items():
        (services.home.views / f"{name}.sql").write_text(sql, encoding="utf-8")
    assert len(ask("custom_bare", since="12h").rows) == 1
    listed = {view.name: view for view in services.insights.views()}
    assert listed["custom_bare"].description == "Runs that failed"
    assert [name for name, view in listed.items() if view.problem] == ["custom_bad", "custom_private"]
    with pytest.raises(UserError, match=r"custom_bad\.sql must hold one SELECT"):
        ask("custom_bad")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_custom_view_may_be_saved_as_any_editor_does(services, ask, encoding):
    sql = "-- Läufe für die Übersicht\r\nSELECT * FROM v_runs WHERE flow_name = 'Übersicht';\r\n"
    (services.home.views / "Custom_Mine.SQL").write_bytes(sql.encode(encoding))
    assert len(ask("custom_mine").rows) == 1


@pytest.mark.parametrize("name", ['"My runs (all)"', "[My runs]", "`My runs`", 'main."My runs"', "mine(id)"])
def test_a_custom_view_may_have_any_name_in_its_file(services, ask, name):
    (services.home.views / "custom_mine.sql").write_text(f"CREATE VIEW {name} AS SELECT 1")
    assert len(ask("SELECT * FROM custom_mine").rows) == 1


def test_a_custom_view_that_is_not_unicode_is_refused_by_name_and_line(services, ask):
    (services.home.views / "custom_old.sql").write_bytes("SELECT 1\r\nWHERE 'Süd'".encode("cp1252"))
    with pytest.raises(UserError, match=r"custom_old\.sql: Line 2 is not Unicode"):
        ask("custom_old")


def test_a_worker_is_offline_after_ninety_seconds_of_silence(services):
    with services.store.writing():
        for name, task, silence in (("a", None, 80), ("b", "Sales", 80), ("c", "Sales", 100)):
            services.store.database.execute_sql(
                "INSERT INTO worker (id, current_task, last_heartbeat) VALUES (?, ?, ?)",
                (name, task, time_text(now() - timedelta(seconds=silence))),
            )
    answer = services.insights.query(Query("SELECT status FROM workers ORDER BY id"))
    assert answer.rows == [["online"], ["busy"], ["offline"]]


@pytest.mark.parametrize(
    ("words", "start", "end"),
    [
        ("Today", "07-15 00:00", "07-16 00:00"),
        ("yesterday", "07-14 00:00", "07-15 00:00"),
        ("last  night", "07-14 18:00", "07-15 08:00"),
        ("12h", "07-14 21:30", "07-14 21:30"),
        ("7 days ago", "07-08 09:30", "07-08 09:30"),
        ("2026/7/1", "07-01 00:00", "07-02 00:00"),
        ("2026-07-01T14:30", "07-01 14:30", "07-01 14:30"),
    ],
)
def test_periods_are_read_in_local_time(words, start, end):
    at = datetime(2026, 7, 15, 9, 30).astimezone()
    assert [f"{edge(words, at):%m-%d %H:%M}" for edge in (period_start, period_end)] == [start, end]


def test_exported_text_stays_text_and_numbers_and_times_keep_their_type(services):
    moment = datetime(2026, 1, 2, 3, 4, 5)
    answer = QueryResult(["=a", "b", "c", "d"], [["=1+1", -5, "00742", time_text(moment.replace(tzinfo=UTC))]])
    cells = openpyxl.load_workbook(io.BytesIO(services.insights.export(answer, "xlsx"))).active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), (-5, "n"), ("00742", "s"), (moment, "d")]
    assert services.insights.export(answer, "csv").decode("utf-8-sig").startswith("'=a,b,c,d\r\n'=1+1,-5,00742,")
    markdown = services.insights.export(QueryResult(["a"], [["x|y\n<b>![i](u)"]]), "md").decode()
    assert markdown.splitlines()[2] == r"| x\|y \<b>![i\](u) |"


def test_every_example_question_can_be_asked(services, ask):
    assert all(ask(question.sql).rows for question in services.insights.questions())
