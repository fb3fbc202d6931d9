import msgspec
import pytest

from tests.support.documents import SECRET, document, files_holding, step, with_secret
from tipeline.features.runs.requests import RunRequest
from tipeline.features.workflows.projects import ProjectForm
from tipeline.features.workflows.schemas import WorkflowDetails
from tipeline.services import Services
from tipeline.workflow.problems import InvalidWorkflow, UserError


def greeting(text, name="Greet"):
    said = {"name": "said", "type": "string", "output": True}
    return document(name, step("system.message", "Say", text=text) | {"destination": "said"}, variables=[said])


def text_of(saved):
    return saved["pipeline"]["actions"][0]["params"]["text"]


def names(page):
    return [row.name for row in page.rows]


def test_a_new_workflow_is_empty_and_has_a_name_of_its_own(services):
    assert [services.workflows.create().name for _ in range(3)] == [
        "New workflow",
        "New workflow (2)",
        "New workflow (3)",
    ]
    assert services.workflows.get("new WORKFLOW").step_count == 0


def test_details_are_plain_data_and_steps_get_identifiers(services):
    task = services.workflows.create(greeting("hi"))
    assert len(task.document["pipeline"]["actions"][0]["identifier"]) == len(task.identifier) == 21
    assert msgspec.json.decode(msgspec.json.encode(task), type=WorkflowDetails) == task


def test_an_unknown_or_ambiguous_name_is_refused(services):
    first, second = services.workflows.create(greeting("a")), services.workflows.create(greeting("b", "Other"))
    with pytest.raises(UserError, match="Did you mean “Greet”"):
        services.workflows.get("Gret")
    services.workflows.rename("Other", "Greet")
    with pytest.raises(UserError, match=f"{first.identifier}, {second.identifier}"):
        services.workflows.get("Greet")


def test_a_name_is_found_however_its_accents_and_spaces_were_saved(services):
    task = services.workflows.create(document("Pru\u0308fe\xa0Konten"))
    assert services.workflows.get("prüfe konten") == task
    assert services.workflows.list("prüfe").total == 1


def test_saving_adds_a_version_only_when_something_changed(services):
    services.workflows.create(greeting("one"))
    assert services.workflows.save("Greet", greeting("one")).revision == 1
    assert services.workflows.save("Greet", greeting("two"), "Why").revision == 2
    assert [(v.number, v.note, v.current) for v in services.workflows.versions("Greet").rows] == [
        (2, "Why", True),
        (1, "Created", False),
    ]


def test_a_workflow_with_errors_is_not_saved_but_one_with_a_missing_plugin_is(services):
    services.workflows.create(greeting("one"))
    with pytest.raises(InvalidWorkflow, match="Did you mean “message”"):
        services.workflows.save("Greet", document("Greet", step("system.mesage")))
    assert services.workflows.get("Greet").revision == 1
    services.workflows.save("Greet", document("Greet", step("crm.add", a=1) | {"source": "plugin"}))
    assert "group: crm" in services.workflows.export("Greet")


def test_restoring_a_version_loses_none(services):
    services.workflows.create(greeting("one"))
    services.workflows.save("Greet", greeting("two"))
    (difference,) = services.workflows.diff("Greet", 1)
    assert (difference.name, difference.fields[0].before, difference.fields[0].after) == ("Say", "one", "two")
    restored = services.workflows.restore_version("Greet", 1)
    assert (restored.revision, text_of(restored.document), text_of(services.workflows.version("Greet", 2))) == (
        3,
        "one",
        "two",
    )
    with pytest.raises(UserError, match="from 1 to 3"):
        services.workflows.version("Greet", 9)


def test_a_draft_outlives_the_editor_is_never_run_and_can_be_discarded(services):
    services.workflows.create(greeting("saved"))
    services.workflows.save_draft("Greet", {"name": "", "pipeline": {"actions": [{"group": None}, 7]}})
    services.workflows.save_draft("Greet", greeting("draft"))
    with Services.open() as reopened:
        assert text_of(reopened.workflows.get("Greet").draft) == "draft"
    run = services.runs.start(RunRequest(task="Greet", trigger="schedule"))
    assert services.runs.wait(run.identifier).outputs == {"said": "saved"}
    assert services.workflows.list().rows[0].last_run.status == "success"
    services.workflows.discard_draft("Greet")
    assert services.workflows.get("Greet").draft is None


def test_a_draft_ends_when_it_is_saved_or_edited_back(services):
    task = services.workflows.create(greeting("saved"))
    services.workflows.save_draft("Greet", greeting("draft"))
    services.workflows.save_draft("Greet", task.document)
    assert not services.workflows.get("Greet").has_draft
    services.workflows.save_draft("Greet", greeting("draft"))
    assert not services.workflows.save("Greet", greeting("draft")).has_draft


def test_renaming_keeps_the_draft(services):
    services.workflows.create(greeting("saved"))
    services.workflows.save_draft("Greet", greeting("draft"))
    task = services.workflows.rename("Greet", "Wave")
    assert (task.document["name"], text_of(task.document)) == ("Wave", "saved")
    assert (task.draft["name"], text_of(task.draft)) == ("Wave", "draft")
    with pytest.raises(UserError, match="needs a name"):
        services.workflows.rename("Wave", " ")


