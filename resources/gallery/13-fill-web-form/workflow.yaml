name: Enter rows into a web form
description: |
  Signs in to a site, types each row of a table into its form, and keeps each confirmation number in a database. A row
  that an earlier run has entered is skipped.

  The sample form is a file on this computer, so nothing is sent anywhere. It needs Chrome, Edge or Chromium, and the
  browser extra.
tags: [Web, Databases]
files: [orders.csv, portal.html]
pipeline:
  variables:
    - {name: source, type: string, format: file, label: Orders, visibility: public, required: true, value: orders.csv}
    - {name: user, type: string, label: User name, visibility: public, required: true, value: anna}
    - {name: password, type: string, label: Password for the site, secret: true}
    - {name: entered, type: array, label: Entered so far, visibility: public, output: true}
  actions:
    - label: Read the orders
      group: table
      name: read
      params: {path: "{{ source }}"}
      destination: orders
    - label: Open the database
      group: database
      name: connect
      params:
        configuration: {client: sqlite3, connection: {filename: confirmations.db}}
      destination: database
    - label: Make its table
      group: database
      name: query
      params:
        connection: "{= database =}"
        sql: CREATE TABLE IF NOT EXISTS confirmations (number TEXT, confirmation TEXT)
    - {label: Open a browser, group: browser, name: launch, destination: browser}
    - label: Sign in
      group: browser
      name: signIn
      params:
        actions:
          - label: Go to the site
            group: browser
            name: goTo
            params: {browser: "{= browser =}", url: "file:portal.html"}
          - label: Type the user name
            group: browser
            name: typeInElement
            params: {browser: "{= browser =}", selector: label=User name, text: "{{ user }}"}
          - label: Type the password
            group: browser
            name: typeInElement
            params: {browser: "{= browser =}", selector: label=Password, text: "{{ password }}"}
          - label: Click Sign in
            group: browser
            name: clickElement
            params: {browser: "{= browser =}", selector: label=Sign in}
    - label: For each order
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= orders =}"
        currentItem: order
        itemLabel: "{{ order.Order }}"
        once: true
        actions:
          - label: Go to the form
            group: browser
            name: goTo
            params: {browser: "{= browser =}", url: "file:portal.html"}
          - label: Type the number
            group: browser
            name: typeInElement
            params: {browser: "{= browser =}", selector: label=Order number, text: "{{ order.Order }}"}
          - label: Type the customer
            group: browser
            name: typeInElement
            params: {browser: "{= browser =}", selector: label=Customer, text: "{{ order.Customer }}"}
          - label: Type the amount
            group: browser
            name: typeInElement
            params: {browser: "{= browser =}", selector: label=Amount, text: "{{ order.Amount | round: 2 }}"}
          - label: Submit it
            group: browser
            name: clickElement
            params: {browser: "{= browser =}", selector: label=Submit}
          - label: Read the confirmation
            group: browser
            name: getElement
            params: {browser: "{= browser =}", selector: "#confirmation"}
            destination: confirmation
          - label: Keep it
            group: database
            name: query
            params:
              connection: "{= database =}"
              sql: INSERT INTO confirmations VALUES (?, ?)
              bindings: ["{{ order.Order }}", "{{ confirmation }}"]
    - label: List the confirmations
      group: database
      name: query
      params: {connection: "{= database =}", sql: SELECT * FROM confirmations ORDER BY number}
      destination: entered
