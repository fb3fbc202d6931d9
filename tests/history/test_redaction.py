import base64
import copy
import html
import json
import random
from datetime import date
from urllib.parse import quote, quote_plus

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.runs.steps import step, steps
from tipeline.db.models.workflows import Project, WorkflowRecord
from tipeline.db.settings import write_setting
from tipeline.features.settings.redaction_rules import redaction_rules, redactor_for
from tipeline.redaction.redactor import PREVIEW_TEXT, Redactor
from tipeline.workflow.schema import TopLevel
from tipeline.workflow.secrets import holds_secret

PASSWORD = "pw-Z9!x/7 q"


def knowing(*secrets):
    redactor = Redactor()
    redactor.remember(list(secrets))
    return redactor


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("login?password=hunter2&user=ann", "login?password=****&user=ann"),
        ("token: abc123 was refused", "token: **** was refused"),
        ('{"apiKey": "a b c", "n": 1}', '{"apiKey": "****", "n": 1}'),
        ("Server=db;Pwd=s3cr3t;", "Server=db;Pwd=****;"),
        ("API key: sk-1", "API key: ****"),
        ("Authorization: Bearer eyJ.abc", "Authorization: Bearer ****"),
        ("sent bearer abcdef123", "sent bearer ****"),
        ("Basic dXNlcjpwYXNz", "Basic ****"),
        ("Cookie: a=1; b=2\nHost: x", "Cookie: ****\nHost: x"),
        ("postgres://ann:p4ss@db.example.com/x", "postgres://****@db.example.com/x"),
        ("a -----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY----- b", "a **** b"),
        ("4111111111111111", "[card]"),
        ("paid by 4111 1111 1111 1111 12/28.", "paid by [card] 12/28."),
        ("3782-822463-10005", "[card]"),
        ("to DE89 3704 0044 0532 0130 00 by Monday", "to [iban] by Monday"),
        ("DE89 3704 0044 0532 0130 00 by our", "[iban] by our"),  # With these words, the check digits fit too.
        ("MA64 0115 1900 0001 2050 0053 4921", "[iban]"),
        ("DE89 3704 0044 0532 0130 00".replace(" ", "\u00a0"), "[iban]"),
        ("4111 1111 1111 1111".replace(" ", "\u202f"), "[card]"),
        ("gb82west12345698765432", "[iban]"),
        ("1-1017-00230-70-8", "[thai-id]"),
        ("1101700230708", "[thai-id]"),
        ("Ann <ann.o'neil+x@mail.example.co.uk>.", "Ann <[email]>."),
        ("mailto:jörg@example.de", "mailto:[email]"),
        ("?to=ann%40example.com", "?to=[email]"),
        ("+66 81 234 5678, +14155550123", "[phone], [phone]"),
        ("(212) 555-0123 or 081-234-5678 or 030 1234567", "[phone] or [phone] or [phone]"),
    ],
)
def test_what_is_private_by_its_shape_is_hidden(text, shown):
    assert Redactor().text(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "2026-09-11 21:39:34.000000+07:00",
        "03/04/2026 01.02.2026 01-02-2026 2026-01-05 2026-01-06",
        "1128462.10, +1234567.89, -12,345,678.90, 1 234 567 890, 0.4111111111111111",
        "INV-0457 order 10260 id 12345678901234567890 00742 20270104T020000-qhzk",
        "4111111111111112 DE89370400440532013001 1101700230707",
        "192.168.100.200:8080 https://example.com:8443/a?b=c",
        "550e8400-e29b-41d4-a716-446655440000",
        "Basic information about the bypass: shipping=2, tokens: 15",
    ],
)
def test_dates_amounts_and_ids_stay_readable(text):
    assert Redactor().text(text) == text


def test_contacts_can_be_left_readable_but_cards_cannot():
    row = {"to": "a@example.com +14155550123", "phone": "5550123", "card": 4111111111111111}
    assert Redactor(contacts=False).preview(row) == row | {"card": "[card]"}
    assert Redactor().preview(row) == {"to": "[email] [phone]", "phone": "[phone]", "card": "[card]"}


@pytest.mark.parametrize("others", [0, 100])
@pytest.mark.parametrize(
    "encode",
    [
        str,
        str.upper,
        str.title,
        quote,
        quote_plus,
        lambda text: quote(text, safe="!"),
        lambda text: quote(quote(text, safe="")),
        lambda text: json.dumps(text)[1:-1],
        html.escape,
        lambda text: base64.b64encode(text.encode()).decode(),
    ],
)
@pytest.mark.parametrize("secret", [PASSWORD, 'Straße"<İ>\\1'])
def test_a_secret_is_recognised_in_any_spelling(secret, encode, others):
    redactor = knowing(secret, *(f"other-{number}" for number in range(others)))
    assert redactor.text(f"sent {encode(secret)} there") == "sent **** there"
    assert redactor.knows({"a": [encode(secret)]})
    assert not redactor.knows({"a": ["harmless", 5]})


