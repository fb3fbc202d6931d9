"""The limits of workflows, pages, pictures and the like hold in a process with 1 GB of memory."""

import json
import struct
import zipfile
import zlib

import pytest

from tests.support.limits import command_under_cap, refusal_under_cap

SAY = {"group": "system", "name": "message", "params": {"text": "a"}}


def workflow(*steps):
    return json.dumps({"name": "a", "pipeline": {"actions": steps}})


def nested(levels):
    step = SAY
    for _ in range(levels):
        params = {"iterable": [1], "currentItem": "a", "actions": [step]}
        step = {"group": "flow", "name": "forEachLoop", "params": params}
    return step


def aliases():
    lines = (f"a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 10)}]" for level in range(9))
    return "a0: &a0 text\n" + "\n".join(lines)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "#" * 5_000_001, "5 MB"),
        (aliases, "5 MB"),
        (lambda: "name: " + "[" * 1_000_000, "50 levels"),
        (lambda: workflow(nested(51)), "50 levels"),
        (lambda: workflow(SAY | {"retry": {"times": 101}}), "0 to 100"),
        (lambda: workflow({"group": "subtask", "name": "exec", "params": {"path": "a.yaml"}}), "20 levels"),
    ],
    ids=["size", "aliases", "brackets", "steps", "retries", "calls"],
)
def test_a_workflow_past_a_limit(tmp_path, make, message):
    (tmp_path / "a.yaml").write_text(make())
    code, said = command_under_cap("workflow", "run", tmp_path / "a.yaml")
    assert code != 0
    assert message in said.replace(str(tmp_path), "")


def test_a_zip_of_workflows_with_too_many_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number in range(5001):
            archive.writestr(f"{number}.yaml", "")
    code, said = command_under_cap("workflow", "install", tmp_path / "a.zip")
    assert (code != 0, "5,000 files" in said) == (True, True), said


@pytest.mark.parametrize(
    ("identifier", "make", "message"),
    [
        ("xml.parse", lambda: {"xml": "<a>" * 1_000_000}, "limit of 100 levels"),
        ("object.parse", lambda: {"text": "[" * 1_000_000}, "depth"),
        ("object.setProperty", lambda: {"object": {}, "property": "a." * 100_000 + "a", "value": 1}, "100"),
        ("html.countElements", lambda: {"html": "a" * 50_000_001, "selector": "p"}, "50,000,000 characters"),
        ("html.countElements", lambda: {"html": "<div>" * 1_000_000, "selector": "p"}, "10,000 levels"),
        ("html.tableToJson", lambda: {"html": "<table><tr>" + "<td>" * 1001, "selector": "table"}, "1,000 columns"),
        (
            "html.tableToJson",
            lambda: {"html": "<table>" + "<tr><td colspan=1000>" * 5001, "selector": "table"},
            "5,000,000 cells",
        ),
        ("string.search", lambda: {"string": "a", "pattern": "((a{1000}){1000}){1000}"}, "100,000"),
        ("chart.save", lambda: {"path": "a.png", "rows": [{"a": 1}] * 501, "x": "a", "y": ["a"]}, "500"),
        (
            "chart.save",
            lambda: {"path": "a.png", "rows": [{"a": 1}] * 200_001, "x": "a", "y": ["a"], "kind": "line"},
            "200,000",
        ),
    ],
    ids=["xml", "json", "path", "page", "deep page", "columns", "cells", "pattern", "bars", "points"],
)
def test_a_value_past_a_limit(tmp_path, identifier, make, message):
    assert message in refusal_under_cap(tmp_path, identifier, **make())


@pytest.mark.parametrize("side", [9000, 60_000])
def test_a_picture_past_80_megapixels(tmp_path, side):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = chunk(b"IHDR" + struct.pack(">2I5B", side, side, 8, 6, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(100))))
    assert "limit of 80 megapixels" in refusal_under_cap(tmp_path, "image.load", path="a.png")


def test_a_text_file_past_1_gb(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(1_000_000_001)
    assert "limit of 1 GB" in refusal_under_cap(tmp_path, "file.read", src="a.txt")
