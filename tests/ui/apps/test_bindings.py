"""Whatever a binding reads, its component follows it."""

import pytest

from tests.support.apps import parsed

FORMS = {
    "{{ runnables.go.outputs.total | default: 0 }}": "260",
    "{= runnables.go.outputs.total | default: 0 =}": "260",
    "{{ state.none | default: runnables.go.outputs.total }}": "260",
    "{{ 1 | plus: (runnables.go.outputs.total | default: 0) }}": "261",
    "{% if runnables.go.outputs.total %}owed{% else %}nothing{% endif %}": "owed",
    "{% if state.none %}a{% elsif runnables.go.outputs %}b{% else %}c{% endif %}": "b",
    "{% unless runnables.go.outputs %}waiting{% else %}there{% endunless %}": "there",
    "{% case runnables.go.outputs.total %}{% when 260 %}right{% endcase %}": "right",
    "{% case 260 %}{% when runnables.go.outputs.total %}right{% endcase %}": "right",
    "{% for row in runnables.go.outputs.rows %}{{ row.Region }}{% endfor %}": "NorthSouth",
    "{% for n in (259..runnables.go.outputs.total) %}{{ n }}{% endfor %}": "259260",
    "{% assign runnables = runnables.go.outputs %}{{ runnables.total | default: 0 }}": "260",
    "{% capture t %}{{ runnables.go.outputs.total | default: 0 }}{% endcapture %}{{ t }}": "260",
    "{% liquid\necho runnables.go.outputs.total | default: 0\n%}": "260",
    "{{ runnables[state.which].outputs.total | default: 0 }}": "260",
    "{{ state.words[runnables.go.outputs.rows.size] | default: '-' }}": "two",
}


def test_every_form_of_template_follows_a_run(use):
    figures = [{"id": f"f{n}", "type": "kpi", "props": {"value": form}} for n, form in enumerate(FORMS)]
    go = {
        "id": "b",
        "type": "button",
        "props": {"label": "Go"},
        "events": {"click": [{"type": "run", "runnable": "go"}]},
    }
    page = {"id": "main", "runnables": {"go": {"workflow": "sales"}}, "components": [go, *figures]}
    user = use("{}", pages=[page], state={"none": None, "which": "go", "words": ["none", "one", "two"]})
    user.click("Go")
    user.see("NorthSouth")
    views = user.window.sheets["main"].views
    assert {form: views[f"f{n}"]._figure.text() for n, form in enumerate(FORMS)} == FORMS


def test_a_look_up_follows_an_input_with_a_default_and_another_look_up(use):
    user = use("""
        runnables:
          first: {workflow: sales, trigger: load, persist: false, inputs: {factor: "{{ n.value | default: 1 }}"}}
          second:
            {workflow: sales, trigger: load, persist: false, inputs: {factor: "{{ runnables.first.outputs.total }}"}}
        components:
          - {id: n, type: input, props: {label: N, inputType: number}}
          - {id: total, type: kpi, props: {value: "{{ runnables.second.outputs.total }}"}}
    """)
    user.see("16,900")
    user.type("N", 2)
    user.see("33,800")


@pytest.mark.parametrize("name", ["result.total", "result.outputs.total"])
def test_state_that_a_page_sets_after_it_was_left_reaches_the_open_page(use, name):
    first = parsed("""
        id: main
        runnables:
          go: {workflow: sales, onSuccess: [{type: navigate, page: two}, {type: setState, key: t, value: "{{ N }}"}]}
        components: [{id: b, type: button, props: {label: Go}, events: {click: [{type: run, runnable: go}]}}]
    """.replace(" N ", f" {name} "))  # fmt: skip
    second = parsed(
        """{id: two, components: [{id: t, type: alert, props: {message: "Total {{ state.t | default: 0 }}"}}]}"""
    )
    user = use("{}", pages=[first, second])
    user.click("Go")
    user.see("Total 260")