@pytest.mark.parametrize("user", ["a", "an", "ann"])
def test_a_secret_is_recognised_inside_base64_of_something_longer(user):
    encoded = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
    assert len(knowing(PASSWORD).text(encoded).rstrip("=").removesuffix("****")) <= 5


def test_a_short_secret_hides_itself_but_not_every_word_that_holds_it():
    redactor = knowing("ab", 4821)
    assert redactor.text("“ab” is about 4821, not 148210") == "“****” is about ****, not 148210"
    assert redactor.preview([4821, 4821.0, 4822]) == ["****", "****", 4822]
    assert redactor.preview(4821) == "****"


def test_overlapping_secrets_leave_nothing_of_either():
    assert knowing("abcdef", "defghi").text("x abcdefghi y") == "x **** y"


def test_a_value_under_a_secret_or_listed_key_is_hidden_there_and_later():
    redactor = Redactor(["customer_name"])
    reply = {"data": [{"X-Auth-Token": "tok-55aa77", "Customer Name": "Somchai", "pin": None, "id": 7}]}
    before = copy.deepcopy(reply)
    redactor.notice(reply)
    hidden = {"data": [{"X-Auth-Token": "****", "Customer Name": "****", "pin": None, "id": 7}]}
    assert redactor.preview(reply) == redactor.whole(reply) == hidden
    assert redactor.text("tok-55aa77 of SOMCHAI") == "**** of ****"
    assert reply == before


def test_masking_only_secrets_leaves_recipients_listed_fields_and_dates():
    row = {"to": "ann@example.com", "salary": 5200, "on": date(2026, 1, 2), "note": f"is {PASSWORD}", "token": "t"}
    redactor = Redactor(["salary"])
    redactor.remember(PASSWORD)
    assert redactor.mask_secrets(row) == row | {"note": "is ****", "token": "****"}


def test_every_row_of_a_long_table_with_a_secret_column_is_noticed():
    redactor = Redactor()
    rows = [{"user": number, "password": f"word-{number}-x"} for number in range(500)]
    redactor.notice(rows)
    redactor.notice([*rows, {"password": "appended"}])
    assert redactor.text("word-250-x appended word-900-x") == "**** **** word-900-x"


def buried(rng, secret):
    """A long list or mapping with the secret somewhere in one entry."""
    size = rng.choice([51, 60, 501, 900])
    items = [rng.choice([None, "x", 0, {"name": f"u{n}"}, [n]]) for n in range(size)]
    items[rng.randrange(size)] = rng.choice([{"password": secret}, [{"login": {"apiKey": secret}}]])
    return items if rng.random() < 0.5 else {f"k{n}": item for n, item in enumerate(items)}


def test_a_secret_in_any_one_entry_of_a_long_value_is_noticed():
    rng, redactor = random.Random(1), Redactor()
    values = [buried(rng, f"word-{number}-x") for number in range(200)]
    for number, value in enumerate(values):
        redactor.notice({"reply": value})
        assert redactor.text(f"is word-{number}-x") == "is ****"


@pytest.mark.parametrize("position", [0, -1])
@pytest.mark.parametrize("copied", [False, True])
def test_a_list_that_a_loop_collects_is_read_once_and_each_new_item_is_noticed(position, copied):
    redactor, lists = Redactor(), [[{"name": "a"} for _ in range(60)] for _ in range(2)]
    for rows in lists:
        redactor.notice(rows)
    lists[0][30]["password"] = "never-read-again"
    for number in range(100):
        rows = lists[number % 2] = list(lists[number % 2]) if copied else lists[number % 2]
        rows.insert(position and len(rows), {"password": f"word-{number}-x"})
        redactor.notice(rows)
        assert redactor.text(f"word-{number}-x never-read-again") == "**** never-read-again"


@pytest.mark.parametrize(
    "address",
    [
        "https://hooks.slack.com/services/T024BE7LD/B01ABCDEF/{}",
        "http://127.0.0.1:8000/triggers/T024BE7LD/7001234/{}",
        "https://x.logic.azure.com:443/workflows/ab12/triggers/manual/paths/invoke?api-version=1&sp=%2Frun&sig={}",
        "https://acme.webhook.office.com/webhookb2/a@b/IncomingWebhook/{}/c",
        "https://discord.com/api/webhooks/1234567890123456789/{}?wait=true",
        "https://chat.googleapis.com/v1/spaces/AAA/messages?key={}",
        "https://hooks.zapier.com/hooks/catch/123456/{}/",
        "https://hook.eu1.make.com/{}",
        "https://chat.example.org/hooks/{}",
        "https://maker.ifttt.com/trigger/done/with/key/{}",
        "https://app.azurewebsites.net/api/report?code={}&amp;month=3",
        "https://b.s3.amazonaws.com/a.pdf?X-Amz-Expires=60&X-Amz-Signature={}",
        "https:\\/\\/hooks.slack.com\\/hooks\\/{}",
    ],
)
def test_the_secret_part_of_an_address_is_hidden_there_and_later(address):
    secret, redactor = "x9Qm4TzR7bLw2KpV8dNc3HsJ", Redactor(contacts=False)
    assert redactor.text(f"Post to {address.format(secret)} now") == f"Post to {address.format('****')} now"
    assert redactor.text(f"No route {secret}") == "No route ****"
    assert holds_secret(address.format(secret))


