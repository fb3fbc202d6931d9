import json

import pytest

from tests.support.folder_server import serving
from tests.support.hubs import edit, folder_of, install, params, run, update, workflow
from tipeline.db.home import Home
from tipeline.services import Services
from tipeline.workflow.problems import UserError

MAIN = """
- {label: Read, group: file, name: read, params: {src: greeting.txt}, destination: greeting}
- label: Compose
  group: subtask
  name: exec
  params: {path: compose.yaml, props: {to: ann, subject: Sales}, outputs: {line: line}}
- {label: Write, group: file, name: write, params: {src: out.txt, data: "{{ greeting }} {{ line }}"}}
"""
COMPOSE = workflow(
    '- {label: Join, group: variable, name: set, params: {name: line, value: "{{ to }}: {{ subject }}"}}',
    name="Compose",
    variables="\n".join(f"- {{name: {name}, type: string, visibility: public}}" for name in ("to", "subject", "line")),
)


def test_an_item_goes_from_an_admin_to_a_colleague_through_its_whole_life(services, tmp_path, no_proxy):
    (share := tmp_path / "share").mkdir()
    (tmp_path / "greeting.txt").write_text("Hello")
    (tmp_path / "compose.yaml").write_text(COMPOSE)
    (tmp_path / "report.yaml").write_text(workflow(MAIN, top="files: [greeting.txt]\nneeds: [taxRate]"))

    def output():
        assert run(services).status == "success"
        return (folder_of(services) / "out.txt").read_text()

    def state():
        (row,) = services.hubs.installed()
        return row.version, row.status, row.update

    with Services.open(Home(tmp_path / "admin")) as admin, serving(share) as (address, _):
        admin.workflows.install(str(tmp_path / "report.yaml"))
        admin.hubs.add("Share", str(share))
        assert admin.hubs.publish("Share", "Report").version == "1.0.0"

        services.hubs.add("Office", address)
        offer = services.hubs.offer("Office", "task", "report")
        assert (offer.sub_workflows, offer.files, offer.needs) == (["Compose"], ["greeting.txt"], ["taxRate"])
        assert install(services).needs == ["taxRate"]
        assert output() == "Hello ann: Sales"

        (folder_of(admin) / "greeting.txt").write_text("Dear")
        edit(admin, "Join", "Compose", value="{{ to }}, on {{ subject }}")
        admin.hubs.publish("Share", "Report", admin.hubs.next_version("Share", "Report"))
        assert [row.version for row in services.hubs.check("Office").updated] == ["1.1.0"]
        assert output() == "Dear ann, on Sales"

        edit(services, "Compose", props={"to": "bob", "subject": "Sales"})
        edit(admin, "Compose", props={"to": "ann", "subject": "Costs"})
        (folder_of(admin) / "greeting.txt").write_text("Hi")
        admin.hubs.publish("Share", "Report", "1.2.0")
        (held,) = services.hubs.check("Office").waiting
        assert held.held == ["You have changed your copy."]
        assert [alert.title for alert in services.alerts.list()] == ["An update of “Report” waits for you"]
        assert output() == "Dear bob, on Sales"

        review = services.hubs.review("Report")
        assert [[d.name for d in side[0].differences] for side in (review.mine, review.theirs)] == [["Compose"]] * 2
        assert (review.conflicts, review.files) == ([], ["greeting.txt"])
        with pytest.raises(UserError, match="Choose whether to merge"):
            update(services)
        update(services, how="merge")
        assert (output(), state(), services.alerts.list()) == ("Hi bob, on Costs", ("1.2.0", "ok", None), [])

        services.hubs.roll_back("Report")
        assert services.hubs.check("Office").updated == []
        assert (output(), state()) == ("Dear bob, on Sales", ("1.1.0", "ok", None))

        (share / "hub.json").write_text(json.dumps({"items": []}))
        services.hubs.check("Office")
        assert (output(), state()) == ("Dear bob, on Sales", ("1.1.0", "missing", None))

    services.hubs.roll_back("Report")
    assert params(services.workflows.get("Report").document, "Compose")["props"]["to"] == "ann"
    assert output() == "Hello ann: Sales"
    services.hubs.uninstall("Report")
    assert (services.workflows.list().rows, services.hubs.installed()) == ([], [])
