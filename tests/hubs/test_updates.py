import pytest

from tests.support.hubs import edit, folder_of, install, params, run, update, workflow
from tests.support.runs import until
from tipeline.hubs.packages import zipped
from tipeline.workflow.problems import Refusal


def mail(to="ann@example.org", subject="Sales", more=""):
    given = f"{{account: office, to: {to}, subject: {subject}, text: Hello}}"
    return workflow(f"- {{label: Mail, group: email, name: send, params: {given}}}\n{more}")


def sent(core):
    found = params(core.tasks.get("Report").document, "Mail")
    return found["to"], found["subject"]


@pytest.fixture
def installed(core, shelf):
    shelf.put(mail())
    install(core)


def test_my_recipient_and_their_subject_both_survive(core, shelf, installed):
    edit(core, "Mail", to="bob@example.org")
    shelf.put(mail(subject="Costs"), "1.0.1")
    update(core, how="merge")
    assert sent(core) == ("bob@example.org", "Costs")


def test_a_recipient_that_both_changed_is_a_conflict_and_nothing_is_overwritten(core, shelf, installed):
    edit(core, "Mail", to="bob@example.org")
    shelf.put(mail("cy@example.org", "Costs"), "1.0.1")
    assert core.hubs.check().updated == []
    (conflict,) = core.hubs.review("Report").conflicts
    assert (conflict.subject, conflict.mine, conflict.theirs) == ("Mail", "bob@example.org", "cy@example.org")
    with pytest.raises(Refusal, match="both changed: Mail"):
        update(core, how="merge")
    assert sent(core) == ("bob@example.org", "Sales")
    update(core, how="merge", choices={conflict.key: "mine"})
    assert sent(core) == ("bob@example.org", "Costs")


def test_keeping_mine_skips_one_version_and_taking_theirs_can_be_taken_back(core, shelf, installed):
    edit(core, "Mail", to="bob@example.org")
    shelf.put(mail(subject="Costs"), "1.1.0")
    update(core, how="mine")
    assert core.hubs.check().waiting == []
    shelf.put(mail(subject="Stock"), "1.2.0")
    assert [row.update for row in core.hubs.check().waiting] == ["1.2.0"]
    update(core, how="theirs")
    assert sent(core) == ("ann@example.org", "Stock")
    core.hubs.roll_back("Report")
    assert sent(core) == ("bob@example.org", "Sales")


@pytest.mark.parametrize(
    ("version", "installs", "waits"), [("1.10.0", True, False), ("2.0.0", False, True), ("1.0.0-rc.1", False, False)]
)
def test_only_a_newer_minor_version_installs_on_its_own(core, shelf, installed, version, installs, waits):
    shelf.put(mail(subject="Costs"), version)
    checked = core.hubs.check()
    assert (bool(checked.updated), bool(checked.waiting)) == (installs, waits)
    assert sent(core)[1] == ("Costs" if installs else "Sales")


def test_an_older_version_is_refused_and_auto_update_can_be_turned_off(core, shelf, installed):
    shelf.put(mail(subject="Old"), "0.9.0")
    with pytest.raises(Refusal, match="nothing newer"):
        update(core)
    core.hubs.set_auto_update("Report", False)
    shelf.put(mail(subject="New"), "1.0.1")
    assert [row.update for row in core.hubs.check().waiting] == ["1.0.1"]
    assert sent(core)[1] == "Sales"


def test_an_update_that_needs_more_access_waits_for_consent_to_exactly_that_content(core, shelf, installed):
    request = "- {group: http, name: request, params: {url: 'https://%s/x'}}"
    shelf.put(mail(more=request % "example.org"), "1.0.1")
    (held,) = core.hubs.check().waiting
    assert held.held == ["It asks for more access: to connect to example.org."]
    review = core.hubs.review("Report")
    shelf.put(mail(more=request % "example.net"), "1.0.1")
    with pytest.raises(Refusal, match="changed in the hub since it was shown"):
        core.hubs.update("Report", review.digest)
    assert core.tasks.get("Report").step_count == 1
    update(core)
    assert "example.net" in [row.target for row in core.hubs.permissions("Report").accepted]
    core.hubs.roll_back("Report")
    assert "example.net" not in [row.target for row in core.hubs.permissions("Report").accepted]


