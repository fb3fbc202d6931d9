import openpyxl
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QTableView

from tests.support.apps import parsed
from tipeline.app_document.kinds import KINDS
from tipeline.ui.apps.components import VIEWS

DESK = """
    runnables:
      go:
        workflow: sales
        inputs: {factor: "{{ form.values.factor }}"}
        onSuccess: [{type: setState, key: last, value: "{{ result.total }}"}]
        onError: [{type: toast, variant: error, message: "Sorry: {{ error }}"}]
    components:
      - id: form
        type: form
        layout: {w: 4, h: 24}
        props: {submitLabel: Go, fields: [{name: factor, label: Factor, type: number, default: 2, required: true}]}
        events: {submit: [{type: run, runnable: go}]}
      - id: total
        type: kpi
        layout: {x: 4, w: 4}
        props: {value: "{{ state.last }}", format: currency, colorRules: [{operator: ">", value: 1000, color: red}]}
      - {id: broken, type: kpi, layout: {x: 8, w: 4}, props: {value: "{{ runables.go }}"}}
      - {id: rows, type: table, layout: {y: 24, h: 20}, props: {label: Rows, data: "{{ runnables.go.outputs.rows }}"}}
      - {id: picked, type: alert, layout: {y: 44}, props: {message: "Picked {{ rows.selectedRow.Region }}"}}
      - {id: map, type: worldMap, layout: {y: 52}}
"""


def view(user, name, page="main"):
    return user.window.sheets[page].views[name]


def test_every_kind_of_component_has_a_widget():
    assert VIEWS.keys() == KINDS.keys()


def test_a_fault_shows_on_its_component_and_the_rest_keeps_working(use, services):
    user = use(DESK)
    assert "There is no variable “runables”" in view(user, "broken").problem.text()
    user.see("cannot show a “worldMap”")
    user.type("Factor", "")
    user.click("Go")
    user.see("Fill in “Factor”.")
    user.type("Factor", "10")
    user.click("Go")
    QTest.mouseClick(view(user, "form")._submit, Qt.MouseButton.LeftButton)
    user.see("1,300.00")
    assert view(user, "total")._figure.property("ink") == "bad"
    assert "Picked" not in user.text()
    user.click_row("Rows", "South")
    user.see("Picked South")
    assert services.runs.list().total == 1, "a double click runs it once"
    user.type("Factor", "-1")
    user.click("Go")
    user.see("Sorry: The factor is below zero.")
    assert "below zero" in view(user, "form").problem.text()
    user.wait(lambda: user.rows("Rows") == [])


def test_a_look_up_follows_its_input_and_a_row_leads_to_another_page(use, services):
    page = """
        runnables:
          look: {workflow: sales, trigger: load, persist: false, inputs: {factor: "{{ size.value }}"}}
        components:
          - id: size
            type: select
            props: {label: Size, default: 1, options: [{label: Small, value: 1}, {label: Big, value: 5}]}
          - id: rows
            type: table
            layout: {h: 20}
            props: {label: Rows, data: "{{ runnables.look.outputs.rows }}"}
            events: {rowClick: [{type: navigate, page: detail, params: {region: "{{ rows.selectedRow.Region }}"}}]}
    """
    detail = """
        id: detail
        icon: no-such-icon
        components: [{id: t, type: text, props: {content: '# In {{ page.params.region }}'}}]
    """
    user = use("{}", pages=[{"id": "main"} | parsed(page), parsed(detail)])
    user.see("North | 100")
    user.find("Size", QComboBox).setCurrentIndex(1)
    user.click_row("Rows", "500")
    user.see("In North")
    assert services.runs.list().total == 0


def test_data_in_a_markdown_text_stays_text(use):
    said = "[*pay*](https://example.com) <b> 1_2_3"
    user = use("components: [{id: t, type: text, props: {content: '**From** {{ state.a }}'}}]", state={"a": said})
    user.see(f"From {said}")


def test_a_dropped_file_runs_after_a_confirmation_and_an_approval(use, services, tmp_path):
    asking = """
        name: Ask
        pipeline:
          variables: [{name: file, type: string, visibility: public}]
          actions: [{group: approval, name: request, params: {title: "Take {{ file }}?", allowSelfApproval: true}}]
    """
    page = """
        runnables:
          go:
            workflow: ask
            confirm: Really?
            inputs: {file: "{{ drop.value }}"}
            onSuccess: [{type: toast, message: Taken}]
        components:
          - {id: drop, type: fileDrop, props: {accept: .csv}, events: {change: [{type: run, runnable: go}]}}
          - {id: asked, type: approvals, layout: {h: 16}}
          - {id: runs, type: runs, layout: {h: 16}}
    """
    user = use(page, workflows={"ask": {"identifier": services.workflows.create(parsed(asking)).identifier}})

    def drop(name):
        (carried := QMimeData()).setUrls([QUrl.fromLocalFile(name)])
        how = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        view(user, "drop").dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, carried, *how))

    drop("/a.pdf")
    user.see("“a.pdf” is not one of these: .csv.")
    drop("/a.CSV")
    user.click("Go ahead")
    user.click_row("Approvals", "Take /a.CSV?")
    user.click("Approve")
    user.see("Taken")
    user.wait(lambda: [row[1] for row in user.rows("Runs")] == ["Done"])


def test_a_long_table_sorts_searches_and_exports_what_it_shows(use, tmp_path):
    page = """
        components:
          - id: t
            type: table
            layout: {h: 40}
            props: {label: Big, searchable: true, exportable: true, data: "{{ state.rows }}"}
    """
    user = use(page, state={"rows": []})
    user.window.sheets["main"].run.put(("state", "rows"), [{"N": n, "Text": f"=row {n}"} for n in range(100_000)])
    table = user.find("Big", QTableView)
    user.wait(lambda: table.model().rowCount() == 100_000)
    for _ in range(2):
        QTest.mouseClick(table.horizontalHeader().viewport(), Qt.MouseButton.LeftButton, pos=QPoint(20, 10))
    user.wait(lambda: table.model().index(0, 0).data() == "99999")
    user.type("Search Big", "ROW 9999")
    user.see("19 of 100,000 rows")
    user.click("Export Big")
    user.choose("Excel workbook")
    user.pick_path(tmp_path / "big.xlsx")
    user.settle()
    sheet = openpyxl.load_workbook(tmp_path / "big.xlsx").active
    assert (sheet.max_row, sheet["A2"].value, sheet["B2"].value, sheet["B2"].data_type) == (
        20,
        99999,
        "=row 99999",
        "s",
    )
