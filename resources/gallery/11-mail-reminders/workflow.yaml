name: Mail payment reminders
description: |
  Writes a reminder for each unpaid invoice in a list, and never a second one. Needs a mail account.

  Add the account under Variables first. The mails are saved as drafts until you turn that off. One sample address is
  wrong on purpose: correct it in `invoices.csv` and retry, and only that reminder is written.
tags: [Mail, Finance]
files: [invoices.csv]
pipeline:
  variables:
    - {name: account, type: string, label: Name of the mail account, visibility: public, required: true, value: office}
    - {name: source, type: string, format: file, label: Invoices, visibility: public, required: true, value: invoices.csv}
    - {name: drafts, type: boolean, label: Only save drafts, visibility: public, value: true}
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
    - label: For each invoice that has had no reminder
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= unpaid =}"
        currentItem: invoice
        itemLabel: "{{ invoice.Invoice }}"
        once: true
        ifChanged: skip
        actions:
          - label: Write the reminder
            group: email
            name: send
            params:
              account: "{{ account }}"
              to: "{{ invoice.Mail }}"
              subject: "Reminder: invoice {{ invoice.Invoice }}"
              text: |
                Dear {{ invoice.Customer }},

                Our invoice {{ invoice.Invoice }} for {{ invoice.Amount | money }} was due on {{ invoice.Due | date: '%d %B %Y' }}.
                If you have paid it in the meantime, please ignore this mail.

                Kind regards
              draft: "{= drafts =}"
