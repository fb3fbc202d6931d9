import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tipeline.actions import BuiltIn
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.diff import compare
from tipeline.workflow.identifiers import with_identifiers
from tipeline.workflow.model import Retry
from tipeline.workflow.secrets import split_secrets
from tipeline.workflow.source import Source
from tipeline.workflow.yaml_text import dump_yaml, parse_yaml

SAY = "group: system, name: message, params: {text: hi}"

WHOLE = f"""
name: Whole
version: 1.2.3
platform: linux
tags: [a, 2026]
timeout: 1h
redact: [iban]
files: [letter.docx]
pipeline:
  variables:
    - {{name: rows, type: array, value: '[1, 2]', visibility: public}}
    - {{name: size, type: string, choices: [S, M], value: M, required: yes}}
    - {{name: total, type: number, value: "12", output: true}}
  actions:
    - group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{{= rows =}}"
        currentItem: row
        itemLabel: "{{{{ row }}}}"
        actions:
          - group: math
            name: add
            params: {{augend: "{{= total =}}", addend: "2"}}
            destination: total
            when: row > 1
            retry: {{times: 2, wait: 30s, backoff: 2}}
            cache: {{ttl: 15m}}
            timeout: 5
            fallback: [{{{SAY}}}]
    - {{group: subtask, name: exec, params: {{path: other.yaml, props: {{a: 1}}, outputs: {{b: b}}}}}}
  onError: [{{{SAY}}}]
  finally: [{{{SAY}}}]
"""


def with_step(step, variables=""):
    return f"name: A\npipeline:\n  variables: [{variables}]\n  actions:\n    - {{{step}}}"


def test_the_whole_format_compiles(compiled):
    workflow = compiled(WHOLE)
    assert workflow.problems == []
    assert (workflow.timeout, workflow.details.tags, workflow.output_names()) == (3600, ["a", "2026"], ["total"])
    assert [variable.value for variable in workflow.variables.values()] == [[1, 2], "M", 12]
    assert [(s.number, s.line) for s in workflow.steps()] == [
        ("1", 14),
        ("1.1", 22),
        ("1.2", 30),
        ("2", 31),
        ("1", 32),
        ("1", 33),
    ]
    add = workflow.sections["steps"][0].body[0]
    assert (add.retry, add.cache.seconds, add.timeout) == (Retry(2, 30, 2, even_if_sent=False), 900, 5)
    assert (add.fixed, list(add.dynamic)) == ({"addend": 2}, ["augend"])


def test_all_problems_are_reported_at_once_with_line_and_nearest_name(compiled):
    problems = compiled("""
        name: A
        descripton: x
        pipeline:
          variables:
            - {name: a, type: numbr}
          actions:
            - group: math
              name: ad
            - group: maths
              name: add
            - group: math
              name: add
              destinaton: x
              params:
                augend: 1
                adend: 2
    """).problems
    guesses = [(problem.line, problem.message.partition("Did you mean “")[2].partition("”")[0]) for problem in problems]
    assert guesses == [
        (2, "description"),
        (5, "number"),
        (8, "add"),
        (9, "math"),
        (13, "destination"),
        (14, ""),
        (16, "addend"),
    ]
    assert str(problems[5]).startswith("w.yaml:14: math.add needs the parameter “addend”")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pipeline: {}", "needs “name”"),
        ("name: A", "needs “pipeline”"),
        ("name: ' '\npipeline: {}", "needs a name"),
        ("name: A\nversion: 1.5\npipeline: {}", "three numbers"),
        ("name: A\nplatform: amiga\npipeline: {}", "windows, linux, macos"),
        ("name: A\ntimeout: soon\npipeline: {}", "length of time"),
        ("name: A\nfiles: [../x]\npipeline: {}", "folder or below"),
        ("name: A\nfiles: ['C:\\x']\npipeline: {}", "folder or below"),
        ("name: A\ntags: [[a]]\npipeline: {}", "list of texts"),
        ("name: A\npipeline: []", "should be a mapping"),
        ("name: A\npipeline: {actions: {a: 1}}", "should be a list"),
        ("name: A\npipeline: {actions: [text]}", "A step should be a mapping"),
        (with_step(SAY, "{name: 1a, type: string}"), "cannot name a variable"),
        (with_step(SAY, "{name: _run, type: string}"), "meaning of its own"),
        (with_step(SAY, "{name: a, type: string}, {name: a, type: number}"), "declared twice"),
        (with_step(SAY, "{name: a, type: number, value: many}"), "not a number"),
        (with_step(SAY, "{name: a, type: string, value: L, choices: [S, M]}"), "not one of the choices"),
        (with_step(SAY + ", onError: nextItem"), "inside a loop"),
        (with_step(SAY + ", onError: ignore"), "throw, continue, nextItem"),
        (with_step(SAY + ", retry: {wait: 1}"), "needs “times”"),
        (with_step(SAY + ", retry: {times: 1000}"), "from 0 to 100"),
        (with_step(SAY + ", when: a = 1"), "write =="),
        (with_step(SAY + ", destination: a b"), "cannot name a variable"),
        (with_step(SAY + ", identifier: a/b"), "An identifier is"),
        (with_step(SAY + ", identifier: a}\n    - {identifier: a, " + SAY), "Another step"),
        (with_step("group: system, name: message, params: {text: '{{ a'}"), "cannot be read"),
        (with_step("group: system, name: message, params: {text: a, actions: []}"), "no parameter “actions”"),
        (with_step("group: flow, name: elseConditional"), "must come right after"),
        (with_step("group: flow, name: break"), "inside a loop"),
        (
            with_step("group: flow, name: forEachLoop, params: {iterable: [], currentItem: a, once: true}"),
            "needs “itemLabel”",
        ),
        (
            with_step(
                "group: flow, name: ifConditional, params: {firstOperand: 1, compareAs: number, operator: after}"
            ),
            "no such way",
        ),
        (with_step("group: file, name: write, params: {src: a, data: b}, cache: {ttl: 1}"), "can be cached"),
        ("cache: {ttl: 1h}\n" + with_step("group: file, name: write, params: {src: a, data: b}"), "has an effect"),
        (with_step("group: subtask, name: exec"), "either “identifier” or “path”"),
        (with_step("group: audio, name: play"), "not supported"),
    ],
)
def test_a_fault_is_an_error(compiled, text, message):
    assert [problem.severity for problem in compiled(text).problems if message in problem.message] == ["error"]


