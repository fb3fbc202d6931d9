import openpyxl
import pytest

from tests.support.history import add_run


@pytest.fixture(autouse=True)
def _history(services):
    add_run(
        services, "Sales", "failed", hours_ago=2, failures=[("Save", None, "sales.xlsx is open in another program.")]
    )
    add_run(services, "Sales", hours_ago=200)
    add_run(services, "Reminders", "partial", failures=[("Send", f"INV-{n}", "No address.") for n in range(60)])
    add_run(services, "Rates")


def test_the_default_is_a_short_table_of_the_columns_that_matter(cli):
    outcome = cli("query", "v_failures", "--since", "yesterday")
    heading, *rows = outcome.out.splitlines()
    assert heading.split() == ["failed_at", "run_id", "flow_name", "step_name", "loop_item", "handled", "message"]
    assert len(rows) == 50
    assert "Raise --limit" in outcome.err


def test_json_gives_every_row_as_an_object_with_every_column(cli):
    assert len(cli("query", "v_failures", "--json").json) == 61
    [row] = cli("query", "v_failures", "--status", "partial", "--filter", "loop_item=INV-7", "--format", "json").json
    assert (row["step_path"], row["run_status"]) == ("Reminders > Send", "partial")


def test_other_formats_go_to_the_console_or_to_a_file(cli, tmp_path):
    sql = "SELECT flow_name, run_count FROM v_flows WHERE run_count = 2"
    assert cli("query", sql, "--format", "csv").out == "flow_name,run_count\nSales,2\n"
    assert cli("query", sql, "--format", "md").out.splitlines()[2] == "| Sales | 2 |"
    assert cli("query", sql, "--output", tmp_path / "a.XLSX", "--json").json["rows"] == 1
    assert list(openpyxl.load_workbook(tmp_path / "a.XLSX").active.values)[1] == ("Sales", 2)


def test_views_are_listed_and_described(cli):
    assert "v_steps" in cli("query", "--list").out
    assert "What to do" in cli("query", "--describe", "v_failures").out
    assert cli("query", "--describe", "failures", "--json").json[0]["columns"]["details.suggested_fix"] == "What to do"


def test_a_refusal_exits_with_one_and_wrong_usage_with_two(cli):
    assert cli("query", "DROP TABLE failures").code == 1
    assert cli("query", "v_runs", "--filter", "status").code == 2
    assert cli("query", "v_runs", "--format", "xlsx").code == 2
    assert cli("report", "last", "--since", "7d").code == 2


def test_a_report_lists_ten_failures_and_counts_the_rest(cli):
    lines = cli("report", "--flow", "reminders").out.splitlines()
    assert lines[0].startswith("# Reminders, ")
    assert lines[2:4] == ["- Items: 10 of 70 done, 60 failed", '- Failed: INV-0 at "Send", next item: No address.']
    assert lines[13:] == ["- And 50 more failures", "- What to do: Correct it."]
    assert cli("report", "--flow", "Rates", "--json").json["report"].endswith("- No failures\n")


def test_the_digest_puts_trouble_first(cli):
    text = cli("report", "--since", "12h").out
    headings = [line.split(": ")[-1] for line in text.splitlines() if line.startswith("#")]
    assert headings == [
        "3 runs, 1 failed, 1 partly done, 1 succeeded",
        "1 run, 1 partly done",
        "1 run, 1 failed",
        "## Nothing to do",
    ]
    assert '  - "Save", run stopped: sales.xlsx is open in another program.\n  - What to do: Correct it.' in text
    assert "  - And 57 more" in text


def test_retention_is_shown_changed_and_applied(cli):
    assert cli("pipeline", "retention", "--json").json["days"] == 90
    assert cli("pipeline", "retention", "--days", "7", "--json").json["runs"] == 4
    assert "Runs removed:  1," in cli("pipeline", "retention", "--apply").out
