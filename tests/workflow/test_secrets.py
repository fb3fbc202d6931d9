import json

import pytest

from tipeline.actions import BuiltIn
from tipeline.workflow.secrets import looks_secret, split_secrets


def document(variable=None, params=None, action="crm.call"):
    group, name = action.split(".")
    step = {"group": group, "name": name, "params": params or {}}
    loop = {"group": "flow", "name": "forEachLoop", "params": {"actions": [{"fallback": [step]}]}}
    return {"name": "A", "pipeline": {"variables": [variable] if variable else [], "finally": [loop]}}


@pytest.mark.parametrize("name", ["apiKey", "DB_PASSWORD", "X-Auth-Token", "pass", "clientSecret", "Authorization"])
def test_a_name_looks_secret(name):
    assert looks_secret(name)


@pytest.mark.parametrize("name", ["passenger", "maxTokens", "tokenEndpoint", "key", "shipping", "maxPasses"])
def test_a_name_does_not_look_secret(name):
    assert not looks_secret(name)


@pytest.mark.parametrize(
    "whole",
    [
        document({"name": "code", "type": "string", "secret": "yes", "value": "hunter2"}),
        document({"name": "dbPassword", "type": "String", "value": "hunter2"}),
        document({"name": "login", "type": "object", "value": {"user": "a", "password": "hunter2"}}),
        document(
            {"name": "code", "type": "string", "secret": True}, {"name": "code", "value": "hunter2"}, "variable.set"
        ),
        document(params={"text": "a", "key": "hunter2"}, action="cryptography.hmacText"),
        document(params={"headers": {"Authorization": "hunter2"}}),
        document(params={"url": "https://me:hunter2@example.com/{{ page }}"}),
        document(params={"url": "https://example.com/?page=1&api_key=hunter2"}),
    ],
)
def test_a_typed_in_secret_is_taken_out_of_a_copy(whole):
    clear, found = split_secrets(whole, BuiltIn())
    assert found == ["hunter2"]
    assert "hunter2" not in json.dumps(clear)
    assert "hunter2" in json.dumps(whole)


@pytest.mark.parametrize(
    "url",
    [
        "https://hooks.slack.com/services/T024/B01/%s",
        "{{ _global.slack }}/services/T024/B01/%s",
        "http://127.0.0.1:{{ port }}/invoke?sv=1.0&sig=%s&run={{ _run.id }}",
        "https://api.telegram.org/bot%s/sendMessage",
    ],
)
def test_the_secret_part_of_an_address_is_taken_out(url):
    secret = "123456:" * ("telegram" in url) + "x9Qm4TzR7bLw2KpV8dNc3HsJ"
    assert split_secrets(document(params={"url": url % secret}), BuiltIn()) == (
        document(params={"url": url % ""}),
        [secret],
    )


@pytest.mark.parametrize(
    "whole",
    [
        document(
            params={"url": "https://hooks.slack.com/services/T024/B01/{{ _global.slackSecret2027Abc }}?sig={{ s }}"}
        ),
        document(params={"password": "{{ _global.password }}", "useToken": True}),
        document(params={"url": "https://me:{{pw}}@example.com:8443/a@b?token={{ token }}&page=1"}),
        document(params={"path": "a.csv", "types": {"PIN": "text"}}, action="table.read"),
    ],
)
def test_what_only_refers_to_a_secret_stays(whole):
    assert split_secrets(whole, BuiltIn()) == (whole, [])