@pytest.mark.parametrize(
    "text",
    [
        "tags: invoices\n" + with_step(SAY),
        "platform: Windows\n" + with_step(SAY + ", onError: Continue", "{name: a, type: String, visibility: Public}"),
        with_step(SAY + ", label: 2026, disabled: 'no', retry: {times: '3'}, fallback: null"),
        with_step("group: math, name: add, disabled: true"),
        with_step("group: system, name: message, params: {text: '{{ _run.id }}{{ _global.a }}{{ b | default: 1 }}'}"),
    ],
)
def test_a_workflow_as_people_type_it_is_accepted(compiled, text):
    assert compiled(text).problems == []


def test_an_unknown_variable_is_a_warning_on_its_parameter(compiled):
    text = with_step("group: system, name: message, params: {text: '{{ invoces }}'}", "{name: invoices, type: array}")
    (problem,) = compiled(text).problems
    assert (problem.severity, problem.place) == ("warning", "pipeline/actions/0/params/text")
    assert "Did you mean “invoices”?" in problem.message


def test_a_missing_plugin_stops_only_running(compiled):
    (problem,) = compiled(with_step("group: crm, name: add, source: plugin, params: {a: 1}")).problems
    assert problem.severity == "unavailable"


@pytest.mark.parametrize(("levels", "refused"), [(50, False), (51, True)])
def test_steps_nest_fifty_levels(compiled, levels, refused):
    step = {"group": "system", "name": "message", "params": {"text": "hi"}}
    for _ in range(levels):
        step = {
            "group": "flow",
            "name": "forEachLoop",
            "params": {"iterable": [], "currentItem": "a", "actions": [step]},
        }
    problems = compiled(dump_yaml({"name": "A", "pipeline": {"actions": [step]}})).problems
    assert ["50 levels" in problem.message for problem in problems] == [True] * refused


def test_a_step_keeps_its_identifier_when_it_is_corrected_or_others_are_added():
    def identifiers(*steps):
        return [
            step["identifier"]
            for step in with_identifiers({"pipeline": {"actions": list(steps)}})["pipeline"]["actions"]
        ]

    say, add = {"group": "system", "name": "message"}, {"group": "math", "name": "add"}
    first, second = identifiers(say, dict(say))
    assert first != second
    assert identifiers(add, say | {"params": {"text": "new"}}, dict(say))[1:] == [first, second]
    assert len(set(identifiers(say, say))) == 2


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


WHOLE_DOCUMENT = parse_yaml(WHOLE, "w.yaml")[0]
ODD = [
    None,
    True,
    0,
    -1,
    1e300,
    "",
    "x",
    "{{ a }}",
    "{= a =}",
    "{{",
    [],
    [None],
    [[1]],
    ["x"],
    {},
    {"a": {}},
    [{"a": 1}],
]


@settings(max_examples=250)
@given(st.integers(0, len(list(places(WHOLE_DOCUMENT))) - 1), st.sampled_from(ODD))
def test_no_document_crashes_the_checks(position, odd):
    document = copy.deepcopy(WHOLE_DOCUMENT)
    owner, key = list(places(document))[position]
    owner[key] = odd
    before = copy.deepcopy(document)
    problems = compile_workflow(Source(document, "w.yaml", "."), BuiltIn()).problems
    split_secrets(document, BuiltIn())
    assert compare(document, before, BuiltIn()) == []
    assert all(problem.message for problem in problems)
    assert document == before
