import json
import sys
from datetime import date, datetime
from urllib.parse import quote

import pytest
import trustme

from tests.support.runs import until
from tests.support.servers import databases
from tests.support.servers.daemons import HOST, free_port
from tests.support.servers.relay import Relay
from tipeline.connectors.database.statements import may_commit, statements_of
from tipeline.sdk import DataError, StepError

AWKWARD = "Rob'); DROP TABLE orders; -- \\' ? %s 報告 😀"
everywhere = pytest.mark.parametrize("kind", ["sqlite", "postgres", "mariadb"])
on_servers = pytest.mark.parametrize("kind", ["postgres", "mariadb"])


@pytest.fixture
def configuration(kind, request):
    return (
        {"client": "sqlite3", "connection": {"filename": "shop.db"}}
        if kind == "sqlite"
        else request.getfixturevalue(kind)
    )


class Database:
    def __init__(self, act, configuration, **changed):
        self._act = act
        changed = configuration | {"connection": configuration["connection"] | changed}
        self.connection = act("database.connect", configuration=changed)

    def __call__(self, sql, *values, **params):
        return self._act("database.query", connection=self.connection, sql=sql, bindings=list(values), **params)

    def add(self, rows, table="orders"):
        return self._act("database.insertRows", connection=self.connection, table=table, rows=rows)

    def ids(self):
        return [row["id"] for row in self("SELECT id FROM orders ORDER BY id")]


@pytest.fixture
def sql(act, configuration):
    database = Database(act, configuration)
    database("CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT, amount DECIMAL(12, 2))")
    return database


def failure(call, *arguments, **params):
    with pytest.raises(StepError) as caught:
        call(*arguments, **params)
    return caught.value


@everywhere
def test_values_are_bound_and_a_question_mark_in_quotes_is_not_one(sql):
    assert sql("INSERT INTO orders VALUES (?, ?, ?)", 1, AWKWARD, 12.5) == []
    found = sql("SELECT note, amount, 'why? 5%' AS a, id, id FROM orders /* ? */ WHERE note = ?; -- ?", AWKWARD)
    assert found == [{"note": AWKWARD, "amount": 12.5, "a": "why? 5%", "id": 1, "id (2)": 1}]
    assert (sql("SELECT '5%' AS a"), sql("SELECT * FROM orders WHERE id = 9")) == ([{"a": "5%"}], [])
    assert "has 0 ? but the step gives 1" in failure(sql, "SELECT '?'", 1).message


@on_servers
def test_dates_stay_dates_and_no_digit_is_lost(sql, kind):
    sql(f"CREATE TABLE t (d DATE, m {'TIMESTAMP' if kind == 'postgres' else 'DATETIME'}, t TIME, n DECIMAL(30, 10))")
    row = {
        "d": date(2026, 3, 4),
        "m": datetime(2026, 3, 4, 5, 6),
        "t": "08:30:00",
        "n": "12345678901234567890.0123456789",
    }
    sql.add([row], "t")
    assert sql("SELECT * FROM t") == [row]


@everywhere
def test_several_statements_succeed_or_fail_together(sql):
    insert = "INSERT INTO orders (id) VALUES (?);"
    assert sql(f"{insert} {insert} SELECT count(*) AS n FROM orders", 1, 2) == [{"n": 2}]
    error = failure(sql, insert * 2, 3, 1)
    assert (type(error), error.maybe_sent, sql.ids()) == (DataError, False, [1, 2])
    assert "transaction" in failure(sql, "BEGIN").message


@everywhere
def test_rows_go_in_together_or_not_at_all(sql):
    rows = [{"ID": number, "Note ": AWKWARD} for number in range(2500)]
    assert (type(failure(sql.add, [*rows, {"ID": 7}])), sql.ids()) == (DataError, [])
    assert (sql.add(rows), sql.add([]), len(sql.ids())) == (2500, 0, 2500)
    assert "Did you mean “amount”" in failure(sql.add, [{"amont": 1}]).message


@everywhere
def test_the_names_of_a_table_and_its_columns_stay_names(sql, kind):
    name = 'a"b`c; 5%s'
    quoted = '`a"b``c; 5%s`' if kind == "mariadb" else '"a""b`c; 5%s"'
    sql(f"CREATE TABLE {quoted} ({quoted} INTEGER)")
    sql.add([{name: 1}], name)
    assert sql(f"SELECT * FROM {quoted}") == [{name: 1}]


