import zipfile
from datetime import date

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfReader

from tests.support.folder_server import serving
from tests.support.folders import make_tree
from tests.support.programs import need_program
from tipeline.connectors import libreoffice
from tipeline.connectors.optional_dependencies import Program
from tipeline.sdk import DataError, StepError

ROW = {
    "Name": "Ann",
    "First name": "Zoë",
    "R&D (h)": 3.0,
    "Total": 1234.5,
    "Due": date(2026, 3, 31),
    "Note": None,
    "order": {"items": [{"price": 0.1, "Unit price": 1}, {"price": 0.2, "Unit price": 2}]},
    "Net": 0.1 + 0.2,
}


def template_of(text):
    """Word cuts typed text into runs wherever it likes, so here each letter is one."""
    template = docx.Document()
    paragraph = template.add_paragraph()
    for letter in text:
        paragraph.add_run(letter)
    return template


def filled(act, template, data=ROW):
    template.save(act.folder / "template.docx")
    return docx.Document(act("document.fill", template="template.docx", data=data, output="out/letter.docx"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dear {{ Name }}, {{Name|upper}}", "Dear Ann, ANN"),
        ("{{ First name }} {{\xa0First name | lower }} {{ row[“First name”] }} {{ R&D (h) }}", "Zoë zoë Zoë 3"),
        ('{{ Total | money("EUR", "de") }} {{ Total | number(2) }} {{ Total | round }}', "1.234,50\xa0€ 1,234.50 1235"),
        ('{{ Due }} {{ Due | add_days(1) | date("%d.%m.%Y") }}', "2026-03-31 01.04.2026"),
        (
            '[{{ Note }}{{ Note | money | default }}] {{ Note | default("A & B") }} {{ Fax | default("-") }}',
            "[] A & B -",
        ),
        (
            '{{ order.items | sum("price") }} {{ 0.1 + 0.2 }} {{ order.items | map(attribute="price") | join("<") }}',
            "0.3 0.3 0.1<0.2",
        ),
        ('{% if Name == "ANN " and "bo" not in Name|upper and "ann" in ["Bo", Name] %}yes{% endif %}', "yes"),
        ('{% if "2026-03-01" <= Due <= "31.03.2026" and Total != "n/a" and Net > "0.25" %}yes{% endif %}', "yes"),
        ('{{ order.items | selectattr("Unit price", "equalto", "02") | sum("price") }}', "0.2"),
        ('{{ Due | date("%-d. %B %Y", "de") }}', "31. März 2026"),
        ('{% if Total > 1000 %}large{% else %}small{% endif %}{{ "!" if Note }}', "large"),
        ("{% if R&D (h) > 2 and First name == “Zoë” %}{{ R&D (h) * 2 }} {{ “First name” }}{% endif %}", "6 First name"),
        ("{% for l in order.items if l.Unit price > 1 %}{{ l.Unit price | number(2) }}{% endfor %}", "2.00"),
        ('[{% for line in Note %}x{% endfor %}] {{ Note | sum("price") }}', "[] 0"),
        ("{{ Net }}", "0.3"),
    ],
)
def test_tags_are_filled_in(act, text, expected):
    assert filled(act, template_of(text)).paragraphs[0].text == expected
    assert act.warnings == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(
    st.lists(st.sampled_from(["<w:p>", "</w:t>", "&amp;", "&", "{{ 1 }}", "{_{", "{%", '"', "\t", "\n", " ", "報😀"]))
)
def test_a_value_stays_text(act, pieces):
    value = "".join(pieces)
    assert [each.text for each in filled(act, template_of("[{{ a }}]"), {"a": value}).paragraphs] == [f"[{value}]"]


def test_control_characters_from_a_spreadsheet_do_not_break_the_document(act):
    assert filled(act, template_of("{{ a }}"), {"a": "a\r\nb\vc\0\ad"}).paragraphs[0].text == "a\nb\ncd"


def test_table_rows_repeat_and_headers_and_the_title_are_filled_in(act):
    template = docx.Document()
    template.sections[0].header.paragraphs[0].text = template.core_properties.title = "For {{ Name }}"
    texts = ("{%tr for line in order.items %}", "{{ loop.index }}: {{ line.price }}", "{%tr endfor %}")
    for row, text in zip(template.add_table(3, 1).rows, texts, strict=True):
        row.cells[0].text = text
    letter = filled(act, template, ROW | {"Name": "A & B"})
    assert [row.cells[0].text for row in letter.tables[0].rows] == ["1: 0.1", "2: 0.2"]
    assert letter.sections[0].header.paragraphs[0].text == letter.core_properties.title == "For A & B"


