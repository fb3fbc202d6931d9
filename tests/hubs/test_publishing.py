import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import docx
import pytest

from tests.support.hubs import workflow
from tests.support.runs import contents
from tipeline.features.runs.requests import RunRequest
from tipeline.workflow.packages import checksum, zipped
from tipeline.workflow.problems import UserError


@pytest.fixture
def publish(services, shelf, tmp_path):
    def publish(text, version=None, file="report.yaml"):
        (tmp_path / file).write_text(text)
        return services.hubs.publish("Office", str(tmp_path / file), version)

    return publish


def listed(shelf):
    return json.loads((shelf.folder / "hub.json").read_text())["items"]


def test_an_item_is_written_with_version_and_checksum_beside_the_entries_of_others(shelf, publish):
    shelf.write({"type": "app", "theirOwn": 1})
    publish(workflow("[]"))
    with pytest.raises(UserError, match=r"such as 1\.1\.0"):
        publish(workflow("[]"))
    publish(workflow("[]"), "1.1.0")
    other, item = listed(shelf)
    data = (shelf.folder / item["file"]).read_bytes()
    assert (other["theirOwn"], item["version"], item["checksum"]) == (1, "1.1.0", checksum(data))
    assert b"1.1.0" in data


def test_a_secrets_value_is_never_published(services, shelf, publish, tmp_path):
    services.variables.set("bankLogin", "hunter2hunter2", secret=True)
    (tmp_path / "notes.txt").write_text("it is hunter2hunter2")
    before = contents(shelf.folder)
    for text, message in [
        (workflow("[]", variables="[{name: key, type: string, secret: true, value: abc}]"), "typed into it"),
        (workflow("- {group: system, name: message, params: {text: hunter2hunter2}}"), "“bankLogin”"),
        (workflow("[]", top="files: [notes.txt]"), "notes.txt holds the value"),
    ]:
        with pytest.raises(UserError, match=message):
            publish(text)
    assert contents(shelf.folder) == before


def test_a_secret_is_found_inside_a_zip_file_and_across_words_runs(services, publish, tmp_path):
    services.variables.set("bankLogin", "hunter2&hunter2", secret=True)
    letter = docx.Document()
    paragraph = letter.add_paragraph("It is hunter2&")
    paragraph.add_run("hunter2").bold = True
    letter.save(tmp_path / "letter.docx")
    (tmp_path / "all.zip").write_bytes(zipped({"letter.docx": (tmp_path / "letter.docx").read_bytes()}))
    for name in ("letter.docx", "all.zip"):
        with pytest.raises(UserError, match=f"{name} holds the value"):
            publish(workflow("[]", top=f"files: [{name}]"))


def test_a_publication_that_fails_halfway_leaves_the_old_catalog_whole(shelf, publish):
    publish(workflow("[]"))
    (shelf.folder / "tasks" / "report-1.1.0.yaml").mkdir()
    with pytest.raises(UserError, match="cannot be written"):
        publish(workflow("[]"), "1.1.0")
    assert [item["version"] for item in listed(shelf)] == ["1.0.0"]
    assert not list(Path(shelf.folder).rglob("*.part"))


def test_several_can_publish_at_once(shelf, publish):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: publish(workflow("[]", name=name), file=f"{name}.yaml"), "abcd"))
    assert sorted(item["identifier"] for item in listed(shelf)) == list("abcd")


def test_a_register_that_a_run_has_filled_is_not_published(flows, services, shelf, tmp_path):
    (tmp_path / "register.txt").write_text("Name;")
    adding = "- {group: file, name: append, params: {src: register.txt, data: Alder}}"
    (tmp_path / "report.yaml").write_text(workflow(adding, top="files: [register.txt]"))
    task = services.workflows.install(str(tmp_path / "report.yaml")).identifier
    assert flows.wait(services.runs.start(RunRequest(task=task)).identifier).status == "success"
    register = Path(services.workflows.get(task).folder, "register.txt")
    for content in ("Name;Alder", "Name;Alder, and by hand"):
        register.write_text(content)
        with pytest.raises(UserError, match="may hold your records"):
            services.hubs.publish("Office", task)
    assert services.hubs.publish("Office", str(tmp_path / "report.yaml")).version == "1.0.0"
    register.write_text("Name;")
    assert services.hubs.publish("Office", task, "1.1.0").version == "1.1.0"
