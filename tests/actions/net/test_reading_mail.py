from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.outlook import msg, winmail
from tests.support.servers.daemons import HOST
from tests.support.servers.mail import letter
from tests.support.servers.relay import Relay
from tipeline.connectors.mail.account import MailServer
from tipeline.connectors.mail.imap import Mailbox
from tipeline.connectors.mail.received import Received
from tipeline.sdk import DataError, StepError

pytestmark = pytest.mark.usefixtures("mail_account")


def with_parts(*parts):
    body = "".join(f"--b\r\n{headers}\r\n\r\n{content}\r\n" for headers, content in parts)
    return f"Subject: Files\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n{body}--b--\r\n".encode()


def attached(name, content="x"):
    return f"Content-Type: application/pdf\r\nContent-Disposition: attachment; {name}", content


@pytest.fixture
def find(act):
    return lambda **params: [mail["subject"] for mail in act("email.search", account="office", **params)]


@pytest.fixture
def whole_words(monkeypatch):
    """As Gmail does when it is asked for part of a word."""
    search = Mailbox.search
    words = {"FROM", "TO", "SUBJECT", "BODY", "TEXT"}
    monkeypatch.setattr(Mailbox, "search", lambda self, *asked: [] if words & set(asked) else search(self, *asked))


@pytest.fixture
def save(act, mailbox):
    def save(content, **params):
        mailbox.receive(content)
        mail = act("email.search", account="office")[-1]
        return [
            Path(path) for path in act("email.saveAttachments", account="office", message=mail, folder="in", **params)
        ]

    return save


def test_a_found_mail_has_its_parts_and_stays_unread(act, mailbox):
    arrived = datetime(2026, 3, 4, 10, 30, tzinfo=UTC)
    mailbox.receive(sent := letter("Prüfung", "Änne <anne@example.com>", "Grüße", **{"a.csv": b"1,2"}), arrived=arrived)
    (mail,) = act("email.search", account="office")
    assert mail == {
        "subject": "Prüfung", "from": "anne@example.com", "fromName": "Änne", "to": ["office@example.com"], "cc": [],
        "replyTo": "anne@example.com", "date": arrived, "text": "Grüße", "html": "", "messageId": sent["Message-ID"],
        "attachments": [{"name": "a.csv", "type": "application/octet-stream", "size": 3}], "folder": "INBOX",
        "id": mail["id"],
    }  # fmt: skip
    assert mailbox.subjects(criteria="UNSEEN") == ["Prüfung"]


def test_each_filter_narrows_the_search(find, act, mailbox):
    def at(hour):
        return datetime(2026, 3, 4, hour, tzinfo=UTC)

    mailbox.receive(letter("Rechnung März", "Jörg <j@shop.example>", **{"R.PDF": b"1"}), arrived=at(8))
    mailbox.receive(letter('Say "hi"', text="order 4711"), arrived=at(10), flags=r"(\Seen)")
    mailbox.receive(letter("Rechnung Mai", **{"r.xlsx": b"1"}), arrived=at(12))
    assert find(subject="rechnung MÄRZ") == find(**{"from": "jörg"}) == find(attachment=".pdf") == ["Rechnung März"]
    assert find(unread=True) == find(attachment="*.pdf; *.xlsx") == ["Rechnung März", "Rechnung Mai"]
    assert find(since=at(9), before=at(11)) == find(text="4711") == find(subject='"hi"') == ['Say "hi"']
    assert find(subject='x"\r\nA1 LOGOUT') == find(to="nobody") == []
    assert (find(limit=1, newestFirst=True), act.warnings) == (["Rechnung Mai"], [])
    assert (find(limit=2), act.warnings) == (["Rechnung März", 'Say "hi"'], [])


def test_all_mails_are_found_and_past_the_limit_the_search_fails(find, mailbox, monkeypatch):
    subjects = [f"Order {number}" for number in range(205)]
    with mailbox.connected() as client:
        for subject in subjects:
            client.append("INBOX", None, None, bytes(letter(subject)))
    assert find() == subjects
    monkeypatch.setattr("tipeline.actions.email.reading.MOST_MAILS", 20)
    assert find(subject="der 20") == ["Order 20", *subjects[200:]]
    assert find(limit=3, newestFirst=True) == ["Order 204", "Order 203", "Order 202"]
    with pytest.raises(DataError, match="more than the limit of 20 mails"):
        find(subject="Order")


@pytest.mark.usefixtures("whole_words")
@pytest.mark.parametrize("wanted", [{"subject": "Invoice"}, {"subject": "RE2025"}, {"from": "bill"}, {"text": "471"}])
def test_part_of_a_word_is_found_on_a_server_that_matches_whole_words(find, mailbox, wanted):
    mailbox.receive(letter("Invoices RE2025001", "billing@shop.example", "Order 4711"))
    mailbox.receive(letter())
    assert find(**wanted) == ["Invoices RE2025001"]


