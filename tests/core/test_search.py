import msgspec
import pytest

from tests.support.documents import SECRET, document
from tipeline.core.actions import ActionInfo
from tipeline.core.requests import RunRequest


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("read excel", "table.read"),
        ("VLOOKUP", "table.join"),
        ("if", "flow.ifConditional"),
        ("delete files", "file.remove"),
        ("for each", "flow.forEachLoop"),
        ("table.group", "table.group"),
    ],
)
def test_an_action_is_found_in_peoples_words(core, typed, first):
    assert core.actions.search(typed)[0].key == first


def test_declarations_are_plain_data(core):
    actions = core.actions.list()
    assert msgspec.json.decode(msgspec.json.encode(actions), type=list[ActionInfo]) == actions
    write = core.actions.get("table.write")
    parameters = {parameter.name: parameter for parameter in write.parameters}
    assert (write.topic, write.effect, core.actions.topics()[0]) == ("Spreadsheets", "files", "Spreadsheets")
    assert (parameters["path"].editor, parameters["path"].required) == ("outputFile", True)
    assert (parameters["mode"].default, parameters["mode"].choices) == ("replace", ["replace", "append"])


def test_every_way_to_compare_has_words(core):
    operators = {(kind.compare_as, op.name): op for kind in core.actions.comparisons() for op in kind.operators}
    assert (operators["number", "gt"].wording, operators["any", "empty"].unary) == ("is more than", True)


def test_one_search_finds_every_kind(core):
    core.tasks.create(document("Check the Größe"))
    core.tasks.trash(core.tasks.create(document("Check in the Trash")).identifier)
    core.variables.set("check_code", SECRET, secret=True)
    core.pipelines.create(RunRequest(task="Check the Größe"))
    core.apps.make(core.tasks.create(document("Stock")).identifier)
    assert [hit.kind for hit in core.search.find("stock")][:2] == ["workflow", "app"]
    hits = core.search.find("check", each=1)
    assert [hit.kind for hit in hits] == ["workflow", "run", "variable", "template", "action"]
    assert [hit.title for hit in core.search.find("GROSS")] == ["Check the Größe"]
    assert [hit.title for hit in core.search.find("")] == ["Stock", "Check the Größe"]
    assert core.search.find(SECRET) == []
