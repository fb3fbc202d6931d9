import pytest

from tests.support.hubs import edit, folder_of, install, params, run, update, workflow
from tests.support.runs import until
from tipeline.workflow.packages import zipped
from tipeline.workflow.problems import UserError


def mail(to="ann@example.org", subject="Sales", more=""):
    given = f"{{account: office, to: {to}, subject: {subject}, text: Hello}}"
    return workflow(f"- {{label: Mail, group: email, name: send, params: {given}}}\n{more}")


def sent(services):
    found = params(services.workflows.get("Report").document, "Mail")
    return found["to"], found["subject"]


@pytest.fixture
def installed(services, shelf):
    shelf.put(mail())
    install(services)


def test_my_recipient_and_their_subject_both_survive(services, shelf, installed):
    edit(services, "Mail", to="bob@example.org")
    shelf.put(mail(subject="Costs"), "1.0.1")
    update(services, how="merge")
    assert sent(services) == ("bob@example.org", "Costs")


def test_a_recipient_that_both_changed_is_a_conflict_and_nothing_is_overwritten(services, shelf, installed):
    edit(services, "Mail", to="bob@example.org")
    shelf.put(mail("cy@example.org", "Costs"), "1.0.1")
    assert services.hubs.check().updated == []
    (conflict,) = services.hubs.review("Report").conflicts
    assert (conflict.subject, conflict.mine, conflict.theirs) == ("Mail", "bob@example.org", "cy@example.org")
    with pytest.raises(UserError, match="both changed: Mail"):
        update(services, how="merge")
    assert sent(services) == ("bob@example.org", "Sales")
    update(services, how="merge", choices={conflict.key: "mine"})
    assert sent(services) == ("bob@example.org", "Costs")


def test_keeping_mine_skips_one_version_and_taking_theirs_can_be_taken_back(services, shelf, installed):
    edit(services, "Mail", to="bob@example.org")
    shelf.put(mail(subject="Costs"), "1.1.0")
    update(services, how="mine")
    assert services.hubs.check().waiting == []
    shelf.put(mail(subject="Stock"), "1.2.0")
    assert [row.update for row in services.hubs.check().waiting] == ["1.2.0"]
    update(services, how="theirs")
    assert sent(services) == ("ann@example.org", "Stock")
    services.hubs.roll_back("Report")
    assert sent(services) == ("bob@example.org", "Sales")


@pytest.mark.parametrize(
    ("version", "installs", "waits"), [("1.10.0", True, False), ("2.0.0", False, True), ("1.0.0-rc.1", False, False)]
)
def test_only_a_newer_minor_version_installs_on_its_own(services, shelf, installed, version, installs, waits):
    shelf.put(mail(subject="Costs"), version)
    checked = services.hubs.check()
    assert (bool(checked.updated), bool(checked.waiting)) == (installs, waits)
    assert sent(services)[1] == ("Costs" if installs else "Sales")


def test_an_older_version_is_refused_and_auto_update_can_be_turned_off(services, shelf, installed):
    shelf.put(mail(subject="Old"), "0.9.0")
    with pytest.raises(UserError, match="nothing newer"):
        update(services)
    services.hubs.set_auto_update("Report", False)
    shelf.put(mail(subject="New"), "1.0.1")
    assert [row.update for row in services.hubs.check().waiting] == ["1.0.1"]
    assert sent(services)[1] == "Sales"


def test_an_update_that_needs_more_access_waits_for_consent_to_exactly_that_content(services, shelf, installed):
    request = "- {group: http, name: request, params: {url: 'https://%s/x'}}"
    shelf.put(mail(more=request % "example.org"), "1.0.1")
    (held,) = services.hubs.check().waiting
    assert held.held == ["It asks for more access: to connect to example.org."]
    review = services.hubs.review("Report")
    shelf.put(mail(more=request % "example.net"), "1.0.1")
    with pytest.raises(UserError, match="changed in the hub since it was shown"):
        services.hubs.update("Report", review.digest)
    assert services.workflows.get("Report").step_count == 1
    update(services)
    assert "example.net" in [row.target for row in services.hubs.permissions("Report").accepted]
    services.hubs.roll_back("Report")
    assert "example.net" not in [row.target for row in services.hubs.permissions("Report").accepted]


