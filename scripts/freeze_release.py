"""Records what this version promises, for the tests of every later one: python -m scripts.freeze_release

It writes a home that this version has made, and the list of its public names, into tests/releases. Run it once, when
a version is released; what is there is never changed afterwards.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.releases.surface import documented, surface
from tipeline import __version__
from tipeline.db.home import Home
from tipeline.services import Services

RELEASES = Path(__file__).parents[1] / "tests/releases"
WORKFLOWS = {
    "Paused": """
    - {group: variable, name: set, params: {name: _global.runs, value: "{= _global.runs | default: 0 | plus: 1 =}"}}
    - group: flow
      name: forEachLoop
      params:
        iterable: [A, B]
        currentItem: x
        itemLabel: "{{ x }}"
        actions:
          - {group: approval, name: request, when: x == 'B', params: {title: Go on}}
          - {group: variable, name: set, params: {name: out, value: "{{ out }}{{ x }}{{ _global.password | size }}"}}
    """,
    "Partial": """
    - group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: [A, B]
        currentItem: x
        itemLabel: "{{ x }}"
        actions:
          - {group: flow, name: fail, when: x == 'B' and _run.trigger != 'retry', params: {message: Not yet}}
          - {group: alert, name: raise, params: {title: "{{ x }}"}}
    """,
    "Shared": """
    - {group: variable, name: set, params: {name: out, value: from the hub}}
    """,
}


def make_home(folder: Path) -> Path:
    settings = {"TIPELINE_HOME": str(folder / "home"), "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}

    def tipeline(line: str, code: int = 0) -> None:
        done = subprocess.run([sys.executable, "-m", "tipeline", *line.split()], cwd=folder, env=os.environ | settings)
        assert done.returncode == code, line

    for name, steps in WORKFLOWS.items():
        variables = "[{name: out, type: string, output: true}]"
        (folder / f"{name}.yaml").write_text(f"name: {name}\npipeline:\n  variables: {variables}\n  actions:{steps}")
    (folder / "hub").mkdir()
    tipeline("variable set password kept-since-release --secret")
    for name, code in (("Paused", 4), ("Partial", 3)):
        tipeline(f"workflow install {name}.yaml")
        tipeline(f"workflow exec {name}", code)
    tipeline("schedule set Partial --every 1d")
    tipeline("hub publish hub Shared.yaml")
    tipeline("hub add Office folder hub")
    tipeline("hub install task Office Shared --yes")
    return folder / "home"


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        home = make_home(Path(name))
        with Services.open(Home(home)) as services:
            manual = "\n".join(page.read_text("utf-8") for page in RELEASES.parents[1].glob("docs/**/*.md"))
            names = sorted(documented(surface(services), manual))
        (RELEASES / f"{__version__}.txt").write_text("".join(f"{line}\n" for line in names))
        shutil.make_archive(str(RELEASES / __version__), "zip", home)
