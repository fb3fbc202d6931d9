name: Look up prices
description: |
  Adds the product and its price to each order line from a price list, as VLOOKUP does, and works out the amounts.

  Lines whose code is not in the price list go on a sheet of their own, so that none is priced at zero.
tags: [Spreadsheets, Orders]
files: [lines.csv, prices.csv]
pipeline:
  variables:
    - {name: linesFile, type: string, format: file, label: Order lines, visibility: public, required: true, value: lines.csv}
    - {name: pricesFile, type: string, format: file, label: Price list, visibility: public, required: true, value: prices.csv}
    - {name: report, type: string, format: file, label: Save the result as, visibility: public, required: true, value: Priced lines.xlsx}
    - {name: total, type: number, label: Total amount, visibility: public, output: true}
  actions:
    - label: Read the order lines
      group: table
      name: read
      params: {path: "{{ linesFile }}"}
      destination: lines
    - label: Read the price list
      group: table
      name: read
      params: {path: "{{ pricesFile }}"}
      destination: prices
    - label: Look up each code
      group: table
      name: join
      params: {rows: "{= lines =}", lookup: "{= prices =}", keys: {Code: Code}, ifMissing: keep, ifSeveral: fail}
      destination: lines
    - label: Keep the lines with a price
      group: table
      name: filter
      params: {rows: "{= lines =}", where: row.Price != empty}
      destination: priced
    - label: Work out the amounts
      group: table
      name: addColumn
      params: {rows: "{= priced =}", name: Amount, value: "{= row.Price | times: row.Quantity | round: 2 =}"}
      destination: priced
    - label: Save them
      group: table
      name: write
      params: {path: "{{ report }}", rows: "{= priced =}", sheet: Priced}
    - label: Keep the lines without a price
      group: table
      name: filter
      params: {rows: "{= lines =}", where: row.Price == empty}
      destination: unknown
    - label: Save those too
      group: table
      name: write
      params: {path: "{{ report }}", rows: "{= unknown =}", sheet: Unknown codes, columns: [Order, Code, Quantity]}
    - label: Add up the amounts
      group: variable
      name: set
      params: {name: total, value: "{= priced | sum: 'Amount' =}"}
