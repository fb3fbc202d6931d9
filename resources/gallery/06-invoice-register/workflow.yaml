name: Copy invoices from PDF to Excel
description: |
  Takes the number, supplier and total out of each PDF invoice in a folder, and adds them to a register.

  Each file is entered once, and is known by its content, whatever its name. Run it again, or on a schedule, and only
  new files are added.
tags: [PDF, Spreadsheets, Finance]
files: [Invoices]
pipeline:
  variables:
    - {name: folder, type: string, format: folder, label: Folder with the invoices, visibility: public, required: true, value: Invoices}
    - {name: register, type: string, format: file, label: Register, visibility: public, required: true, value: Register.xlsx}
    - {name: amount, type: number}
    - {name: pdfs, type: array}
  actions:
    - label: List the PDFs
      group: folder
      name: getFiles
      params: {src: "{{ folder }}", extensions: [pdf]}
      destination: names
    - label: Tell them apart by their content
      group: flow
      name: forEachLoop
      params:
        iterable: "{= names =}"
        currentItem: name
        actions:
          - label: Take its checksum
            group: cryptography
            name: hashFile
            params: {filePath: "{{ folder }}/{{ name }}", algorithm: sha256, encoding: hex}
            destination: checksum
          - label: Note it
            group: array
            name: push
            params: {array: "{= pdfs =}", value: {name: "{{ name }}", checksum: "{{ checksum }}"}}
            destination: pdfs
    - label: For each new PDF
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= pdfs =}"
        currentItem: pdf
        itemLabel: "{{ pdf.name }}"
        once: true
        onceKey: "{{ pdf.checksum }}"
        actions:
          - label: Read its text
            group: pdf
            name: extractText
            params: {path: "{{ folder }}/{{ pdf.name }}"}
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
                - {Invoice: "{{ number }}", Supplier: "{{ supplier }}", Total: "{= amount =}", File: "{{ pdf.name }}"}
