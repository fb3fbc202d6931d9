"""Hubs written by hand, and the two ends of one that is published to."""

import json
import textwrap
from pathlib import Path

from tipeline.features.runs.requests import RunRequest
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.packages import checksum

PLUGIN = "identifier: acme\ngroup: acme\nname: Acme\nversion: {version}\n{more}"
ACTION = '''

@action(Effect.{effect}, title="{name}", sentence="{name}")
def {name}(text: str = "") -> str:
    """Of a test."""
    {body}
'''


def workflow(steps, *, name="Report", variables="[]", top=""):
    parts = (textwrap.indent(textwrap.dedent(text), "    ") for text in (variables, steps))
    return "name: {}\n{}\npipeline:\n  variables:\n{}\n  actions:\n{}\n".format(name, top, *parts)


def write_plugin(folder, version="1.0.0", *, top="", manifest="", effect="PURE", **bodies):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "plugin.yaml").write_text(PLUGIN.format(version=version, more=manifest))
    actions = (ACTION.format(name=name, body=body, effect=effect) for name, body in bodies.items())
    (folder / "actions.py").write_text(f"from tipeline.sdk import Effect, action\n{top}\n{''.join(actions)}")
    return folder


class Shelf:
    """A folder with a hub.json."""

    def __init__(self, folder):
        self.folder, self.items = Path(folder), {}
        self.folder.mkdir(exist_ok=True)
        self.write()

    def put(self, content, version="1.0.0", identifier="report", file=None, **fields):
        file, data = file or f"{identifier}.yaml", content.encode() if isinstance(content, str) else content
        (self.folder / file).write_bytes(data)
        usual = {"type": "task", "identifier": identifier, "name": identifier.capitalize(), "checksum": checksum(data)}
        self.items[identifier] = usual | {"version": version, "file": file} | fields
        self.write()

    def write(self, *more):
        (self.folder / "hub.json").write_text(json.dumps({"items": [*self.items.values(), *more]}))


def install(services, item="report", kind="task", hub="Office"):
    return services.hubs.install(hub, kind, item, services.hubs.offer(hub, kind, item).digest)


def update(services, item="Report", how=None, choices=None):
    return services.hubs.update(item, services.hubs.review(item).digest, how, choices)


def run(services, task="Report", **inputs):
    return services.runs.wait(services.runs.start(RunRequest(task=task, inputs=inputs)).identifier, 100)


def params(document, label):
    return next(step["params"] for _, step, _ in walk_steps(document) if step.get("label") == label)


def edit(services, label, task="Report", **changes):
    document = services.workflows.get(task).document
    params(document, label).update(changes)
    services.workflows.save(task, document)


def folder_of(services, task="Report"):
    return Path(services.workflows.get(task).folder)
