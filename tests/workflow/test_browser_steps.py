"""What a workflow's browser steps show before it runs: which of them sign in, and which type a password."""

import pytest

from tests.runs.steps import each, put, step, steps
from tipeline.actions import BuiltIn
from tipeline.workflow.secrets import split_secrets


def browse(name, params="", more=""):
    return step(f"browser.{name}", f'browser: "{{= b =}}", {params}', more)


def type_(selector, text="blue-heron", more=""):
    return browse("typeInElement", f'selector: "{selector}", text: "{text}"', more)


def sign_in(*body):
    return step("browser.signIn", f"actions: {steps(*body)}")


CLICK = browse("clickElement", "selector: button", "label: Enter")


@pytest.fixture
def workflow(compiled):
    def make(*body, variables="[]"):
        actions = steps(step("browser.launch", more="destination: b"), *body)
        return compiled(f"{{name: w, pipeline: {{variables: {variables}, actions: {actions}}}}}")

    return make


@pytest.mark.parametrize(
    ("body", "advised"),
    [
        ([type_("label=Password"), CLICK], True),
        ([CLICK, each("[1]", type_("#amount"))], True),
        ([sign_in(type_("label=Password"), CLICK), CLICK, each("[1]", CLICK)], False),
        ([type_("label=Search"), CLICK], False),
        ([each("[1]", CLICK), CLICK], False),
    ],
)
def test_a_click_that_seems_to_sign_in_is_advised_to_say_so(workflow, body, advised):
    found = [
        (problem.severity, "“Enter” is not inside “Sign in" in problem.message) for problem in workflow(*body).problems
    ]
    assert found == [("warning", True)] * advised


@pytest.mark.parametrize("inner", [each("[1]", CLICK), browse("downloadFile", "selector: a, path: in")])
def test_items_and_downloads_cannot_be_part_of_signing_in(workflow, inner):
    (problem,) = workflow(sign_in(inner)).problems
    assert (problem.severity, "cannot be inside “Sign in" in problem.message) == ("error", True)


@pytest.mark.parametrize(
    "body",
    [
        *([type_(field)] for field in ("label=Password:", "label=Mot de passe", "#ctl00_txtPwd", "#f[type=password]")),
        [type_("#f2", more="label: Type the password")],
        [browse("focusElement", "selector: label=Kennwort"), browse("keyboardType", "text: blue-heron")],
        [sign_in(type_("#user", "clerk"), type_("label=Branch", "North"), type_("#f2"))],
        [put("word", "blue-heron"), type_("label=PIN", "{{ word }}")],
    ],
)
def test_a_typed_password_is_left_out_of_what_is_passed_on(workflow, body):
    clear, secrets = split_secrets(workflow(*body).source.document, BuiltIn())
    assert (secrets, "blue-heron" in str(clear)) == (["blue-heron"], False)


@pytest.mark.parametrize("field", ["label=Passenger", "#passport", "label=Shipping", "#f2"])
def test_other_typed_text_is_passed_on(workflow, field):
    assert split_secrets(workflow(type_(field)).source.document, BuiltIn())[1] == []


def test_the_variable_or_column_that_a_password_comes_from_is_hidden_from_the_start(workflow):
    body = [type_("label=Password", "{{ word }}"), each("[]", type_("label=PIN", "{{ x.Code }}"))]
    made = workflow(*body, variables="[{name: word, type: string, value: blue-heron}]")
    assert (made.variables["word"].secret, "Code" in made.details.redact) == (True, True)
    assert split_secrets(made.source.document, BuiltIn())[1] == ["blue-heron"]
