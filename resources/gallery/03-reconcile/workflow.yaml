name: Reconcile two lists
description: |
  Holds your ledger against the bank statement, and lists what differs and what only one of them has.

  Rows are paired by their reference. The amounts must agree, and the dates may be a few days apart.
tags: [Spreadsheets, Finance]
files: [ledger.csv, bank.csv]
pipeline:
  variables:
    - {name: ledgerFile, type: string, format: file, label: Ledger, visibility: public, required: true, value: ledger.csv}
    - {name: bankFile, type: string, format: file, label: Bank statement, visibility: public, required: true, value: bank.csv}
    - {name: days, type: number, label: Days that a payment may take, visibility: public, value: 3}
    - {name: report, type: string, format: file, label: Save the result as, visibility: public, required: true, value: Reconciliation.xlsx}
    - {name: matched, type: number, label: Payments that agree, visibility: public, output: true}
    - {name: differences, type: array, label: Payments that differ, visibility: public, output: true}
    - {name: onlyLedger, type: array, label: Only in the ledger, visibility: public, output: true}
    - {name: onlyBank, type: array, label: Only at the bank, visibility: public, output: true}
  actions:
    - label: Read the ledger
      group: table
      name: read
      params: {path: "{{ ledgerFile }}"}
      destination: ledger
    - label: Read the bank statement
      group: table
      name: read
      params: {path: "{{ bankFile }}"}
      destination: bank
    - label: Pair the rows
      group: table
      name: compare
      params:
        left: "{= ledger =}"
        right: "{= bank =}"
        keys: {Invoice: Reference}
        amounts: {Amount: Paid}
        dates: {Date: Booked}
        dayTolerance: "{= days =}"
      destination: result
    - label: For each pair that differs
      group: flow
      name: forEachLoop
      params:
        iterable: "{= result.different =}"
        currentItem: pair
        actions:
          - label: Put the two sides next to each other
            group: array
            name: push
            params:
              array: "{= differences =}"
              value:
                Invoice: "{= pair.left.Invoice =}"
                Customer: "{= pair.left.Customer =}"
                Ledger: "{= pair.left.Amount =}"
                Bank: "{= pair.right.Paid =}"
                Difference: "{= pair.right.Paid | minus: pair.left.Amount =}"
                Ledger date: "{= pair.left.Date =}"
                Bank date: "{= pair.right.Booked =}"
            destination: differences
    - label: Save the differences
      group: table
      name: write
      params: {path: "{{ report }}", rows: "{= differences =}", sheet: Different}
    - label: Save what the bank lacks
      group: table
      name: write
      params: {path: "{{ report }}", rows: "{= result.onlyLeft =}", sheet: Only in the ledger}
    - label: Save what the ledger lacks
      group: table
      name: write
      params: {path: "{{ report }}", rows: "{= result.onlyRight =}", sheet: Only at the bank}
    - label: Count the pairs that agree
      group: variable
      name: set
      params: {name: matched, value: "{= result.matched.size =}"}
    - label: Give back what the bank lacks
      group: variable
      name: set
      params: {name: onlyLedger, value: "{= result.onlyLeft =}"}
    - label: Give back what the ledger lacks
      group: variable
      name: set
      params: {name: onlyBank, value: "{= result.onlyRight =}"}
