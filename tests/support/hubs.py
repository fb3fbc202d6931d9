"""Hubs written by hand, and the two ends of one that is published to."""

import json
import textwrap
from pathlib import Path

from tipeline.core.requests import RunRequest
from tipeline.hubs.packages import checksum
from tipeline.workflow.identifiers import walk_steps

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


def install(core, item="report", kind="task", hub="Office"):
    return core.hubs.install(hub, kind, item, core.hubs.offer(hub, kind, item).digest)


def update(core, item="Report", how=None, choices=None):
    return core.hubs.update(item, core.hubs.review(item).digest, how, choices)


def run(core, task="Report", **inputs):
    return core.pipelines.wait(core.pipelines.start(RunRequest(task=task, inputs=inputs)).identifier, 100)


def params(document, label):
    return next(step["params"] for _, step, _ in walk_steps(document) if step.get("label") == label)


def edit(core, label, task="Report", **changes):
    document = core.tasks.get(task).document
    params(document, label).update(changes)
    core.tasks.save(task, document)


def folder_of(core, task="Report"):
    return Path(core.tasks.get(task).folder)
