import time
from contextlib import ExitStack, nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.ooxml import checking_office_files
from tipeline.actions import BuiltIn
from tipeline.connectors.network import GuardedNetwork
from tipeline.connectors.programs import ProgramRunner
from tipeline.engine.files.filesystem import Disk
from tipeline.engine.files.step_files import StepFiles
from tipeline.sdk import Effect
from tipeline.sdk.parameters import bind
from tipeline.workflow.templates import render


class Asked(Exception):
    def __init__(self, question):
        super().__init__(question.message)
        self.question = question


class Act:
    """`act("math.add", augend=1, addend=2)` runs one action on real files. Relative paths start at `act.folder`.

    A question takes its answer from `act.answers`, by topic. Without one it fails the test, except in `act.question`.
    So does a workbook or Word file that the action writes, if it breaks the rules of its format.
    """

    def __init__(self, folder, scratch):
        self.folder, self.scratch, self.warnings, self.network = folder, scratch, [], GuardedNetwork()
        self.volume, self.answers = Disk(), {}
        self.accounts, self.hidden, self.said, self.closing = None, [], [], ExitStack()

    def __call__(self, identifier, /, **params):
        group, name = identifier.split(".")
        action = BuiltIn().actions(group)[name]
        arguments = bind(action.parameters, params, self.folder)
        ledger = SimpleNamespace(keep=lambda *_: True, intend=lambda _: None)
        files = StepFiles(self.volume, self.scratch, ledger, time.sleep, self.warnings.append)
        if action.takes_context:
            arguments["run"] = SimpleNamespace(
                files=files, folder=self.folder, programs=ProgramRunner(self.folder, lambda: None), seconds_left=None,
                check=lambda: None, sleep=time.sleep, warn=self.warnings.append, render=render, network=self.network,
                accounts=self.accounts, secrets=SimpleNamespace(hide=self.hidden.append, knows=self.knows),
                on_close=self.closing.callback, say=self.said.append, ask=self._ask,
                note_amounts=lambda sign, values: None, signs_of=lambda amount: [], table_of=lambda row: [],
                note_look=lambda column, look, values: None, look_of=lambda column, number: "",
            )  # fmt: skip
        with checking_office_files(self.folder) if action.effect is Effect.FILES else nullcontext():
            result = action.function(**arguments)
        if isinstance(result, list) and result and isinstance(result[0], Path):
            return [str(path) for path in result]
        return str(result) if isinstance(result, Path) else result

    def question(self, identifier, /, **params):
        """What the action asks."""
        with pytest.raises(Asked) as asked:
            self(identifier, **params)
        return asked.value.question

    def knows(self, text):
        return any(secret in text for secret in self.hidden if isinstance(secret, str))

    def _ask(self, question):
        if question.topic not in self.answers:
            raise Asked(question)
        assert self.answers[question.topic] in [choice.key for choice in question.choices]
        return self.answers[question.topic]


@pytest.fixture
def act(tmp_path, tmp_path_factory):
    act = Act(tmp_path, tmp_path_factory.mktemp("scratch"))
    with act.network, act.closing:
        yield act
