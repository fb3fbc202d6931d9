"""Running a preview for real, through a server and on a worker."""

import pytest

from tests.runs.steps import append, inputs, read, steps
from tipeline.features.runs.requests import RunRequest
from tipeline.workflow.problems import UserError
from tipeline.workflow.yaml_text import parse_yaml


def document(office, text):
    path = office.flows.write(steps(append(f"{text} {{{{ to }}}}")), variables=inputs(to="string"))
    return parse_yaml(path.read_text("utf-8"), "test")[0]


def preview(office, visitor, task, **request):
    run = visitor.runs.start(RunRequest(task, inputs={"to": "Ann"}, preview=True, **request))
    return office.flows.wait(run.identifier).identifier


def test_an_admin_runs_a_previewed_draft_and_the_role_run_only_its_own_preview_of_what_is_saved(office):
    admin, clerk = office.visit(), office.visit("run")
    (office.services.home.files / "out.txt").touch()
    task = office.services.workflows.create(document(office, "saved")).identifier
    draft, own = preview(office, admin, task, document=document(office, "draft")), preview(office, clerk, task)
    for operation in (clerk.previews.run_for_real, clerk.previews.again):
        for others in (draft, preview(office, admin, task)):
            with pytest.raises(UserError, match="somebody else’s preview"):
                operation(others)
    with pytest.raises(UserError, match="Hiding inputs"):
        preview(office, clerk, task, hidden=["Ann"])

    office.flows.wait(admin.previews.run_for_real(draft).identifier)
    office.flows.wait(clerk.previews.run_for_real(own).identifier)
    assert (office.services.home.files / "out.txt").read_text() == "draft Annsaved Ann"

    withdrawn = preview(office, clerk, task)
    office.services.workflows.save(task, document(office, "mended"))
    with pytest.raises(UserError, match="changed since this preview"):
        clerk.previews.run_for_real(withdrawn)
    assert office.flows.wait(clerk.previews.again(withdrawn).identifier).summary.preview


def test_it_runs_on_the_worker_of_its_preview_which_looks_at_its_own_files(farm):
    farm.north.files.mkdir(parents=True, exist_ok=True)
    (source := farm.north.files / "in.txt").write_text("first")
    previewed = farm.run(steps(read(source.as_posix(), "x"), append("{{ x }}")), preview=True)
    source.write_text("second")
    asking = farm.finish(farm.services.previews.run_for_real(previewed.identifier).identifier)
    assert (asking.summary.worker, asking.summary.question.lines) == ("north", [f"{source} has changed."])