def test_a_typed_in_secret_is_never_stored_in_clear_and_never_lost(services):
    task = services.workflows.create(with_secret("A"))
    services.workflows.save(
        "A", with_secret("A", step("cryptography.hmacText", text="a", key=SECRET, algorithm="sha256", encoding="hex"))
    )
    services.workflows.save_draft("A", with_secret("A", step("no.such", password=SECRET)))
    services.workflows.duplicate("A")
    assert files_holding(services.home.root, SECRET) == []
    assert services.workflows.version("A", 1) == task.document == with_secret("A")
    shown = [
        services.workflows.export("A"),
        services.workflows.inputs("A"),
        services.workflows.diff("A", 1),
        services.workflows.list(),
    ]
    assert SECRET not in repr(shown)


def test_the_run_form_asks_only_for_public_inputs(services):
    variables = [
        {"name": "a", "type": "number", "visibility": "public", "value": "5", "required": True},
        {"name": "b", "type": "string", "visibility": "public", "required": True, "valueFromGlobal": "b"},
        {"name": "password", "type": "string", "visibility": "public", "value": "x", "required": True},
        {"name": "out", "type": "number", "visibility": "public", "output": True},
        {"name": "own", "type": "number"},
    ]
    services.workflows.create(document("A", variables=variables))
    asked = [(v.name, v.value, v.required, v.secret) for v in services.workflows.inputs("A")]
    assert asked == [("a", 5, True, False), ("b", None, False, False), ("password", None, False, True)]


def test_yaml_goes_both_ways_and_its_problems_have_lines(services):
    text = services.workflows.to_yaml(greeting("{{ sad }}"))
    assert services.workflows.from_yaml(text) == greeting("{{ sad }}")
    (problem,) = services.workflows.validate_text(text)
    assert "{{ sad }}" in text.splitlines()[problem.line - 1]
    assert [problem.line for problem in services.workflows.validate_text("a: 1\na: 2")] == [2]
    assert [problem.place for problem in services.workflows.validate(greeting("{{ sad }}"))] == [problem.place]


def test_the_list_is_filtered_and_paged(services):
    services.projects.create(ProjectForm("Finance"))
    services.workflows.create(document("Überweisungen", tags=["Bank"]), "finance")
    services.workflows.create(document("b", description="Monthly bank report", helper=True))
    services.workflows.create(document("A", tags=["bank", " ", "Mail"]))
    assert names(services.workflows.list()) == ["A", "b", "Überweisungen"]
    assert (
        names(services.workflows.list("ÜBER bank"))
        == names(services.workflows.list(project="Finance"))
        == ["Überweisungen"]
    )
    assert (
        names(services.workflows.list(tag="BANK"))
        == names(services.workflows.list(helpers=False))
        == ["A", "Überweisungen"]
    )
    page = services.workflows.list(offset=1, limit=1)
    assert (names(page), page.total) == (["b"], 3)
    assert [(tag.label, tag.task_count) for tag in services.projects.tags()] == [("Bank", 2), ("Mail", 1)]
    services.workflows.set_tags("A", [])
    assert [tag.label for tag in services.projects.tags()] == ["Bank"]


def test_a_workflow_in_the_trash_cannot_be_run_and_can_come_back(services):
    old = services.workflows.create(greeting("old"))
    services.workflows.trash("Greet")
    assert (names(services.workflows.list()), names(services.workflows.list(trashed=True))) == ([], ["Greet"])
    with pytest.raises(UserError, match="in the Trash"):
        services.runs.create(RunRequest(task=old.identifier))
    services.workflows.create(greeting("new"))
    assert services.workflows.restore(old.identifier).name == "Greet (2)"


def test_only_the_trash_is_purged_and_runs_stay(services):
    services.workflows.create(greeting("a"))
    run = services.runs.create(RunRequest(task="Greet"))
    with pytest.raises(UserError, match="not in the Trash"):
        services.workflows.purge("Greet")
    services.workflows.trash("Greet")
    with pytest.raises(UserError, match="has not ended"):
        services.workflows.purge("Greet")
    services.runs.launch(run.identifier)
    services.runs.wait(run.identifier)
    services.workflows.empty_trash()
    assert services.workflows.list(trashed=True).total == 0
    assert services.runs.get(run.identifier).summary.workflow == "Greet"


def test_a_duplicate_is_its_own_workflow(services):
    services.workflows.create(greeting("one"))
    copy = services.workflows.duplicate("Greet")
    services.workflows.save(copy.identifier, greeting("two", copy.name))
    assert (copy.name, text_of(services.workflows.get("Greet").document)) == ("Greet (copy)", "one")


def test_the_working_folder_can_be_chosen(services, tmp_path):
    assert services.workflows.create(greeting("a")).folder == str(services.home.files)
    services.workflows.set_folder("Greet", str(tmp_path))
    assert services.workflows.get("Greet").folder == str(tmp_path)
    with pytest.raises(UserError, match="no folder"):
        services.workflows.set_folder("Greet", str(tmp_path / "gone"))
