import pytest

from tipeline.sdk import DataError

INVOICE = """\ufeff
<?xml version="1.0" encoding="ISO-8859-1"?>
<i:invoice xmlns:i="urn:example" no="7"><!-- a note -->
  <id>00742</id><iban>12345678901234567890</iban><paid>false</paid><note/>
  <to><![CDATA[Müller & <Co>]]></to>
  <line unit="kg">2.50</line><line>3</line>
</i:invoice>"""


def test_xml_becomes_an_object_and_codes_stay_text(act):
    assert act("xml.parse", xml=INVOICE) == {
        "i:invoice": {
            "@_xmlns:i": "urn:example",
            "@_no": "7",
            "id": "00742",
            "iban": "12345678901234567890",
            "paid": False,
            "note": "",
            "to": "Müller & <Co>",
            "line": [{"#text": 2.5, "@_unit": "kg"}, 3],
        }
    }


def test_text_on_both_sides_of_an_element_is_not_run_together(act):
    parsed = act("xml.parse", xml="<a><note>Pay <b>now</b> or later</note><rooms>12<br/>34</rooms></a>")["a"]
    assert parsed == {"note": {"b": "now", "#text": "Pay or later"}, "rooms": {"br": "", "#text": "12 34"}}


def test_attributes_can_be_left_out_values_kept_as_text_and_single_elements_listed(act):
    invoice = act("xml.parse", xml=INVOICE, ignoreAttributes=True, keepText=True, lists="id")["i:invoice"]
    assert (invoice["line"], invoice["id"], "@_no" in invoice) == (["2.50", "3"], ["00742"], False)


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("\n<a>\n<b></a>", "mismatched tag on line 3"),
        ("", "no element found"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', "entity of its own, &e;"),
        ('<!DOCTYPE a SYSTEM "other.dtd"><a>&e;</a>', "entity of its own, &e;"),
        ("<a>" * 101, "limit of 100 levels"),
    ],
    ids=["broken", "empty", "declared entity", "outside entity", "deep"],
)
def test_bad_xml_is_refused_with_its_cause(act, xml, message):
    with pytest.raises(DataError, match=message):
        act("xml.parse", xml=xml)


RSS = """<rss xmlns:atom="urn:a"><channel><title>News</title><atom:link href="/self"/><link>/</link>
<description>All of it</description><item><title>2026</title><link>/1</link><guid isPermaLink="false">01</guid>
<description>&lt;p&gt;Hi&lt;/p&gt;</description><pubDate>today</pubDate></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><link rel="self" href="/self"/><link href="/"/>
<subtitle>All of it</subtitle><entry><title>2026</title><link rel="alternate" href="/1"/><id>01</id>
<content type="xhtml"><p>Hi</p></content><updated>today</updated></entry></feed>"""


@pytest.mark.parametrize("xml", [RSS, ATOM], ids=["rss", "atom"])
def test_both_kinds_of_feed_give_the_same(act, xml):
    item = {"title": "2026", "link": "/1", "description": "<p>Hi</p>", "pubDate": "today", "guid": "01"}
    assert act("xml.parseFeed", xml=xml) == {"title": "News", "link": "/", "description": "All of it", "items": [item]}


def test_a_web_page_is_not_taken_for_an_empty_feed(act):
    with pytest.raises(DataError, match="starts with <html>"):
        act("xml.parseFeed", xml="<html/>")


def test_positions_that_would_be_the_same_number_stay_text(act):
    lines = "".join(f"<l><pos>{position}</pos><sum>2.50</sum></l>" for position in ("1.1", "1.2", "1.10"))
    assert act("xml.parse", xml=f"<a>{lines}</a>")["a"]["l"] == [
        {"pos": position, "sum": 2.5} for position in ("1.1", "1.2", "1.10")
    ]
