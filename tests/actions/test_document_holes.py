"""Letters are made from the rows of a list in which a cell is empty, or says N."""

import docx
import openpyxl
import pytest

from tipeline.sdk import DataError

LETTERS = """
    - {group: table, name: read, params: {path: %s}, destination: rows}
    - group: flow
      name: forEachLoop
      params:
        iterable: "{= rows =}"
        currentItem: row
        actions:
          - group: document
            name: fill
            params: {template: letter.docx, data: "{= row =}", output: "out/{{ row.Unit }}.docx", answers: {%s}}
"""


def save_template(folder, text):
    template = docx.Document()
    template.add_paragraph(text)
    template.save(folder / "letter.docx")


def letters(folder):
    return [docx.Document(path).paragraphs[0].text for path in sorted(folder.glob("out/*"))]


def run(flows, text, table, answers=""):
    save_template(flows.folder, text)
    (flows.folder / "list.csv").write_text(table, "utf-8")
    return flows.run(LETTERS % ("list.csv", answers))


def fill(act, text, data, **params):
    save_template(act.folder, text)
    act("document.fill", template="letter.docx", data=data, output="out/B1.docx", **params)
    return letters(act.folder)[0]


def test_a_formatted_empty_value_is_asked_about(act):
    save_template(act.folder, 'Pay {{ Rent | money("GBP") }}.')
    question = act.question("document.fill", template="letter.docx", data={"Rent": None}, output="B1.docx")
    assert question.message == "“Rent” is empty, so B1.docx would have nothing in place of {{ Rent | money }}."
    assert fill(act, 'Pay {{ Rent | money("GBP") }}.', {"Rent": None}, **question.choices[1].params) == "Pay ."
    assert fill(act, 'Pay {{ Rent | money("GBP") | default("nothing") }}.', {"Rent": None}) == "Pay nothing."


def test_a_forgotten_name_stops_its_letter(flows):
    table = "Unit,Tenant,Rent\nA1,Ash,1\nA2,Bell,2\nB1,,3\nB2,Dune,4\n"
    assert run(flows, "Dear {{ Tenant }},", table).status == "paused"
    assert letters(flows.folder) == ["Dear Ash,", "Dear Bell,"]


def test_a_second_address_line_may_be_empty(flows):
    run(flows, "[{{ Address 2 }}]", "Unit,Address 2,Rent\nA1,Rear,1\nA2,Top,2\nB1,,3\nB2,Side,4\n")
    assert letters(flows.folder) == ["[Rear]", "[Top]", "[]", "[Side]"]


def test_lines_are_judged_by_the_other_lines(act):
    text = "{% for line in lines %}{{ line.Fee | number(0) }};{% endfor %}"
    assert fill(act, text, {"lines": [{"Fee": fee} for fee in (1, None, None, 4)]}) == "1;;;4;"
    data = {"lines": [{"Fee": fee} for fee in (1, None, 3, 4)]}
    assert act.question("document.fill", template="letter.docx", data=data, output="B1.docx").topic == "empty “Fee”"


def test_a_calculation_names_its_empty_value(act):
    with pytest.raises(DataError, match=r"“Water” is empty, so \{\{ Rent \+ Water \* 2 \}\} cannot be calculated"):
        fill(act, "{{ Rent + Water * 2 }}", {"Rent": 5, "Water": None})


def test_n_is_not_thanked_for_paying(flows):
    table = "Unit,Paid\nA1,Y\nA2,No\nB1,N\nB2,Yes\nB3,Not yet\nB4,part\n"
    assert run(flows, "{% if Paid %}Thanks{% else %}Pay{% endif %}", table).status != "done"
    assert letters(flows.folder) == ["Thanks", "Pay", "Pay", "Thanks", "Pay"]


def test_an_initial_is_not_a_no(flows):
    run(flows, "{% if Initial %}{{ Initial }}.{% endif %}", "Unit,Initial\nA1,N\nA2,J\n")
    assert letters(flows.folder) == ["N.", "J."]


def test_a_plain_tag_prints_what_the_sheet_shows_also_after_a_resume(flows):
    book = openpyxl.Workbook()
    for row in (["Unit", "Rent", "VAT"], ["A1", 725.5, 0.2], ["A2", 1000 / 3, 0.05], ["B1", 1200, 0]):
        book.active.append(row)
    for row in (2, 3, 4):
        book.active.cell(row, 2).number_format, book.active.cell(row, 3).number_format = '"£"#,##0.00', "0%"
    book.save(flows.folder / "list.xlsx")
    wait = "    - {group: file, name: read, params: {src: late.txt}}\n    - group: flow"
    failed = flows.run((LETTERS % ("list.xlsx", "")).replace("    - group: flow", wait))
    (flows.folder / "late.txt").write_text("here")
    save_template(flows.folder, "{{ Rent }} plus {{ VAT }}")
    flows.resume(failed)
    assert letters(flows.folder) == ["£725.50 plus 20%", "£333.33 plus 5%", "£1,200.00 plus 0%"]


def test_a_sign_that_the_template_has_is_not_printed_twice(flows):
    text = "£{{ Rent }}, {{ Rent }} pounds, {{ VAT }}%, then {{ Rent }} and {{ VAT * 100 }} for {{ Rooms }}"
    run(flows, text, "Unit,Rent,VAT,Rooms\nA1,£725.50,17.5%,2\n")
    assert letters(flows.folder) == ["£725.50, 725.50 pounds, 17.5%, then £725.50 and 17.5 for 2"]


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("{{ Rent / 3 }}", "33.33"),
        ("{{ Share }}", "66.67"),
        ("{{ (Rent / 3) | round(4) }}", "33.3333"),
        ("{{ Noise }}", "0.3"),
        ("{{ Rate }}", "1.08345"),
        ("{{ Share | number(3) }}", "66.667"),
    ],
)
def test_a_fraction_that_does_not_end_is_cut_short(act, tag, expected):
    assert fill(act, tag, {"Rent": 100, "Share": 200 / 3, "Noise": 0.1 + 0.2, "Rate": 1.08345}) == expected


def test_a_total_in_a_letter_asks_about_a_pasted_line(flows):
    save_template(flows.folder, '{{ lines | sum("Amount") }}')
    lines = "[{Job: J-1, Amount: 1}, {Job: J-2, Amount: 2}, {Job: J-3, Amount: 4}, {Job: J-3, Amount: 4}]"
    params = f"template: letter.docx, data: {{lines: {lines}}}, output: out/a.docx"
    flows.resume(flows.run(f"[{{group: document, name: fill, params: {{{params}}}}}]"), choice="once")
    assert letters(flows.folder) == ["7"]
