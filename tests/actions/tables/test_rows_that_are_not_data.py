"""In each case, a line that starts with ! is no data. The mark is taken off before the file is saved."""

import csv

import pytest
import xlsxwriter

from tests.support.workbooks import as_excel_saves

SURE = {
    "subtotals": "Region,Item,Amount|North,a,10|North,b,20|!Subtotal,,30|South,c,5|South,d,7|!Subtotal,,12|!Total,,42",
    "named after the group": "Region,Item,Amount|N,a,10|N,b,20|!N Total,,30|S,c,5|!S Total,,5|!Grand Total,,35",
    "label in the second column": "Region,Item,Amount|N,a,10|N,b,20|!N,Subtotal,30|S,c,5|S,d,7|!S,Subtotal,12",
    "label at the end": "Amount,Item,Note|10,a,x|20,b,y|!30,,Gesamt",
    "no label": "Region,Item,Amount|N,a,10|N,b,20|!,,30|S,c,5|S,d,7|!,,12|!,,42",
    "only the group's name": "Region,Item,Amount|N,a,10|N,b,20|!N,,30|S,c,5|S,d,7|!S,,12",
    "unknown language": "Region,Item,Amount|N,a,10|N,b,20|!Fo-iomlán,,30|S,c,5|S,d,7|!Fo-iomlán,,12|!Iomlán,,42",
    "unknown language, two columns": "Item,Amount|a,10|b,20|!Jumla A,30|c,5|d,7|!Jumla B,12|!Jumla kuu,42",
    "no spaces": "品名,金額|ペン,100|紙,250|!合計金額,350",
    "joined words": "Posten,Betrag|a,10|b,20|!Monatssumme,30",
    "two levels": "Land,City,Shop,Amount|A,x,1a,1|A,x,2a,2|!A,x Total,,3|A,y,3a,4|!A,y Total,,4|!A Total,,,7"
    "|B,z,4a,8|B,z,5a,9|!B,z Total,,17|!B Total,,,17|!Grand Total,,,24",
    "a group of one has none": "Region,Item,Amount|N,a,10|S,c,5|S,d,7|!S Total,,12|!Total,,22",
    "above their rows": "Region,Item,Amount|!North,,30|,a,10|,b,20|!South,,12|,c,5|,d,7|!Grand Total,,42",
    "compact pivot": "Row Labels,Sum of Amount|!North,30|a,10|b,20|!South,12|c,5|d,7|!Grand Total,42",
    "total on top": "Item,Amount|!Total,42|a,10|b,20|c,12",
    "rounded": "Item,Amount|a,33.33|b,33.33|c,33.33|!Total,100.00",
    "price not summed": "Item,Qty,Price,Amount|a,2,5.00,10.00|b,1,20.00,20.00|!Total,3,,30.00",
    "debit and credit": "Date,Text,Debit,Credit|2026-03-01,a,10,|2026-03-02,b,,25|2026-03-03,c,15,|!,Totals,25,25",
    "balanced to zero": "Id,Text,Amount|J1,a,10|J2,b,-10|!,Total,0",
    "invoice's foot": "Item,Qty,Price,Amount|a,2,5,10|b,1,20,20|!Subtotal,,,30|!VAT 19%,,,5.7|!Total,,,35.7",
    "statistics": "Name,Team,Score|Ann,x,10|Bob,y,20|!Total,,30|!Average,,15|!Highest,,20",
    "average alone": "Name,Score|Ann,10|Bob,20|Cy,60|!Average,30",
    "a count": "Name,City,Age|Ann,Oslo,31|Bob,Rome,45|!Total,,2",
    "total, debits and credits": "Date,Text,Amount|2026-03-01,a,10|2026-03-02,b,-4|2026-03-03,c,7|!,Total credits,17"
    "|!,Total debits,-4",
    "durations": "Day,Task,Hours|2026-03-02,a,08:30|2026-03-03,b,07:45|!,Σ,16:15",
    "daily totals": "Date,Item,Amount|2026-03-02,a,10|2026-03-02,b,20|!2026-03-02,Day total,30|2026-03-03,c,5"
    "|!2026-03-03,Day total,5",
    "closing balance": "Date,Text,Amount,Currency|2026-12-02,A,100,EUR|2026-12-16,,25,EUR|"
    "|!Closing balance,,41233.1,EUR",
    "dated balances": "Date,Text,Amount|!2026-03-01,Opening balance,900|2026-03-02,a,10"
    "|!2026-03-31,Closing Balance,910",
    "balance on a day": "Date,Text,Amount|2026-03-02,a,10|2026-03-03,b,15|!,Kontostand am 31.03.2026,5210.5",
    "running balance": "Date,Text,Amount,Balance|!2026-03-01,Tús,,900|2026-03-02,a,10,910|2026-03-03,b,-5,905"
    "|2026-03-04,c,1,906|!2026-03-31,Críoch,,906",
    "unknown balances": "Date,Text,Amount|!2026-03-01,Salio la mwanzo,900.5|2026-03-02,a,10|2026-03-03,b,-5"
    "|!2026-03-31,Salio la mwisho,905.5",
    "carried forward": "Date,Text,Amount|2026-03-01,a,10|2026-03-02,b,20|!,Carried forward,30|!,Brought forward,30"
    "|2026-03-03,c,5|!,Total,35",
    "headings of groups": "Item,Qty,Amount|!North,,|a,1,10|b,2,20|!Total North,3,30|!South,,|c,1,5|d,1,7"
    "|!Total South,2,12",
    "pages": "!Sales report,,|Item,Qty,Amount|a,1,10|!Page 1 of 2,,||!Sales report,,|!ITEM,Qty,Amount|b,2,20"
    "|!Page 2 of 2,,",
    "data under the total": "Date,Text,Amount|2026-03-01,a,10|2026-03-02,b,20|!,Total,30|2026-03-03,c,5",
    "stars": "Kostenart,Text,Ist|420000,a,100|430000,b,50|!*,Personal,150|470000,c,20|!*,Raum,20|!**,Belastung,170",
    "profit": "Account,Amount|!North,|a,100|b,25|!Total North,125|!South,|c,31|d,9|!Total South,40|!Gross Profit,85",
    "net": "Account,Amount|Cash,5|Bank,3|!Total current,8|Plant,10|Wear,-2|!Net plant,8|!Total assets,16|Debt,9"
    "|Equity,7"
    "|!Total liabilities,16",
    "margins": "Concepto,Importe|Ventas,100|Compras,-40|!Margen bruto,60|Personal,-25|!Resultado,35",
    "quarters": "Month,Sales|Jan,10|Feb,12|!Q1,22|Apr,9|May,11|!Q2,20|!Year,42",
    "ledger": "Account,Date,Amount,Balance|!North,,,|!,Beginning Balance,,1000|,2026-03-02,-300,700|,2026-03-15,250,950"
    "|!Total for North,,-50,|!South,,,|,2026-03-02,300,300|,2026-03-03,5,305|!Total for South,,305,",
    "balanced account": "Date,Text,Debit,Credit|!2026-04-01,Opening Balance,5000,|2026-04-03,a,1200,|2026-04-15,b,,4000"
    "|2026-04-20,c,800,|!,,7000,4000|!,Closing Balance,,3000|!,,7000,7000",
    "daily balances": "Date,Text,Amount,Balance|!2026-03-01,Inicial,,1000|2026-03-02,a,-80,|2026-03-02,b,1200,"
    "|!2026-03-02,Do dia,,2120|2026-03-17,c,-20,|!2026-03-17,Do dia,,2100",
    "rules and a summary": "Date,Text,Out,In|!****,****,****,****|2026-03-02,a,5,|2026-03-15,b,,25|!****,****,****,****"
    "|!SUMMARY|!Opening Balance,Count,Debits,Credits|!100,2,5,25",
    "all on top": "Campaign,Clicks,Cost|!All campaigns,600,95.5|a,100,20|b,300,50.5|c,200,25",
    "trailer": "Type,Ref,Date,Amount|D,A1,2026-03-14,10|D,A2,2026-03-15,25|D,A3,2026-03-16,12|!T,3,,47",
    "shares": "Contact,Current,Older|a,100,50|b,200,50|!Total,300,100||!Percentage of total,0.75,0.25",
    "a form's unused rows": "Item,Qty,Price,Amount|a,2,3,6|b,5,4,20|!,,,0|!,,,0.00|!Total,,,26",
    "page headers": "Date,Text,Amount|2026-03-14,a,10|!Acme Ltd,Cash book,Printed today|!Date,Text,Amount"
    "|2026-03-16,b,12",
    "details as wide": "!Date:,31/03/2026,Page: 1||N/C,Name,Debit|20,Plant,5000|1100,Debtors,1200",
    "details wider": "!EXTF,700,21,Stapel,13|Umsatz,Seite,Konto|1190,S,10001|59,H,1200",
    "stars beside accounts": "Mark,Konto,Text,Betrag|,4000,a,1200|,4000,b,150|!*,4000,,1350|,4100,c,20|!*,4100,,20"
    "|!**,,,1370",
    "numbered totals": "Pos,Text,Unit,Sum|1.1a,a,m,250|1.2a,b,m,50|!1x,Summe Erde,,300|2.1a,c,t,480|2.2a,d,t,30"
    "|!2x,Summe Beton,,510",
    "a balance sheet": "Account,Amount|Cash,512|Plant,1100|!Total assets,1612|Debt,412|Capital,1000|Net income,200"
    "|!Total liabilities,1612",
    "all but one are free": "Service,Amount|a,4.11|b,0|c,0|!Total for this invoice,4.11",
    "tax and no subtotal": "Item,Qty,Price,Amount|a,2,150,300|b,1,200,200|!,,VAT 20%,100|!,,Total,600",
    "part paid": "Item,Qty,Price,Amount|a,2,150,300|b,1,200,200|!,,Total,500|!,,Paid,100|!,,Balance due,400",
    "names among ids": "Code,Product,Price|!North,,|A1,a,5|A2,b,7|!South,,|B1,c,1|B2,d,9",
    "accounts that add up": "Konto,Text,Betrag|4010,a,120.35|4020,b,77.1|!4099,Hardware,197.45|4110,c,13.5|4120,d,20.11"
    "|!4199,Software,33.61",
    "brought forward in short": "Date,Invoice,Text,Amount|!2026-11-01,,B/F,1463.62|2026-11-03,A1,a,5|2026-11-04,A2,b,7",
    "newest first": "Date,Text,Amount|!2026-11-30,Kontostand,112|2026-11-29,a,5|2026-11-04,b,7"
    "|!2026-11-01,Kontostand,100",
    "a foot of two columns": "Item,Amount|a,300|b,200|!Subtotal,500|!VAT 20%,100|!Total,600|!Paid,100",
    "a footer": "Name,Item,Amount|Ann,a,5|Bob,b,7|!Printed 14/03/2026,User: ann,Page 1 of 1",
    "to the cent": "Vare,Antall,Pris|a,2,2551.4|b,5,1028.61|c,1,805.27|d,4,480.37|!Til sammen,12,4865.65",
    "tax under each group": "Date,Item,Amount|2026-03-01,a,10|2026-03-02,b,20|!,Subtotal,30|!,VAT 20%,6|2026-03-03,c,5"
    "|2026-03-04,d,15|!,Subtotal,20|!,VAT 20%,4|!,Total net sales,50",
    "gross and net": "Date,Item,Amount|2026-03-01,a,10|2026-03-02,b,-4|2026-03-03,c,20|!,Gross sales,30"
    "|!,Less returns,4"
    "|!,Net sales,26",
    "an unknown word for net": "Code,Text,Qty,Sum|A1,a,3,101.43|A2,b,2,791.28|!,Glan,,892.71"
    "|!,VAT 10%,,89.27|!,Total,,981.98",
    "a class": "Pupil,Maths,English|Ann,70,64|Bob,85,71|Cy,62,90|!Class average,72.3,75|!Highest,85,90",
    "rounded to one decimal": "Team,Cost|a,1.2|b,3.4|c,2.8|d,5.1|!Total,12.6",
    "a count in words": "Name,City,Amount|a,x,10|b,y,20|c,z,5|d,w,9|!4 records,,",
    "a count in other words": "Name,Amount|a,10|b,20|c,5|!Liczba wierszy: 3",
    "a count under texts": "Name,City|a,x|b,y|c,z|!3 rows selected.",
    "a count beside the sum": "Name,City,Amount|a,x,10|b,y,20|c,z,5|d,w,9|!4 records,,44",
    "a total for each currency": "Id,Currency,Amount|I1,EUR,10|I2,USD,20|I3,EUR,5|I4,USD,9|!Total,EUR,15|!Total,USD,29",
    "currencies in the labels": "Id,Currency,Amount|I1,EUR,10|I2,USD,20|I3,EUR,5|I4,GBP,9|!Total EUR,,15|!Total USD,,20"
    "|!Total GBP,,9",
    "a sum for each kind": "Date,Method,Amount|2026-03-01,Cash,10|2026-03-01,Card,20|2026-03-02,Cash,5"
    "|2026-03-04,Card,9||!,Cash,15|!,Card,29|!,Total,44",
    "two rates of tax": "Item,Qty,Price,Amount|a,1,100,100|b,2,100,200|!Net,,,300|!VAT 19% on 100.00,,,19"
    "|!VAT 7% on 200.00,,,14|!Gross,,,333",
    "free shipping and rounding": "Item,Qty,Price,Amount|a,2,30,60|b,1,40.02,40.02|!,,Subtotal,100.02|!,,Shipping,0.00"
    "|!,,MWST 8.1%,8.10|!,,Rundung,-0.02|!,,Total,108.10",
    "a payment without a subtotal": "Item,Qty,Price,Amount|a,2,30,60|b,1,40,40|!Deposit paid,,,20|!Balance due,,,80",
    "nothing but the sum": "Item,Text,Qty,Cost,Value|A1,a,10,2,20|A3,c,5,3,15|!,,,,35",
    # Nothing to leave out.
    "a meter": "Date,Reading,Usage|2026-01-01,1000,|2026-02-01,1200,200|2026-03-01,1450,250",
    "dry days": "Day,Rain,So far|2026-03-01,3,3|2026-03-02,7,10|2026-03-03,,10|2026-03-04,4,14|2026-03-05,,14",
    "no name": "Donor,Amount,Method|Ann,25,card|Bob,25,cash|Cy,50,card|,100,cash|Di,20,card",
    "dittos": "Date,Customer,Item,Qty|2026-03-02,Alder,a,10|,,b,10|,,c,20|2026-03-03,Birch,a,5",
    "a scale": "Rating,Responses|Excellent,8|Good,14|Average,11|Poor,3",
    "first names": "First,Last,Age|Max,Meier,34|Sum,Wong,41|Tom,Park,22",
    "a difference by chance": "Customer,Amount|a,30|b,20|Total Energies,10|Net World,4|c,7",
    "shipping is an item": "Item,Qty,Price,Amount|a,2,150,300|b,1,200,200|Shipping,,,10|!Total,,,510",
    "a last charge": "Date,Invoice,Text,Amount|2026-11-03,A1,a,5|2026-11-04,A2,b,7|,,Bank charges,1|!,,Total,13",
    "a last group without one": "Item,Amount|a,300|b,200|!Subtotal,500|c,7|d,1|!Total,508",
    "a transfer": "Date,Text,Amount|2026-03-02,Miete,-850|2026-03-03,Übertrag,850|2026-03-05,TOTAL,-60|2026-03-06,x,1",
    "moves the balance": "Date,Text,Amount,Balance|2026-03-02,a,10,110|2026-03-03,b,20,130|2026-03-04,Total,30,160",
    "a tax return": "Box,Text,Amount|1,Sales,2000|2,Imports,0|3,Total VAT due,2000|4,Reclaimed,750|5,To pay,1250",
    "a balance sheet's line": "Account,Amount|Payables,400|Capital,1000|Net income,200|!Total,1600",
    "an order's second line": "Order,Total,Item,Qty,Price|#1,32.4,a,1,12.5|#1,,b,1,19.9|#2,58,c,2,29|#3,4,d,1,4",
    "a company": "Vendor,Amount|Shell,10|Esso,20|Total,45",
    "a company that adds up": "Date,Invoice,Vendor,Amount|2026-03-01,A1,Shell,10|2026-03-02,A2,Esso,20"
    "|2026-03-03,A3,Total Energies,30",
    "a kind of loss": "Claimant,Loss,Amount|Ann,Partial,10|Bob,Total,200|Cy,Partial,20",
    "adds up by chance": "Item,Amount|a,10|b,20|c,30",
    "doubling": "Day,Count|Mon,1|Tue,1|Wed,2|Thu,4|Fri,3",
    "a gap and a chance": "Date,Text,Amount|2026-03-01,a,10|2026-03-02,b,20|2026-03-03,,30",
    "optional notes": "Item,Note,Qty|a,x,1|b,y,1|c,,2|d,z,5|e,,1|f,,7|g,w,2",
    "a real row and a total": "Item,Amount|a,10|b,20|c,30|!Total,60",
    "balance in a name": "Date,Text,Amount|2026-03-01,Balance transfer fee,3|2026-03-02,New Balance,90|2026-03-03,x,1",
    "an account": "Account,Name,Amount|3000,Opening Balance Equity,500|4000,Sales,20|5000,Total Quality Management,9",
    "a pending payment": "Date,Text,Amount|2026-03-01,a,10|2026-03-02,b,20|pending,c,7",
    "no date yet": "Date,Text,Amount|2026-03-01,a,10|2026-03-02,b,20|2026-03-02,b,25|,c,7",
    "a rating": "Name,Rating,Score|Ann,Good,8|Bob,Average,5|Cy,Average,6",
    "a payment": "Date,Text,Amount|2026-03-01,Invoice 1,123.45|2026-03-02,Invoice 2,67.80|2026-03-09,Paid,-191.25",
    "lines of one order": "Order,Item,Amount|A1,a,10|,b,10|A2,c,5|A3,f,1",
    "an item without a price": "Item,Qty,Price|Brown bread,1,3|Milk,,|Tea,2,4|Room 4,,",
    "a number in the last name": "Product,Stock,Price|Tea,4,5|Bun,3,7|Jam,8,9|Pack of 3,,",
    "rooms": "Room,Floor,Rent|Room 1,,|Room 2,1,300|Room 3,,|Room 4,2,350",
}
GROUPED = dict.fromkeys(["compact pivot", "headings of groups", "profit", "names among ids"], "Group")
GROUPED |= {"above their rows": "Region", "ledger": "Account"}
NAMED_BY_TOTALS = {
    "unknown language, two columns": "Jumla A|Jumla A|Jumla B|Jumla B",
    "stars": "Personal|Personal|Raum",
    "net": "current|current|||liabilities|liabilities",
    "numbered totals": "1x Erde|1x Erde|2x Beton|2x Beton",
    "accounts that add up": "Hardware|Hardware|Software|Software",
    "a balance sheet": "assets|assets|liabilities|liabilities|liabilities",
}
IN_DOUBT = {
    "a total that is off": (
        "Region,Item,Amount|N,a,10|N,b,20|!Total,,45",
        "says 45 under “Amount”, but all data above it comes to 30",
    ),
    "an old total": ("Item,Amount|a,10|b,20|!Total,25", "says 25"),
    "the sum of all": ("Item,Amount|a,123.45|b,67.80|c,5|!Jumla,196.25", "is the sum of other rows"),
    "a large last row": (
        "Date,Text,Amount|2026-03-01,a,10|2026-03-02,b,20|2026-03-03,c,5|!,Salio,41233.1",
        "lacks what the others have under “Date”",
    ),
    "nearly the sum": ("Unit,Sales|a,1200|b,950|c,1700|d,900|!Company,4751", "Line 6"),
    "under the total": ("Rep,Q1,Q2|Ann,100,140|Bob,250,190|?Total,350,330|!Target,500,600", "follows a total"),
    "one subtotal is off": (
        "Region,Item,Amount|N,a,10|N,b,20|?Fo,,30|S,c,5|S,d,7|?Fo,,12|W,e,1|W,f,2|!Fo,,4",
        "line 10",
    ),
}


