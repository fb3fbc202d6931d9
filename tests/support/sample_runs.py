"""Small workflows that end in each of the ways that the window has to show."""

from tipeline.features.runs.requests import RunRequest

LETTERS = """
name: Letters
tags: [Post]
pipeline:
  variables:
    - {name: limit, type: number, label: Highest amount, visibility: public, value: 100}
    - {name: written, type: number, label: Letters written, visibility: public, output: true}
  actions:
    - {label: Read, group: table, name: read, params: {path: invoices.csv}, destination: invoices}
    - label: Each invoice
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= invoices =}"
        currentItem: invoice
        itemLabel: "{{ invoice.Number }}"
        once: ONCE
        actions:
          - label: Check
            group: flow
            name: fail
            when: invoice.Amount > limit
            params: {message: "{{ invoice.Amount }} is too much."}
          - {label: Write, group: file, name: append, params: {src: "{{ invoice.Number }}.txt", data: Pay}}
          - {label: Count, group: variable, name: set, params: {name: written, value: "{= written | plus: 1 =}"}}
"""
COPY = """
name: Copy a note
pipeline:
  variables:
    - {name: note, type: string, format: file, label: Note, visibility: public, required: true}
  actions:
    - {label: Begin, group: file, name: append, params: {src: begun.txt, data: x}}
    - {label: Read the note, group: file, name: read, params: {src: "{{ note }}"}, destination: text}
    - {label: Copy it, group: file, name: write, params: {src: copy.txt, data: "{{ text }}"}}
"""
PAYMENT = """
name: Payment
pipeline:
  actions:
    - {group: approval, name: request, params: {title: "Pay 12 EUR?", details: To the baker}}
    - {group: file, name: write, params: {src: paid.txt, data: paid}}
"""
SLOW = """
name: Slow
pipeline:
  actions:
    - {label: Say hello, group: system, name: message, params: {text: Hello}}
    - {label: Wait a long time, group: flow, name: wait, params: {timeout: 200000}}
"""


def add(services, text):
    return services.workflows.create(services.workflows.from_yaml(text)).identifier


def write_invoices(services, *amounts):
    lines = (f"N{number},{amount}\n" for number, amount in enumerate(amounts, 1))
    (services.home.files / "invoices.csv").write_text("Number,Amount\n" + "".join(lines))


def letters(services, *amounts, once=False):
    """An amount over 100 fails."""
    write_invoices(services, *amounts)
    return add(services, LETTERS.replace("ONCE", str(once).lower()))


def run(services, task, **inputs):
    return services.runs.wait(services.runs.start(RunRequest(task=task, inputs=inputs)).identifier).identifier


def tidy(services):
    """It succeeds with one warning."""
    step = {"label": "Tidy up", "group": "file", "name": "remove", "params": {"src": "old.txt"}}
    return services.workflows.create({"name": "Tidying", "pipeline": {"actions": [step]}}).identifier
