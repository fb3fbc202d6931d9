name: Write letters from a Word template
description: |
  Makes a payment reminder in Word for each unpaid invoice in a list.

  Open `reminder.docx` to change the wording. Each name in double braces there is filled in for the letter.
tags: [Word, Mail merge, Finance]
files: [invoices.csv, reminder.docx]
pipeline:
  variables:
    - {name: source, type: string, format: file, label: Invoices, visibility: public, required: true, value: invoices.csv}
    - {name: template, type: string, format: file, label: Word template, visibility: public, required: true, value: reminder.docx}
    - {name: folder, type: string, format: folder, label: Save the letters in, visibility: public, required: true, value: Letters}
  actions:
    - label: Read the invoices
      group: table
      name: read
      params: {path: "{{ source }}"}
      destination: invoices
    - label: Keep the unpaid ones
      group: table
      name: filter
      params: {rows: "{= invoices =}", where: row.Paid == false}
      destination: unpaid
    - label: For each unpaid invoice
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= unpaid =}"
        currentItem: invoice
        itemLabel: "{{ invoice.Invoice }}"
        actions:
          - label: Make the letter
            group: document
            name: fill
            params:
              template: "{{ template }}"
              output: "{{ folder }}/{{ invoice.Invoice | filename }} {{ invoice.Customer | filename }}.docx"
              data:
                Customer: "{{ invoice.Customer }}"
                Address: "{{ invoice.Address }}"
                Invoice: "{{ invoice.Invoice }}"
                Amount: "{{ invoice.Amount | money }}"
                Due: "{{ invoice.Due | date: '%d %B %Y' }}"