def saved(text):
    """The file, and the rows that are data."""
    lines = text.split("|")
    headings, *data = csv.reader(line for line in lines if line and line[0] not in "!?")
    return "".join(line.lstrip("!?") + "\n" for line in lines), [dict(zip(headings, row, strict=True)) for row in data]


def as_text(rows):
    return [{name: cell or "" for name, cell in row.items()} for row in rows]


@pytest.mark.parametrize("case", SURE)
def test_only_the_data_is_read(act, read, case):
    content, data = saved(SURE[case])
    answers = {"empty first cells": "keep"} if case in ("dittos", "a last charge") else {}
    rows = as_text(read(content, types=dict.fromkeys(data[0], "text"), answers=answers))
    if case in GROUPED:
        data = [row | {GROUPED[case]: name} for row, name in zip(data, ["North"] * 2 + ["South"] * 2, strict=True)]
    if case in NAMED_BY_TOTALS:
        data = [row | {"Group": name} for row, name in zip(data, NAMED_BY_TOTALS[case].split("|"), strict=True)]
    assert (rows, act.warnings) == (data, [])


@pytest.mark.parametrize("case", IN_DOUBT)
def test_a_row_in_doubt_is_asked_about_and_the_answer_can_be_kept_in_the_step(act, read, case):
    text, reason = IN_DOUBT[case]
    content, data = saved(text)
    (act.folder / "table.csv").write_text(content, "utf-8")
    question = act.question("table.read", path="table.csv")
    assert reason in question.message
    assert list(question.rows[-1].values())[1:] == text.rpartition("!")[2].split(",")
    total, is_data = (choice.params for choice in question.choices)
    assert as_text(read(content, types=dict.fromkeys(data[0], "text"), **total)) == data
    assert len(read(content, **is_data)) == len(data) + 1


