import msgspec
import pytest
import trustme
from starlette.exceptions import HTTPException
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.runs.steps import append, call, each, fail, inputs, put, read, say, step, steps
from tests.support.runs import until
from tipeline.api.auth import MOST_FAILURES, LoginAttempts
from tipeline.api.bind_address import Listening
from tipeline.api.operations import OPERATIONS
from tipeline.api.remote_services import RemoteServices, try_connection
from tipeline.api.server import ApiServer
from tipeline.api.wire import MOST_CALL_BYTES
from tipeline.features.machines.connections import ConnectionForm
from tipeline.features.machines.endpoints import read_address
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.workflow.problems import UserError


def socket_to(office, token, **options):
    address = f"ws://127.0.0.1:{office.server.port}/api/v1/core"
    return connect(address, additional_headers={"Authorization": f"Bearer {token}"}, proxy=None, **options)


def test_only_the_health_check_is_open(office):
    http = office.http()
    assert http.get("/healthz").json() == {"status": "ok"}
    answers = http.get("/auth/worker"), http.post("/heartbeat"), http.post("/telemetry"), http.post("/hooks/x")
    assert [answer.status_code for answer in answers] == [401, 401, 401, 404]
    with pytest.raises(UserError, match="missing, wrong, revoked"):
        try_connection(ConnectionForm("x", office.address, "tpl_wrong"))


def test_a_web_page_is_refused_even_with_a_token(office):
    with pytest.raises(InvalidStatus, match="403"), socket_to(office, office.token("admin"), origin="http://a.test"):
        pass
    assert office.http("worker").get("/auth/worker", headers={"Origin": "null"}).status_code == 403


def test_a_worker_token_only_reports_and_the_lower_roles_cannot(office):
    with pytest.raises(UserError, match="role view or run or admin"):
        office.visit("worker")
    assert office.http("run").post("/telemetry", json={}).status_code == 403


def test_no_role_can_call_above_itself_or_outside_the_list(office):
    for role in ("view", "run"):
        link = office.visit(role).link
        for name in (name for name in OPERATIONS if not OPERATIONS[name].allows(role)):
            with pytest.raises(UserError, match=f"needs a token with the role {OPERATIONS[name].role}"):
                link.call(name, {})
    admin = office.visit()
    for name in ("tokens.add", "backups.create", "store.vault", "tasks._source", "connections.list", "close"):
        with pytest.raises(UserError, match="does not offer"):
            admin.link.call(name, {})
    with pytest.raises(UserError, match="only be done on “admin” itself"):
        admin.backups.create("all.zip", "passphrase")


def test_every_offered_operation_exists_and_those_that_take_paths_need_admin():
    for name, declared in OPERATIONS.items():
        role, types = declared.role, declared.types
        for kind in types.values():
            msgspec.json.Decoder(kind)
        assert role == "admin" or not {"path", "folder", "source", "target"} & types.keys(), name


def test_the_run_role_starts_saved_workflows_and_names_no_path_outside_their_folder(office):
    variables = "[{name: source, type: string, format: file, visibility: public}, {name: limit, type: number}]"
    task, services = office.install(steps(fail()), variables=variables), office.visit("run")
    (office.services.home.files / "own").mkdir()
    office.services.workflows.set_folder(task, str(office.services.home.files / "own"))
    draft = {"name": "x", "pipeline": {"actions": []}}
    for request in (RunRequest(file="flow.yaml"), RunRequest(task, document=draft), RunRequest(task, trigger_data={})):
        with pytest.raises(UserError, match="role admin"):
            services.runs.start(request)
    for path in ("/data/a.csv", "../a.csv", "in\\..\\..\\a.csv", "C:a.csv", "~/a.csv", "\\\\pc\\share\\a.csv"):
        with pytest.raises(UserError, match="within the workflow’s folder"):
            services.runs.start(RunRequest(task, inputs={"source": path}))
    run = services.runs.start(RunRequest(task, inputs={"source": "in/a.csv"}, base="/elsewhere")).identifier
    services.runs.wait(run)
    assert [variable.value for variable in services.runs.variables_to_correct(run)] == ["in/a.csv"]
    with pytest.raises(UserError, match="not one of the workflow’s inputs"):
        services.runs.resume(run, ResumeRequest({"limit": 1}))
    with pytest.raises(UserError, match="within the workflow’s folder"):
        services.runs.retry(run, {"source": "/a.csv"})


def test_the_run_role_reaches_no_file_of_another_workflow(office):
    files, services = office.services.home.files, office.visit("run")
    (files / "sales/payroll").mkdir(parents=True)
    (files / "sales/link.csv").symlink_to(files / "salaries.csv")
    office.services.workflows.set_folder(office.install(steps(say("a")), name="payroll"), str(files / "sales/payroll"))
    office.flows.write(steps(read("{{ file }}", "text")), name="reader", variables=inputs(file="string"))
    bodies = {
        "direct": steps(read("{{ x }}", "text")),
        "ending": steps(read("{{ x | strip }}.csv", "text")),
        "handed-on": steps(put("y", "{{ x }}"), each('["{{ y }}"]', read("{{ z }}", "text"), name="z")),
        "called": steps(call("reader", "props: {file: '{{ x }}'}")),
        "part": steps(read("sales-{{ x }}.csv", "text"), append("a", "{{ x }}.txt")),
        "no-path": steps(say("{{ x }}")),
    }
    for name, body in bodies.items():
        office.install(body, name=name, variables=inputs(x="string"))

    def allows(task, value):
        try:
            services.runs.wait(services.runs.start(RunRequest(task, inputs={"x": value}, preview=True)).identifier)
        except UserError as refusal:
            return f"“{value}” is not a path within the workflow’s folder" not in str(refusal) and str(refusal)
        return True

    assert [name for name in bodies if allows(name, "salaries")] == ["part", "no-path"]
    assert [name for name in bodies if allows(name, "../../salaries")] == ["no-path"]
    office.services.workflows.set_folder("direct", str(files / "sales"))
    tried = ("leads.csv", "in/*.csv", "payroll/a.csv", "payroll\\a.csv", "*/a.csv", "link.csv", ".")
    assert [value for value in tried if allows("direct", value)] == ["leads.csv", "in/*.csv"]


