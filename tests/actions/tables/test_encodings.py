from datetime import datetime

import pytest

from tipeline.connectors.mail.received import Received
from tipeline.sdk import DataError
from tipeline.sdk.text import region_of
from tipeline.workflow.problems import UserError

READ = """
- {group: file, name: read, params: {src: a.txt}, destination: text}
- {group: system, name: message, params: {text: "{{ text }}"}}
"""


def table(word):
    return "Place;Invoice;Amount\r\n" + "".join(f"{word};S-{n};{n}\r\n" for n in range(1, 5))


@pytest.mark.parametrize("word", ["Süd", "Malmö", "Coruña", "Tromsø", "Crème", "São Paulo", "£ account", "20 °C"])
def test_a_western_file_with_one_odd_letter_is_read_without_a_warning(act, read, word):
    assert (read(table(word).encode("cp1252"))[0]["Place"], act.warnings) == (word, [])


@pytest.mark.parametrize(
    ("word", "encoding", "locale"),
    [
        ("Łódź", "cp1250", "pl"),
        ("Plzeň", "cp1250", "cs-CZ"),
        ("Москва", "cp1251", "ru_RU"),
        ("Eskişehir", "cp1254", "tr-TR"),
        ("東京", "cp932", "ja"),
        ("กรุงเทพ", "cp874", "th"),
    ],
)
def test_the_locale_or_the_named_encoding_says_which_letters_are_meant(read, word, encoding, locale):
    assert read(table(word).encode(encoding), locale=locale)[0]["Place"] == word
    assert read(table(word).encode(encoding), encoding=encoding)[0]["Place"] == word


@pytest.mark.parametrize("locale", ["", "de-DE"])
@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "cp1250") for word in ("Łódź", "Gdańsk", "Opłata", "Wiśniewski", "Dąbrowski", "Sprzedaż", "Dvořák")),
        *((word, "cp1254") for word in ("İstanbul", "Açıklama", "Müşteri", "Satış", "Diyarbakır Şahin Yıldız")),
        *((word, "cp1252") for word in ("m³", "Nm³h", "kWh/m³a", "Price¹", "£k", "¿Qué?", "Bœuf", "Forêt", "Simões")),
    ],
)
def test_a_file_that_shows_its_alphabet_is_read_in_it_under_a_western_region(read, word, encoding, locale):
    assert read(table(word).encode(encoding), locale=locale)[0]["Place"] == word


@pytest.mark.parametrize(
    ("word", "encoding", "answer"),
    [
        ("Poznań", "cp1250", "central"),
        ("Győr", "cp1250", "central"),
        ("Doğan", "cp1254", "turkish"),
        ("Staða", "cp1252", "western"),
        ("Klaipėda", "cp1257", "baltic"),
    ],
)
def test_letters_in_doubt_are_asked_about_and_the_answer_leaves_unicode_alone(act, read, word, encoding, answer):
    (act.folder / "a.csv").write_bytes(table(word).encode(encoding))
    (choice,) = [each for each in act.question("table.read", path="a.csv").choices if word in each.label]
    assert (choice.key, act("table.read", path="a.csv", **choice.params)[0]["Place"]) == (answer, word)
    assert read(table("Süd").encode(), **choice.params)[0]["Place"] == "Süd"


@pytest.mark.parametrize(
    ("locale", "region"),
    [("de-AT", "at"), ("cs", "cz"), ("pl_PL.UTF-8", "pl"), ("zh-Hant-TW", "tw"), ("es-419", ""), ("C.UTF-8", "")],
)
def test_the_region_of_a_locale(locale, region):
    assert region_of(locale) == region


def test_the_region_setting_reaches_a_run(flows):
    flows.services.settings.set("region", "PL")
    (flows.folder / "a.txt").write_bytes("Kęty".encode("cp1250"))
    assert flows.said(flows.run(READ)) == ["Kęty"]
    flows.services.settings.set("region", "gb")
    assert flows.said(flows.again()) == ["Kêty"]
    with pytest.raises(UserError, match="two letters"):
        flows.services.settings.set("region", "Poland")


@pytest.mark.skipif("sys.platform == 'win32'", reason="Windows has no such variable")
def test_the_region_starts_as_that_of_the_computer(flows, monkeypatch):
    monkeypatch.setenv("LC_ALL", "pl_PL.UTF-8")
    (flows.folder / "a.txt").write_bytes("Kęty".encode("cp1250"))
    assert flows.said(flows.run(READ)) == ["Kęty"]


@pytest.mark.parametrize(
    ("old", "new", "encoding", "mark"),
    [
        ("Crème", "20 °C", "cp1252", ""),
        ("Coruña", "Cañón", "cp1252", ""),
        ("Łódź", "Toruń", "cp1250", ""),
        ("Süd", "東京", "utf-8", ""),
        ("South", "Süd", "utf-8", "\ufeff"),
        ("Süd", "東京", "utf-16-be", "\ufeff"),
    ],
)
def test_appending_keeps_the_encoding_and_the_bytes_of_a_file(act, old, new, encoding, mark):
    (act.folder / "a.csv").write_bytes((mark + table(old)).encode(encoding))
    act("table.write", path="a.csv", mode="append", rows=[{"Place": new, "Invoice": "S-5", "Amount": 5}])
    assert (act.folder / "a.csv").read_bytes() == f"{mark}{table(old)}{new};S-5;5\r\n".encode(encoding)


def test_text_with_zero_bytes_needs_its_encoding_named(read):
    content = table("South").encode("utf-16-le")
    with pytest.raises(DataError, match="not a text file"):
        read(content)
    assert read(content, encoding="utf-16")[0]["Place"] == "South"


def test_a_mail_without_a_charset_is_read_by_the_region():
    assert Received("Subject: a\r\n\r\nKęty".encode("cp1250"), datetime.now(), "pl").text == "Kęty"


def test_an_env_file_that_is_not_unicode_is_refused_by_name_and_line(flows):
    (flows.folder / ".env").write_bytes("A=1\r\nFIRM=Crème\r\n".encode("cp1252"))
    result = flows.run('- {group: system, name: message, params: {text: "{{ _env.FIRM }}"}}')
    assert ".env:2: This is not Unicode" in result.failures[0].message
    (flows.folder / ".env").write_bytes("FIRM=Crème".encode("utf-16"))
    assert flows.said(flows.resume(result)) == ["Crème"]
