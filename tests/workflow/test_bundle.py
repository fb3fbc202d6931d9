from pathlib import Path

import pytest

from tipeline.actions import BuiltIn
from tipeline.workflow.bundle import gather
from tipeline.workflow.problems import InvalidWorkflow
from tipeline.workflow.source_files import read_source

CALLED = """name: Called
pipeline:
  variables:
    - {name: amount, type: number, visibility: protected}
    - {name: rate, type: number, visibility: public, readonly: true}
    - {name: own, type: number}
  actions: [{group: file, name: write, params: {src: a.txt, data: a}}]
"""


@pytest.fixture
def gathered(tmp_path):
    def call(params, called=CALLED, top=""):
        step = f"{{group: subtask, name: exec, params: {{{params}}}}}"
        (tmp_path / "main.yaml").write_text(f"name: Main\npipeline:\n  actions:\n    - {step}\n{top}")
        (tmp_path / "called.yaml").write_text(called)
        main = read_source(tmp_path / "main.yaml")
        return gather(main, lambda caller, _, path: read_source(Path(caller.folder, path)), BuiltIn())

    return call


def test_the_bundle_holds_each_sub_workflow_under_what_calls_it(gathered):
    bundle = gathered("path: called.yaml, props: {amount: 1}, outputs: {mine: rate}").require("error", "warning").bundle
    assert bundle.sources[bundle.sources[bundle.main].links["called.yaml"]].document["name"] == "Called"


def test_a_workflow_may_call_itself(gathered):
    assert len(gathered("path: main.yaml").require("error").workflows) == 1


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ("path: gone.yaml", "main.yaml:4: The sub-workflow cannot be used.*does not exist"),
        ("path: called.yaml, props: {amont: 1}", "main.yaml:4: .*Did you mean “amount”"),
        ("path: called.yaml, outputs: {mine: own}", "“own” is private"),
        ("path: called.yaml, props: {rate: 1}", "read-only"),
    ],
)
def test_a_call_is_checked_against_what_it_calls(gathered, params, message):
    with pytest.raises(InvalidWorkflow, match=message):
        gathered(params).require("error")


@pytest.mark.parametrize("called", ["name: B\nname: C", "name: B\npipelines: {}\npipeline: {}"])
def test_a_fault_in_a_sub_workflow_names_its_own_file_and_line(gathered, called):
    (problem,) = gathered("path: called.yaml", called).problems
    assert (Path(problem.file).name, problem.line) == ("called.yaml", 2)


def test_a_workflow_whose_sub_workflow_has_an_effect_cannot_be_cached(gathered):
    (problem,) = gathered("path: called.yaml", top="cache: {ttl: 1h}").problems
    assert "in a sub-workflow has an effect" in problem.message
