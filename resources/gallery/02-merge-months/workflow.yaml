name: Merge monthly files
description: |
  Puts all the Excel and CSV files of a folder into one workbook, with a second sheet of totals by region.

  The sample files differ as real ones do: one has its columns in another order, and one has semicolons, decimal commas
  and a title above its headings.
tags: [Spreadsheets, Reports]
files: [Months]
pipeline:
  variables:
    - {name: folder, type: string, format: folder, label: Folder with the monthly files, visibility: public, required: true, value: Months}
    - {name: report, type: string, format: file, label: Save the workbook as, visibility: public, required: true, value: All months.xlsx}
    - {name: tables, type: array}
    - {name: total, type: number, label: Total amount, visibility: public, output: true}
    - {name: regions, type: array, label: Totals by region, visibility: public, output: true}
    - {name: sales, type: array, label: All rows, visibility: public, output: true}
  actions:
    - label: Find the monthly files
      group: file
      name: find
      params: {folder: "{{ folder }}", pattern: "*.csv; *.xlsx"}
      destination: paths
    - label: For each file
      group: flow
      name: forEachLoop
      params:
        iterable: "{= paths =}"
        currentItem: path
        actions:
          - label: Take its name
            group: file
            name: getFilePathPart
            params: {src: "{{ path }}", part: filename}
            destination: fileName
          - label: Read it
            group: table
            name: read
            params: {path: "{{ path }}", columns: [Date, Region, Amount]}
            destination: rows
          - label: Note where each row came from
            group: table
            name: addColumn
            params: {rows: "{= rows =}", name: File, value: "{{ fileName }}"}
            destination: rows
          - label: Keep the table
            group: array
            name: push
            params: {array: "{= tables =}", value: "{= rows =}"}
            destination: tables
    - label: Put the tables together
      group: table
      name: combine
      params: {tables: "{= tables =}"}
      destination: sales
    - label: Save all rows
      group: table
      name: write
      params: {path: "{{ report }}", rows: "{= sales =}", sheet: Sales}
    - label: Add up each region
      group: table
      name: summarize
      params: {rows: "{= sales =}", by: [Region], sum: [Amount], count: Sales}
      destination: regions
    - label: Save the totals
      group: table
      name: write
      params: {path: "{{ report }}", rows: "{= regions =}", sheet: Regions}
    - label: Add up everything
      group: variable
      name: set
      params: {name: total, value: "{= sales | sum: 'Amount' =}"}
