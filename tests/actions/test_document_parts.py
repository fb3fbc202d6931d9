"""Tags outside a letter's plain text, and the soundness of what is left when tags remove or repeat things."""

import io
import re
import zipfile

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from tests.actions.test_document import filled, template_of, template_with, word_field
from tipeline.sdk import DataError


def parts_of(act):
    with zipfile.ZipFile(act.folder / "out/letter.docx") as letter:
        return {name: letter.read(name).decode() for name in letter.namelist() if name.endswith((".xml", ".rels"))}


def attach(template, name, content_type, kind, content):
    part = Part(PackURI(name), content_type, content, template.part.package)
    return template.part.relate_to(part, kind)


def add_link(paragraph, address):
    key = paragraph.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    link = f'<w:hyperlink {nsdecls("w", "r")} r:id="{key}"><w:r><w:t>here</w:t></w:r></w:hyperlink>'
    paragraph._p.append(parse_xml(link))


def test_tags_are_filled_in_once_in_every_part(act):
    template = template_of("{{ a }}")
    template.add_section()
    template.sections[0].first_page_footer.paragraphs[0].text = "{{ a }}"
    template.core_properties.keywords = template.core_properties.category = "{{ a }}"
    template.add_comment(template.add_paragraph().add_run("See"), text="{{ a }}")
    Image.new("RGB", (9, 9)).save(picture := io.BytesIO(), "PNG")
    template.add_picture(picture)._inline.docPr.set("descr", '{{ a | default("-") }}')
    for kind in ("footnote", "endnote"):
        note = f'<w:{kind} w:id="2"><w:p><w:r><w:t>{{{{ a</w:t></w:r><w:r><w:t> }}}}</w:t></w:r></w:p></w:{kind}>'
        names = (getattr(CONTENT_TYPE, f"WML_{kind.upper()}S"), getattr(RELATIONSHIP_TYPE, f"{kind.upper()}S"))
        attach(template, f"/word/{kind}s.xml", *names, f"<w:{kind}s {nsdecls('w')}>{note}</w:{kind}s>".encode())
    box = "<w:txbxContent><w:p><w:r><w:t>{{ a }}</w:t></w:r></w:p></w:txbxContent>"
    shape = f'<v:shape xmlns:v="urn:schemas-microsoft-com:vml"><v:textbox>{box}</v:textbox></v:shape>'
    template.add_paragraph()._p.append(parse_xml(f"<w:r {nsdecls('w')}><w:pict>{shape}</w:pict></w:r>"))
    filled(act, template, {"a": "R&D {{ 1 }}"})
    counts = {name.split("/")[-1]: text.count("R&amp;D {{ 1 }}") for name, text in parts_of(act).items()}
    assert {name: count for name, count in counts.items() if count} == {
        "document.xml": 3,
        "footer1.xml": 1,
        "core.xml": 2,
        "comments.xml": 1,
        "footnotes.xml": 1,
        "endnotes.xml": 1,
    }


def test_a_tag_that_a_diagram_has_cut_into_runs_is_filled_in(act):
    template = template_of("{{ Name }}")
    runs = "".join(f"<a:r><a:t>{text}</a:t></a:r>" for text in ("For {", "{ Na", "me }}"))
    content = f"<a:p {nsdecls('a')}>{runs}</a:p>".encode()
    attach(template, "/customXml/item9.xml", "application/xml", RELATIONSHIP_TYPE.CUSTOM_XML, content)
    filled(act, template)
    assert "<a:t>For Ann</a:t>" in parts_of(act)["customXml/item9.xml"]


@pytest.mark.parametrize(
    ("address", "value", "expected"),
    [
        ("https://example.org/pay/%7b%7ba%7d%7d", "A1", "https://example.org/pay/A1"),
        ("https://example.org/{{a}}?x=1&y=2", "2026/7 #2", "https://example.org/2026%2F7%20%232?x=1&y=2"),
        ("https://example.org/?to=%7B%7B%20a%20%7C%20upper%20%7D%7D", 'b&"c"', "https://example.org/?to=B%26%22C%22"),
        ("%7b%7ba%7d%7d", "https://example.org/a b?c=d&e", "https://example.org/a%20b?c=d&e"),
        ("mailto:{{a}}", "ann@example.org?bcc=x", "mailto:ann@example.org%3Fbcc%3Dx"),
    ],
)
def test_a_value_in_a_links_address_is_encoded(act, address, value, expected):
    template = template_with(word_field(' HYPERLINK "', address[:-3].replace("&", "&amp;"), f'{address[-3:]}" '))
    add_link(template.add_paragraph(), address)
    add_link(template.sections[0].header.paragraphs[0], address)
    letter = filled(act, template, {"a": value})
    assert letter.paragraphs[1].hyperlinks[0].address == expected
    assert letter.sections[0].header.paragraphs[0].hyperlinks[0].address == expected
    assert "".join(letter.element.xpath("//w:instrText/text()")) == f' HYPERLINK "{expected}" '
    assert not re.search(r"\{\{|%7b", "".join(parts_of(act).values()), re.IGNORECASE)


