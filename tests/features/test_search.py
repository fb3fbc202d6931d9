import msgspec
import pytest

from tests.support.documents import SECRET, document
from tipeline.features.runs.requests import RunRequest
from tipeline.features.workflows.actions import ActionInfo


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
def test_an_action_is_found_in_peoples_words(services, typed, first):
    assert services.actions.search(typed)[0].key == first


def test_declarations_are_plain_data(services):
    actions = services.actions.list()
    assert msgspec.json.decode(msgspec.json.encode(actions), type=list[ActionInfo]) == actions
    write = services.actions.get("table.write")
    parameters = {parameter.name: parameter for parameter in write.parameters}
    assert (write.topic, write.effect, services.actions.topics()[0]) == ("Spreadsheets", "files", "Spreadsheets")
    assert (parameters["path"].editor, parameters["path"].required) == ("outputFile", True)
    assert (parameters["mode"].default, parameters["mode"].choices) == ("replace", ["replace", "append"])


def test_every_way_to_compare_has_words(services):
    operators = {(kind.compare_as, op.name): op for kind in services.actions.comparisons() for op in kind.operators}
    assert (operators["number", "gt"].wording, operators["any", "empty"].unary) == ("is more than", True)


def test_one_search_finds_every_kind(services):
    services.workflows.create(document("Check the Größe"))
    services.workflows.trash(services.workflows.create(document("Check in the Trash")).identifier)
    services.variables.set("check_code", SECRET, secret=True)
    services.runs.create(RunRequest(task="Check the Größe"))
    services.apps.make(services.workflows.create(document("Stock")).identifier)
    assert [hit.kind for hit in services.search.find("stock")][:2] == ["workflow", "app"]
    hits = services.search.find("check", each=1)
    assert [hit.kind for hit in hits] == ["workflow", "run", "variable", "template", "action"]
    assert [hit.title for hit in services.search.find("GROSS")] == ["Check the Größe"]
    assert [hit.title for hit in services.search.find("")] == ["Stock", "Check the Größe"]
    assert services.search.find(SECRET) == []
