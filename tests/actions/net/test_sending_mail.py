import email.policy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.servers.daemons import HOST, free_port
from tests.support.servers.mail import PASSWORD, Smtp, letter, parse
from tests.support.servers.relay import Relay
from tipeline.connectors.mail import smtp as sending
from tipeline.connectors.mail.account import MailServer
from tipeline.connectors.mail.addresses import Address, one_line, to_addresses
from tipeline.connectors.mail.outgoing import Attachment, OutgoingMessage
from tipeline.sdk import DataError, StepError


@pytest.fixture
def send(act, smtp):
    usual = {"host": HOST, "port": smtp.port, "from": "office@example.com", "to": "anna@example.com", "subject": "Hi"}
    return lambda **params: act("email.send", **usual | params)


def test_a_mail_arrives_with_text_html_and_attachments_under_their_names(send, smtp, tmp_path):
    (tmp_path / "報告_März.xlsx").write_bytes(bytes(range(256)))
    inline = {"filename": "note.txt", "content": "aGk=", "encoding": "base64"}
    text = "Grüße\n.\n.hidden\nEnd"
    assert send(subject="Prüfung 報告", text=text, html="<b>Grüße</b>", attachments=["報告_März.xlsx", "", [inline]])
    (mail,) = smtp.mails
    assert mail.raw.isascii()
    assert mail.encrypted
    assert mail.message["Subject"] == "Prüfung 報告"
    assert mail.message.get_body(["plain"]).get_content().splitlines() == text.splitlines()
    assert mail.message.get_body(["html"]).get_content().strip() == "<b>Grüße</b>"
    files = {part.get_filename(): part.get_payload(decode=True) for part in mail.message.iter_attachments()}
    assert files == {"報告_März.xlsx": bytes(range(256)), "note.txt": b"hi"}


def test_a_line_with_only_a_dot_does_not_end_the_mail(send, smtp):
    send(text="one\n.\n.two\nthree")
    assert smtp.mails[0].message.get_content().splitlines() == ["one", ".", ".two", "three"]


def test_a_picture_with_a_cid_goes_with_the_html(send, smtp):
    files = [{"filename": "a.csv", "content": "1"}, {"filename": "logo.png", "content": "x", "cid": "logo"}]
    send(text="t", html='<img src="cid:logo">', attachments=files)
    kinds = [part.get_content_type() for part in smtp.mails[0].message.walk()]
    assert kinds == [
        "multipart/mixed",
        "multipart/alternative",
        "text/plain",
        "multipart/related",
        "text/html",
        "image/png",
        "text/csv",
    ]


def test_hidden_recipients_get_the_mail_once_and_are_not_named_in_it(send, smtp):
    send(to="Meier, Anna <anna@example.com>; bo@example.com", cc=["Anna@example.com"], bcc="chief@example.com")
    (mail,) = smtp.mails
    assert [address.lower() for address in mail.recipients] == [
        "anna@example.com",
        "bo@example.com",
        "chief@example.com",
    ]
    assert mail.message["To"].addresses[0].display_name == "Meier, Anna"
    assert b"chief" not in mail.raw


@pytest.mark.parametrize("subject", ["Hi\r\nBcc: x@example.com", "Hi\u2028Bcc: x", "=?utf-8?q?Hi=0D=0ABcc:_x?="])
def test_a_line_break_in_a_subject_adds_no_header(send, smtp, subject):
    send(subject=subject)
    (mail,) = smtp.mails
    assert (mail.message["Bcc"], mail.recipients) == (None, ["anna@example.com"])
    assert mail.message["Subject"] == " ".join(subject.splitlines())


_TEXTS = st.lists(st.text(max_size=8) | st.sampled_from(["\r\n", "X: y", "=?utf-8?q?=0A?=", '"', "ü" * 60])).map(
    "".join
)


