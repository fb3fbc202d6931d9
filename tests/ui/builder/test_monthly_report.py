"""A folder of files that were saved in different ways becomes a report, by clicks and ordinary typing."""

import openpyxl

FILES = {
    "1.csv": "Region,Quantity,Price,Status\nNorth,2,10.5,Paid\nSouth,1,7.25,Cancelled\n",
    "2.csv": "February;;;\n;;;\nREGION;QUANTITY;PRICE;STATUS\nnorth ;3;1.000,10;paid\nNorth;5;9,99;CANCELLED\n",
}


def test_monthly_files_are_read_tidied_filtered_and_totalled(hands, build, services, tmp_path):
    (months := tmp_path / "months").mkdir()
    for name, text in FILES.items():
        (months / name).write_text(text, "utf-8")
    build()
    hands.click("Choose a folder…")
    hands.pick_path(months)
    hands.see_line("4 rows")

    hands.add("Filter rows")
    hands.type("Condition 1", "Status")
    hands.select("Test 1", "is not")
    hands.type("Compared with 1", "Cancelled")
    hands.see("“Status” is plain text here")
    hands.insert("Condition 1", "row › Status")
    hands.see("“Status” has “CANCELLED”, which is not the same as “Cancelled”")

    hands.click_line("Read a folder")
    hands.add("Tidy columns")
    hands.type("Columns 1", "Status")
    hands.see_line("Keep the rows of tidyRows where row › Status is not Cancelled into matchingRows · 2 rows")

    hands.click_line("Filter rows")
    hands.add("Add a column")
    hands.type("Name", "Amount")
    hands.type("Value", "=")
    hands.type("Start with", "Quan")
    for keys in ("Return", "*", "P", "R", "Return"):
        hands.press(keys)
    hands.see("row › Quantity × row › Price  =  21")
    hands.click("Use")

    hands.add("Summarize rows")
    hands.type("One row for each 1", "Region")
    hands.type("Add up 1", "Amount")
    hands.add("Write a table")
    hands.type("File", "report.xlsx")
    hands.see(f"In {services.home.files}")
    hands.click("Save and run")
    hands.see("1 file written")
    report = openpyxl.load_workbook(services.home.files / "report.xlsx").active
    assert list(report.values) == [("Region", "Count", "Amount"), ("North", 2, 3021.3)]