def test_a_later_question_goes_by_the_earlier_answer(act):
    (act.folder / "a.csv").write_text("Shop,Item,Amount\nN,a,10\nN,b,20\nSubtotal,,45\nS,c,5\nS,d,8\nTotal,,99\n")
    first = act.question("table.read", path="a.csv")
    for choice, above in zip(first.choices, (43, 88), strict=True):
        assert f"above it comes to {above}." in act.question("table.read", path="a.csv", **choice.params).message


def test_a_formula_over_its_own_column_is_a_total_whatever_it_is_called(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["Item", "Amount"], ["a", 10], ["b", 20], ["North"], ["c", 5], ["All of it"]]):
            sheet.write_row(at, 0, row)
        sheet.write_formula("B4", "=SUBTOTAL(9,B2:B3)", None, 30)
        sheet.write_formula("B6", "=B4+B5", None, 35)
    assert [row["Amount"] for row in act("table.read", path="a.xlsx")] == [10, 20, 5]


def test_a_total_adds_up_with_the_signs_that_formats_show(act):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Item", "a", "b", "c", "Total"])
        sheet.write("B1", "Amount")
        for at, (amount, side) in enumerate([(500, "Cr"), (200, "Dr"), (30, "Cr"), (330, "Cr")], 1):
            sheet.write(at, 1, amount, book.add_format({"num_format": f'0.00" {side}"'}))
    assert [row["Amount"] for row in act("table.read", path="a.xlsx")] == [500, -200, 30]


