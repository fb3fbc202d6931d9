name: Split a table into one workbook each
description: |
  Writes one workbook for each value of a column, such as each department, and packs them into a zip file to pass on.
tags: [Spreadsheets, Files]
files: [costs.csv]
pipeline:
  variables:
    - {name: source, type: string, format: file, label: Table, visibility: public, required: true, value: costs.csv}
    - {name: column, type: string, label: Split by the column, visibility: public, required: true, value: Department}
    - {name: folder, type: string, format: folder, label: Save the workbooks in, visibility: public, required: true, value: Parts}
    - {name: workbooks, type: array}
  actions:
    - label: Read the table
      group: table
      name: read
      params: {path: "{{ source }}"}
      destination: rows
    - label: Group the rows
      group: table
      name: group
      params: {rows: "{= rows =}", by: ["{{ column }}"]}
      destination: parts
    - label: For each group
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= parts =}"
        currentItem: part
        itemLabel: "{{ part[column] | default: 'None' }}"
        actions:
          - label: Write its workbook
            group: table
            name: write
            params: {path: "{{ folder }}/{{ part[column] | default: 'None' | filename }}.xlsx", rows: "{= part.rows =}"}
            destination: workbook
          - label: Note it for the zip file
            group: array
            name: push
            params: {array: "{= workbooks =}", value: "{{ workbook }}"}
            destination: workbooks
    - label: Pack the workbooks
      group: compression
      name: archive
      params: {path: "{{ folder }}/All.zip", sources: "{= workbooks =}", format: zip}
