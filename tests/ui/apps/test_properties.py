"""Each property of each component has its effect."""

from datetime import UTC, datetime

import pytest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit, QProgressBar

from tests.runs.steps import inputs, say, step, steps
from tests.support.apps import parsed
from tipeline.app_document.kinds import KINDS
from tipeline.features.runs.requests import RunRequest

ROWS = [{"Town": "Bath", "Zone": "West", "Net": 5, "Tax": 1}, {"Town": "York", "Zone": "West", "Net": 7, "Tax": 3}]
BASE = {
    "text": {"content": "**Bold**"},
    "kpi": {"value": 5},
    "table": {"data": ROWS},
    "chart": {"data": ROWS},
    "alert": {"message": "Note"},
    "progress": {"value": 50},
    "form": {"fields": [{"name": "a"}]},
    "select": {"options": ["a", "b"]},
}
OTHER = {
    "label": "Other", "content": "Other", "markdown": False, "value": 9, "format": "percent", "currency": "EUR",
    "colorRules": [{"value": 0, "color": "red"}], "data": ROWS[:1], "columns": ["Net"], "searchable": True,
    "exportable": True, "chartType": "line", "xKey": "Zone", "series": ["Tax"], "message": "Other", "max": 200,
    "runnable": "go", "submitLabel": "Other", "fields": [{"name": "b"}], "disabled": True, "inputType": "date",
    "default": "b", "options": ["a", "b", "c"], "accept": ".csv", "workflow": "other", "visible": False,
    "alert.variant": "error", "button.variant": "danger",
}  # fmt: skip


def component(name, kind, props, top=0):
    return {"id": name, "type": kind, "layout": {"y": top, "w": 6, "h": 24}, "props": props}


def show(use, *components, **top):
    user = use("{}", pages=[{"id": "main", "components": list(components)}], **top)
    user.settle()
    return user, user.window.sheets["main"].views


@pytest.mark.parametrize("kind", KINDS)
def test_every_declared_property_changes_what_is_shown(use, services, flows, sales, kind):
    waiting = services.workflows.install(str(flows.write(steps(step("approval.request", "title: Pay"))))).identifier
    if kind in ("runs", "approvals"):
        flows.wait(services.runs.start(RunRequest(waiting)).identifier)
    base = BASE.get(kind, {})
    changes = {prop.name: OTHER.get(f"{kind}.{prop.name}", OTHER.get(prop.name)) for prop in KINDS[kind].props}
    parts = [component(name, kind, base | {name: value}) for name, value in changes.items()]
    parts += [component("plain", kind, base), component("twin", kind, base)]
    page = {"id": "main", "runnables": {"go": {"workflow": "other"}}, "components": parts}
    user = use("{}", pages=[page], workflows={"other": {"identifier": sales}, "waiting": {"identifier": waiting}})
    user.settle()
    user.window.sheets["main"].setFocus()
    for _ in range(3):  # What has just been loaded is laid out one level at a time.
        user.settle()

    def look(name):
        view = user.window.sheets["main"].views[name]
        assert view.problem.text() == ""
        return view.isHidden(), view.grab().toImage(), [box.count() for box in view.findChildren(QComboBox)]

    assert look("plain") == look("twin")
    assert [name for name in changes if look(name) == look("plain")] == []


def test_formats_colours_and_the_progress_bar_show_the_right_values(use):
    at = datetime(2026, 3, 4, 10, 30).astimezone().astimezone(UTC).isoformat()
    formats = {
        "text": "text",
        "number": "number",
        "whole": "integer",
        "share": "percent",
        "day": "date",
        "at": "datetime",
    }
    columns = [{"key": key, "format": form} for key, form in formats.items()]
    columns += [{"key": "number", "format": "currency", "currency": sign} for sign in ("", "EUR", "JPY", "kr ")]
    row = {"text": "007", "number": 1234.25, "whole": 7.6, "share": 0.25, "day": "2026-03-04", "at": at}
    rules = [
        {"operator": "lt", "value": 0, "color": "blue"},
        {"compareAs": "number", "operator": "gt", "value": 0, "color": "Red"},
    ]
    user, views = show(
        use,
        component("table", "table", {"label": "T", "data": [row], "columns": columns}),
        component("figure", "kpi", {"value": 5, "currency": "GBP", "colorRules": rules}),
        component("bar", "progress", {"value": 50, "max": 200}),
    )
    assert user.rows("T") == [
        [
            "007",
            "1,234.25",
            "8",
            "25%",
            "04/03/2026",
            "04/03/2026 10:30",
            "1,234.25",
            "€1,234.25",
            "¥1,234",
            "kr 1,234.25",
        ]
    ]
    assert (views["figure"]._figure.text(), views["figure"]._figure.property("ink")) == ("£5.00", "bad")
    bar = views["bar"].findChild(QProgressBar)
    assert bar.value() / bar.maximum() == 0.25


