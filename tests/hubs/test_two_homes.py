import json

import pytest

from tests.support.folder_server import serving
from tests.support.hubs import edit, folder_of, install, params, run, update, workflow
from tipeline.core import Core
from tipeline.store.home import Home
from tipeline.workflow.problems import Refusal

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


def test_an_item_goes_from_an_admin_to_a_colleague_through_its_whole_life(core, tmp_path, no_proxy):
    (share := tmp_path / "share").mkdir()
    (tmp_path / "greeting.txt").write_text("Hello")
    (tmp_path / "compose.yaml").write_text(COMPOSE)
    (tmp_path / "report.yaml").write_text(workflow(MAIN, top="files: [greeting.txt]\nneeds: [taxRate]"))

    def output():
        assert run(core).status == "success"
        return (folder_of(core) / "out.txt").read_text()

    def state():
        (row,) = core.hubs.installed()
        return row.version, row.status, row.update

    with Core(Home(tmp_path / "admin")) as admin, serving(share) as (address, _):
        admin.tasks.install(str(tmp_path / "report.yaml"))
        admin.hubs.add("Share", str(share))
        assert admin.hubs.publish("Share", "Report").version == "1.0.0"

        core.hubs.add("Office", address)
        offer = core.hubs.offer("Office", "task", "report")
        assert (offer.sub_workflows, offer.files, offer.needs) == (["Compose"], ["greeting.txt"], ["taxRate"])
        assert install(core).needs == ["taxRate"]
        assert output() == "Hello ann: Sales"

        (folder_of(admin) / "greeting.txt").write_text("Dear")
        edit(admin, "Join", "Compose", value="{{ to }}, on {{ subject }}")
        admin.hubs.publish("Share", "Report", admin.hubs.next_version("Share", "Report"))
        assert [row.version for row in core.hubs.check("Office").updated] == ["1.1.0"]
        assert output() == "Dear ann, on Sales"

        edit(core, "Compose", props={"to": "bob", "subject": "Sales"})
        edit(admin, "Compose", props={"to": "ann", "subject": "Costs"})
        (folder_of(admin) / "greeting.txt").write_text("Hi")
        admin.hubs.publish("Share", "Report", "1.2.0")
        (held,) = core.hubs.check("Office").waiting
        assert held.held == ["You have changed your copy."]
        assert [alert.title for alert in core.alerts.list()] == ["An update of “Report” waits for you"]
        assert output() == "Dear bob, on Sales"

        review = core.hubs.review("Report")
        assert [[d.name for d in side[0].differences] for side in (review.mine, review.theirs)] == [["Compose"]] * 2
        assert (review.conflicts, review.files) == ([], ["greeting.txt"])
        with pytest.raises(Refusal, match="Choose whether to merge"):
            update(core)
        update(core, how="merge")
        assert (output(), state(), core.alerts.list()) == ("Hi bob, on Costs", ("1.2.0", "ok", None), [])

        core.hubs.roll_back("Report")
        assert core.hubs.check("Office").updated == []
        assert (output(), state()) == ("Dear bob, on Sales", ("1.1.0", "ok", None))

        (share / "hub.json").write_text(json.dumps({"items": []}))
        core.hubs.check("Office")
        assert (output(), state()) == ("Dear bob, on Sales", ("1.1.0", "missing", None))

    core.hubs.roll_back("Report")
    assert params(core.tasks.get("Report").document, "Compose")["props"]["to"] == "ann"
    assert output() == "Hello ann: Sales"
    core.hubs.uninstall("Report")
    assert (core.tasks.list().rows, core.hubs.installed()) == ([], [])