def test_a_share_of_a_sum_is_an_amount_of_its_own(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["Item", "Amount"], ["a", 100], ["b", 200], ["Contingency"]]):
            sheet.write_row(at, 0, row)
        sheet.write_formula("B4", "=SUM(B2:B3)*0.1", None, 30)
    assert [row["Amount"] for row in act("table.read", path="a.xlsx")] == [100, 200, 30]


def test_subtotals_are_found_in_a_long_table(read):
    groups = "".join(f"2026-03-01,G{n},{n}.25\n2026-03-02,G{n},7\n,Jumla,{n + 7}.25\n" for n in range(2500))
    assert sum(row["Amount"] for row in read("Date,Group,Amount\n" + groups)) == 2499 * 1250 + 2500 * 7.25


def test_an_active_filter_asks_which_rows_count(act):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["Invoice", "Status"], ["A1", "Open"], ["A2", "Paid"], ["A3", "Open"]]):
            sheet.write_row(at, 0, row)
        sheet.autofilter("A1:B4")
        sheet.filter_column(1, "x == Open")
        sheet.set_row(2, options={"hidden": True})
    question = act.question("table.read", path="a.xlsx")
    assert question.rows == [{"Row": 3, "Invoice": "A2", "Status": "Paid"}]
    assert {c.label: len(act("table.read", path="a.xlsx", **c.params)) for c in question.choices} == {
        "All 3 rows": 3,
        "Only the 2 shown": 2,
    }


@pytest.mark.parametrize(
    "text",
    [
        "Item,Amount\na,10\nb,20\n\nBy region\nRegion,Share,Amount\nN,1,30\nS,0,0\n",
        "Item,Amount\na,10\nb,20\nAmount,Item\n30,N\n0,S\n",
    ],
)
def test_a_second_table_is_not_read_as_rows_of_the_first(act, read, text):
    (act.folder / "table.csv").write_text(text)
    question = act.question("table.read", path="table.csv")
    assert [[row["Amount"] for row in read(text, **c.params)] for c in question.choices] == [[10, 20], [30, 0]]
    assert [row["Amount"] for row in read(text, columns=["Item", "Amount"], answers={"table": "1"})] == [10, 20]