def test_a_folder_is_found_by_its_role_and_a_wrong_one_is_named(find):
    assert find(folder="sent") == []
    with pytest.raises(StepError, match="no folder “Ordres”"):
        find(folder="Ordres")


@pytest.mark.parametrize(
    "header",
    [
        'filename="=?iso-8859-1?Q?Pr=FCfung=5F07.pdf?="',
        "filename==?iso-8859-1?Q?Pr=FCfung=5F07.pdf?=",
        "filename*=utf-8''Pr%C3%BCfung_07.pdf",
        "filename*0*=utf-8''Pr%C3%BC;\r\n filename*1=fung_07.pdf",
        'filename="=?utf-8?B?UHLDvA==?=\r\n =?utf-8?Q?fung=5F07.pdf?="',
        'filename="Prüfung_07.pdf"',
    ],
)
def test_an_attachment_keeps_its_name_however_it_is_encoded(save, header):
    assert [path.name for path in save(with_parts(attached(header)))] == ["Prüfung_07.pdf"]


def test_attachments_of_one_name_are_all_kept(save):
    content = with_parts(attached("filename=scan.pdf", "one"), attached("filename=SCAN.pdf", "two"))
    saved = save(content, ifExists="replace")
    assert [(path.name, path.read_text()) for path in saved] == [("scan.pdf", "one"), ("SCAN (2).pdf", "two")]
    assert save(with_parts(attached("filename=scan.pdf")))[0].name.startswith("scan (")
    assert saved[0].read_text() == "one"
    assert save(content, ifExists="skip") == []


def test_attachments_are_picked_and_numbered_as_files_are(save):
    content = with_parts(*[attached('filename="[EXT] a.tar.gz"')] * 2, attached("filename=E.gz"))
    assert [path.name for path in save(content, pattern="[ext]*")] == ["[EXT] a.tar.gz", "[EXT] a (2).tar.gz"]


def test_dangerous_names_become_legal_ones_inside_the_folder(save, tmp_path):
    saved = save(with_parts(*(attached(f'filename="{name}"') for name in ("CON.txt", "../x.pdf", "/tmp/y", "..", ""))))
    assert [path.name for path in saved] == ["_CON.txt", "_x.pdf", "_tmp_y", "_", "attachment.pdf"]
    assert {path.parent for path in saved} == {tmp_path / "in"}


def test_logos_are_left_out_and_an_attached_mail_is_saved_with_its_files(save, act):
    content = with_parts(
        ("Content-Type: text/html", '<style>p{}</style><p>Total</p><table><tr><td>1<td>2</table><img src="cid:l">'),
        ("Content-Type: image/png; name=logo.png\r\nContent-ID: <l>", "png"),
        ("Content-Type: image/png; name=photo.png\r\nContent-ID: <p>\r\nContent-Disposition: inline", "png"),
        ("Content-Type: message/rfc822", letter("Inner", text="inner text", **{"inner.pdf": b"1"}).as_string()),
    )
    assert [path.name for path in save(content)] == ["photo.png", "attachment.eml", "inner.pdf"]
    assert act("email.search", account="office")[0]["text"] == "Total\n1\t2"
    assert [path.name for path in save(content, inline=True, pattern="logo*")] == ["logo.png"]


def forwarded(mail, times=1):
    for _ in range(times):
        inner, mail = mail, letter("Forwarded")
        mail.add_attachment(inner)
    return mail


INVOICE = {"Rechnung März.pdf": b"%PDF\0\0", "terms.txt": b"Pay"}
WRAPPED = {
    "forwarded": forwarded(letter(**INVOICE)),
    "forwarded thrice": forwarded(letter(**INVOICE), 3),
    "eml file": letter(**{"Saved.EML": bytes(letter(**INVOICE))}),
    "winmail": letter(**{"winmail.dat": winmail(INVOICE) + b"\r\n"}),
    "winmail without its last checksum": letter(**{"winmail.dat": winmail(INVOICE)[:-2]}),
    "mail in a renamed winmail": forwarded(letter(**{"ATT00001.dat": winmail({"Fw: bill": INVOICE})})),
    "msg": letter(**{"Saved.msg": msg(INVOICE)}),
    "mail in a msg": letter(**{"Saved.msg": msg({"Fw: bill": INVOICE})}),
}


@pytest.mark.parametrize("kind", WRAPPED)
def test_a_file_is_found_and_saved_however_it_is_wrapped(save, find, act, kind):
    (saved,) = save(WRAPPED[kind], pattern="*.pdf")
    assert (saved.name, saved.read_bytes(), act.warnings) == ("Rechnung März.pdf", b"%PDF\0\0", [])
    assert (len(find(attachment="*.txt")), find(attachment="*.dat")) == (1, [])


SEALED = b"Subject: Orders\r\nContent-Type: application/pkcs7-mime; name=smime.p7m\r\n\r\nMIAG"
UNREADABLE = {
    "winmail.dat cannot be unpacked": letter(**{"winmail.dat": winmail(INVOICE)[:-20]}),
    "a.msg cannot be unpacked": letter(**{"a.msg": msg(INVOICE)[:700]}),
    "deeper than the limit": letter(**{"a.eml": bytes(forwarded(letter(**INVOICE), 11))}),
    "encrypted": SEALED,
}


