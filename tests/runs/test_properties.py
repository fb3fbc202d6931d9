"""Promises that hold for every workflow, tried on generated ones."""

import itertools
import random
import shutil

import pytest

from tests.runs.steps import append, call, each, fail, group, inputs, put, read, step, steps, when
from tests.support.runs import contents
from tipeline.engine.basics.control_flow import Aborted
from tipeline.engine.files import step_files
from tipeline.features.runs.history.batch_queue import Batches
from tipeline.features.runs.history.recorder import Recorder

VARIABLES = inputs(n="number", seen="array", x="string", healed="boolean")


class Generator:
    def __init__(self, seed, inbox):
        self._chance, self._inbox, self._numbers = random.Random(seed), inbox, itertools.count()

    def block(self, depth, *, calls=True):
        return [self._step(depth, calls) for _ in range(self._chance.randint(2, 4))]

    def _step(self, depth, calls):
        chance, number = self._chance, next(self._numbers)
        one, other = (f"work/{name}.txt" for name in chance.sample(["a", "b", "sub/c", "d"], 2))
        handler = chance.choice(["onError: continue", f"fallback: [{append('fell;', one)}]"])
        if depth and chance.random() < 0.55:
            body = self.block(depth - 1, calls=calls)
            return chance.choice([
                each("[p, q, p]", *body, fail("when: x == 'q' and healed == false"), more="onError: nextItem"),
                each("[r, s]", *body, label=""),
                when("{{ n | modulo: 2 }}", "eq", "0", *body),
                group(*body, fail("when: healed == false", kind="technical"), more=f"retry: {{times: 1}}, {handler}"),
            ])  # fmt: skip
        kinds = [
            put("n", "{= n | plus: 1 =}"),
            step("array.push", 'array: "{= seen =}", value: "{{ x }}{{ n }}"', "destination: seen"),
            put("_global.count", "{= _global.count | plus: 1 =}"),
            append("{{ x }}{{ n }};", one),
            append("{{ x }}{{ n }};", one),
            step("file.write", f'src: {one}, data: "{{{{ n }}}}"'),
            step("file.copy", f"src: {one}, dest: {other}", handler),
            step("file.move", f"src: {one}, dest: {other}", handler),
            step("file.remove", f"src: {one}", handler),
            group(read(one, "text"), put("n", "{= text | size | plus: n =}"), more=handler),
            self._inbox.post(f"{number} {{{{ x }}}}"),
        ]
        return chance.choice(kinds + [call("inner", 'props: {n: "{= n =}"}, outputs: {n: n}')] * calls)


class World:
    def __init__(self, flows, inbox, seed):
        self.flows, self.inbox, self.work = flows, inbox, flows.folder / "work"
        generator = Generator(seed, inbox)
        flows.write(steps(*generator.block(1, calls=False)), name="inner", variables=VARIABLES)
        flows.write(steps(*generator.block(2), *generator.block(2)), variables=VARIABLES)
        self.reset()

    def reset(self):
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir()
        (self.work / "a.txt").write_text("first")
        (self.work / "b.txt").write_text("second")
        self.inbox.received.clear()
        remembered = self.flows.services.done_items
        remembered.forget([item.id for item in remembered.list(str(self.flows.folder / "flow.yaml")).rows])
        self.flows.services.variables.set("count", 0, type="number")

    def state(self, result):
        count = self.flows.sql("SELECT value FROM global_variable")
        history = self.flows.sql(
            "SELECT seq, step_path, loop_item, status FROM v_steps WHERE run_id = ? ORDER BY seq", result.run_id
        )
        changes = [(change.kind, change.target) for change in result.changes]
        return (
            result.status,
            result.items,
            result.outputs,
            contents(self.work),
            self.inbox.received[:],
            count,
            history,
            changes,
        )


class Saboteur:
    """Ends an attempt at a chosen moment as a kill would: nothing that is not yet committed ever will be."""

    def __init__(self, monkeypatch, chance):
        self.moments, self.in_vain, self.strike_at, self._batches = 0, set(), None, None
        began, commit, perform = Recorder.began, Batches.commit, step_files.perform

        def around_step(recorder, execution):
            self._batches = recorder.batches
            began(recorder, execution)
            if chance.random() < 0.3:
                commit(recorder.batches)
            self._moment()

        def around_barrier(batches, *, sync=False):
            if sync:
                self._moment()
            commit(batches, sync=sync)
            if sync:
                self._moment()

        def around_change(*arguments, **options):
            perform(*arguments, **options)
            self._moment()

        monkeypatch.setattr(Recorder, "began", around_step)
        monkeypatch.setattr(Batches, "commit", around_barrier)
        monkeypatch.setattr(step_files, "perform", around_change)

    def _moment(self):
        self.moments += 1
        if self.moments == self.strike_at:
            with self._batches._lock:
                self._batches._fault = Aborted("Struck.")
            raise self._batches._fault


def going_on(flows, result):
    """A generated workflow may write over its own change with what it has read before."""
    while (question := result.summary.question) and "still goes by what was read then" in question.message:
        result = flows.resume(result, choice="go", for_all=True)
    return result


@pytest.mark.parametrize("seed", [*range(12), 51])
def test_a_run_interrupted_anywhere_and_resumed_ends_as_one_left_alone(flows, inbox, monkeypatch, seed):
    world, chance = World(flows, inbox, seed), random.Random(seed)
    saboteur = Saboteur(monkeypatch, chance)
    expected = world.state(going_on(flows, flows.again()))
    moments, sent = saboteur.moments, expected[4]
    world.reset()
    saboteur.moments, saboteur.strike_at = 0, chance.randint(1, moments // 2 + 1)
    result, strikes = going_on(flows, flows.again()), 0
    while result.status in ("interrupted", "paused"):
        strikes += result.status == "interrupted"
        saboteur.moments, saboteur.strike_at = 0, chance.randint(1, moments) if strikes < 5 else None
        answer = None
        if result.status == "paused":  # The user checks whether it got through, and answers truthfully.
            assert result.summary.question.kind == "unknown", result.summary.question.lines
            begun = flows.services.runs.get(result.identifier).change_counts["external"]
            # An answer that a kill has swallowed is asked for again, about the same send.
            answer = "skip" if len(inbox.received) == begun - len(saboteur.in_vain - {begun}) else "retry"
            saboteur.in_vain |= {begun} if answer == "retry" else set()
        result = going_on(flows, flows.resume(result, answer=answer))
    assert strikes
    found = world.state(result)
    assert found[:4] == expected[:4]
    assert (found[4], found[5]) == (sent, expected[5])
    assert [row[:3] for row in found[6]] == [row[:3] for row in expected[6]]


@pytest.mark.parametrize("seed", range(100, 112))
def test_preview_and_undo_leave_the_folder_byte_for_byte_as_it_was(flows, inbox, seed):
    world = World(flows, inbox, seed)
    before = contents(flows.folder)
    preview = flows.again(preview=True)
    assert (contents(flows.folder), inbox.attempts, flows.sql("SELECT value FROM global_variable")) == (
        before,
        [],
        [("0",)],
    )
    result = flows.again()
    assert (preview.outputs, preview.items) == (result.outputs, result.items)
    if result.can_undo:
        flows.services.runs.undo(result.identifier)
    assert contents(flows.folder) == before
    assert world.work.is_dir()
