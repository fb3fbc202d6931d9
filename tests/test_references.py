"""Every action is explained and tested, and the pages that are written from the declarations say what those say."""

import re
from collections import Counter
from pathlib import Path

import jsonschema
import pytest

from scripts.write_references import ROOT, references
from tipeline.actions import BuiltIn
from tipeline.workflow.json_schema import json_schema
from tipeline.workflow.yaml_text import parse_yaml


def test_every_action_has_a_title_help_and_a_sentence_about_its_own_parameters(services):
    faults = []
    for action in services.actions.list():
        names = {parameter.name for parameter in action.parameters}
        faults += [f"{action.key} has no {part}" for part in ("title", "help", "sentence") if not getattr(action, part)]
        faults += [f"{action.key} has no help for {p.name}" for p in action.parameters if not p.help]
        faults += [f"{action.key} has no {{{n}}}" for n in re.findall(r"\{(\w+)\}", action.sentence) if n not in names]
    assert faults == []


def test_every_action_is_named_by_a_test(services):
    named = set()
    for path in Path(__file__).parent.rglob("*.py"):
        text = path.read_text("utf-8")
        named.update(re.findall(r"""["'](\w+\.\w+|[a-z]+[A-Z]\w+)["']""", text))
        named.update(map(".".join, re.findall(r"group: (\w+),?\s+name: (\w+)", text)))
    actions = services.actions.list()
    counts = Counter(action.name for action in actions)
    assert [a.key for a in actions if a.key not in named and (a.name not in named or counts[a.name] > 1)] == []


def test_the_references_are_current(services):
    stale = [path.name for path, text in references(services).items() if path.read_text("utf-8") != text]
    assert stale == [], "run scripts/write_references.py"


@pytest.fixture(scope="module")
def schema():
    return jsonschema.Draft202012Validator(json_schema(BuiltIn()))


def test_the_templates_fit_the_schema(schema):
    paths = list(ROOT.glob("resources/gallery/*/workflow.yaml"))
    assert paths
    for path in paths:
        schema.validate(parse_yaml(path.read_text("utf-8"), path.name)[0])


@pytest.mark.parametrize(
    "step",
    ["group: math, name: ad", "group: math, name: abs, params: {numbr: 1}", "group: flow, name: break, retyr: 1"],
)
def test_the_schema_finds_a_misspelling(schema, step):
    assert not schema.is_valid(parse_yaml(f"name: A\npipeline: {{actions: [{{{step}}}]}}", "")[0])


@pytest.mark.parametrize("page", ["workflows.md", "templates.md"])
def test_the_workflows_in_the_manual_are_valid(services, page):
    examples = re.findall(r"```yaml\n(name: .*?)```", (ROOT / "docs/reference" / page).read_text("utf-8"), re.DOTALL)
    assert [services.workflows.validate_text(example) for example in examples] == [[]] * max(len(examples), 1)