def test_approvals_go_by_the_name_of_the_token(office):
    task = office.install(steps(step("approval.request", "title: Pay, allowSelfApproval: false"), say("paid")))
    clerk, manager = office.visit("run", "clerk"), office.visit("run", "manager")
    run = clerk.runs.wait(clerk.runs.start(RunRequest(task)).identifier).identifier
    with pytest.raises(UserError, match="someone else"):
        clerk.approvals.decide(run, True)
    manager.approvals.decide(run, True)
    assert clerk.runs.wait(run).status == "success"


def test_a_token_is_stored_as_a_hash_and_revoking_it_cuts_its_link(office):
    token = office.token("view", "Front desk")
    office.here.connections.save(ConnectionForm("office", office.address, token))
    for home in (office.services.home, office.here.home):
        assert not any(token.encode() in file.read_bytes() for file in home.database.parent.glob("*.db*"))
    with RemoteServices(office.here, "OFFICE") as remote:
        office.services.tokens.revoke("front desk")
        until(lambda: "revoked" in remote.link.problem)
        with pytest.raises(UserError, match="revoked"):
            remote.workflows.list()


def test_failed_logins_are_limited_without_shutting_out_a_machine_that_was_in(office):
    worker, stranger = office.http("worker"), office.http()
    assert worker.get("/auth/worker").status_code == 200
    codes = [stranger.get("/auth/worker", headers={"X-API-Key": "old"}).status_code for _ in range(MOST_FAILURES + 1)]
    assert codes == [401] * MOST_FAILURES + [429]
    assert worker.get("/auth/worker").status_code == 200
    assert office.http("admin").get("/auth/worker").status_code == 429


def test_the_limit_is_for_one_address_and_one_minute():
    clock = [0]
    attempts = LoginAttempts(lambda: clock[0])
    for _ in range(MOST_FAILURES):
        attempts.note("a", "wrong", worked=False)
    attempts.check("b", "any")
    with pytest.raises(HTTPException):
        attempts.check("a", "any")
    clock[0] = 60
    attempts.check("a", "any")


def test_what_is_no_call_ends_the_link_and_wrong_arguments_do_not(office):
    token = office.token("admin", "raw")
    handle = '{"type":"call","id":"1","operation":"x","arguments":{"a":{"\\u0000type":"handle","value":["image",{}]}}}'
    for message, code in (("[", 1007), ("[" * 100_000, 1007), (handle, 1007), (" " * (MOST_CALL_BYTES + 1), None)):
        with socket_to(office, token) as socket:
            socket.recv()
            with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
                socket.send(message)
                while True:
                    socket.recv(30)
            assert code is None or closed.value.rcvd.code == code
    remote = office.visit()
    with pytest.raises(UserError, match="do not fit"):
        remote.workflows.list(limit="many")
    with pytest.raises(UserError, match="too large to send"):
        remote.variables.set("big", "x" * MOST_CALL_BYTES)
    assert remote.workflows.list().total == 0


def test_tls_is_checked_against_the_certificate_that_was_given(office, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(trusted := tmp_path / "authority.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own := tmp_path / "server.pem")
    token = office.token("admin")
    with ApiServer(office.services, Listening("127.0.0.1", 0, own)) as server:
        for reports in (False, True):
            try_connection(ConnectionForm("office", server.address, token, str(trusted), reports))
            with pytest.raises(UserError, match="certificate of “office” is not trusted"):
                try_connection(ConnectionForm("office", server.address, token, "", reports))
        with pytest.raises(UserError, match="holds a private key"):
            try_connection(ConnectionForm("office", server.address, token, str(own)))
    with pytest.raises(UserError, match="not a pair in PEM form"):
        ApiServer(office.services, Listening("127.0.0.1", 0, trusted))


def test_a_port_that_is_taken_is_named(office):
    with pytest.raises(UserError, match=f"127.0.0.1:{office.server.port} cannot be listened on"):
        ApiServer(office.services, Listening("127.0.0.1", office.server.port))


@pytest.mark.parametrize("address", ["0.0.0.0:80", "[::]:80", "192.0.2.7:80", "office-pc:80", "127.0.0.1.test:80"])
def test_off_loopback_a_server_needs_tls_or_a_proxy(address, tmp_path):
    with pytest.raises(UserError, match="unencrypted"):
        Listening.read(address)
    assert Listening.read(address, behind_proxy=True).port == Listening.read(address, tmp_path / "a.pem").port == 80


def test_addresses_are_read_as_people_type_them():
    assert [Listening.read(text).host for text in ("80", ":80", "[::1]:80")] == ["127.0.0.1", "127.0.0.1", "::1"]
    assert read_address(" office-pc:8765 ") == "wss://office-pc:8765"
    assert read_address("localhost:8765") == read_address("HTTP://localhost:8765/api/v1/") == "ws://localhost:8765"
    assert read_address("https://office.test/tipeline/") == "wss://office.test/tipeline"
    for wrong in ("", "http://office-pc:8765", "ftp://a", "a:port", "me:secret@a", "[::1", "two words"):
        with pytest.raises(UserError):
            read_address(wrong)
