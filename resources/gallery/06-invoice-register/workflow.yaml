name: Copy invoices from PDF to Excel
description: |
  Takes the number, supplier and total out of each PDF invoice in a folder, and adds them to a register.

  Each file is entered once. Run it again, or on a schedule, and only new files are added.
tags: [PDF, Spreadsheets, Finance]
files: [Invoices]
pipeline:
  variables:
    - {name: folder, type: string, format: folder, label: Folder with the invoices, visibility: public, required: true, value: Invoices}
    - {name: register, type: string, format: file, label: Register, visibility: public, required: true, value: Register.xlsx}
    - {name: amount, type: number}
  actions:
    - label: List the PDFs
      group: folder
      name: getFiles
      params: {src: "{{ folder }}", extensions: [pdf]}
      destination: names
    - label: For each new PDF
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= names =}"
        currentItem: name
        itemLabel: "{{ name }}"
        once: true
        actions:
          - label: Read its text
            group: pdf
            name: extractText
            params: {path: "{{ folder }}/{{ name }}"}
            destination: text
          - label: Find the invoice number
            group: string
            name: after
            params: {string: "{{ text }}", search: "Invoice number:", oneLine: true}
            destination: number
          - label: Find the supplier
            group: string
            name: after
            params: {string: "{{ text }}", search: "Supplier:", oneLine: true}
            destination: supplier
          - label: Find the total
            group: string
            name: between
            params: {string: "{{ text }}", start: "Total:", end: EUR}
            destination: amount
          - label: Add it to the register
            group: table
            name: write
            params:
              path: "{{ register }}"
              mode: append
              rows:
                - {Invoice: "{{ number }}", Supplier: "{{ supplier }}", Total: "{= amount =}", File: "{{ name }}"}
