import shlex

import pytest

from tests.runs.steps import step, steps
from tests.support.doubts import SUM, add, enable_doubts


@pytest.fixture
def asking(flows):
    enable_doubts(flows.services)
    return flows.write(steps(add()), variables=SUM)


def command_for(label, outcome):
    (line,) = (line for line in outcome.out.splitlines() if line.startswith(f"{label}: tipeline "))
    return shlex.split(line.partition(": tipeline ")[2])


@pytest.mark.parametrize("options", [[], ["--preview"]])
def test_a_question_is_printed_with_its_rows_and_the_command_for_each_answer(cli, asking, options):
    asked = cli("workflow", "run", asking, *options)
    assert asked.code == 4
    assert "“Add up” asks: Is “total” data?\n  name   amount\n  total  3\n" in asked.out
    assert "would change nothing" not in asked.out
    answered = cli(*command_for("Leave it out", asked))
    assert (answered.code, answered.out.startswith("Preview"), "sum: 3" in answered.out) == (0, bool(options), True)


def test_a_program_gets_the_question_as_json_and_can_name_the_one_that_it_answers(cli, asking):
    question = cli("workflow", "run", asking, "--json").json["summary"]["question"]
    assert (question["kind"], question["rows"]) == ("data", [{"name": "total", "amount": 3}])
    answer = ("pipeline", "resume", "last", "--answer", question["choices"][0]["key"], "--json", "--question")
    assert cli(*answer, "another").code == 1
    assert cli(*answer, question["key"]).json["outputs"] == {"sum": 6}


@pytest.mark.parametrize("wrong", [["--answer", "yes"], ["--unknown", "skip"], ["--remember"]])
def test_a_wrong_answer_is_refused_with_the_right_ones(cli, asking, wrong):
    cli("workflow", "run", asking)
    refused = cli("pipeline", "resume", "last", *wrong)
    assert (refused.code, "keep (Keep it), drop (Leave it out)" in refused.err) == (1, True)


def test_a_remembered_answer_is_asked_for_once(cli, asking):
    assert "--remember" in cli("workflow", "run", asking).out
    assert cli("pipeline", "resume", "last", "--answer", "drop", "--remember").code == 0
    assert cli("workflow", "run", asking, "--json").json["outputs"] == {"sum": 3}


def test_the_list_of_runs_counts_warnings(cli, flows):
    flows.run(steps(step("file.remove", "src: gone.txt")))
    headings, line = cli("pipeline", "list").out.splitlines()
    assert line[headings.index("Warnings") :].split()[0] == "1"
