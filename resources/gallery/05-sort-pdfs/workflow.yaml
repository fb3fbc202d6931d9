name: Sort PDFs by their content
description: |
  Reads each scanned invoice in an inbox folder, and files it under its supplier with a name made of its date and number.

  One sample is not an invoice. It stays in the inbox, and the run says why. **Undo** puts all the files back.
tags: [PDF, Files]
files: [Inbox]
pipeline:
  variables:
    - {name: inbox, type: string, format: folder, label: Inbox, visibility: public, required: true, value: Inbox}
    - {name: archive, type: string, format: folder, label: File them in, visibility: public, required: true, value: Filed}
  actions:
    - label: List the PDFs
      group: folder
      name: getFiles
      params: {src: "{{ inbox }}", extensions: [pdf]}
      destination: names
    - label: For each PDF
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= names =}"
        currentItem: name
        itemLabel: "{{ name }}"
        actions:
          - label: Read its text
            group: pdf
            name: extractText
            params: {path: "{{ inbox }}/{{ name }}"}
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
          - label: Find the date
            group: string
            name: after
            params: {string: "{{ text }}", search: "Date:", oneLine: true}
            destination: day
          - label: File it
            group: file
            name: move
            params:
              src: "{{ inbox }}/{{ name }}"
              dest: "{{ archive }}/{{ supplier | filename }}/{{ day | filename }} {{ number | filename }}.pdf"
              ifExists: keepBoth