def test_each_pass_of_a_loop_has_its_own_link_and_no_id_twice(act):
    template = template_of("{%p for n in numbers %}")
    add_link(paragraph := template.add_paragraph(), "https://example.org/{{n}}")
    paragraph._p.insert(0, parse_xml(f'<w:bookmarkStart {nsdecls("w")} w:id="1" w:name="here"/>'))
    paragraph._p.append(parse_xml(f'<w:bookmarkEnd {nsdecls("w")} w:id="1"/>'))
    template.add_paragraph("{%p endfor %}")
    letter = filled(act, template, {"numbers": [1, 2]})
    assert [each.hyperlinks[0].address[-2:] for each in letter.paragraphs] == ["/1", "/2"]
    assert len(letter.element.xpath("//w:bookmarkStart | //w:bookmarkEnd")) == 2


def test_an_unknown_name_in_a_link_is_named(act):
    add_link((template := template_of("{{ Name }}")).add_paragraph(), "https://example.org/%7b%7bNumber%7d%7d")
    with pytest.raises(DataError, match="no value for “Number”"):
        filled(act, template)


def test_a_tag_in_an_embedded_file_is_named(act):
    template = template_of("{{ Name }}")
    attach(template, "/word/page.html", "text/html", RELATIONSHIP_TYPE.A_F_CHUNK, b"<p>{{ Total }}</p>")
    with pytest.raises(DataError, match=r"\{\{ Total \}\} is in a file that is embedded"):
        filled(act, template)


def test_what_tags_have_emptied_keeps_a_paragraph_and_a_table_without_rows_goes(act):
    template = docx.Document()
    for holder in (template.add_table(1, 1).cell(0, 0), template.sections[0].header):
        holder.paragraphs[0].text = "{%p if Note %}"
        holder.add_paragraph("Pay at once.")
        holder.add_paragraph("{%p endif %}")
    template.add_paragraph()
    for row, text in zip(template.add_table(3, 1).rows, ("{%tr if Note %}", "Late", "{%tr endif %}"), strict=True):
        row.cells[0].text = text
    letter = filled(act, template)
    [table] = letter.tables
    assert [each.text for holder in (table.cell(0, 0), letter.sections[0].header) for each in holder.paragraphs] == [
        ""
    ] * 2


def test_a_choice_that_would_tear_a_table_apart_is_refused(act):
    template = template_of("{% if Note %}")
    template.add_table(1, 1).cell(0, 0).text = "{% endif %} Total"
    with pytest.raises(DataError, match="ends in another table"):
        filled(act, template)


@pytest.mark.parametrize(("start", "end"), [("for line in order.items", "endfor"), ("if Note", "endif")])
def test_a_tag_that_ends_in_another_cell_of_its_row_is_refused(act, start, end):
    template = docx.Document()
    first, second = template.add_table(1, 2).rows[0].cells
    first.text, second.text = f"{{% {start} %}}a", f"b{{% {end} %}}"
    with pytest.raises(DataError, match=f"{start} %}} in one cell") as failure:
        filled(act, template)
    assert "{%tr" in failure.value.fix


def test_a_loop_over_cells_adds_columns(act):
    template = docx.Document()
    texts = ("Prices", "{%tc for line in order.items %}", "{{ line.price }}", "{%tc endfor %}")
    for cell, text in zip(template.add_table(1, 4).rows[0].cells, texts, strict=True):
        cell.text = text
    assert [cell.text for cell in filled(act, template).tables[0].rows[0].cells] == ["Prices", "0.1", "0.2"]


def test_the_letter_does_not_tell_where_the_templates_data_was(act):
    template = template_with(word_field("MERGEFIELD Name"))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/mailMergeSource"
    key = template.part._settings_part.relate_to("file:///S:/Dismissals.xlsx", kind, is_external=True)
    template.settings.element.append(
        parse_xml(f'<w:mailMerge {nsdecls("w", "r")}><w:dataSource r:id="{key}"/></w:mailMerge>')
    )
    filled(act, template)
    assert "Dismissals" not in "".join(parts_of(act).values())
