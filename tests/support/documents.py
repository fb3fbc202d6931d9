"""Small workflows, and a look at everything that a home has on the disk."""

from tipeline.workflow.yaml_text import dump_yaml

SECRET = "pw-Z9!x/7 q"


def step(action, label=None, **params):
    group, name = action.split(".")
    return {"group": group, "name": name, "params": params} | ({"label": label} if label else {})


def document(name, *steps, variables=(), **details):
    return {"name": name, **details, "pipeline": {"variables": list(variables), "actions": list(steps)}}


def with_secret(name, *steps, **details):
    code = {"name": "code", "type": "string", "secret": True, "value": SECRET, "visibility": "public", "required": True}
    return document(name, *steps, variables=[code], **details)


def saved_as(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else dump_yaml(content), "utf-8")
    return str(path)


def files_holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
