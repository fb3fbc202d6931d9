import json
from contextlib import closing
from pathlib import Path

from tests.support.history import add_run
from tipeline.features.insights.dictionary import dictionary
from tipeline.features.runs.schemas import FailureDetails

ROOT = Path(__file__).parents[2]


def test_the_database_and_the_dictionary_agree_in_both_directions(services):
    add_run(services, "Sales", steps=[("Read", 1, 1)])
    with closing(services.store.connect()) as connection:
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'view' OR name = 'failures'").fetchall()
        actual = {name: {row[1] for row in connection.execute(f"PRAGMA table_info({name})")} for (name,) in names}
        keys = {"failures": FailureDetails.__struct_fields__}
        for name in actual.keys() - keys.keys():
            if "details" in actual[name]:
                keys[name] = json.loads(connection.execute(f"SELECT details FROM {name}").fetchone()[0])
    for name, own in keys.items():
        actual[name] |= {f"details.{key}" for key in own}
    assert {name: set(view.columns) for name, view in dictionary().items()} == actual


def test_the_page_in_the_docs_is_the_one_that_is_shipped():
    assert (ROOT / "docs/reference/data-dictionary.md").read_bytes() == (
        ROOT / "resources/data-dictionary.md"
    ).read_bytes()
