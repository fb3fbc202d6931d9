"""The table reader's questions, combined with preview, resume, retry and remembered answers."""

import pytest

from tests.runs.steps import append, read, step, steps
from tipeline.features.runs.requests import ResumeRequest

# The file, an answer, and what the amounts then come to.
CASES = {
    "blocks": ("Code,Amount,,Code,Amount|A1,10,,B1,1|A2,20,,B2,2", "stack", 33),
    "signs in “Amount”": ("Ref,Amount,Dr/Cr|I1,200,DR|P1,150,CR", "credits", 50),
    "rows under the total": ("Id,Text,Amount|A1,a,45|A2,b,55|,Total,100||Back orders,,|A3,c,12|A4,d,8", "leave", 100),
    "charges": ("Item,Amount|a,60|b,40|Subtotal,100|Packing,5|VAT 20%,21|Total,126", "read", 105),
    "breakdowns": ("Id,Text,Amount|T1,Shop,100|,Food,60|,Home,40|T2,Rent,7", "parts", 107),
    "lines without figures": ("Id,Name,Amount|A1,Ann,10|,Bob,|A2,Cy,7", "join", 17),
    "empty first cells": ("Order,Item,Amount|A1,a,10|,b,15|A2,a,5|,c,6", "fill", 36),
    "letters": ("Name,Amount|Doðan,4|Ann,5", "turkish", 9),
    "empty file": ("", "accept", 0),
}
READ = step("table.read", "path: a.csv", "destination: rows")
NOTE_SUM = append("{{ rows | sum: 'Amount' }};")


@pytest.fixture(params=CASES)
def case(request, flows):
    text, choice, total = CASES[request.param]
    (flows.folder / "a.csv").write_text(text.replace("|", "\n") + "\n", "cp1252")
    return request.param, choice, total


def test_an_answer_holds_from_a_preview_through_a_failure_and_a_retry(flows, case):
    _, choice, total = case
    (flows.folder / "late.txt").write_text("")
    paused = flows.run(steps(append("first;"), READ, read("late.txt", "late"), NOTE_SUM), preview=True)
    previewed = flows.resume(paused, choice=choice)
    assert (paused.status, previewed.status, (flows.folder / "out.txt").exists()) == ("paused", "success", False)
    (flows.folder / "late.txt").unlink()
    failed = flows.again(answered_in=previewed.identifier)
    assert (failed.status, flows.resume(failed).status) == ("failed", "failed")
    (flows.folder / "late.txt").write_text("")
    assert (flows.retry(failed).status, flows.text("out.txt")) == ("success", f"first;{total};")


def test_a_remembered_answer_is_not_asked_for_again(flows, case):
    topic, choice, total = case
    paused = flows.run(steps(READ, NOTE_SUM))
    assert (paused.status, (flows.folder / "out.txt").exists()) == ("paused", False)
    flows.wait(flows.services.runs.resume_and_remember(paused.identifier, ResumeRequest(choice=choice)).identifier)
    assert topic in flows.text("flow.yaml")
    assert (flows.again().status, flows.text("out.txt")) == ("success", f"{total};{total};")