def test_a_hidden_component_appears_when_its_binding_holds_and_keeps_its_value(use):
    user, views = show(
        use,
        component("more", "checkbox", {"label": "More"}),
        component("note", "input", {"label": "Note", "default": "kept", "visible": "{{ more.value }}"}),
        component("echo", "alert", {"message": "It is {{ note.value }}"}),
    )
    user.see("It is kept")
    assert views["note"].isHidden()
    user.find("More", QAbstractButton).click()
    assert views["note"].isVisible()


def test_a_choice_that_does_not_exist_is_named_on_the_component_and_an_unknown_name_among_the_problems(use):
    user, views = show(use, component("a", "kpi", {"value": 5, "format": "roman", "colour": "red"}))
    assert "“roman” is not a choice for “format”" in views["a"].problem.text()
    assert "“colour” has no effect here" in " ".join(
        problem.message for problem in user.window.details.checked.problems
    )


def test_a_form_shows_its_notes_needs_its_ticks_and_tells_choices_of_one_name_apart(use):
    options = [{"label": "Ann Lee", "value": 1}, {"label": "Ann Lee", "value": 2}]
    fields = [
        {
            "name": "who",
            "label": "Who",
            "type": "select",
            "options": options,
            "default": 1,
            "help": "As on the invoice",
        },
        {"name": "checked", "label": "Checked", "type": "checkbox", "required": True},
    ]
    form = component("form", "form", {"fields": fields})
    user, views = show(use, form | {"events": {"submit": [{"type": "toast", "message": "Id {{ form.values.who }}"}]}})
    assert "As on the invoice" in [label.text() for label in views["form"].findChildren(QLabel)]
    assert user.find("Who", QComboBox).currentText() == "Ann Lee (1)"
    user.click("Submit")
    user.see("Tick “Checked”.")
    user.find("Checked", QAbstractButton).click()
    user.click("Submit")
    user.see("Id 1")


def test_a_password_is_masked_and_is_in_no_file_of_the_home(use, services, flows):
    body = steps(say("{{ word }} {{ kept }} {{ all.key }} {{ all.user }}"))
    task = services.workflows.install(
        str(flows.write(body, variables=inputs(word="string", kept="string", all="object")))
    )
    page = parsed("""
        id: main
        runnables:
          go:
            workflow: w
            inputs: {word: "{{ word.value | upcase }}", kept: "{{ state.kept }}", all: "{{ form.values }}"}
        components:
          - {id: word, type: input, props: {label: Word, inputType: password, default: written-into-the-app}}
          - id: form
            type: form
            layout: {y: 10, h: 30}
            props: {fields: [{name: user, default: Annabel}, {name: key, label: Key, type: Password}]}
            events:
              submit:
                - {type: setState, key: kept, value: "{{ word.value }}"}
                - {type: run, runnable: go}
                - {type: toast, message: Signed in}
    """)
    user = use("{}", pages=[page], workflows={"w": {"identifier": task.identifier}})
    for name, typed in {"Word": "plum-orchard", "Key": "quince-meadow"}.items():
        assert user.find(name, QLineEdit).echoMode() == QLineEdit.EchoMode.Password
        user.type(name, typed)
    user.click("Submit")
    user.see("Signed in")

    stored = b"".join(path.read_bytes() for path in services.home.root.rglob("*") if path.is_file()).lower()
    assert b"annabel" in stored
    assert [word for word in (b"plum-orchard", b"quince-meadow", b"written-into-the-app") if word in stored] == []
