import pytest

from tests.support.runs import Flows, until
from tipeline.actions import BuiltIn
from tipeline.db.accounts import StoredAccounts
from tipeline.sdk import DataError, Effect, StepError

PETS = """
openapi: 3.0.3
servers: [{url: "/{version}", variables: {version: {default: v1}}}]
paths:
  /pets:
    get: {operationId: list_pets, summary: All pets}
    post: {operationId: addPet}
  /pets/{petId}:
    parameters: [{name: petId, in: path}]
    get: {}
"""


@pytest.fixture
def api(act):
    return lambda identifier, **params: act(identifier, allowPrivateNetwork=True, **params)


@pytest.fixture
def load(api, web):
    return lambda text=PETS, **params: api("api.load", url=web.page("/openapi", text), **params)


@pytest.fixture
def client(sign_ins):
    sign_ins.refreshes.clear()
    return sign_ins.client | {"type": "oauth2", "clientSecret": ""}


def test_a_request_sends_and_gives_json(api, web):
    url = web.page("/", lambda request: [request.query, request.body.decode(), request.headers["content-type"]])
    assert api("api.request", url=url, method="PUT", parameters={"a": 1}, body={"b": 2}) == [
        {"a": "1"},
        '{"b":2}',
        "application/json",
    ]
    assert api("api.request", url=web.page("/", (204, {}, "")), method="DELETE") is None


def test_a_reply_that_is_not_json_fails_unless_it_plainly_confirms_a_change(api, web):
    url = web.page("/", "<html>")
    with pytest.raises(DataError, match="not JSON"):
        api("api.request", url=url, method="GET")
    with pytest.raises(StepError, match="not JSON") as caught:
        api("api.request", url=url, method="POST")
    assert caught.value.maybe_sent
    assert api("api.request", url=web.page("/", "ok"), method="POST") == "ok"


def test_operations_of_one_name_are_all_kept(load):
    found = load(PETS + "  /pets/pet-id:\n    get: {}\n")
    assert (found["getPetsPetId"]["path"], found["getPetsPetId2"]["path"]) == ("/pets/{petId}", "/pets/pet-id")


def test_a_description_gives_its_operations_under_the_names_asked_for(load, web):
    assert load()["list_pets"] == {"url": f"{web.url}/v1/pets", "method": "GET", "path": "/pets", "summary": "All pets"}
    assert list(load()) == ["list_pets", "addPet", "getPetsPetId"]
    assert list(load(idFormat="kebabCase", exclude="addPet")) == ["list-pets", "get-pets-pet-id"]
    assert list(load(usePathAsId=True, idFormat="pascalCase", include=["/pets"])) == ["GetPets", "PostPets"]


@pytest.mark.parametrize(
    "text", ["<html>", '{"swagger": "2.0"}', "openapi: 3.0\npaths: {/a: 5}", "- " * 2000], ids=range(4)
)
def test_what_is_no_description_is_refused(load, text):
    with pytest.raises(DataError, match="not an OpenAPI 3"):
        load(text)


def test_a_value_in_the_path_cannot_lead_elsewhere(api, load, web):
    web.page("/v1/pets/..%2Fadmin%3Fx", {"name": "Rex"})
    assert api("api.invoke", endpoints=load(), method="getPetsPetId", args={"petId": "../admin?x"}) == {"name": "Rex"}
    for args in ({"petId": ".."}, {}):
        with pytest.raises(DataError, match="needs a value for “petId”"):
            api("api.invoke", endpoints=load(), method="getPetsPetId", args=args)
    with pytest.raises(DataError, match="Did you mean “addPet”"):
        api("api.invoke", endpoints=load(), method="addPets")


def test_an_operation_has_the_effect_of_its_method(load):
    effect_of = BuiltIn().actions("api")["invoke"].effect_of
    effects = [effect_of({"endpoints": load(), "method": name}) for name in ("list_pets", "addPet", "unknown")]
    assert effects == [Effect.READS, Effect.EXTERNAL, Effect.EXTERNAL]


def test_a_basic_login_is_the_one_of_the_standard(act):
    assert act("api.basicAuth", username="Aladdin", password="open sesame") == "QWxhZGRpbjpvcGVuIHNlc2FtZQ=="


def test_a_sign_in_happens_only_when_there_is_no_token_that_works(act, client, sign_ins, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda url: opened.append(url) or sign_ins.visit(url))
    token = act("api.auth", **client)
    assert sign_ins.users[token["access_token"]] == "someone"
    assert act("api.auth", **client, token=token) == token
    expired = token | {"token_created_at": 0}
    assert act("api.auth", **client, token=expired)["access_token"] != token["access_token"]
    assert len(opened) == 1
    act("api.auth", **client, token=expired)
    assert (len(opened), sign_ins.refreshes) == (2, ["someone", None])


def test_a_token_is_never_asked_for_without_encryption(act, client):
    with pytest.raises(DataError, match="not a safe address"):
        act("api.auth", **client | {"tokenEndpoint": "http://example.com/token"})


def test_a_malformed_address_is_named(act, client):
    with pytest.raises(DataError, match=r"“https://\[id” is not a web address"):
        act("api.auth", **client | {"authEndpoint": "https://[id"})


@pytest.mark.usefixtures("real_workers")
def test_two_processes_renew_a_token_in_a_global_once(services, tmp_path, client, sign_ins, web):
    services.variables.set("crm", sign_ins.issue("clerk", age=7200), "oauthToken")
    meet = web.page("/", lambda _: until(lambda: len(web.requests) == 2) and "")
    flows = Flows(services, tmp_path)
    flows.write(f"""
        - {{group: variable, name: set, params: {{name: old, value: "{{= _global.crm =}}"}}}}
        - {{group: http, name: request, params: {{url: "{meet}", allowPrivateNetwork: true}}}}
        - {{group: api, name: auth, params: {client | {"token": "{= old =}"}}, destination: token}}
    """)
    runs = [flows.start(), flows.start()]
    assert [flows.wait(run).status for run in runs] == ["success", "success"]
    assert sign_ins.refreshes == ["clerk"]
    assert sign_ins.users[StoredAccounts(services.store).get("crm")["access_token"]] == "clerk"