@pytest.mark.parametrize("problem", UNREADABLE)
def test_a_mail_that_cannot_be_read_is_left_out_only_when_the_user_says_so(act, find, mailbox, problem):
    mailbox.receive(UNREADABLE[problem])
    mailbox.receive(letter("Invoice", **INVOICE))
    assert find(subject="Invoice", attachment="*.pdf") == ["Invoice"]
    question = act.question("email.search", account="office", attachment="*.pdf")
    assert question.message.startswith("The mail “Orders” cannot be read.")
    assert problem in question.rows[0]["Problem"]
    assert find(attachment="*.pdf", **question.choices[0].params) == ["Invoice"]
    act.answers[question.topic] = "skip"
    assert find(attachment="*.pdf") == ["Invoice"]


def test_saving_nothing_from_an_encrypted_mail_fails(save):
    with pytest.raises(DataError, match="encrypted"):
        save(SEALED, pattern="*.pdf")


def test_a_mail_nested_without_end_is_refused():
    content = b"".join(b"Content-Type: multipart/mixed; boundary=%d\r\n\r\n--%d\r\n" % (n, n) for n in range(3000))
    with pytest.raises(DataError, match="limit of 200 nested parts"):
        Received(content, datetime.now()).row()


@pytest.mark.parametrize("capabilities", [["MOVE", "UIDPLUS"], ["UIDPLUS"], []])
def test_a_mail_is_moved_and_can_be_used_in_its_new_place(act, find, mailbox, monkeypatch, capabilities):
    monkeypatch.setattr(Mailbox, "_capabilities", capabilities)
    mailbox.receive(letter("Binned by hand"), flags=r"(\Deleted)")
    mailbox.receive(letter("Order"))
    (mail,) = act("email.search", account="office")
    moved = act("email.move", account="office", message=mail, folder="Aufträge/2026")
    act("email.markRead", account="office", message=moved)
    assert mailbox.subjects("Auftr&AOQ-ge.2026", "SEEN") == find(folder="aufträge/2026") == ["Order"]
    assert (find(), mailbox.subjects()[0]) == ([], "Binned by hand")
    with pytest.raises(DataError, match="“Order” is no longer in its folder"):
        act("email.markRead", account="office", message=mail)


def test_in_a_rebuilt_folder_a_mail_is_known_by_its_message_id(act, mailbox):
    mailbox.receive(letter("First"))
    mailbox.receive(letter("Second"))
    second = act("email.search", account="office")[1]
    act("email.markRead", account="office", message=second | {"id": "INBOX/7/1"})
    assert mailbox.subjects(criteria="SEEN") == ["Second"]


def test_a_move_that_is_cut_off_may_have_happened(act, services, mail_account, mailbox):
    mailbox.receive(letter())
    with Relay(mailbox.server.port) as line:
        mail_account.imap = MailServer(HOST, line.port, "none")
        services.accounts.save(mail_account)
        (mail,) = act("email.search", account="office")
        for line.cut_at, doubt in ((b"SELECT", False), (b"MOVE", True)):
            with pytest.raises(StepError) as caught:
                act("email.move", account="office", message=mail["id"], folder="Done")
            assert caught.value.maybe_sent is doubt


@pytest.mark.parametrize(
    ("capabilities", "quirk"),
    [
        (["MOVE"], {"rewrites": {rb"\* OK (\[COPYUID [^]]*\])[^\r]*": rb"\1"}}),
        (["MOVE"], {"rewrites": {rb"(COPYUID \d+) (\d+) (\d+)": rb"\1 \2:\2 \3:\3"}}),
        (["MOVE"], {"cut_after": b"MOVE"}),
        (["UIDPLUS"], {"cut_after": b"STORE"}),
        (["UIDPLUS"], {"cut_at": b"EXPUNGE"}),
    ],
)
def test_a_mail_that_has_moved_is_not_called_failed(
    act, services, find, mail_account, mailbox, monkeypatch, capabilities, quirk
):
    monkeypatch.setattr(Mailbox, "_capabilities", capabilities)
    mailbox.receive(letter("Order"))
    with Relay(mailbox.server.port) as line:
        vars(line).update(quirk)
        mail_account.imap = MailServer(HOST, line.port, "none")
        services.accounts.save(mail_account)
        (mail,) = act("email.search", account="office")
        moved = act("email.move", account="office", message=mail, folder="Done")
        assert (find(), act("email.search", account="office", folder="Done")[0]["id"]) == ([], moved["id"])
    assert mailbox.subjects("Done") == ["Order"]


def test_a_list_of_mails_is_not_taken_for_one(act):
    with pytest.raises(DataError, match="list of mails"):
        act("email.markRead", account="office", message=[{"id": "INBOX/1/1"}])
