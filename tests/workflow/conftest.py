import textwrap

import pytest

from tipeline.actions import BuiltIn
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.source import Source
from tipeline.workflow.yaml_text import parse_yaml


@pytest.fixture
def compiled(tmp_path):
    """Compiles YAML text as the file w.yaml. The first line break does not count as a line."""

    def compile_text(text):
        document, lines = parse_yaml(textwrap.dedent(text).removeprefix("\n"), "w.yaml")
        return compile_workflow(Source(document, "w.yaml", str(tmp_path), lines), BuiltIn())

    return compile_text