def word_field(*instruction, inside=""):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    code = "".join(f"<w:r><w:instrText>{part}</w:instrText></w:r>" for part in instruction)
    shown = "<w:r><w:rPr><w:b/></w:rPr><w:t>«shown»</w:t></w:r>"
    return mark("begin") + code + inside + mark("separate") + shown + mark("end")


def template_with(xml):
    template = docx.Document()
    template.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    return template


def test_words_own_merge_fields_are_filled_in_and_other_fields_stay(act):
    simple = '<w:fldSimple w:instr=" MERGEFIELD name \\* MERGEFORMAT "><w:r><w:t>«name»</w:t></w:r></w:fldSimple>'
    template = template_with(word_field(" MERGE", "FIELD First_name ") + simple + word_field("PAGE"))
    template.settings.element.append(parse_xml(f"<w:mailMerge {nsdecls('w')}/>"))
    letter = filled(act, template)
    assert [(run.text, run.bold) for run in letter.paragraphs[0].runs if run.text] == [
        ("Zoë", True),
        ("Ann", None),
        ("«shown»", True),
    ]
    assert "mailMerge" not in letter.settings.element.xml
    assert act.warnings == []


@pytest.mark.parametrize(
    ("value", "switches", "expected"),
    [
        (1234.5, r"\# 0.00", "1234.50"),
        (1234.565, r'\# "$#,##0.00" \* MERGEFORMAT', "$1,234.57"),
        (1234567.5, r'\# "#.##0,00 €"', "1.234.567,50 €"),
        (1234.5, r"\# #,##0", "1,235"),
        (1234.5, r"\# #.##0", "1.235"),
        (1234.5, r"\# ,0.00", "1,234.50"),
        (1234.5, '\\# "#\'##0.00"', "1'234.50"),
        (-5, r'\# "$0.00"', "-$5.00"),
        (-5, r'\# "0.00;(0.00);-"', "(5.00)"),
        (0, r'\# "0.00;(0.00);-"', "-"),
        (742, r"\# 000000", "000742"),
        (0.5, r"\# 0.000", "0.500"),
        (date(2026, 3, 1), r'\@ "dddd, d MMMM yyyy"', "Sunday, 1 March 2026"),
        ("2026-03-01T15:04:00", "\\@ \"dd.MM.yy 'at' h:mm AM/PM\" \\* Upper", "01.03.26 AT 3:04 PM"),
        ("ann lee", r'\* Caps \b "Dear " \f ","', "Dear Ann Lee,"),
        (None, r'\# 0.00 \b "Due: "', ""),
    ],
)
def test_a_merge_fields_format_is_applied(act, value, switches, expected):
    template = template_with(word_field(f"MERGEFIELD a {switches}"))
    assert filled(act, template, {"a": value}).paragraphs[0].text == expected


def test_a_month_is_named_in_the_language_of_the_field(act):
    field = word_field('MERGEFIELD Due \\@ "d. MMMM"').replace("<w:b/>", '<w:lang w:val="de-DE"/>')
    assert filled(act, template_with(field)).paragraphs[0].text == "31. März"


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        (word_field("GREETINGLINE"), "GREETINGLINE rule"),
        (word_field("IF ", inside=word_field("MERGEFIELD Name")), "IF rule"),
        (word_field("MERGEFIELD Surname"), "no column “Surname”"),
        (word_field("MERGEFIELD Total \\* CardText"), "field Total .* CardText"),
        (word_field("MERGEFIELD Total \\# 000-000"), "field Total .* 000-000"),
        (word_field("MERGEFIELD Name \\# 0.00"), "field Name .*“Ann” is not a number"),
    ],
    ids=["greeting", "if", "unknown", "words", "picture", "text"],
)
def test_a_word_field_that_would_stay_unfilled_is_refused(act, xml, message):
    with pytest.raises(DataError, match=message):
        filled(act, template_with(xml))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{ Nmae }}", "no value for “Nmae”. Did you mean “Name”"),
        ("{{ Totl | money }}", "Did you mean “Total”"),
        ("{{ Last name }}", "no column “Last name”"),
        ("{{ order.values }}", "no value for “values”"),
        ("Pay {{ Total | money: 1 }}", "mistake in or near “Pay {{ Total"),
        ("{{ First name }} {% if Total < 1 %}{{ 1 + }}", "near “{{ First name }} {% if Total < 1 %}{{ 1 "),
        ("{% for letter in Name %}x{% endfor %}", "a loop needs a list, but was given “Ann”"),
        ("{{ Name * 1000000000 }}", "“Ann” is not a number"),
        ("{{ Name | safe }}", "No filter named 'safe'"),
        ("{% autoescape false %}{{ Name }}{% endautoescape %}", "turn escaping off"),
        ("{{ Name.__class__ }}", "unsafe"),
        ("{{ Name.center(9) }}", "cannot call a function"),
        ("{{ Name.upper }}", "not a value"),
        ("{{ Name }} owes {Total}}", "has {Total}}, which would not be filled in"),
        ("{{ Name }} owes { {Total}}", "has { {Total}}"),
        ("{{ Name }} and «First_name»", "has «First_name»"),
        ("Dear [Name]", "nothing to fill in"),
    ],
)
def test_a_faulty_tag_is_named_and_nothing_is_written(act, text, message):
    with pytest.raises(DataError, match=message):
        filled(act, template_of(text))
    assert not (act.folder / "out").exists()


