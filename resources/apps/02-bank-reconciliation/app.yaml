schemaVersion: 4
name: Bank reconciliation
version: 1.0.0
description: Holds the ledger against a bank statement, and shows what differs and what only one of them has.
workflows:
  reconcile: {hub: reconcile}
pages:
  - id: main
    name: Reconcile
    runnables:
      reconcile:
        workflow: reconcile
        inputs:
          ledgerFile: "{= files.values.ledger =}"
          bankFile: "{= files.values.bank =}"
          days: "{= files.values.days =}"
          report: "{= files.values.report =}"
    components:
      - id: files
        type: form
        layout: {x: 0, y: 0, w: 4, h: 40}
        props:
          label: What to compare
          submitLabel: Compare
          fields:
            - {name: ledger, label: Ledger, type: file, default: ledger.csv, required: true}
            - {name: bank, label: Bank statement, type: file, default: bank.csv, required: true}
            - {name: days, label: Days that a payment may take, type: number, default: 3}
            - {name: report, label: Save the result as, type: file, default: Reconciliation.xlsx, required: true}
        events:
          submit: [{type: run, runnable: reconcile}]
      - id: progress
        type: progress
        layout: {x: 0, y: 40, w: 4, h: 14}
        props: {runnable: reconcile}
      - id: agree
        type: kpi
        layout: {x: 4, y: 0, w: 2, h: 10}
        props:
          label: Agree
          value: "{= runnables.reconcile.outputs.matched =}"
          colorRules: [{operator: ">", value: 0, color: green}]
      - id: differ
        type: kpi
        layout: {x: 6, y: 0, w: 2, h: 10}
        props:
          label: Differ
          value: "{= runnables.reconcile.outputs.differences.size =}"
          colorRules: [{operator: ">", value: 0, color: red}]
      - id: unpaid
        type: kpi
        layout: {x: 8, y: 0, w: 2, h: 10}
        props:
          label: Not at the bank
          value: "{= runnables.reconcile.outputs.onlyLedger.size =}"
          colorRules: [{operator: ">", value: 0, color: amber}]
      - id: unbooked
        type: kpi
        layout: {x: 10, y: 0, w: 2, h: 10}
        props:
          label: Not in the ledger
          value: "{= runnables.reconcile.outputs.onlyBank.size =}"
          colorRules: [{operator: ">", value: 0, color: amber}]
      - id: differences
        type: table
        layout: {x: 4, y: 10, w: 8, h: 22}
        props:
          label: Payments that differ
          data: "{= runnables.reconcile.outputs.differences =}"
          columns:
            - {key: Invoice}
            - {key: Customer}
            - {key: Ledger date, format: date}
            - {key: Bank date, format: date}
            - {key: Ledger, format: currency}
            - {key: Bank, format: currency}
            - {key: Difference, format: currency}
          searchable: true
          exportable: true
      - id: onlyLedger
        type: table
        layout: {x: 4, y: 32, w: 4, h: 22}
        props:
          label: Only in the ledger
          data: "{= runnables.reconcile.outputs.onlyLedger =}"
          columns: [{key: Invoice}, {key: Date, format: date}, {key: Amount, format: currency}]
          exportable: true
      - id: onlyBank
        type: table
        layout: {x: 8, y: 32, w: 4, h: 22}
        props:
          label: Only at the bank
          data: "{= runnables.reconcile.outputs.onlyBank =}"
          columns: [{key: Reference}, {key: Booked, format: date}, {key: Paid, format: currency}]
          exportable: true
