import msgspec
import pytest

from tests.support.documents import SECRET, document, files_holding, step, with_secret
from tipeline.core import Core
from tipeline.core.projects import ProjectForm
from tipeline.core.requests import RunRequest
from tipeline.core.tasks import TaskDetails
from tipeline.workflow.problems import InvalidWorkflow, Refusal


def greeting(text, name="Greet"):
    said = {"name": "said", "type": "string", "output": True}
    return document(name, step("system.message", "Say", text=text) | {"destination": "said"}, variables=[said])


def text_of(saved):
    return saved["pipeline"]["actions"][0]["params"]["text"]


def names(page):
    return [row.name for row in page.rows]


def test_a_new_workflow_is_empty_and_has_a_name_of_its_own(core):
    assert [core.tasks.create().name for _ in range(3)] == ["New workflow", "New workflow (2)", "New workflow (3)"]
    assert core.tasks.get("new WORKFLOW").step_count == 0


def test_details_are_plain_data_and_steps_get_identifiers(core):
    task = core.tasks.create(greeting("hi"))
    assert len(task.document["pipeline"]["actions"][0]["identifier"]) == len(task.identifier) == 21
    assert msgspec.json.decode(msgspec.json.encode(task), type=TaskDetails) == task


def test_an_unknown_or_ambiguous_name_is_refused(core):
    first, second = core.tasks.create(greeting("a")), core.tasks.create(greeting("b", "Other"))
    with pytest.raises(Refusal, match="Did you mean “Greet”"):
        core.tasks.get("Gret")
    core.tasks.rename("Other", "Greet")
    with pytest.raises(Refusal, match=f"{first.identifier}, {second.identifier}"):
        core.tasks.get("Greet")


def test_a_name_is_found_however_its_accents_and_spaces_were_saved(core):
    task = core.tasks.create(document("Pru\u0308fe\xa0Konten"))
    assert core.tasks.get("prüfe konten") == task
    assert core.tasks.list("prüfe").total == 1


def test_saving_adds_a_version_only_when_something_changed(core):
    core.tasks.create(greeting("one"))
    assert core.tasks.save("Greet", greeting("one")).revision == 1
    assert core.tasks.save("Greet", greeting("two"), "Why").revision == 2
    assert [(v.number, v.note, v.current) for v in core.tasks.versions("Greet").rows] == [
        (2, "Why", True),
        (1, "Created", False),
    ]


def test_a_workflow_with_errors_is_not_saved_but_one_with_a_missing_plugin_is(core):
    core.tasks.create(greeting("one"))
    with pytest.raises(InvalidWorkflow, match="Did you mean “message”"):
        core.tasks.save("Greet", document("Greet", step("system.mesage")))
    assert core.tasks.get("Greet").revision == 1
    core.tasks.save("Greet", document("Greet", step("crm.add", a=1) | {"source": "plugin"}))
    assert "group: crm" in core.tasks.export("Greet")


def test_restoring_a_version_loses_none(core):
    core.tasks.create(greeting("one"))
    core.tasks.save("Greet", greeting("two"))
    (difference,) = core.tasks.diff("Greet", 1)
    assert (difference.name, difference.fields[0].before, difference.fields[0].after) == ("Say", "one", "two")
    restored = core.tasks.restore_version("Greet", 1)
    assert (restored.revision, text_of(restored.document), text_of(core.tasks.version("Greet", 2))) == (3, "one", "two")
    with pytest.raises(Refusal, match="from 1 to 3"):
        core.tasks.version("Greet", 9)


def test_a_draft_outlives_the_editor_is_never_run_and_can_be_discarded(core):
    core.tasks.create(greeting("saved"))
    core.tasks.save_draft("Greet", {"name": "", "pipeline": {"actions": [{"group": None}, 7]}})
    core.tasks.save_draft("Greet", greeting("draft"))
    with Core() as reopened:
        assert text_of(reopened.tasks.get("Greet").draft) == "draft"
    run = core.pipelines.start(RunRequest(task="Greet", trigger="schedule"))
    assert core.pipelines.wait(run.identifier).outputs == {"said": "saved"}
    assert core.tasks.list().rows[0].last_run.status == "success"
    core.tasks.discard_draft("Greet")
    assert core.tasks.get("Greet").draft is None


def test_a_draft_ends_when_it_is_saved_or_edited_back(core):
    task = core.tasks.create(greeting("saved"))
    core.tasks.save_draft("Greet", greeting("draft"))
    core.tasks.save_draft("Greet", task.document)
    assert not core.tasks.get("Greet").has_draft
    core.tasks.save_draft("Greet", greeting("draft"))
    assert not core.tasks.save("Greet", greeting("draft")).has_draft


def test_renaming_keeps_the_draft(core):
    core.tasks.create(greeting("saved"))
    core.tasks.save_draft("Greet", greeting("draft"))
    task = core.tasks.rename("Greet", "Wave")
    assert (task.document["name"], text_of(task.document)) == ("Wave", "saved")
    assert (task.draft["name"], text_of(task.draft)) == ("Wave", "draft")
    with pytest.raises(Refusal, match="needs a name"):
        core.tasks.rename("Wave", " ")


