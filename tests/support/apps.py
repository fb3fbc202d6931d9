"""A small workflow, and apps on it."""

import textwrap

from tipeline.workflow.yaml_text import parse_yaml

SALES = """
name: Regional sales
description: Multiplies the sales of each region.
pipeline:
  variables:
    - {name: factor, type: number, label: Factor, visibility: public, required: true, value: 2}
    - {name: note, type: string, visibility: protected}
    - {name: margin, type: number, value: 7}
    - {name: pin, type: string, visibility: public, secret: true, value: s3cret-pin}
    - {name: total, type: number, label: Total, visibility: public, output: true}
    - {name: rows, type: array, label: Regions, visibility: public, output: true}
    - {name: cost, type: number, value: 5, output: true}
    - {name: key, type: string, value: s3cret-key, visibility: public, secret: true, output: true}
  actions:
    - {group: flow, name: fail, when: factor < 0, params: {message: The factor is below zero.}}
    - {group: file, name: write, when: note == 'write', params: {src: out.txt, data: hello}}
    - group: variable
      name: set
      params:
        name: rows
        value:
          - {Region: North, Amount: "{= factor | times: 100 =}"}
          - {Region: South, Amount: "{= factor | times: 30 =}"}
    - {group: variable, name: set, params: {name: total, value: "{= rows | sum: 'Amount' =}"}}
"""


def parsed(text):
    return parse_yaml(textwrap.dedent(text), "test")[0]


def app_on(task, page, **top):
    """`page` is YAML, in which the workflow is called sales."""
    return {
        "name": "Desk",
        "workflows": {"sales": {"identifier": task}},
        "pages": [{"id": "main"} | parsed(page)],
    } | top
