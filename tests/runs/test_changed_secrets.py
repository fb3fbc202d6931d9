"""A later run has another secret, and takes over replies and values that hold the old one."""

import pytest

from tests.runs.steps import each, put, say, step, steps
from tests.runs.test_items import NEXT, scan

OLD, NEW = "Zq81xKvv77", "Yy55nWq3e2"
PIN = "[{name: pin, type: string, visibility: public, secret: true}]"
SCAN = step("file.read", 'src: "{{ x }}.scan"')


def files_with_the_old_secret(flows):
    files = (path for path in flows.folder.parent.rglob("*") if path.is_file())
    return [path.name for path in files if OLD.encode() in path.read_bytes()]


@pytest.fixture
def echo(inbox):
    reply = inbox.reply_to
    inbox.reply_to = lambda request: (*reply(request)[:2], f'{{"echo": "{request.body.decode()}"}}')
    return inbox


@pytest.mark.parametrize("way", ["retry", "new run"])
def test_a_reply_that_repeats_the_old_secret_stays_masked(flows, echo, way):
    body = [echo.post("{{ pin }}", "destination: reply"), say("{{ reply.data }}"), SCAN]
    first = flows.run(steps(each("[A]", *body, params="once: true", more=NEXT)), variables=PIN, inputs={"pin": OLD})
    scan(flows, "A")
    asking = flows.retry(first, inputs={"pin": NEW}) if way == "retry" else flows.again(inputs={"pin": NEW})
    result = flows.resume(asking, answer="skip")
    assert (result.status, echo.received, files_with_the_old_secret(flows)) == ("success", [OLD], [])


def test_a_done_item_does_not_show_the_secret_that_it_had(flows):
    scan(flows, "A")
    loop = each("[A, B]", put("copy", "{{ line }}"), SCAN, more=NEXT)
    first = flows.run(steps(put("line", "code {{ pin }}"), loop), variables=PIN, inputs={"pin": OLD})
    scan(flows, "B")
    assert (flows.retry(first, inputs={"pin": NEW}).status, files_with_the_old_secret(flows)) == ("success", [])
