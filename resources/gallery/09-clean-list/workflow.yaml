name: Clean up a customer list
description: |
  Tidies the e-mail addresses of a list, removes duplicates and sorts it. Rows without a usable address go on a second sheet.
tags: [Spreadsheets, Duplicates]
files: [customers.csv]
pipeline:
  variables:
    - {name: source, type: string, format: file, label: Customer list, visibility: public, required: true, value: customers.csv}
    - {name: report, type: string, format: file, label: Save the clean list as, visibility: public, required: true, value: Clean list.xlsx}
    - {name: removed, type: number, label: Duplicates removed, visibility: public, output: true}
  actions:
    - label: Read the list
      group: table
      name: read
      params: {path: "{{ source }}"}
      destination: customers
    - label: Tidy the addresses
      group: table
      name: addColumn
      params: {rows: "{= customers =}", name: Email, value: "{{ row.Email | strip | downcase }}"}
      destination: customers
    - label: Keep the rows with an address
      group: table
      name: filter
      params: {rows: "{= customers =}", where: "row.Email contains '@'"}
      destination: usable
    - label: Remove duplicates
      group: table
      name: dedupe
      params: {rows: "{= usable =}", by: [Email], keep: last}
      destination: unique
    - label: Sort by name
      group: table
      name: sort
      params: {rows: "{= unique =}", by: [Customer]}
      destination: unique
    - label: Save the clean list
      group: table
      name: write
      params: {path: "{{ report }}", rows: "{= unique =}", sheet: Customers}
    - label: Keep the rows without an address
      group: table
      name: filter
      params: {rows: "{= customers =}", where: "not row.Email contains '@'"}
      destination: doubtful
    - label: Save them to be checked
      group: table
      name: write
      params: {path: "{{ report }}", rows: "{= doubtful =}", sheet: To check}
    - label: Count the duplicates
      group: variable
      name: set
      params: {name: removed, value: "{= usable.size | minus: unique.size =}"}