@given(_TEXTS)
def test_no_text_changes_which_headers_a_mail_has(text):
    def headers(text):
        who = Address(one_line(text), "a@example.com")
        made = OutgoingMessage(
            who, [who], text + ".", "body", attachments=[Attachment(text, b"1")], answers=f"<{text}>"
        )
        return [part.keys() for part in email.message_from_bytes(made.as_sent).walk()]

    assert headers(text) == headers("plain")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" a@x.de ;b@x.de,\n c@x.de; ", [("", "a@x.de"), ("", "b@x.de"), ("", "c@x.de")]),
        ('"Meier; A., <Dr>" <a@x.de>, Bo <b@x.de>', [("Meier; A., <Dr>", "a@x.de"), ("Bo", "b@x.de")]),
        ("a@x.de b@x.de", [("", "a@x.de"), ("", "b@x.de")]),
        ("mailto:o'neil+tag@x.de\xa0", [("", "o'neil+tag@x.de")]),
        ("a@straße.de", [("", "a@xn--strae-oqa.de")]),
        ([{"name": "Bo", "address": "b@x.de"}, None], [("Bo", "b@x.de")]),
    ],
)
def test_addresses_are_read_as_people_type_them(typed, meant):
    assert to_addresses(typed) == meant


@pytest.mark.parametrize(
    "typed", ["anna", "anna, b@x.de", "a@x", "a b@x.de", "a@x.de\nBcc: b@x.de", "a@x,de", "a..b@x.de"]
)
def test_what_is_no_address_is_refused_and_never_dropped(typed):
    with pytest.raises(DataError, match="is not a mail address"):
        to_addresses(typed)


def test_a_refused_address_means_that_nobody_gets_the_mail(send, smtp):
    smtp.refuses["gone@example.com"] = "550 5.1.1 No such user"
    with pytest.raises(DataError, match=r"gone@example.com: 550 5.1.1 No such user. Nothing was sent") as caught:
        send(to="anna@example.com, gone@example.com")
    assert (smtp.mails, caught.value.maybe_sent) == ([], False)


def test_a_busy_server_is_a_technical_failure_that_sent_nothing(send, smtp):
    smtp.refuses["DATA"] = "451 Try later"
    with pytest.raises(StepError, match="451 Try later") as caught:
        send()
    assert (type(caught.value), caught.value.maybe_sent) == (StepError, False)


def test_a_server_that_is_down_sent_nothing(send):
    with pytest.raises(StepError, match="could not be reached: Connection refused") as caught:
        send(port=free_port())
    assert not caught.value.maybe_sent


@pytest.mark.parametrize(("cut", "mark", "arrived"), [("cut_at", b"DATA", 0), ("cut_after", b"\r\n.\r\n", 1)])
def test_only_a_connection_lost_after_the_last_byte_leaves_doubt(send, sign_ins, cut, mark, arrived):
    server = Smtp(sign_ins)
    with server.listening() as port, Relay(port) as line:
        setattr(line, cut, mark)
        with pytest.raises(StepError) as caught:
            send(port=line.port)
    assert (len(server.mails), caught.value.maybe_sent) == (arrived, bool(arrived))


def test_a_connection_lost_at_the_goodbye_is_no_failure(send, sign_ins):
    server = Smtp(sign_ins)
    with server.listening() as port, Relay(port) as line:
        line.cut_at = b"quit"
        assert send(port=line.port)
        assert line.cuts == 1


@pytest.mark.parametrize("without", ["PLAIN", "LOGIN"])
def test_a_password_with_accents_logs_in_over_tls(send, sign_ins, trusted, without):
    server = Smtp(sign_ins)
    with server.listening(ssl_context=trusted.tls, auth_exclude_mechanism=[without]) as port:
        send(port=port, secure=True, user="clerk", **{"pass": PASSWORD})
        with pytest.raises(StepError, match="refused the login: 535"):
            send(port=port, secure=True, user="clerk", **{"pass": "wrong"})
    assert [(mail.user, mail.encrypted) for mail in server.mails] == [("clerk", True)]


