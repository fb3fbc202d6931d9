import pytest

from tests.cli.conftest import cli
from tests.support.models import ModelServer

__all__ = ["cli"]

REMINDERS = """
name: Send reminders
description: Reminds customers of unpaid invoices.
pipeline:
  variables:
    - {name: month, type: string, label: Month, visibility: public, required: true, choices: [March, April]}
    - {name: copy, type: string, label: Copy to, visibility: public}
    - {name: password, type: string, visibility: public, secret: true}
    - {name: sent, type: number, label: Reminders sent, visibility: public, output: true}
  actions:
    - {group: table, name: write, params: {path: "{{ month }}.csv", rows: [{copy: "{{ copy }}"}]}}
    - {group: variable, name: set, params: {name: sent, value: 7}}
"""


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def model(services, server):
    """The home's model is the test's server."""
    services.assistant.set_model("llama.cpp", server.url)
    return server


@pytest.fixture
def reminders(services, flows):
    return services.workflows.create(services.workflows.from_yaml(REMINDERS))


@pytest.fixture
def ask(services):
    return lambda words: services.assistant.wait(services.assistant.ask(words).id, 60)


@pytest.fixture
def confirm(services):
    return lambda asked, inputs=None: services.assistant.wait(
        services.assistant.confirm(asked.id, asked.details.proposal, inputs).id, 60
    )