def test_a_template_is_not_overwritten(act):
    with pytest.raises(DataError, match="replace its own template"):
        act("document.fill", template="a.docx", data={}, output="./a.docx")


def test_what_is_no_document_is_refused(act):
    make_tree(act.folder, {"text.docx": "Hello", "cut.docx": b"PK\x03\x04", "old.doc": b"\xd0\xcf\x11\xe0"})
    with zipfile.ZipFile(act.folder / "other.docx", "w") as other:
        other.writestr("a.txt", "Hello")
    for name in ("text.docx", "cut.docx", "old.doc", "other.docx"):
        with pytest.raises(DataError, match=f"{name} is (damaged|not a .docx)"):
            act("document.fill", template=name, data={}, output="a.docx")
    with pytest.raises(DataError, match="is damaged"):
        act("document.toPdf", path="text.docx")


def test_a_letter_is_saved_as_a_pdf(act):
    need_program("soffice")
    template_of("Dear {{ First name }}").save(act.folder / "template.docx")
    path = act("document.fill", template="template.docx", data=ROW, output="Zoë.PDF")
    assert PdfReader(path).pages[0].extract_text().strip() == "Dear Zoë"


def test_a_document_is_printed_beside_itself(act):
    need_program("soffice")
    template_of("Minutes").save(act.folder / "-a b.docx")
    assert act("document.toPdf", path="-a b.docx") == str(act.folder / "-a b.pdf")
    assert PdfReader(act.folder / "-a b.pdf").pages[0].extract_text().strip() == "Minutes"
    assert sorted(path.name for path in act.folder.iterdir()) == ["-a b.docx", "-a b.pdf"]


def test_a_libreoffice_that_hangs_is_stopped(act, monkeypatch):
    (program := act.folder / "office").write_text("#!/bin/sh\nexec sleep 600")
    program.chmod(0o755)
    monkeypatch.setattr(libreoffice, "LIBREOFFICE", Program("LibreOffice", str(program), (), ""))
    monkeypatch.setattr("tipeline.connectors.servers.LONG_SECONDS", 0)
    (act.folder / "a.txt").write_text("Minutes")
    with pytest.raises(StepError, match="was stopped"):
        act("document.toPdf", path="a.txt")


def test_without_libreoffice_the_step_says_what_to_install(act, monkeypatch):
    monkeypatch.setattr(
        libreoffice, "LIBREOFFICE", Program("LibreOffice", "no-such-program", (), libreoffice.LIBREOFFICE.advice)
    )
    template_of("Minutes").save(act.folder / "a.docx")
    with pytest.raises(StepError, match="needs LibreOffice") as failure:
        act("document.toPdf", path="a.docx")
    assert "libreoffice.org" in failure.value.fix


def test_a_picture_that_a_document_only_links_to_is_not_fetched(act):
    need_program("soffice")
    Image.new("RGB", (9, 9), "red").save(act.folder / "logo.png")
    letter = template_of("Minutes")
    letter.add_picture(str(act.folder / "logo.png"))
    with serving(act.folder) as (address, asked):
        [picture] = letter.element.xpath("//a:blip")
        picture.attrib.clear()
        picture.set(qn("r:link"), letter.part.relate_to(f"{address}/logo.png", RELATIONSHIP_TYPE.IMAGE, True))
        letter.save(act.folder / "a.docx")
        assert "Minutes" in PdfReader(act("document.toPdf", path="a.docx")).pages[0].extract_text()
    assert asked == []
