import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tipeline.workflow.problems import InvalidWorkflow
from tipeline.workflow.serialization import pack
from tipeline.workflow.source_files import read_source
from tipeline.workflow.yaml_text import dump_yaml, parse_yaml

AWKWARD = [
    "no",
    "007",
    "1e3",
    "1.0",
    "~",
    "",
    " a",
    "a ",
    "a: b",
    "#",
    "<<",
    "=",
    "= x",
    "{{ a }}",
    "a\n",
    "a\n\n",
    "a \nb",
    "\n",
]
TEXTS = st.text(max_size=12) | st.sampled_from(AWKWARD) | st.text("a :#-\n\t'\"\x85", max_size=6)
NUMBERS = st.integers(-(10**17), 10**17) | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=8,
)
DOCUMENTS = st.dictionaries(TEXTS, VALUES, max_size=4)


def parsed(text):
    return parse_yaml(text, "w.yaml")[0]


def refusal(text):
    with pytest.raises(InvalidWorkflow) as refused:
        parsed(text)
    return str(refused.value)


@given(DOCUMENTS)
@example({"a": AWKWARD, "b": dict.fromkeys(AWKWARD, 1), "c": [1e16, 1e-7, 1.5e300, 5e-324, -0.0]})
def test_a_document_survives_yaml_and_json(document):
    assert pack(parsed(dump_yaml(document))) == pack(document)
    assert pack(parsed(json.dumps(document))) == pack(document)


def test_a_value_used_twice_is_written_twice():
    part = {"a": [1]}
    assert "&" not in dump_yaml({"x": part, "y": part})


def test_codes_words_and_dates_stay_text():
    document = parsed("a: [007, 0x1F, 3E5, no, on, 12:30, 2026-01-31, 1_000, +49, 12345678901234567890]")
    assert all(isinstance(value, str) for value in document["a"])
    assert parsed("a: [1, -2.5, true, FALSE, null, ~, !!str 1]")["a"] == [1, -2.5, True, False, None, None, "1"]


def test_every_place_has_its_line():
    _, lines = parse_yaml(
        "# note\nname: A\n\npipeline:\n  actions:\n    - group: x\n      params:\n        a: 1\n", "w"
    )
    assert (lines["name"], lines["pipeline/actions/0"], lines["pipeline/actions/0/params/a"]) == (2, 6, 8)


def test_aliases_and_merges_give_copies():
    document = parsed("a: &x {k: [1], m: 1}\nb: *x\nc: {<<: *x, m: 2}")
    assert document["c"] == {"k": [1], "m": 2}
    assert document["b"] == document["a"]
    assert document["b"]["k"] is not document["a"]["k"]


@pytest.mark.parametrize(
    "text",
    [
        '{\n\t"name": "A",\n\t"b": [1,\n\t\t2]\n}',
        '{"name":"A","b":[1,2]}',
        "---\nname: A\nb: [1, 2]\n...\n",
        "name: A\nb: [1, 2]\n---\n",
    ],
)
def test_the_usual_ways_to_write_a_document_read_alike(text):
    assert parsed(text) == {"name": "A", "b": [1, 2]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: A\nb: {{ x }}", "w.yaml:2: A value that starts with a template needs quotes"),
        ("name: A\nb: {= x =}", "w.yaml:2: A value that starts with a template needs quotes"),
        ("name: A\nb: {{ x }} and more", "needs quotes"),
        ("name: A\nb:\n\tc: 1", "Indent with spaces"),
        ('name: A\nb: "C:\\Users\\x"', "single quotes"),
        ("name: A\nb: Note: this", "in quotes"),
        ("```yaml\nname: A\n```", "Remove the lines with"),
        ('// mine\n{"name": "A"}', "A comment starts with #"),
        ("name:\xa0A\nb: 1", "no-break space"),
        ("name: A\nb:\n\xa0\xa0c: 1", "w.yaml:3: The line has a no-break space"),
        ("name: A\nname: B", "w.yaml:2: “name” is given twice"),
        ("name: A\nb: [1, 2\nc: 3", "not valid YAML"),
        ("name: A\nb: \x07", "w.yaml:2:"),
        ('name: "\\U99999999"', "not valid YAML"),
        ("%YAML 9.9\n---\nname: A", "not valid YAML"),
        ("%YAML 1.9\n---\nname: A", "not valid YAML"),
        ("a: !!python/object/apply:builtins.len [[]]", "YAML tag"),
        ("a: *nowhere", "no anchor"),
        ("a: &x [*x]", "no anchor"),
        ("a: 1\n---\nb: 2", "w.yaml:3: A file holds one workflow"),
        ("", "not a workflow"),
        ("# only a comment", "not a workflow"),
        ("- a\n- b", "not a workflow"),
    ],
)
def test_bad_yaml_is_refused_with_its_line_and_cause(text, message):
    assert message in refusal(text)


def test_limits_are_refused_by_name():
    bomb = "a0: &a0 [xxxxxxxxxx]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    assert "aliases expanded" in refusal(bomb)
    assert "50 levels" in refusal("a: " + "[" * 100_000)
    assert "50 levels" in refusal("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(300)))
    assert "5 MB" in refusal("a: " + "x" * 5_000_000)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, line_end):
    text = "name: Prüfung der Beträge\ndescription: |\n  Größe in €\n  für März\npipeline: {}\n"
    (tmp_path / "w.yaml").write_bytes(text.replace("\n", line_end).encode(encoding))
    source = read_source(tmp_path / "w.yaml")
    assert source.document == {"name": "Prüfung der Beträge", "description": "Größe in €\nfür März\n", "pipeline": {}}
    assert source.line_of("pipeline/actions/0") == 5


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "does not exist"), (b"PK\x03\x04\x00\xff\xfe\x00" * 40, "not Unicode"), (b"#" * 5_000_001, "5 MB")],
    ids=["missing", "binary", "large"],
)
def test_a_file_that_is_no_workflow_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "w.yaml").write_bytes(content)
    with pytest.raises(InvalidWorkflow, match=rf"w\.yaml.* .*{message}"):
        read_source(tmp_path / "w.yaml")
