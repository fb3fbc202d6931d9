import pytest

from tests.ui.builder.documents import each, read, say, step, workflow
from tipeline.features.runs.requests import Sample, Samples
from tipeline.ui.builder.model.findings import locate
from tipeline.ui.builder.model.names import all_names, one_of, rename
from tipeline.ui.builder.model.new_steps import new_step
from tipeline.ui.builder.model.outline import Outline
from tipeline.ui.builder.model.sample_document import sampling_document
from tipeline.ui.builder.model.sample_warnings import against_samples
from tipeline.ui.builder.model.scopes import names_before
from tipeline.ui.fields.scope import Name

ROWS = [{"Town": "Ayr", "No": 1, "Note": None}, {"Town": "Ayr", "No": 2, "Note": "late"}]
ORDERS = Sample("orders", "array", ROWS, 2)
SAMPLES = Samples([ORDERS], {"read": ORDERS})


def test_renaming_reaches_every_kind_of_use(actions):
    def document(name):
        inner = say("say", f"{{{{ {name}.x }}}}", when=f"{name}.x > 1", fallback=[say("f", f"{{{{ {name} }}}}")])
        return workflow(
            each("loop", inner, item=name),
            step("table.filter", "filter", keys={"destination": name}, rows=f"{{= {name} =}}", where=f"{name} > 1"),
            step("subtask.exec", "call", props={"old": f"{{= {name} =}}"}, outputs={name: "old"}),
            variables=[{"name": name, "type": "object"}],
            onError=[step("variable.set", "set", name=name, value="old")],
        )

    assert rename(document("old"), actions, "old", "new") == document("new")


def test_the_row_of_a_filter_is_not_the_variable_of_that_name(actions):
    document = workflow(step("table.filter", "filter", rows="{= row.lines =}", where="row.x > 1"))
    params = rename(document, actions, "row", "order")["pipeline"]["actions"][0]["params"]
    assert params == {"rows": "{= order.lines =}", "where": "row.x > 1"}


def test_renaming_any_variable_of_any_template_leaves_it_without_problems(services, actions):
    for template in services.gallery.list():
        task = services.gallery.install(template.key)
        document = task.document
        for name in all_names(Outline(document), actions):
            document = rename(document, actions, name, f"{name}X")
        assert document != task.document
        assert services.workflows.validate(document, task.identifier) == [], template.key


def test_a_step_is_offered_what_comes_before_it_and_a_loops_item_only_inside(actions):
    outline = Outline(workflow(read(), each("loop", say("in")), say("after"), read("later", into="more")))
    inside = names_before(outline, actions, SAMPLES, "in")
    assert [name.path for name in inside] == [("order",), ("orders",)]
    assert inside[0].sample == {"Town": "Ayr", "No": 1, "Note": "late"}
    assert [name.path for name in names_before(outline, actions, SAMPLES, "after")] == [("orders",)]


def test_a_new_loop_takes_the_newest_table_and_names_items_by_a_column_that_tells_them_apart(actions):
    made, _ = new_step(actions["flow.forEachLoop"], [Name(("limit",), 1), Name(("orders",), ROWS)], {"orders"})
    assert made["params"] == {"iterable": "{= orders =}", "currentItem": "order", "itemLabel": "{{ order.No }}"}
    assert made["onError"] == "nextItem"


def test_a_new_result_gets_a_free_name_and_a_copy_keeps_both_files(actions):
    assert new_step(actions["table.read"], [], {"rows", "rows2"})[0]["destination"] == "rows3"
    assert new_step(actions["file.copy"], [], set())[0]["params"] == {"ifExists": "keepBoth"}


def test_no_new_step_starts_with_a_problem_other_than_an_empty_field(services, actions):
    lone = [a for a in actions.values() if a.group not in ("flow", "subtask")]
    made = [new_step(action, [], set()) for action in lone]
    outline = Outline(workflow(*(step for step, _ in made), variables=[v for _, declared in made for v in declared]))
    findings = locate(outline, actions, services.workflows.validate(outline.document))
    assert findings
    assert [finding.message for finding in findings if not finding.message.startswith("Fill in")] == []


@pytest.mark.parametrize(
    ("plural", "one"), [("rows2", "row"), ("companies", "company"), ("addresses", "address"), ("data", "item")]
)
def test_an_item_is_named_after_its_list(plural, one):
    assert one_of(plural) == one


def test_a_column_that_the_table_lacks_is_a_warning_with_the_nearest_name(actions):
    keep = step("table.filter", "keep", rows="{= orders =}", where="row.Nte == 1")
    outline = Outline(workflow(read(), keep, each("loop", say("a", "{{ order.town }}"), say("b", "{{ order.No }}"))))
    assert [(f.step, f.field, f.headline, f.blocks) for f in against_samples(outline, actions, SAMPLES)] == [
        ("keep", "where", "Did you mean “Note”?", False),
        ("a", "text", "Did you mean “Town”?", False),
    ]


def test_an_unasked_preview_takes_only_steps_that_calculate_or_read_a_local_file(actions):
    everything = [step(key, key, keys={"destination": "x"}) for key in actions]
    for start in range(0, len(everything), 90):
        document = sampling_document(Outline(workflow(read(), *everything[start : start + 90])), actions, ())
        for taken in document["pipeline"]["actions"]:
            action = actions[f"{taken['group']}.{taken['name']}"]
            is_local = action.group in ("table", "file", "folder", "spreadsheet", "datetime", "math", "array")
            assert action.effect == "pure" or (action.effect == "reads" and is_local), action.key
            assert action.group not in ("flow", "subtask")
            assert action.key != "file.waitFor"


def test_an_unasked_preview_leaves_out_faulty_steps_and_is_not_made_for_nothing(actions):
    outline = Outline(workflow(read(), say("a")))
    assert sampling_document(outline, actions, {"read"}) is None
