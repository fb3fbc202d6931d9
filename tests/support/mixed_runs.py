"""An operator who sees one or two runs of a mixed workflow through a bad day, and holds them against the model."""

import itertools
import os
import random
import re
import signal
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.mixed_model import FILES, Model
from tests.support.mixed_workflows import Mixed
from tests.support.runs import until
from tipeline.features.runs.requests import ResumeRequest
from tipeline.workflow.problems import UserError

_BAD_ROUNDS, _MOST_ROUNDS_OF_KILLS, _MOST_ROUNDS = 14, 12, 150


class Operator:
    def __init__(self, flows, inbox, seed, *, kills=False):
        self._flows, self._pipelines, self._inbox, self._kills = flows, flows.services.runs, inbox, kills
        self._chance, self._amounts, self._round = random.Random(seed), itertools.count(101), 0
        self._workflow = Mixed(self._chance, inbox)
        self._model = Model(flows.folder, self._workflow)
        self._answered, self._started = [], []
        self.events, self.story = Counter(), []
        inbox.answer = lambda body: self._answer(random.Random(f"{seed} {body} {inbox.attempts.count(body)}"), body)

    def work(self):
        """Returns how often each thing has happened."""
        flows, chance = self._flows, self._chance
        self._workflow.write(flows)
        flows.services.variables.set("n", 0, type="number")
        people = ["all" if self._workflow.once else who for who in "AB"[: chance.choice([1, 2, 2])]]
        self._see_through(people)
        self._model.check_at_end(people, int(flows.sql("SELECT value FROM global_variable")[0][0]))
        if self._workflow.once:
            again = flows.again(inputs={"who": "all", "amount": 100}, preview=True)
            if (question := again.summary.question) and "another value of “amount”" in question.message:
                again = flows.resume(again, choice="skip", for_all=True)  # The operator had corrected the amount.
            assert again.items.total == 0, f"not remembered: {again.items} {again.summary.question}"
        self._undo_all()
        assert flows.sql("PRAGMA integrity_check") == [("ok",)]
        assert flows.sql("PRAGMA foreign_key_check") == []
        return self.events

    @property
    def _is_bad_day(self):
        return self._round - min(self.events["kill"], _MOST_ROUNDS_OF_KILLS) < _BAD_ROUNDS

    def _answer(self, chance, body):
        """Now and then the server is busy, fails after doing it or before, or hangs up."""
        troubles = [(503, False), (503, False), (500, True), (500, False), (None, True)]
        status, is_done = chance.choice(troubles) if self._is_bad_day and chance.random() < 0.12 else (200, True)
        self._model.sent += [body] * is_done
        return status

    def _see_through(self, people):
        chance, unstarted, stopped = self._chance, list(people), []
        while unstarted or stopped:
            self._round += 1
            assert self._round < _MOST_ROUNDS, "the runs never end"
            turns = [*unstarted, *stopped]
            turns = turns if chance.random() < 0.6 else [chance.choice(turns)]
            running = []
            for turn in turns:
                (unstarted if isinstance(turn, str) else stopped).remove(turn)
                running.append(self._start(turn) if isinstance(turn, str) else self._react(turn))
            for run in running if self._is_bad_day else ():
                self._interrupt(run)
            for result in map(self._flows.wait, running):
                summary = result.summary
                self.story.append(f"{result.run_id} {result.status}: {summary.question or summary.error or ''}")
                self.events["kill"] += result.status == "interrupted"
                stopped += [result] * (result.status != "success")
            self._model.check_so_far()
            if self._is_bad_day and chance.random() < 0.25:
                self._note("outside edit", name := chance.choice(FILES))
                self._model.colleague_adds_to(name)

    def _start(self, who):
        self._note("run", who)
        self._started.append(self._flows.start(inputs={"who": who, "amount": 100}))
        return self._started[-1]

    def _react(self, result):
        chance, question = self._chance, result.summary.question
        if result.status in ("failed", "partial") and (chance.random() < 0.5 or not self._is_bad_day):
            (self._flows.folder / "mended.txt").touch()
        if self._is_bad_day and chance.random() < 0.15 and (not question or question.kind == "approval"):
            return self._go_on(result, {"amount": next(self._amounts)})
        if "could not be taken back" in (question.message if question else result.summary.error or ""):
            return self._leave_file(result, question)
        if question is None:
            return self._go_on(result, {})
        if question.kind == "approval":
            return self._decide(result, question)
        if question.kind == "data":  # To finish an item, or to skip those of a run that will be seen through too.
            self._note(choice := question.choices[0].key, result.run_id)
            return self._flows.start_resuming(result, choice=choice)
        if question.kind in ("stale", "labels"):  # Going on all the same would be the operator's own loss.
            return self._retry(result, {})
        answer = chance.choice(["skip", "skip", "retry"]) if question.step.startswith("send") else "skip"
        self._note(f"{question.kind}: {answer}", result.run_id)
        if answer == "retry":
            self._model.may_repeat[question.step, question.item] += 1
        elif question.kind == "unknown":
            self._model.may_lack[question.step, question.item] += 1
        return self._pipelines.resume(result.identifier, ResumeRequest(answer=answer)).identifier

    def _leave_file(self, result, question):
        """Someone else has written to the file since. The run has named it, and the operator leaves it as it is."""
        if question is None:
            return self._retry(result, {})
        self._note("change left", result.run_id)
        for line in question.lines:
            several = re.search(r"It keeps (\d+) changes", line)
            self._model.cut_off[Path(line.partition(" was left")[0]).name] += int(several[1]) if several else 1
        return self._pipelines.resume(result.identifier, ResumeRequest(answer="skip")).identifier

    def _go_on(self, result, corrections):
        self.events["correction"] += bool(corrections)
        if not result.can_resume or (result.can_retry and self._chance.random() < 0.35):
            return self._retry(result, corrections)
        self._note("resume", result.run_id, corrections)
        return self._flows.start_resuming(result, variables=corrections)

    def _retry(self, result, corrections):
        self._note("retry", result.run_id, corrections)
        try:
            run = self._pipelines.retry(result.identifier, inputs=corrections, accept_labels=True).identifier
        except UserError as refusal:
            if "could not be put back" not in str(refusal):
                raise
            return self._flows.start_resuming(result)
        self._started.append(run)
        return run

    def _decide(self, result, question):
        approvals = self._flows.services.approvals
        for run, key in self._answered[-2:]:  # A dialog that was left open.
            if run == result.identifier and key != question.key:
                with pytest.raises(UserError):
                    approvals.decide(run, True, request=key)
        self._answered.append((result.identifier, question.key))
        approved = not self._is_bad_day or self._chance.random() < 0.9
        self._note("approval" if approved else "rejection", result.run_id)
        if approved:
            self._model.approved.add(question.message)
        return approvals.decide(result.identifier, approved, request=question.key).identifier

    def _interrupt(self, run):
        """Mostly just after an effect; now and then sooner, while the worker recovers from the time before."""
        chance, supervisor = self._chance, self._flows.services.processes.supervisor_of(run)
        kills, cancels = self._kills and chance.random() < 0.8, chance.random() < 0.15
        effects, delay = chance.choice([0, 1, 1, 1, 2]), chance.random()
        if not (supervisor and (kills or cancels)):
            return
        for _ in range(effects):
            before = self._traces()
            until(lambda before=before: self._traces() != before or supervisor.ended.is_set())
        supervisor.ended.wait(delay * (0.02 if effects else 0.2))
        if not kills:
            with suppress(UserError):  # It has ended.
                self._pipelines.cancel(run)
                self._note("cancel")
        elif (worker := supervisor.process) and worker.alive and not supervisor.ended.is_set():
            with suppress(ProcessLookupError):
                os.kill(worker.pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    def _traces(self):
        return len(self._inbox.attempts), [(self._flows.folder / name).stat().st_mtime_ns for name in FILES]

    def _undo_all(self):
        """Each mark goes, unless an undo has named its file as left."""
        left = set()
        for run in reversed(self._started):
            if self._pipelines.get(run).can_undo:
                self._note("undo")
                left |= {Path(row.target).name for row in self._pipelines.undo(run).left}
                self._model.check_so_far()
        assert {name for name, _ in self._model.marks_in_files()} <= left, "not undone, and not named"

    def _note(self, event, *details):
        self.events[event] += 1
        self.story.append(f"  {event} {' '.join(map(str, details))}")
