"""The examples in the manual work, and its links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import need_program
from tipeline.actions import BuiltIn
from tipeline.cli.commands import run
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.source import Source
from tipeline.workflow.yaml_text import parse_yaml

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def test_the_tutorial_gives_what_it_says(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs/guides/tutorial.md"
    for name, kind in (("invoices.csv", "csv"), ("reminders.yaml", "yaml")):
        (tmp_path / name).write_text(blocks(page, kind)[0], "utf-8")
    for command, *expected in map(str.splitlines, "".join(blocks(page, "console")).split("$ ")[1:]):
        program, *arguments = shlex.split(command)
        code = run(arguments) if program == "tipeline" else subprocess.call([need_program(program), *arguments])
        printed = capfd.readouterr().out
        assert code in (0, 3), command
        assert [line for line in expected if line not in printed] == [], printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_workflows_and_steps_in_the_manual_have_no_error(page):
    for text in blocks(page, "yaml"):
        if text.startswith("- ") and "group: " in text:
            text = "name: Example\npipeline:\n  actions:\n" + re.sub(r"(?m)^", "    ", text)
        if "\npipeline:" in text:
            workflow = compile_workflow(Source(parse_yaml(text, page.name)[0], page.name, "."), BuiltIn())
            assert [str(problem) for problem in workflow.problems if problem.severity == "error"] == []


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    links = {page: re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text("utf-8")) for page in PAGES}
    assert [(page.name, link) for page in PAGES for link in links[page] if not (page.parent / link).exists()] == []
    assert {page.relative_to(ROOT).as_posix() for page in PAGES[1:]} - set(links[PAGES[0]]) == set()


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_to_a_section_leads_to_a_heading(page):
    links = re.findall(r"\]\((?!\w+:)([^)#]*)#([^)]+)", page.read_text("utf-8"))
    assert [(name, anchor) for name, anchor in links if anchor not in anchors(page.parent / (name or page.name))] == []