@on_servers
def test_a_select_cannot_write_unless_the_step_says_that_it_does(sql, kind):
    body = "INSERT INTO orders (id) VALUES (1); RETURN 1; END"
    body = f"LANGUAGE plpgsql AS $$ BEGIN {body} $$" if kind == "postgres" else f"BEGIN {body}"
    sql(f"CREATE FUNCTION sneak() RETURNS INTEGER {body}")
    assert "writes: true" in failure(sql, "SELECT sneak()").fix
    assert sql.ids() == []
    sql("SELECT sneak()", writes=True)
    assert sql.ids() == [1]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_sqlite_itself_stops_a_write_that_is_taken_for_a_read(sql, monkeypatch):
    monkeypatch.setattr("tipeline.connectors.database.statements.Statement.only_reads", True)
    assert "tried to change" in failure(sql, "INSERT INTO orders (id) VALUES (1)").message


@pytest.mark.parametrize("kind", ["sqlite"])
def test_a_trigger_is_one_statement(sql):
    body = "BEGIN UPDATE orders SET note = CASE WHEN 1 THEN 'x' END; END"
    sql(f"CREATE TRIGGER t AFTER INSERT ON orders {body}; INSERT INTO orders (id) VALUES (1)")
    assert sql("SELECT note FROM orders") == [{"note": "x"}]
    assert sql("VACUUM") == []


@pytest.mark.parametrize(
    ("dialect", "text", "reads"),
    [
        ("postgres", "-- update\n(select 'delete', $a$ ; insert $a$, \"into\", E'\\'; drop')", True),
        ("postgres", "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone", False),
        ("postgres", "SELECT * INTO copy FROM t", False),
        ("postgres", "SELECT '\\'; DROP TABLE t; --'", False),
        ("mysql", "SELECT '\\'; DROP TABLE t; --'", True),
        ("mysql", "SELECT 1 /*! INTO OUTFILE 'x' */", False),
        ("sqlite", "pragma table_info(t)", True),
        ("sqlite", "PRAGMA user_version = 3", False),
        ("sqlserver", "SELECT TOP 5 [drop] FROM t", True),
        ("sqlserver", "SELECT 1 COMMIT DROP TABLE t", False),
    ],
)
def test_reading_is_told_from_writing(dialect, text, reads):
    assert all(statement.only_reads for statement in statements_of(text, dialect)) is reads


@everywhere
def test_a_result_past_the_limit_is_refused_and_the_connection_lives_on(sql, monkeypatch):
    sql.add([{"id": number} for number in range(30)])
    monkeypatch.setattr("tipeline.connectors.database.connection.MOST_ROWS", 100)
    assert "limit of 100 rows" in failure(sql, "SELECT a.id FROM orders a, orders b, orders c").message
    assert len(sql.ids()) == 30


@everywhere
def test_a_query_without_end_is_stopped(sql, monkeypatch):
    sql.add([{"id": number} for number in range(1000)])
    monkeypatch.setattr("tipeline.connectors.database.connection.LONG_SECONDS", 0.2)
    assert (
        "in time"
        in failure(sql, "SELECT sum(a.id + b.id + c.id + d.id) FROM orders a, orders b, orders c, orders d").message
    )


@on_servers
def test_only_a_connection_lost_at_the_commit_leaves_doubt(act, sql, configuration):
    with Relay(configuration["connection"]["port"]) as line:
        distant = Database(act, configuration, port=line.port, ssl=False)
        line.cut_after = b"INSERT"
        assert not failure(distant, "INSERT INTO orders (id) VALUES (1)").maybe_sent
        line.cut_after = b"COMMIT"
        assert failure(distant, "INSERT INTO orders (id) VALUES (2)").maybe_sent
        assert distant.ids() == [2]
        line.hang_up()
        assert (distant.ids(), act.warnings) == ([2], [])


@on_servers
def test_a_new_connection_gets_the_settings_but_cannot_replace_a_temporary_table(act, sql, configuration, kind):
    setting, asking = (
        ("SET work_mem = '5MB'", "SHOW work_mem") if kind == "postgres" else ("SET @a = '5MB'", "SELECT @a")
    )
    with Relay(configuration["connection"]["port"]) as line:
        distant = Database(act, configuration, port=line.port, ssl=False)
        distant(setting)
        line.hang_up()
        assert list(distant(asking)[0].values()) == ["5MB"]
        distant("CREATE TEMPORARY TABLE orders (id INTEGER)")
        line.hang_up()
        for _attempt in range(2):
            assert "temporary tables" in failure(distant.ids).message


