import pytest

from tests.support.documents import document
from tipeline.core.projects import ProjectForm
from tipeline.workflow.problems import Refusal


def test_a_project_counts_its_workflows_and_leaves_them_when_it_goes(core):
    project = core.projects.create(ProjectForm(" Payroll ", color="#2f6fed"))
    core.tasks.create(document("A"))
    core.tasks.set_project("A", project.identifier)
    changed = core.projects.update("payroll", ProjectForm("Pay", redact=["salary", " iban ", "salary", ""]))
    assert (changed.task_count, changed.redact, core.tasks.get("A").project_name) == (1, ["salary", "iban"], "Pay")
    core.projects.remove("Pay")
    assert (core.projects.list(), core.tasks.get("A").project) == ([], None)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (ProjectForm(" "), "needs a name"),
        (ProjectForm("PAY"), "already"),
        (ProjectForm("B", color="red;"), "not a colour"),
    ],
)
def test_a_faulty_project_is_refused(core, form, message):
    core.projects.create(ProjectForm("Pay"))
    with pytest.raises(Refusal, match=message):
        core.projects.create(form)
