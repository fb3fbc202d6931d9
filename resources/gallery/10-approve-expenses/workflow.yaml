name: Approve expenses before paying
description: |
  Adds up the expense claims of each team, asks you to approve the total, and only then writes the payment list.

  The run waits under **Needs you** on the Home page, even if the computer is restarted in between.
tags: [Approval, Finance]
files: [claims.csv]
pipeline:
  variables:
    - {name: source, type: string, format: file, label: Expense claims, visibility: public, required: true, value: claims.csv}
    - {name: report, type: string, format: file, label: Save the payment list as, visibility: public, required: true, value: Payments.xlsx}
    - {name: total, type: number, label: Total to pay, visibility: public, output: true}
  actions:
    - label: Read the claims
      group: table
      name: read
      params: {path: "{{ source }}"}
      destination: claims
    - label: Add up each team
      group: table
      name: summarize
      params: {rows: "{= claims =}", by: [Team], sum: [Amount], count: Claims}
      destination: payments
    - label: Add up everything
      group: variable
      name: set
      params: {name: total, value: "{= payments | sum: 'Amount' =}"}
    - label: Ask for approval
      group: approval
      name: request
      params:
        title: "Pay {{ total | money }} in expenses?"
        details: |-
          {% for payment in payments %}{{ payment.Team }}: {{ payment.Amount | money }}
          {% endfor %}
        timeout: 1w
    - label: Write the payment list
      group: table
      name: write
      params: {path: "{{ report }}", rows: "{= payments =}"}
