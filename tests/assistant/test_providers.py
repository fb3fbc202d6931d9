import socket

import pytest

from tests.support.models import SILENCE, Raw, Stopped, error
from tests.support.servers.socks import Socks
from tipeline.features.language_models.endpoints import complete_endpoint
from tipeline.features.language_models.providers import ask_text, read_fields
from tipeline.sdk import StepError
from tipeline.sdk.models import Endpoint, Prompt, object_schema

SCHEMA = object_schema({"city": {"type": "string"}})
KEY = "sk-test-0123456789"


@pytest.fixture(autouse=True)
def _nothing_chosen(monkeypatch):
    monkeypatch.setattr("tipeline.features.language_models.model_list._chosen", {})


@pytest.fixture(params=["other", "anthropic"])
def call(request, server):
    def call(prompt=None, seconds=60, check=lambda: None, url=server.url):
        return ask_text(Endpoint(request.param, url, "small", KEY), prompt or Prompt("Hello"), seconds, check)

    return call


def test_an_openai_compatible_server_gets_the_schema_and_no_key_from_the_environment(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-someone-else")
    server.say({"city": "Oslo"})
    reply = ask_text(Endpoint("ollama", server.url, "small"), Prompt("Where?", "Be brief.", SCHEMA, 50), 60, lambda: 0)
    (call,) = server.calls
    assert read_fields(reply, SCHEMA) == {"city": "Oslo"}
    assert (call["path"], call["headers"]["authorization"]) == ("/v1/chat/completions", "Bearer none")
    assert call["body"] == {
        "model": "small",
        "max_tokens": 50,
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Where?"}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": SCHEMA}},
    }


def test_anthropic_gets_its_own_form(server):
    server.say({"city": "Oslo"})
    ask_text(Endpoint("anthropic", server.url, "small", KEY), Prompt("Where?", "Be brief.", SCHEMA, 50), 60, lambda: 0)
    assert server.calls[0]["headers"]["authorization"] == f"Bearer {KEY}"
    assert server.calls[0]["body"] == {
        "model": "small",
        "max_tokens": 50,
        "system": "Be brief.",
        "messages": [{"role": "user", "content": "Where?"}],
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
    }


def test_deepseek_is_told_the_schema_in_words(server):
    server.say({"city": "Oslo"})
    ask_text(Endpoint("deepseek", server.url, key=KEY), Prompt("Where?", schema=SCHEMA), 60, lambda: 0)
    body = server.calls[0]["body"]
    assert body["response_format"] == {"type": "json_object"}
    assert '"city"' in body["messages"][0]["content"]


def gpt(name, created, **more):
    return {"id": name, "object": "model", "created": created, "owned_by": "openai"} | more


def claude(name, year, lifecycle="active"):
    ends = None if lifecycle == "active" else "2027-01-01T00:00:00Z"
    return {"id": name, "created_at": f"{year}-01-01T00:00:00Z", "lifecycle": lifecycle, "deprecated_at": ends}


@pytest.mark.parametrize(
    ("provider", "listed", "chosen"),
    [
        ("openai", [gpt("gpt-4.1-mini", 1), gpt("gpt-6-luna", 2), gpt("gpt-7-luna", 3)], "gpt-6-luna"),
        ("openai", [gpt("gpt-6-luna", 2, shutdown_date="2028-01-01"), gpt("gpt-7-luna", 3)], "gpt-7-luna"),
        (
            "openai",
            [gpt("gpt-7-luna", 3), gpt("gpt-8-luna", 4), gpt("gpt-8-luna-tts", 5), gpt("gpt-9", 6)],
            "gpt-8-luna",
        ),
        ("openai", None, "gpt-6-luna"),
        (
            "anthropic",
            [claude("claude-haiku-6", 2027), claude("claude-haiku-4-5-20251001", 2025)],
            "claude-haiku-4-5-20251001",
        ),
        (
            "anthropic",
            [claude("claude-haiku-4-5", 2025, "deprecated"), claude("claude-haiku-6", 2027)],
            "claude-haiku-6",
        ),
        ("anthropic", "<html>A gateway without a list</html>", "claude-haiku-4-5"),
        ("deepseek", "<html>A gateway without a list</html>", "deepseek-flash"),
        ("deepseek", [{"id": "deepseek-v9-pro"}, {"id": "deepseek-v9-flash"}], "deepseek-v9-flash"),
    ],
)
def test_without_a_name_the_providers_list_decides_and_is_read_once(server, provider, listed, chosen):
    server.models = listed
    server.say("Hi", "Hi")
    for _ in range(2):
        ask_text(Endpoint(provider, server.url, key=KEY), Prompt("Hello"), 60, lambda: 0)
    assert ([call["body"]["model"] for call in server.calls], server.listings) == ([chosen] * 2, 1)