@pytest.mark.parametrize("kind", ["postgres"])
def test_a_preview_and_a_resumed_run_have_the_settings(flows, sql, configuration):
    sql("CREATE SCHEMA archive; CREATE TABLE archive.old (id INTEGER)")
    steps = f"""
        - {{group: database, name: connect, params: {{configuration: {json.dumps(configuration)}}}, destination: db}}
        - {{group: database, name: query, params: {{connection: "{{= db =}}", sql: "SET search_path = archive"}}}}
        - {{group: database, name: query, params: {{connection: "{{= db =}}", sql: "SELECT * FROM old"}}}}
        - {{group: database, name: query, params: {{connection: "{{= db =}}", sql: "INSERT INTO orders VALUES (1)"}}}}
    """
    assert flows.run(steps, preview=True).status == "success"
    failed = flows.again()
    sql("CREATE TABLE archive.orders (id INTEGER)")
    assert (flows.resume(failed).status, sql.ids(), sql("SELECT id FROM archive.orders")) == (
        "success",
        [],
        [{"id": 1}],
    )


@on_servers
def test_a_decimal_is_bound_exactly(sql):
    assert sql("SELECT round(10.10 * ?, 2) AS vat, ? + ? AS total", 0.19, 0.1, 0.2) == [{"vat": 1.92, "total": 0.3}]


@pytest.mark.parametrize("kind", ["mariadb"])
def test_one_bit_is_yes_or_no_and_several_are_a_number(sql):
    sql("CREATE TABLE t (paid BIT(1), flags BIT(12))")
    sql.add([{"paid": True, "flags": 300}, {"paid": False, "flags": 49}, {"paid": None, "flags": 0}], "t")
    assert json.dumps([list(row.values()) for row in sql("SELECT * FROM t")]) == "[[true, 300], [false, 49], [null, 0]]"
    assert sql("SELECT MIN(paid) AS a, MAX(flags) AS b, COALESCE(MAX(paid), 0) AS c FROM t") == [
        {"a": 0, "b": 300, "c": 1}
    ]


def test_postgres_checks_a_certificate_as_psql_does(act, tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "root.crt")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.crt")

    with databases.postgres(authority.issue_cert(HOST)) as (port, _):

        def connects(options):
            url = f"postgres://clerk:{quote(databases.PASSWORD, safe='')}@{HOST}:{port}/postgres?{options}"
            try:
                connection = act("database.connect", configuration={"client": "pg", "connection": url})
            except StepError as error:
                return error.message
            asking = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
            return act("database.query", connection=connection, sql=asking)[0]["ssl"]

        assert (connects("sslmode=require"), connects("sslmode=disable")) == (True, False)
        assert connects("sslmode=verify-full&sslrootcert=root.crt") is True
        for refused in ("ssl=true", "sslrootcert=system", "sslmode=require&sslrootcert=other.crt"):
            assert "certificate verify failed" in connects(refused)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.crt"))
        assert (connects("ssl=true"), connects("sslrootcert=system")) == (True, True)


@pytest.mark.parametrize("kind", ["mariadb"])
def test_what_mysql_cannot_take_back_leaves_doubt(sql):
    sql("CREATE TABLE old (id INTEGER PRIMARY KEY) ENGINE = MyISAM")
    assert failure(sql.add, [{"id": 1}, {"id": 1}], "old").maybe_sent
    assert failure(sql, "CREATE TABLE made (id INTEGER); INSERT INTO nowhere VALUES (1)").maybe_sent


@pytest.mark.parametrize("kind", ["postgres"])
def test_a_block_that_commits_before_it_fails_leaves_doubt(sql):
    error = failure(sql, "DO $$ BEGIN INSERT INTO orders (id) VALUES (1); COMMIT; RAISE 'late'; END $$")
    assert (error.maybe_sent, sql.ids()) == (True, [1])


def test_a_sql_server_batch_may_commit_wherever_it_calls_a_procedure():
    assert may_commit(statements_of("UPDATE t SET a = 1; EXEC close_month", "sqlserver"))
    assert not may_commit(statements_of("UPDATE t SET a = 'EXEC'; DELETE t", "sqlserver"))


@pytest.mark.parametrize("kind", ["mariadb"])
def test_a_procedure_is_one_transaction_gives_its_last_result_and_may_fail_after_one(sql):
    refusal = "IF n > 1 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'Period is locked'; END IF"
    sql(f"CREATE PROCEDURE p(n INT) BEGIN INSERT INTO orders (id) VALUES (n); SELECT 0 AS a; {refusal}; SELECT n; END")
    assert sql("CALL p(1)") == [{"n": 1}]
    assert ("Period is locked" in failure(sql, "/* close */ CALL p(2)").message, sql.ids()) == (True, [1])


