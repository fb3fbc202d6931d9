import json
from datetime import date

import pytest

from tests.support.models import SILENCE
from tests.support.runs import until


def steps(action, **params):
    group, name = action.split(".")
    return json.dumps([{"group": group, "name": name, "params": params, "destination": "result"}])


@pytest.fixture
def step(flows):
    def run(action, kind="string", **params):
        return flows.run(steps(action, **params), variables=f"[{{name: result, type: {kind}, output: true}}]")

    return run


def test_a_prompt_goes_to_the_home_s_model_with_its_secrets_masked(services, model, step):
    services.variables.set("portal", "hunter2-hunter2", secret=True)
    model.say("Hello, Ann.")
    result = step("ai.prompt", prompt="Greet ann@example.com with {{ _global.portal }}", temperature=0.5)
    assert result.outputs == {"result": "Hello, Ann."}
    body = model.calls[0]["body"]
    assert (body["messages"][0]["content"], body["temperature"]) == ("Greet ann@example.com with ****", 0.5)


def test_a_prompt_can_name_its_own_provider_but_a_private_address_needs_leave(server, step):
    own = {"prompt": "Hi", "provider": "anthropic", "apiKey": "sk-ant-0123456789", "baseURL": server.url, "topP": 0.9}
    assert "private network" in step("ai.prompt", **own).summary.error
    assert not server.calls
    server.say("Hello")
    assert step("ai.prompt", **own, allowPrivateNetwork=True).outputs == {"result": "Hello"}
    assert (server.calls[0]["path"], server.calls[0]["body"]["top_p"]) == ("/v1/messages", 0.9)


def test_without_a_model_a_step_says_where_to_choose_one(step):
    (failure,) = step("ai.prompt", prompt="Hi").failures
    assert "Assistant › Model" in failure.details.suggested_fix


def test_extracted_fields_have_their_types(model, step):
    fields = {"total": "number: with tax", "due": "Date", "order": "the order's number"}
    model.say({"total": 12.5, "due": "2026-05-01", "order": None}, {"total": "lots", "due": None, "order": None})
    found = step("ai.extract", "object", text="12.50 by 1 May", fields=fields).outputs["result"]
    assert found == {"total": 12.5, "due": date(2026, 5, 1), "order": None}
    assert "for “total”, which is not a number" in step("ai.extract", "object", text="?", fields=fields).summary.error


def test_a_class_is_always_one_of_the_categories(model, step):
    model.say({"category": "complaint"}, {"category": "Poem"})
    asked = {"text": "It broke!", "categories": ["Order", "Complaint"]}
    assert step("ai.classify", **asked).outputs == {"result": "Complaint"}
    assert "which is no category" in step("ai.classify", **asked).summary.error


def test_canceling_a_run_ends_its_wait_for_the_model(services, model, flows):
    model.say(SILENCE)
    flows.write(steps("ai.prompt", prompt="Hi"))
    run = flows.start()
    until(lambda: model.calls)
    services.runs.cancel(run)
    assert flows.wait(run).status == "canceled"
    assert model.hung_up.wait(30)


def test_a_resumed_run_does_not_ask_again(model, flows):
    model.say("Once")
    read = {"group": "table", "name": "read", "params": {"path": "later.csv"}}
    failed = flows.run(json.dumps([*json.loads(steps("ai.prompt", prompt="Hi")), read]))
    (flows.folder / "later.csv").write_text("a\n1\n")
    assert (flows.resume(failed).status, len(model.calls)) == ("success", 1)