def test_an_unknown_certificate_stops_the_mail(send, smtp, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(StepError, match="unable to get local issuer certificate"):
        send()
    assert not smtp.mails


def test_a_password_does_not_leave_this_computer_unencrypted_unless_that_was_chosen():
    with pytest.raises(StepError, match="offers no encryption"):
        MailServer("mail.example.com", 587).wants_starttls(offered=False, logs_in=True)
    with pytest.raises(StepError, match="offers no encryption"):
        MailServer(HOST, 587, "starttls").wants_starttls(offered=False, logs_in=False)
    assert not MailServer("mail.example.com", 25).wants_starttls(offered=False, logs_in=False)
    assert not MailServer("mail.example.com", 25, "none").wants_starttls(offered=False, logs_in=True)


def test_a_missing_or_huge_attachment_stops_the_mail(send, smtp, tmp_path):
    with pytest.raises(StepError, match=r"gone.pdf does not exist"):
        send(attachments="gone.pdf")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(100_000_001)
    with pytest.raises(DataError, match="limit of 100 MB"):
        send(attachments="huge")
    with pytest.raises(DataError, match="cannot be given as hex"):
        send(attachments={"content": "00ff", "encoding": "hex"})
    assert not smtp.mails


def test_an_account_logs_in_and_keeps_a_copy_in_the_folder_that_is_for_sent_mail(act, mail_account, smtp, mailbox):
    act("email.send", account="office", to="anna@example.com", bcc="chief@example.com", subject="Offer")
    (mail,), (copy,) = smtp.mails, mailbox.mails("Gesendete Elemente", "SEEN")
    assert (mail.user, mail.message["From"]) == (mailbox.address, f"Büro Nord <{mailbox.address}>")
    assert (copy["Message-ID"], copy["Bcc"]) == (mail.message["Message-ID"], "chief@example.com")
    assert PASSWORD in act.hidden[0]


def test_a_copy_that_cannot_be_kept_is_only_a_warning(act, services, mail_account, smtp):
    mail_account.imap = MailServer(HOST, free_port())
    services.accounts.save(mail_account)
    assert act("email.send", account="office", to="anna@example.com", subject="Offer")
    assert len(smtp.mails) == 1
    assert act.warnings[0].startswith("The mail was sent, but no copy")


def test_a_draft_reply_is_saved_and_not_sent(act, mail_account, smtp, mailbox):
    mailbox.receive(question := letter("Price?"))
    (mail,) = act("email.search", account="office")
    act("email.send", account="office", to=mail["replyTo"], subject="Re: Price?", inReplyTo=mail, draft=True)
    (draft,) = mailbox.mails("Drafts", "DRAFT")
    assert (draft["To"], draft["In-Reply-To"], smtp.mails) == ("anna@example.com", question["Message-ID"], [])


def test_a_misspelt_account_names_the_right_one(act, mail_account):
    with pytest.raises(StepError, match="Did you mean “office”"):
        act("email.send", account="ofice", to="anna@example.com", subject="Offer")


_MAIL_EACH = """
- {group: variable, name: set, params: {name: note, value: <b>}}
- group: flow
  name: forEachLoop
  onError: nextItem
  params:
    iterable: [anna@example.com, bo(at)example.com, cy@example.com]
    currentItem: who
    itemLabel: "{{ who | slice: 0, 2 }}"
    actions:
      - {group: email, name: send, params: {account: office, to: "{{ who }}", subject: Hi, html: "<p>{{ note }}"}}
"""


def test_a_preview_finds_a_wrong_address_and_a_retry_mails_only_that_one(flows, mail_account, smtp):
    assert (flows.run(_MAIL_EACH, preview=True).items.failed, smtp.mails) == (1, [])
    first = flows.again()
    flows.write(_MAIL_EACH.replace("(at)", "@"))
    assert flows.retry(first).status == "success"
    assert [mail.recipients for mail in smtp.mails] == [["anna@example.com"], ["cy@example.com"], ["bo@example.com"]]
    assert parse(smtp.mails[0].raw).get_content().strip() == "<p>&lt;b&gt;"


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"to": "{{ '' }}"}, "no recipient"),
        ({"account": "ofice"}, "no mail account"),
        ({"from": "a@example.com, b@example.com"}, "one sender"),
        ({"attachments": ["invoice.pdf"]}, "invoice.pdf does not exist"),
    ],
)
def test_a_preview_refuses_what_the_run_would_refuse_before_connecting(flows, mail_account, smtp, wrong, named):
    right = {"account": "office", "to": "anna@example.com", "subject": "Hi"}
    steps = "".join(f"- {{group: email, name: send, params: {json.dumps(one)}}}\n" for one in (right, right | wrong))
    preview = flows.run(steps, preview=True)
    assert (preview.status, named in preview.failures[0].message, smtp.secured) == ("failed", True, 0)
    assert flows.again().failures[0].message == preview.failures[0].message


