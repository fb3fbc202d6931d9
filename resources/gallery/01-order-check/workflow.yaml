name: Check orders and write packing lists
description: |
  Reads a file of order lines and writes a packing list for each order. An order with too high a discount is set aside.

  Two of the twelve sample orders fail on purpose, to show how a failure is explained. Correct their discount in
  `orders.csv` and choose **Retry failed items**, or choose **Undo** to take the files away again.
tags: [Spreadsheets, Orders]
files: [orders.csv]
pipeline:
  variables:
    - {name: source, type: string, format: file, label: Order lines, visibility: public, required: true, value: orders.csv}
    - {name: folder, type: string, format: folder, label: Save the packing lists in, visibility: public, required: true, value: Packing lists}
    - {name: limit, type: number, label: Highest discount in percent, visibility: public, value: 20}
    - {name: packed, type: number, label: Orders ready to pack, visibility: public, output: true}
  actions:
    - label: Read the order lines
      group: table
      name: read
      params: {path: "{{ source }}"}
      destination: lines
    - label: Group them by order
      group: table
      name: group
      params: {rows: "{= lines =}", by: [Order, Customer]}
      destination: orders
    - label: For each order
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= orders =}"
        currentItem: order
        itemLabel: "{{ order.Order }}"
        actions:
          - label: For each of its lines
            group: flow
            name: forEachLoop
            params:
              iterable: "{= order.rows =}"
              currentItem: line
              actions:
                - label: Check the discount
                  group: flow
                  name: fail
                  when: line.Discount > limit
                  params:
                    message: "The discount of {{ line.Discount }}% on {{ line.Product }} is over the limit of {{ limit }}%."
          - label: Write the packing list
            group: table
            name: write
            params:
              path: "{{ folder }}/{{ order.Order | filename }} {{ order.Customer | filename }}.xlsx"
              rows: "{= order.rows =}"
          - label: Count it
            group: variable
            name: set
            params: {name: packed, value: "{= packed | plus: 1 =}"}