def test_a_dearer_model_is_not_chosen_unasked(server):
    server.models = [claude("claude-opus-9", 2030), claude("claude-haiku-4-5", 2025, "retired")]
    with pytest.raises(StepError, match=r"no longer lists “claude-haiku-4-5”.*claude-opus-9"):
        ask_text(Endpoint("anthropic", server.url, key=KEY), Prompt("Hello"), 60, lambda: 0)
    assert server.calls == []


@pytest.mark.parametrize(
    ("provider", "off"), [("openai", {"reasoning_effort": "none"}), ("deepseek", {"thinking": {"type": "disabled"}})]
)
def test_the_usual_models_are_told_not_to_think_so_that_they_take_a_temperature(server, provider, off):
    server.say("Hi")
    ask_text(Endpoint(provider, server.url, key=KEY), Prompt("Hello", temperature=0), 60, lambda: 0)
    assert server.calls[0]["body"].items() >= (off | {"temperature": 0}).items()


def test_a_hosted_model_is_reached_through_a_socks_proxy(server, call, monkeypatch):
    server.say("Hi")
    with Socks(server.port) as proxy:
        monkeypatch.setenv("all_proxy", f"socks://127.0.0.1:{proxy.port}/")
        assert (call(url="http://models.test"), proxy.asked) == ("Hi", [(None, "models.test")])


def test_a_rate_limit_is_waited_out(server, call):
    server.say(error(429), error(429), "Hi")
    assert call() == "Hi"


def test_each_fault_has_its_message_without_the_key(server, call):
    for replies, message in (
        ([error(429)] * 3, "a rate limit or a quota"),
        ([error(529, "Overloaded")] * 3, r"has a fault \(529\). It says: Overloaded"),
        ([error(401, f"Wrong key {KEY}")], "did not accept the key"),
        ([error(404)], "There is no model “small”"),
        ([error(400, f"Too long for {KEY}")], r"It says: Too long for \*\*\*\*"),
        ([Raw(200, "<html>Welcome</html>")], "is not a model's server"),
        ([Raw(200, "{}")], "is not a model's server"),
        ([Raw(307, "", (("location", f"{server.url}/elsewhere"),))], r"refused the request \(307\)"),
        ([" "], "it was empty"),
        ([Stopped("The answer is", "length", "max_tokens")], "cut off"),
        ([Stopped("", "content_filter", "refusal")], "declined"),
    ):
        server.say(*replies)
        with pytest.raises(StepError, match=message) as raised:
            call()
        assert KEY not in raised.value.message
        assert not server.replies


def test_a_cut_reply_fails_whatever_cut_it(server, call):
    server.say(Stopped("The total is 12", "length", "max_tokens"))
    with pytest.raises(StepError, match="cut off"):
        call(Prompt("What is due?", max_tokens=5))
    server.say(Stopped("The total is 12", "model_length", "model_context_window_exceeded"))
    with pytest.raises(StepError, match="context limit"):
        call()


@pytest.mark.parametrize(
    ("text", "whole", "cut"),
    [("Terms apply. " * 4000, 12_010, 5000), ("Zahlungsziel " * 1500, 4510, 4096), ("付款条件" * 3000, 7000, 3000)],
    ids=["far too long", "a little too long", "no spaces"],
)
def test_a_text_that_the_model_read_only_in_part_fails(server, call, text, whole, cut):
    server.say(Stopped("Yes", "stop", "end_turn", whole), Stopped("Yes", "stop", "end_turn", cut))
    assert call(Prompt(text)) == "Yes"
    with pytest.raises(StepError, match=f"context limit.*{cut:,} tokens"):
        call(Prompt(text))


def test_a_server_that_is_not_running_is_named(call, monkeypatch):
    monkeypatch.setattr("tipeline.features.language_models.providers.RETRIES", 0)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(StepError, match=f"{url}.* could not be reached"):
            call(url=url)


def test_a_silent_model_times_out(server, call):
    server.say(SILENCE)
    with pytest.raises(StepError, match=r"no answer within 0\.3 seconds"):
        call(seconds=0.3)


def test_canceling_closes_the_connection(server, call):
    def check():
        if server.calls:
            raise InterruptedError

    server.say(SILENCE)
    with pytest.raises(InterruptedError):
        call(check=check)
    assert server.hung_up.wait(30)


def test_thoughts_and_fences_around_a_reply_are_dropped(server, call):
    server.say('<think>Is it {"city": "Rome"}?</think>```json\n{"city": "Oslo", "more": 1}\n```')
    assert read_fields(call(), SCHEMA) == {"city": "Oslo"}


@pytest.mark.parametrize("reply", ["Oslo", "{Oslo}", "} {", '{"town": "Oslo"}'])
def test_a_reply_of_another_form_is_refused(reply):
    with pytest.raises(StepError, match="could not be used"):
        read_fields(reply, SCHEMA)


@pytest.mark.parametrize(
    "typed", ["localhost:8080", " http://localhost:8080/ ", "http://localhost:8080/v1/chat/completions"]
)
def test_an_address_is_read_as_people_type_it(typed):
    assert complete_endpoint(Endpoint("llama.cpp", typed)).url == "http://localhost:8080/v1"
