from tests.support.workbooks import cells_of, save_rows


def test_conditions_and_values_are_evaluated_for_each_row(flows):
    (flows.folder / "in.csv").write_text("Item;Price\nPen;1,50\nCup;12,25\n")
    flows.run("""
        - {group: table, name: read, params: {path: in.csv}, destination: rows}
        - {group: table, name: filter, params: {rows: "{= rows =}", where: "row.Price > 10"}, destination: rows}
        - group: table
          name: addColumn
          params: {rows: "{= rows =}", name: Twice, value: "{= row.Price | times: 2 =}"}
          destination: rows
        - {group: table, name: write, params: {path: out.csv, rows: "{= rows =}"}}
    """)
    assert flows.text("out.csv") == "Item,Price,Twice\nCup,12.25,24.5\n"


def test_a_resumed_run_rebuilds_the_workbook_and_adds_each_row_once(flows):
    path = save_rows(flows.folder / "log.xlsx", [["Entry"]])
    failed = flows.run("""
        - {group: spreadsheet, name: open, params: {path: log.xlsx}, destination: book}
        - {group: spreadsheet, name: appendRow, params: {workbook: "{= book =}", sheet: Sheet, values: [first]}}
        - {group: spreadsheet, name: save, params: {workbook: "{= book =}", path: log.xlsx}}
        - {group: file, name: read, params: {src: late.txt}, destination: text}
        - {group: spreadsheet, name: appendRow, params: {workbook: "{= book =}", sheet: Sheet, values: ["{= text =}"]}}
        - {group: spreadsheet, name: save, params: {workbook: "{= book =}", path: log.xlsx}}
    """)
    assert (failed.status, cells_of(path)) == ("failed", [["Entry"], ["first"]])
    (flows.folder / "late.txt").write_text("second")
    flows.resume(failed)
    assert cells_of(path) == [["Entry"], ["first"], ["second"]]


def test_a_preview_reads_its_own_changes_and_leaves_the_file_alone(flows):
    path = save_rows(flows.folder / "a.xlsx", [["Id", "Status"], [1, "open"]])
    before = path.read_bytes()
    steps = """
        - {group: table, name: update, params: {path: a.xlsx, key: {Id: 1}, values: {Status: Sent}}}
        - {group: table, name: read, params: {path: a.xlsx}, destination: rows}
        - {group: system, name: message, params: {text: "{{ rows[0].Status }}"}}
    """
    assert flows.said(flows.run(steps, preview=True)) == ["Sent"]
    assert path.read_bytes() == before


def test_a_write_that_asks_changes_nothing_until_it_is_answered(flows):
    path = save_rows(flows.folder / "a.xlsx", [["Item", "Amount"], ["a", 10], ["b", 20], ["Total", 30]])
    before = path.read_bytes()
    asked = flows.run("""
        - {group: table, name: write, params: {path: a.xlsx, mode: append, rows: [{Item: c, Amout: 5}]}}
    """)
    assert path.read_bytes() == before
    flows.resume(asked, choice="same")
    assert cells_of(path)[3:] == [["c", 5], ["Total", 35]]


def test_a_resumed_run_saves_a_workbook_with_its_password(flows):
    failed = flows.run("""
        - {group: table, name: write, params: {path: a.xlsx, rows: [{Id: 1}], password: Sesame-42}}
        - {group: spreadsheet, name: open, params: {path: a.xlsx, password: Sesame-42}, destination: book}
        - {group: file, name: read, params: {src: late.txt}, destination: text}
        - {group: spreadsheet, name: save, params: {workbook: "{= book =}", path: b.xlsx}}
        - {group: table, name: read, params: {path: b.xlsx, password: Sesame-42}, destination: rows}
        - {group: system, name: message, params: {text: "{{ rows[0].Id }}"}}
    """)
    (flows.folder / "late.txt").write_text("x")
    assert flows.said(flows.resume(failed)) == ["1"]
    assert not (flows.folder / "b.xlsx").read_bytes().startswith(b"PK")