def test_a_preview_does_not_miss_an_attachment_that_a_step_which_it_left_out_would_make(flows, mail_account, smtp):
    steps = """
        - {group: script, name: runPython, params: {code: "open('made.txt', 'w').write('x')"}}
        - {group: email, name: send, params: {account: office, to: a@example.com, subject: Hi, attachments: [made.txt]}}
    """
    assert (flows.run(steps, preview=True).status, flows.again().status, len(smtp.mails)) == ("success", "success", 1)


@pytest.mark.parametrize(
    ("host", "full", "greeting"),
    [
        ("pc7.firm.example", None, "pc7.firm.example"),
        ("PC7", "PC7.firm.example", "PC7.firm.example"),
        ("PC7", "PC7", "[127.0.0.1]"),
        ("PC7", "localhost.localdomain", "[127.0.0.1]"),
        ("Büro_1.local", None, "[127.0.0.1]"),
        ("pc7", "1.0.0.127.in-addr.arpa", "[127.0.0.1]"),
    ],
)
def test_the_greeting_is_the_computers_full_name_or_else_the_connections_address(
    send, smtp, monkeypatch, host, full, greeting
):
    monkeypatch.setattr("socket.gethostname", lambda: host)
    monkeypatch.setattr("socket.getfqdn", lambda: full)
    monkeypatch.setattr(sending, "_own_name", sending._own_name.__wrapped__)
    send()
    assert smtp.mails[0].greeting == greeting


_UNSUCCESSFUL = "535 5.7.139 Authentication unsuccessful,"
_NO_PASSWORDS = "550 5.7.30 Basic authentication is not supported for Client Submission."


@pytest.mark.parametrize(
    ("at", "said", "advised"),
    [
        ("AUTH", _NO_PASSWORDS, "choose Microsoft 365"),
        ("DATA", _NO_PASSWORDS, "choose Microsoft 365"),
        ("AUTH", f"{_UNSUCCESSFUL} basic authentication is disabled.", "choose Microsoft 365"),
        ("AUTH", f"{_UNSUCCESSFUL} SmtpClientAuthentication is disabled for the Tenant.", "Authenticated SMTP"),
        ("AUTH", f"{_UNSUCCESSFUL} the request did not meet the criteria to be authenticated.", "sign-in log"),
        ("AUTH", f"{_UNSUCCESSFUL} the user credentials were incorrect.", "Correct the account"),
        ("DATA", "550 5.7.30 REQUIRETLS support required", "Check the sender"),
    ],
)
def test_each_of_microsofts_refusals_gets_its_own_advice(act, mail_account, smtp, at, said, advised):
    smtp.refuses[at] = said
    with pytest.raises(StepError) as caught:
        act("email.send", account="office", to="anna@example.com", subject="Hi")
    assert advised in caught.value.fix


def test_the_test_of_an_account_gives_microsofts_advice_too(services, mail_account, smtp):
    smtp.refuses["AUTH"] = _NO_PASSWORDS
    assert "choose Microsoft 365" in services.accounts.test(mail_account)[0].fix


def test_a_service_that_wants_a_person_has_the_account_signed_in_again(act, services, web, smtp):
    refusal = {"error": "interaction_required", "error_description": "AADSTS50076: You must use multi-factor."}
    url = web.page("/token", (400, {}, refusal))
    client = {"clientId": "app", "authEndpoint": url, "tokenEndpoint": url, "scopes": []}
    account = {"address": "a@example.com", "smtp": {"host": HOST, "port": smtp.port}, "oauth": client}
    services.variables.set("office", account | {"token": {"refresh_token": "invented-token"}}, "object", secret=True)
    with pytest.raises(StepError, match="AADSTS50076") as caught:
        act("email.send", account="office", to="anna@example.com", subject="Hi")
    assert ("second factor" in caught.value.cause, "“office”" in caught.value.fix) == (True, True)