def test_a_name_or_tags_of_my_own_neither_hold_an_update_nor_are_lost(services, shelf, installed):
    services.workflows.set_tags("Report", ["Mine"])
    services.workflows.rename("Report", "Mondays")
    shelf.put(mail(subject="Costs"), "1.1.0")
    assert len(services.hubs.check().updated) == 1
    assert services.workflows.get("Mondays").tags == ["Mine"]


def test_a_draft_holds_an_update_and_then_takes_it_in(services, shelf, installed):
    draft = services.workflows.get("Report").document
    params(draft, "Mail")["to"] = "bob@example.org"
    services.workflows.save_draft("Report", draft)
    shelf.put(mail(subject="Costs"), "1.1.0")
    assert services.hubs.check().updated == []
    update(services, how="merge")
    assert list(params(services.workflows.get("Report").draft, "Mail").values())[1:3] == ["bob@example.org", "Costs"]


def package(files, steps="- {group: file, name: read, params: {src: rates.csv}}"):
    return zipped({"report.yaml": workflow(steps, top="files: [rates.csv]").encode()} | files)


def test_a_companion_file_that_i_changed_is_never_overwritten(services, shelf):
    shelf.put(package({"rates.csv": b"1"}), file="r.zip")
    install(services)
    (folder_of(services) / "rates.csv").write_text("mine")
    shelf.put(package({"rates.csv": b"1", "notes.txt": b"n"}), "1.1.0", file="r.zip")
    assert len(services.hubs.check().updated) == 1
    shelf.put(package({"rates.csv": b"2"}), "1.2.0", file="r.zip")
    assert services.hubs.check().updated == []
    update(services, how="theirs")
    found = {path.name: path.read_text() for path in folder_of(services).iterdir()}
    assert found == {"rates.csv": "2", "rates (earlier 1).csv": "mine"}


@pytest.mark.parametrize(
    "broken",
    [package({"rates.csv": b"2"}, "- {group: file, name: nonsense}"), package({"rates.csv": b"2", "z/x": b""}), b"PK"],
    ids=["invalid", "unwritable", "damaged"],
)
def test_a_failed_update_leaves_the_installed_copy_working(services, shelf, broken):
    shelf.put(package({"rates.csv": b"1"}), file="r.zip")
    install(services)
    (folder_of(services) / "z").write_text("in the way")
    shelf.put(broken, "1.1.0", file="r.zip")
    (row,) = services.hubs.check().waiting
    assert (row.version, row.status) == ("1.0.0", "error")
    assert row.problem.startswith("The update to 1.1.0 failed.")
    assert ((folder_of(services) / "rates.csv").read_text(), run(services).status) == ("1", "success")


def test_a_sub_workflow_comes_and_goes_with_the_versions_that_call_it(services, shelf):
    shelf.put(workflow("- {group: system, name: message, params: {text: hi}}", name="Part"), identifier="part")
    shelf.put(workflow("- {group: subtask, name: exec, params: {identifier: part}}"))
    install(services)
    assert run(services).status == "success"
    shelf.put(workflow("[]"), "1.1.0")
    services.hubs.check()
    assert [row.name for row in services.workflows.list().rows] == ["Report"]
    services.workflows.empty_trash()
    services.hubs.roll_back("Report")
    assert ([row.name for row in services.workflows.list().rows], run(services).status) == (
        ["Part", "Report"],
        "success",
    )


def test_the_background_checks_on_its_own(services, shelf, installed, monkeypatch):
    monkeypatch.setattr("tipeline.features.background.service.MAINTENANCE_PAUSE_SECONDS", 0.01)
    shelf.put(mail(subject="Costs"), "1.0.1")
    services.background.start()
    until(lambda: sent(services)[1] == "Costs")


@pytest.mark.parametrize("is_changed_again", [False, True])
def test_going_back_brings_back_my_file_that_the_update_set_aside(services, shelf, is_changed_again):
    shelf.put(package({"rates.csv": b"1"}), file="r.zip")
    install(services)
    (rates := folder_of(services) / "rates.csv").write_text("mine")
    shelf.put(package({"rates.csv": b"2"}), "1.1.0", file="r.zip")
    services.hubs.check()
    update(services, how="theirs")
    if is_changed_again:
        rates.write_text("newer")
        with pytest.raises(UserError, match="has been changed since the update"):
            services.hubs.roll_back("Report")
        rates.unlink()
    services.hubs.roll_back("Report")
    assert {path.name: path.read_text() for path in rates.parent.iterdir()} == {"rates.csv": "mine"}