@pytest.mark.parametrize(
    "address",
    [
        "https://api.github.com/repos/acme/shop/hooks/1234567890123456789",
        "https://n8n.example.org/webhook/new-order-from-shop-2027",
        "https://example.org/docs/webhooks/GettingStartedWithHooks.html",
        "https://example.org/services/tax/report?code=DE&key=customer-number-of-the-year&design=blue-and-green",
        "https://example.org/orders/3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b",
    ],
)
def test_an_everyday_address_stays_readable(address):
    assert (Redactor().text(address), holds_secret(address)) == (address, False)


def test_the_programs_own_advice_stays_readable_and_the_data_in_it_does_not(flows):
    variables = "[{name: word, type: string, secret: true, value: address}]"
    send = step("email.send", "host: 127.0.0.1, from: me@example.org, to: 'bob@ example.org', subject: '{{ word }}'")
    failure = flows.run(steps(send), variables=variables).failures[0]
    said = f"{failure.message} {failure.details.root_cause} {failure.details.suggested_fix}"
    assert ("An address looks like anna@example.com" in said, "Correct the address." in said) == (True, True)
    advice = f"{failure.details.suggested_fix} Not bob@example.org or address."
    assert knowing("address").explanation(advice).endswith("several. Not [email] or ****.")


class Counted(dict):
    looks = 0

    def items(self):
        Counted.looks += 1
        return super().items()


def test_only_a_few_rows_of_a_long_harmless_table_are_looked_at():
    rows, looks = [Counted(id=number) for number in range(50_000)], Counted.looks
    Redactor().notice(rows)
    assert Redactor().preview(rows)[-2:] == [{"id": 19}, "... 49,980 more"]
    assert Counted.looks - looks < 100


def test_a_growing_list_is_previewed_once_and_again_when_there_is_more_to_hide():
    redactor, rows = Redactor(), [Counted(code=f"code-{number}", name="Ann") for number in range(21)]
    redactor.preview(rows)
    looks = Counted.looks
    assert (redactor.preview([*rows, {}])[-1], Counted.looks) == ("... 2 more", looks)
    redactor.remember("code-0")
    assert redactor.preview(rows)[0] == {"code": "****", "name": "Ann"}
    redactor.hide_fields(["name"])
    assert redactor.preview(rows)[0] == {"code": "****", "name": "****"}
    assert redactor.preview([{"other": 1}, *rows[1:]])[0] == {"other": 1}


@given(st.text("QWXZ!/ é", min_size=8, max_size=400).map(lambda text: f"Q{text}Z"), st.integers(-410, 5))
def test_a_cut_never_leaves_part_of_a_secret(secret, offset):
    shown = knowing(secret).preview("." * (PREVIEW_TEXT + offset) + secret + "." * 5000)
    assert set(shown) <= set(".*")


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.dates()
    | st.text(st.characters()).map(lambda t: t * 99),
    lambda inner: st.lists(inner).map(lambda items: items * 30) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)


@given(values)
def test_any_preview_is_small_and_fits_json(value):
    assert len(msgspec.json.encode(knowing(PASSWORD).preview(value))) < 25_000


def test_the_lists_of_home_project_and_workflow_add_up_and_the_nearest_decides_on_contacts(services):
    write_setting(services.store, "redact", ["a"])
    with services.store.writing():
        task = WorkflowRecord.create(
            name="T", source={}, project=Project.create(name="P", redact=["b"], redact_contacts=False)
        )
    row = {"a": 1, "b": 2, "c": 3, "d": "x@example.com"}
    assert redactor_for(redaction_rules(services.store, task), TopLevel("T", {}, redact=["c"])).preview(
        row
    ) == row | dict.fromkeys("abc", "****")
    assert (
        redactor_for(redaction_rules(services.store, task), TopLevel("T", {}, redact_contacts=True)).preview(row)["d"]
        == "[email]"
    )
    assert redactor_for(redaction_rules(services.store, None), TopLevel("T", {})).preview(row) == row | {
        "a": "****",
        "d": "[email]",
    }
