import sys

import pytest

from tests.support.hubs import folder_of, install, run, workflow
from tests.support.runs import until
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.workflow.access import Permit

TARGET = "- {name: target, type: string, visibility: public}"
WRITE = "- {group: file, name: write, params: {src: '{{ target }}', data: x}}"


@pytest.fixture
def limited(services, shelf):
    def installed(steps, variables=TARGET):
        shelf.put(workflow(steps, variables=variables))
        install(services)

    return installed


def refusal(result):
    assert result.status == "failed"
    return result.failures[0].message.removeprefix("“Report” is not allowed to ")


def allow(services):
    found = services.hubs.permissions("Report")
    services.hubs.set_allowed("Report", [Permit(row.kind, row.target) for row in found.allowed + found.asked])


def test_the_offer_lists_folders_hosts_programs_secrets_and_code(services, shelf):
    steps = """
    - {group: table, name: read, params: {path: /srv/in/orders.csv}}
    - {group: file, name: move, params: {src: "/srv/scans/{{ name }}", dest: "~/Done/{{ name }}"}}
    - {group: file, name: read, params: {src: "{{ source }}"}}
    - {group: http, name: request, params: {url: "https://API.example.org:8443/{{ name }}?k={{ _global.key }}"}}
    - {group: http, name: request, params: {url: "https://{{ name }}.example.org/"}}
    - {group: email, name: send, params: {account: office, to: a@example.org, subject: s, text: b}}
    - {group: system, name: runApplication, params: {command: "backup {{ name }}"}, destination: _global.last}
    - {group: script, name: runPython, params: {code: return 1}}
    """
    inputs = "[{name: name, type: string}, {name: source, type: string, format: file, visibility: public}]"
    shelf.put(workflow(steps, variables=inputs))
    listed = {
        (row.kind, row.target.replace("\\", "/")) for row in services.hubs.offer("Office", "task", "report").access
    }
    assert listed == {
        ("change", "."), ("change", "/srv/scans"), ("change", "~/Done"), ("read", "/srv/in"), ("read", "{source}"),
        ("host", "api.example.org"), ("host", "{_global.office}"), ("secret", "office"), ("secret", "key"),
        ("secret", "last"), ("variable", "last"), ("program", "backup"), ("code", "Python code"),
    }  # fmt: skip


def test_a_duplicate_keeps_the_limits_and_is_allowed_more_by_itself(services, limited, tmp_path):
    limited(WRITE)
    copy = services.workflows.duplicate("Report").identifier
    request = RunRequest(task=copy, inputs={"target": str(tmp_path / "out" / "a.txt")})
    assert "is not allowed to" in refusal(services.runs.wait(services.runs.start(request).identifier))
    assert (len(services.hubs.permissions(copy).asked), services.hubs.permissions("Report").asked) == (1, [])


def test_a_computed_path_is_refused_by_name_until_it_is_allowed_and_the_run_resumed(services, limited, tmp_path):
    limited(WRITE)
    assert run(services, target="inside/a.txt").status == "success"
    result = run(services, target=str(target := tmp_path / "out" / "a.txt"))
    assert refusal(result) == f"read, change and delete files in {target.parent}."
    assert not target.parent.exists()
    allow(services)
    services.runs.resume(result.identifier, ResumeRequest())
    assert (services.runs.wait(result.identifier, 60).status, target.read_text()) == ("success", "x")


def test_dots_links_and_the_removal_of_the_hub_lead_no_way_out(services, limited, tmp_path):
    limited(WRITE)
    (folder_of(services) / "door").symlink_to(tmp_path)
    services.hubs.remove("Office")
    for target in ("../a.txt", "door/a.txt", "../Report2/a.txt"):
        assert refusal(run(services, target=target)).startswith("read, change")
    assert not list(services.home.files.glob("*.txt")) + list(tmp_path.glob("*.txt"))


def test_a_file_that_the_user_chooses_may_be_read_and_its_neighbour_may_not(services, limited, tmp_path):
    for name in ("a.txt", "a.txt.key"):
        (tmp_path / name).write_text("x")
    steps = "- {group: file, name: read, params: {src: '{{ source }}{{ more }}'}}"
    inputs = "- {name: source, type: string, format: file, visibility: public}\n" + TARGET.replace("target", "more")
    limited(steps, inputs)
    assert run(services, source=str(tmp_path / "a.txt")).status == "success"
    assert refusal(run(services, source=str(tmp_path / "a.txt"), more=".key")) == f"read files in {tmp_path}."