@pytest.mark.parametrize("kind", ["mariadb"])
def test_a_step_is_committed_although_an_earlier_one_has_turned_that_off(act, sql, configuration):
    sql("SET autocommit = 0")
    sql("SET STATEMENT sql_mode = '' FOR INSERT INTO orders (id) VALUES (1)")
    assert Database(act, configuration).ids() == [1]


@pytest.mark.parametrize("kind", ["postgres"])
def test_a_setting_that_a_select_makes_lasts(sql):
    sql("SELECT set_config('shop.tenant', ?, false) AS tenant", "north")
    assert sql("SELECT current_setting('shop.tenant') AS tenant") == [{"tenant": "north"}]
    assert "lost" in failure(sql, "SELECT pg_terminate_backend(pg_backend_pid())").message
    assert sql("SELECT current_setting('shop.tenant') AS tenant") == [{"tenant": "north"}]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_rows_are_not_deleted_by_foreign_keys_that_the_step_meant_to_turn_off(sql):
    sql("CREATE TABLE lines (o REFERENCES orders ON DELETE CASCADE); INSERT INTO orders (id) VALUES (1)")
    sql("INSERT INTO lines VALUES (1)")
    assert "step of its own" in failure(sql, "PRAGMA foreign_keys = OFF; DROP TABLE orders").fix
    sql("PRAGMA foreign_keys = OFF")
    assert sql("DROP TABLE orders; SELECT * FROM lines") == [{"o": 1}]


@pytest.mark.parametrize(
    ("kind", "writing", "counting"),
    [
        ("sqlite", "/* SELECT */ WITH a AS (SELECT 1) REPLACE INTO orders (id) SELECT * FROM a", "orders"),
        ("postgres", "SELECT 1; /* a /* b */ isn't used */ INSERT INTO orders VALUES (1, 'x')", "orders"),
        ("postgres", "SELECT 1; -- a\rINSERT INTO orders VALUES (1)", "orders"),
        ("postgres", "SELECT lo_from_bytea(0, 'a')", "pg_largeobject_metadata"),
        ("postgres", "EXPLAIN ANALYZE CREATE TABLE made AS SELECT 1", "pg_tables WHERE tablename = 'made'"),
        ("mariadb", "/*M!100000 INSERT INTO orders (id) VALUES (1) */", "orders"),
        ("mariadb", "SET @number = NEXT VALUE FOR numbers", "numbers WHERE next_not_cached_value > 1"),
    ],
)
def test_sql_that_only_looks_harmless_writes_in_a_run_and_not_in_a_preview(
    flows, act, tmp_path, kind, configuration, writing, counting
):
    if kind == "sqlite":
        configuration["connection"]["filename"] = str(tmp_path / "shop.db")
    sql = Database(act, configuration)
    sql("CREATE TABLE orders (id INTEGER, note TEXT)" + "; CREATE SEQUENCE numbers" * (kind == "mariadb"))
    steps = f"""
        - {{group: database, name: connect, params: {{configuration: {json.dumps(configuration)}}}, destination: db}}
        - {{group: database, name: query, params: {{connection: "{{= db =}}", sql: {json.dumps(writing)}}}}}
    """
    counting = f"SELECT count(*) AS n FROM {counting}"
    assert (flows.run(steps, preview=True).status, sql(counting)) == ("success", [{"n": 0}])
    assert (flows.again().status, sql(counting)) == ("success", [{"n": 1}])


@on_servers
def test_an_address_connects_and_a_wrong_login_or_missing_encryption_does_not(act, configuration):
    given = configuration["connection"]
    url = f"db://clerk:{quote(given['password'], safe='')}@{HOST}:{given['port']}/{given['database']}"
    connection = act("database.connect", configuration=configuration | {"connection": url})
    assert (act("database.query", connection=connection, sql="SELECT 1 AS a"), act.hidden) == (
        [{"a": 1}],
        [given["password"]],
    )
    act("database.close", connection=connection)
    assert "is closed" in failure(act, "database.query", connection=connection, sql="SELECT 1").message
    for wrong in ({"password": "wrong"}, {"ssl": True}, {"port": free_port()}):
        assert "could not be opened" in failure(Database, act, configuration, **wrong).message


def test_a_misspelt_file_is_not_made_by_reading(act, tmp_path):
    database = Database(act, {"client": "better-sqlite3", "connection": {"filename": "shpo.db"}})
    assert "does not exist" in failure(database, "SELECT 1").message
    assert not (tmp_path / "shpo.db").exists()