def test_a_typed_in_secret_is_never_stored_in_clear_and_never_lost(core):
    task = core.tasks.create(with_secret("A"))
    core.tasks.save(
        "A", with_secret("A", step("cryptography.hmacText", text="a", key=SECRET, algorithm="sha256", encoding="hex"))
    )
    core.tasks.save_draft("A", with_secret("A", step("no.such", password=SECRET)))
    core.tasks.duplicate("A")
    assert files_holding(core.home.root, SECRET) == []
    assert core.tasks.version("A", 1) == task.document == with_secret("A")
    shown = [core.tasks.export("A"), core.tasks.inputs("A"), core.tasks.diff("A", 1), core.tasks.list()]
    assert SECRET not in repr(shown)


def test_the_run_form_asks_only_for_public_inputs(core):
    variables = [
        {"name": "a", "type": "number", "visibility": "public", "value": "5", "required": True},
        {"name": "b", "type": "string", "visibility": "public", "required": True, "valueFromGlobal": "b"},
        {"name": "password", "type": "string", "visibility": "public", "value": "x", "required": True},
        {"name": "out", "type": "number", "visibility": "public", "output": True},
        {"name": "own", "type": "number"},
    ]
    core.tasks.create(document("A", variables=variables))
    asked = [(v.name, v.value, v.required, v.secret) for v in core.tasks.inputs("A")]
    assert asked == [("a", 5, True, False), ("b", None, False, False), ("password", None, False, True)]


def test_yaml_goes_both_ways_and_its_problems_have_lines(core):
    text = core.tasks.to_yaml(greeting("{{ sad }}"))
    assert core.tasks.from_yaml(text) == greeting("{{ sad }}")
    (problem,) = core.tasks.validate_text(text)
    assert "{{ sad }}" in text.splitlines()[problem.line - 1]
    assert [problem.line for problem in core.tasks.validate_text("a: 1\na: 2")] == [2]
    assert [problem.place for problem in core.tasks.validate(greeting("{{ sad }}"))] == [problem.place]


def test_the_list_is_filtered_and_paged(core):
    core.projects.create(ProjectForm("Finance"))
    core.tasks.create(document("Überweisungen", tags=["Bank"]), "finance")
    core.tasks.create(document("b", description="Monthly bank report", helper=True))
    core.tasks.create(document("A", tags=["bank", " ", "Mail"]))
    assert names(core.tasks.list()) == ["A", "b", "Überweisungen"]
    assert names(core.tasks.list("ÜBER bank")) == names(core.tasks.list(project="Finance")) == ["Überweisungen"]
    assert names(core.tasks.list(tag="BANK")) == names(core.tasks.list(helpers=False)) == ["A", "Überweisungen"]
    page = core.tasks.list(offset=1, limit=1)
    assert (names(page), page.total) == (["b"], 3)
    assert [(tag.label, tag.task_count) for tag in core.projects.tags()] == [("Bank", 2), ("Mail", 1)]
    core.tasks.set_tags("A", [])
    assert [tag.label for tag in core.projects.tags()] == ["Bank"]


def test_a_workflow_in_the_trash_cannot_be_run_and_can_come_back(core):
    old = core.tasks.create(greeting("old"))
    core.tasks.trash("Greet")
    assert (names(core.tasks.list()), names(core.tasks.list(trashed=True))) == ([], ["Greet"])
    with pytest.raises(Refusal, match="in the Trash"):
        core.pipelines.create(RunRequest(task=old.identifier))
    core.tasks.create(greeting("new"))
    assert core.tasks.restore(old.identifier).name == "Greet (2)"


def test_only_the_trash_is_purged_and_runs_stay(core):
    core.tasks.create(greeting("a"))
    run = core.pipelines.create(RunRequest(task="Greet"))
    with pytest.raises(Refusal, match="not in the Trash"):
        core.tasks.purge("Greet")
    core.tasks.trash("Greet")
    with pytest.raises(Refusal, match="has not ended"):
        core.tasks.purge("Greet")
    core.pipelines.launch(run.identifier)
    core.pipelines.wait(run.identifier)
    core.tasks.empty_trash()
    assert core.tasks.list(trashed=True).total == 0
    assert core.pipelines.get(run.identifier).summary.workflow == "Greet"


def test_a_duplicate_is_its_own_workflow(core):
    core.tasks.create(greeting("one"))
    copy = core.tasks.duplicate("Greet")
    core.tasks.save(copy.identifier, greeting("two", copy.name))
    assert (copy.name, text_of(core.tasks.get("Greet").document)) == ("Greet (copy)", "one")


def test_the_working_folder_can_be_chosen(core, tmp_path):
    assert core.tasks.create(greeting("a")).folder == str(core.home.files)
    core.tasks.set_folder("Greet", str(tmp_path))
    assert core.tasks.get("Greet").folder == str(tmp_path)
    with pytest.raises(Refusal, match="no folder"):
        core.tasks.set_folder("Greet", str(tmp_path / "gone"))
