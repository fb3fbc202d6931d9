"""Times the library with a workflow of 1,000 steps, and the start of a command. Each figure is the best of five."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tipeline.db.home import Home
from tipeline.services import Services


def processor_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def report(name, work):
    times = []
    for _ in range(5):
        start = processor_seconds()
        work()
        times.append(processor_seconds() - start)
    print(f"{name:32}{min(times) * 1000:6.0f} ms of processor time")


def main():
    steps = [
        {
            "label": f"Step {n}",
            "group": "math",
            "name": "add",
            "params": {"augend": f"{{= total | plus: {n} =}}", "addend": n},
            "destination": "total",
        }
        for n in range(1000)
    ]
    document = {"name": "Long", "pipeline": {"actions": steps}}
    with tempfile.TemporaryDirectory() as folder, Services.open(Home(Path(folder))) as services:
        services.workflows.create(document)
        text = services.workflows.to_yaml(document)
        report("Open", lambda: services.workflows.get("Long"))
        report("Check", lambda: services.workflows.validate(document, "Long"))
        report("Save a draft", lambda: services.workflows.save_draft("Long", document))
        report("Write as YAML", lambda: services.workflows.to_yaml(document))
        report("Read from YAML", lambda: services.workflows.from_yaml(text))
        for words in (["--help"], ["workflow", "list", "--json"]):
            command, env = [sys.executable, "-m", "tipeline", *words], os.environ | {"TIPELINE_HOME": folder}
            report(
                " ".join(words),
                lambda command=command, env=env: subprocess.run(command, env=env, capture_output=True, check=True),
            )


if __name__ == "__main__":
    main()