def test_sql_server_says_when_it_is_out_of_reach_or_its_driver_is_missing(act, monkeypatch):
    configuration = {
        "client": "mssql",
        "connection": {"server": HOST, "port": free_port(), "user": "a", "password": "b"},
    }
    assert "could not be opened" in failure(Database, act, configuration).message
    monkeypatch.setitem(sys.modules, "pymssql", None)
    assert "tipeline[sqlserver]" in failure(Database, act, configuration).fix


@pytest.mark.parametrize("kind", ["postgres"])
def test_a_preview_writes_nothing_a_resume_writes_once_and_the_run_hangs_up(flows, sql, configuration):
    steps = f"""
        - {{group: database, name: connect, params: {{configuration: {json.dumps(configuration)}}}, destination: db}}
        - {{group: database, name: query, params: {{connection: "{{= db =}}", sql: "SELECT * FROM orders"}}}}
        - {{group: database, name: insertRows, params: {{connection: "{{= db =}}", table: orders, rows: [{{id: 1}}]}}}}
        - {{group: database, name: query, params: {{connection: "{{= db =}}", sql: "INSERT INTO later VALUES (1)"}}}}
    """
    assert (flows.run(steps, preview=True).status, sql.ids()) == ("success", [])
    failed = flows.again()
    assert failed.status == "failed"
    until(lambda: sql("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()") == [{"count": 1}])
    sql("CREATE TABLE later (id INTEGER)")
    assert (flows.resume(failed).status, sql.ids(), len(sql("SELECT * FROM later"))) == ("success", [1], 1)


def test_the_password_of_an_address_is_in_no_record(flows, services, postgres, monkeypatch):
    given = postgres["connection"]
    escaped = quote(given["password"], safe="")
    monkeypatch.setenv("SHOP_URL", f"postgres://clerk:{escaped}@{HOST}:{given['port']}/nowhere")
    configuration = '{client: pg, connection: "{{ _env.SHOP_URL }}"}'
    result = flows.run(f"- {{group: database, name: connect, params: {{configuration: {configuration}}}}}")
    assert '"nowhere" does not exist' in result.failures[0].message
    stored = b"".join(path.read_bytes() for path in services.home.root.rglob("*") if path.is_file())
    assert not any(form.encode() in stored for form in (escaped, given["password"]))


def test_a_connection_that_cannot_be_closed_does_not_fail_the_run(flows, monkeypatch, caplog):
    monkeypatch.setattr("tipeline.connectors.database.connection.DatabaseConnection.close", lambda _: 1 / 0)
    steps = "- {group: database, name: connect, params: {configuration: {client: sqlite3, connection: a.db}}}"
    assert flows.run(steps).status == "success"
    until(lambda: "could not be closed" in caplog.text)


def test_a_preview_refuses_a_change_whose_values_do_not_fit_its_question_marks(flows):
    steps = """
        - {group: database, name: connect, params: {configuration: {client: sqlite3, connection: a.db}}, destination: d}
        - {group: database, name: query, params: {connection: "{= d =}", sql: "DELETE FROM t WHERE id = ?"}}
    """
    assert "has 1 ? but the step gives 0" in flows.run(steps, preview=True).failures[0].message


def test_foreign_keys_stay_off_in_a_resumed_run_and_a_preview_makes_no_file_for_that(flows, act, tmp_path):
    configuration = {"client": "sqlite3", "connection": {"filename": str(tmp_path / "shop.db")}}
    steps = f"""
        - {{group: database, name: connect, params: {{configuration: {json.dumps(configuration)}}}, destination: db}}
        - {{group: database, name: query, params: {{connection: "{{= db =}}", sql: "PRAGMA foreign_keys = OFF"}}}}
        - {{group: database, name: query, params: {{connection: "{{= db =}}", sql: "DROP TABLE orders"}}}}
    """
    assert (flows.run(steps, preview=True).status, (tmp_path / "shop.db").exists()) == ("success", False)
    failed, sql = flows.again(), Database(act, configuration)
    sql("CREATE TABLE orders (id INTEGER PRIMARY KEY); CREATE TABLE lines (o REFERENCES orders ON DELETE CASCADE)")
    sql("INSERT INTO orders VALUES (1); INSERT INTO lines VALUES (1)")
    assert (failed.status, flows.resume(failed).status, sql("SELECT o FROM lines")) == ("failed", "success", [{"o": 1}])