def test_a_name_or_tags_of_my_own_neither_hold_an_update_nor_are_lost(core, shelf, installed):
    core.tasks.set_tags("Report", ["Mine"])
    core.tasks.rename("Report", "Mondays")
    shelf.put(mail(subject="Costs"), "1.1.0")
    assert len(core.hubs.check().updated) == 1
    assert core.tasks.get("Mondays").tags == ["Mine"]


def test_a_draft_holds_an_update_and_then_takes_it_in(core, shelf, installed):
    draft = core.tasks.get("Report").document
    params(draft, "Mail")["to"] = "bob@example.org"
    core.tasks.save_draft("Report", draft)
    shelf.put(mail(subject="Costs"), "1.1.0")
    assert core.hubs.check().updated == []
    update(core, how="merge")
    assert list(params(core.tasks.get("Report").draft, "Mail").values())[1:3] == ["bob@example.org", "Costs"]


def package(files, steps="- {group: file, name: read, params: {src: rates.csv}}"):
    return zipped({"report.yaml": workflow(steps, top="files: [rates.csv]").encode()} | files)


def test_a_companion_file_that_i_changed_is_never_overwritten(core, shelf):
    shelf.put(package({"rates.csv": b"1"}), file="r.zip")
    install(core)
    (folder_of(core) / "rates.csv").write_text("mine")
    shelf.put(package({"rates.csv": b"1", "notes.txt": b"n"}), "1.1.0", file="r.zip")
    assert len(core.hubs.check().updated) == 1
    shelf.put(package({"rates.csv": b"2"}), "1.2.0", file="r.zip")
    assert core.hubs.check().updated == []
    update(core, how="theirs")
    found = {path.name: path.read_text() for path in folder_of(core).iterdir()}
    assert found == {"rates.csv": "2", "rates (earlier 1).csv": "mine"}


@pytest.mark.parametrize(
    "broken",
    [package({"rates.csv": b"2"}, "- {group: file, name: nonsense}"), package({"rates.csv": b"2", "z/x": b""}), b"PK"],
    ids=["invalid", "unwritable", "damaged"],
)
def test_a_failed_update_leaves_the_installed_copy_working(core, shelf, broken):
    shelf.put(package({"rates.csv": b"1"}), file="r.zip")
    install(core)
    (folder_of(core) / "z").write_text("in the way")
    shelf.put(broken, "1.1.0", file="r.zip")
    (row,) = core.hubs.check().waiting
    assert (row.version, row.status) == ("1.0.0", "error")
    assert row.problem.startswith("The update to 1.1.0 failed.")
    assert ((folder_of(core) / "rates.csv").read_text(), run(core).status) == ("1", "success")


def test_a_sub_workflow_comes_and_goes_with_the_versions_that_call_it(core, shelf):
    shelf.put(workflow("- {group: system, name: message, params: {text: hi}}", name="Part"), identifier="part")
    shelf.put(workflow("- {group: subtask, name: exec, params: {identifier: part}}"))
    install(core)
    assert run(core).status == "success"
    shelf.put(workflow("[]"), "1.1.0")
    core.hubs.check()
    assert [row.name for row in core.tasks.list().rows] == ["Report"]
    core.tasks.empty_trash()
    core.hubs.roll_back("Report")
    assert ([row.name for row in core.tasks.list().rows], run(core).status) == (["Part", "Report"], "success")


def test_the_background_checks_on_its_own(core, shelf, installed, monkeypatch):
    monkeypatch.setattr("tipeline.core.background.CHORE_PAUSE_SECONDS", 0.01)
    shelf.put(mail(subject="Costs"), "1.0.1")
    core.background.start()
    until(lambda: sent(core)[1] == "Costs")
