import pytest

from tests.support.documents import document
from tipeline.features.workflows.projects import ProjectForm
from tipeline.workflow.problems import UserError


def test_a_project_counts_its_workflows_and_leaves_them_when_it_goes(services):
    project = services.projects.create(ProjectForm(" Payroll ", color="#2f6fed"))
    services.workflows.create(document("A"))
    services.workflows.set_project("A", project.identifier)
    changed = services.projects.update("payroll", ProjectForm("Pay", redact=["salary", " iban ", "salary", ""]))
    assert (changed.task_count, changed.redact, services.workflows.get("A").project_name) == (
        1,
        ["salary", "iban"],
        "Pay",
    )
    services.projects.remove("Pay")
    assert (services.projects.list(), services.workflows.get("A").project) == ([], None)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (ProjectForm(" "), "needs a name"),
        (ProjectForm("PAY"), "already"),
        (ProjectForm("B", color="red;"), "not a colour"),
    ],
)
def test_a_faulty_project_is_refused(services, form, message):
    services.projects.create(ProjectForm("Pay"))
    with pytest.raises(UserError, match=message):
        services.projects.create(form)
