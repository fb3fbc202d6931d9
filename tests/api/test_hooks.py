import pytest

from tests.runs.steps import put, steps, wait
from tipeline.api.webhook_routes import MOST_BODY_BYTES
from tipeline.features.schedules.schemas import ScheduleRequest, Timing, Webhook
from tipeline.workflow.problems import UserError


def hook(office, body=None, **request):
    task = office.install(
        body or steps(put("got", "{= _trigger =}")), variables="[{name: got, type: object, output: true}]"
    )
    schedule = office.services.schedules.save(ScheduleRequest(task, Webhook(), **request)).identifier
    return schedule, office.server.address + office.services.webhooks.new_address(schedule)


def test_a_call_starts_a_run_that_sees_what_was_sent(office):
    (_, address), http = hook(office, overlap="allow"), office.http()
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for sent, body in (
        ({"json": {"order": [1, "{{ 1 }}"]}}, {"order": [1, "{{ 1 }}"]}),
        ({"data": {"name": "Zoë", "note": ""}}, {"name": "Zoë", "note": ""}),
        ({"content": b'{"a": 1}', "headers": form}, {"a": 1}),
        ({"content": b"Zo\xeb", "headers": {"Content-Type": "text/plain; charset=latin-1"}}, "Zoë"),
        ({}, None),
    ):
        answer = http.post(address, params={"from": "shop"}, **sent)
        result = office.flows.wait(answer.json()["run"])
        assert (answer.status_code, result.summary.trigger) == (202, "webhook")
        assert result.outputs["got"] == {"body": body, "query": {"from": "shop"}}


def test_calls_with_one_key_start_one_run_and_a_flood_is_turned_away(office, monkeypatch):
    monkeypatch.setattr("tipeline.features.schedules.webhooks.MOST_WAITING", 2)
    (_, address), http = hook(office, steps(wait(60_000))), office.http()
    answers = [http.post(address, headers={"Idempotency-Key": key}) for key in "aabcdb"]
    assert [answer.json().get("status", answer.status_code) for answer in answers] == [
        *("started", "started", "waiting", "waiting", 429, "waiting")
    ]
    assert office.services.runs.list().total == 1


def test_only_the_newest_address_of_a_webhook_that_is_on_works(office):
    (schedule, old), http, services = hook(office), office.http(), office.services
    assert services.webhooks.new_address(schedule, only_first=True) is None
    new = office.server.address + office.visit().webhooks.new_address(schedule)
    assert not any(new[-48:].encode() in file.read_bytes() for file in services.home.database.parent.glob("*.db*"))
    services.schedules.pause(schedule)
    assert [http.post(old).status_code, http.post(new).status_code, http.get(new).status_code] == [404, 409, 405]
    services.schedules.save(ScheduleRequest("flow", Timing("0 8 * * *"), schedule))
    assert (http.post(new).status_code, services.runs.list().total) == (404, 0)
    with pytest.raises(UserError, match="not a webhook"):
        services.webhooks.new_address(schedule)


def test_a_body_that_cannot_be_taken_starts_nothing(office):
    (_, address), http = hook(office), office.http()
    json = {"Content-Type": "application/json"}
    for body in (b"{", b"\xff", b"[" * 60 + b"]" * 60, b"[" * 100_000, b'{"\\u0000type": "handle", "value": []}'):
        assert http.post(address, content=body, headers=json).status_code == 400
    assert http.post(address, content=b"a" * (MOST_BODY_BYTES + 1)).status_code == 413
    assert http.post(address, headers={"Origin": "http://a.test"}).status_code == 403
    assert office.services.runs.list().total == 0