@pytest.mark.parametrize("detached", [False, True])
def test_the_limits_hold_in_a_workflow_of_the_users_own_that_it_calls(services, limited, tmp_path, detached):
    (tmp_path / "own.yaml").write_text(workflow(WRITE, name="Own", variables=TARGET))
    services.workflows.install(str(tmp_path / "own.yaml"))
    call = f"{{identifier: Own, props: {{target: '{{{{ target }}}}'}}, async: {detached}}}"
    limited(f"- {{group: subtask, name: exec, params: {call}}}")
    result = run(services, target=str(tmp_path / "a.txt"))
    if detached:
        result = services.runs.wait(until(lambda: services.runs.list("Own").rows)[0].identifier, 60)
    assert refusal(result).startswith("read, change")
    assert run(services, "Own", target=str(tmp_path / "a.txt")).status == "success"


def test_the_limits_hold_when_a_workflow_of_the_users_own_calls_it_and_end_with_the_call(services, limited, tmp_path):
    limited(WRITE)
    call = "- {group: subtask, name: exec, onError: continue, params: {identifier: Report, props: {target: %s}}}\n"
    (tmp_path / "own.yaml").write_text(workflow(call % (tmp_path / "theirs.txt") + WRITE, variables=TARGET))
    request = RunRequest(file=str(tmp_path / "own.yaml"), inputs={"target": "mine.txt"})
    services.runs.wait(services.runs.start(request).identifier, 60)
    assert [path.name for path in tmp_path.glob("*.txt")] == ["mine.txt"]


def test_a_redirect_to_another_host_is_refused(services, limited, web):
    away = web.page("/away", (302, {"Location": f"http://localhost:{web.port}/there"}, ""))
    web.page("/there", "ok")
    limited(f"- {{group: http, name: request, params: {{url: '{away}', allowPrivateNetwork: true}}}}")
    assert refusal(run(services)) == "connect to localhost."
    assert len(web.requests) == 1


def test_a_secret_that_a_run_names_is_refused_and_a_plain_global_is_not(services, limited):
    services.variables.set("bankPassword", "hunter2hunter2", secret=True)
    services.variables.set("city", "Oslo")
    limited("- {group: system, name: message, params: {text: '{{ _global[target] }}'}}")
    assert run(services, target="city").status == "success"
    assert "“bankPassword”" in refusal(run(services, target="bankPassword"))


def test_an_accepted_account_reaches_its_own_server(services, limited, mail_account, smtp):
    limited("- {group: email, name: send, params: {account: office, to: a@example.org, subject: s, text: b}}")
    assert run(services).status == "success"


def test_a_computed_program_is_refused_and_the_policy_locks_even_an_allowed_one(services, limited, policy):
    limited("- {group: system, name: runApplication, params: {command: '{{ target }}', args: [-S, -V]}}")
    assert refusal(run(services, target=sys.executable)) == f"run the program “{sys.executable}”."
    allow(services)
    assert run(services, target=sys.executable).status == "success"
    policy.write_text("lock: [programs]")
    assert "Your administrator has locked running programs" in refusal(run(services, target=sys.executable))


def test_a_database_file_is_held_to_the_list_like_any_other(services, limited, tmp_path):
    limited(
        """
        - group: database
          name: connect
          params: {configuration: {client: sqlite3, connection: {filename: "{{ target }}"}}}
          destination: db
        - {group: database, name: query, params: {connection: "{= db =}", sql: "CREATE TABLE t (a)"}}
        - {group: database, name: query, params: {connection: "{= db =}", sql: "ATTACH '%s' AS other"}}
        """.replace("%s", str(tmp_path / "b.db"))
    )
    assert refusal(run(services, target=str(tmp_path / "a.db"))).startswith("read, change")
    assert "not authorized" in refusal(run(services, target="own.db"))
    assert not list(tmp_path.glob("*.db"))


def test_a_file_that_is_given_on_resuming_is_allowed(services, limited, tmp_path):
    (tmp_path / "right.txt").write_text("a")
    source = "- {name: source, type: string, format: file, visibility: public}"
    limited("- {group: file, name: read, params: {src: '{{ source }}'}}", variables=source)
    failed = run(services, source=str(tmp_path / "wrong.txt"))
    resumed = services.runs.resume(failed.identifier, ResumeRequest(variables={"source": str(tmp_path / "right.txt")}))
    assert services.runs.wait(resumed.identifier, 60).status == "success"
