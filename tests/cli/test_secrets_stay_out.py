"""No secret is in any byte that the program writes under the home or on the console."""

import base64
import json
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("real_workers")

LOGIN = """
name: Login
pipeline:
  variables:
    - {name: given, type: string, visibility: public, secret: true}
    - {name: url, type: string, visibility: public}
    - {name: all, type: array, output: true}
  actions:
    - group: variable
      name: set
      params: {name: all, value: ["{{ given }}", "{{ _env.SHOP_API_KEY }}", "{{ _global.vaulted }}"]}
    - group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= all =}"
        currentItem: one
        indexVariable: n
        itemLabel: "{{ n }} {{ one }}"
        actions:
          - {group: subtask, name: exec, params: {path: send.yaml, props: {word: "{{ one }}", url: "{{ url }}"}}}
    - {group: file, name: read, params: {src: "no {{ given }}.txt"}}
  onError:
    - {group: alert, name: raise, params: {title: "Failed with {{ given }}", message: "{{ _error.message }}"}}
"""
SEND = """
name: Send
pipeline:
  variables:
    - {name: word, type: string, visibility: public}
    - {name: url, type: string, visibility: public}
  actions:
    - {group: string, name: toUpperCase, params: {string: "{{ word }}"}, destination: loud, cache: {ttl: 1h}}
    - {group: string, name: encodeURIComponent, params: {string: "{{ word }}"}, destination: escaped}
    - {group: cryptography, name: base64EncodeText, params: {text: "ann:{{ word }}"}, destination: basic}
    - {group: system, name: message, params: {text: "{{word}} {{loud}} {{escaped}} {{basic}} {{word | json}}"}}
    - group: http
      name: request
      onError: continue
      params:
        url: "{{ url }}/refuse"
        params: {q: "{{ word }}"}
        auth: {username: ann, password: "{{ word }}"}
        allowPrivateNetwork: true
    - {group: math, name: add, params: {augend: "{{ word }}", addend: 1}}
"""
RELAY = """
name: Relay
pipeline:
  variables:
    - {name: url, type: string, visibility: public}
  actions:
    - {group: http, name: request, params: {url: "{{ url }}/login", allowPrivateNetwork: true}, destination: reply}
    - {group: variable, name: set, params: {name: copy, value: "{{ reply.data.token }}"}}
    - group: http
      name: request
      params: {url: "{{ url }}/use", method: post, data: "{{ copy }}", allowPrivateNetwork: true}
"""
READ_ALL = """
import pathlib, pickle, sys
paths = [path for path in pathlib.Path(sys.argv[1]).rglob("*") if path.is_file() and path.name != ".env"]
pickle.dump({str(path): path.read_bytes() for path in paths}, sys.stdout.buffer)
"""


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        heard = {"path": self.path, "body": body, "as": self.headers.get("Authorization", "").removeprefix("Basic ")}
        self.server.heard.append(heard)
        reply = json.dumps({"token": "tok-55aa77"} if self.path == "/login" else heard).encode()
        self.send_response(401 if self.path.startswith("/refuse") else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def forms(secret):
    spelt = {secret, secret.upper(), quote(secret, safe=""), quote(secret, safe="!'()*"), quote_plus(secret)}
    spelt |= {json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}
    return {form.encode() for form in spelt} | {base64.b64encode(f"ann:{secret}".encode())}


def leaks(secrets, home, outcomes):
    # Another process reads the files: closing the database's here would drop this process's locks on it.
    written = pickle.loads(subprocess.check_output([sys.executable, "-c", READ_ALL, home]))
    written |= {f"console {n}": (outcome.out + outcome.err).encode() for n, outcome in enumerate(outcomes)}
    return [
        (place, form) for secret in secrets for form in forms(secret) for place in written if form in written[place]
    ]


def secrets(mark):
    return st.text('abXY09 !/+&%"\\<é報', min_size=6, max_size=30).map(lambda text: f"{mark}{text}Z7")


@settings(
    max_examples=2, suppress_health_check=[HealthCheck.function_scoped_fixture], phases=[Phase.explicit, Phase.generate]
)
@given(secrets("g"), secrets("e"), secrets("v"))
@example("pw-Z9!x/7 q", "env-s3cr3t", "long-" + "0123456789" * 150)
def test_a_secret_that_passes_through_a_sub_workflow_into_failing_steps_is_written_nowhere(
    cli, services, server, tmp_path, given, from_env, vaulted
):
    (tmp_path / "login.yaml").write_text(LOGIN)
    (tmp_path / "send.yaml").write_text(SEND)
    services.home.env.write_text("SHOP_API_KEY='{}'".format(from_env.replace("\\", "\\\\")), encoding="utf-8")
    run = ("workflow", "run", tmp_path / "login.yaml", "--var", f"given={given}", "--var", f"url={server.url}")
    with services.store.reading():  # An open reader keeps every page that is written in the write-ahead log.
        services.store.database.execute_sql("SELECT count(*) FROM pipeline").fetchall()
        outcomes = [cli("variable", "set", "vaulted", "-", "--secret", stdin=vaulted)]
        outcomes += [cli(*run, "--preview"), cli(*run, "--verbose"), cli("pipeline", "resume", "last", "--json")]
        outcomes += [cli("pipeline", "info", "last"), cli("report"), cli("report", "--since", "today")]
        outcomes += [cli("query", view, "--format", "csv") for view in ("v_runs", "v_steps", "v_failures")]
        assert [outcome.code for outcome in outcomes] == [0, 1, 1, 1, 0, 0, 0, 0, 0, 0], outcomes
        assert leaks((given, from_env, vaulted), services.home.root, outcomes) == []
    sent = {base64.b64decode(heard["as"]).decode() for heard in server.heard}
    assert {f"ann:{secret}" for secret in (given, from_env, vaulted)} <= sent
    assert "“****” is not a number" in outcomes[-1].out


def test_a_token_from_a_reply_reaches_the_server_but_not_the_history(cli, services, server, tmp_path):
    (tmp_path / "relay.yaml").write_text(RELAY)
    outcome = cli("workflow", "run", tmp_path / "relay.yaml", "--var", f"url={server.url}")
    assert (outcome.code, server.heard[-1]["body"]) == (0, "tok-55aa77")
    steps = cli("query", "SELECT output FROM v_steps", "--json")
    assert ["****" in step["output"] for step in steps.json] == [True, True, True]
    assert leaks(["tok-55aa77"], services.home.root, [outcome, steps]) == []


def test_the_shells_current_folder_is_not_taken_for_a_password(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PWD", str(tmp_path))
    (tmp_path / "a.yaml").write_text(
        "{name: A, pipeline: {actions: [{group: file, name: read, params: {src: b.txt}}]}}"
    )
    cli("workflow", "run", tmp_path / "a.yaml")
    assert str(tmp_path) in cli("query", "v_failures", "--json").json[0]["root_cause"]
