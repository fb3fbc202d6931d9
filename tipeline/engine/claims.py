"""Taking an item for this run, in a loop that remembers its items: one with `once`, or one that marks them."""

from typing import TYPE_CHECKING

from tipeline.engine.asking import answer_to
from tipeline.engine.frames import Execution
from tipeline.engine.gone_items import GoneItems
from tipeline.engine.items import JournalItem
from tipeline.engine.once import Recognising
from tipeline.engine.remembered import Claim, DoneBy, Identity, StoppedRun
from tipeline.engine.stopped_runs import confirm_skipping
from tipeline.sdk import Choice, Question, Row

if TYPE_CHECKING:
    from tipeline.engine.run import Run

_CHOICES = [Choice("skip", "Skip it"), Choice("do", "Do it again, with all that it sends")]


class Claims:
    def __init__(self, run: "Run", loop: Execution, recognising: Recognising, gone: GoneItems, *, once: bool) -> None:
        self._run = run
        self._loop = loop
        self._recognising = recognising
        self._gone = gone
        self._once = once
        self._memory = run.host.memory
        self._stopped_runs: set[str] = set()

    def before_items(self) -> None:
        """The items that a stopped run has marked are no longer in the list, so none of them would ask."""
        run, loop = self._run, self._loop
        if loop.site.step in run.marking and not (run.replay.items.is_planned(loop) or loop.block.trusted):
            self._confirm_skipping(self._memory.stopped_in(loop.site.step.identifier))

    def take(self, item: JournalItem) -> tuple[bytes, Claim]:
        """It is checked against other runs as it begins, and again if it is still open after a resume."""
        run, loop, outer = self._run, self._loop, self._loop.block.labels
        place = f"{loop.place}/{item.key}"
        live: list[Claim] = []

        def claim_now() -> Row:
            if run.replay.items.has_ended(loop, item):  # In a run of a version that did not remember it.
                return {"key": b"", "refused": None}
            if item.is_gone and (refused := self._gone.reason_to_leave(item)):
                return {"key": b"", "refused": refused}
            identity = self._gone.identity(item) if item.is_gone else self._recognising.identity(item, outer)
            if not self._once and (first := run.claimed_at.get(identity.key, place)) != place:
                # A second time through the whole loop is other work.
                is_skipped = first.rpartition("/")[0] == loop.place and self._skips_duplicate(item)
                return {"key": b"", "refused": "It is in the list twice." if is_skipped else None}
            live.append(self._claim(item, identity))
            return {"key": identity.key, "refused": live[0].refused, "content": identity.content}

        noted = run.replay.recall(loop, f"once{loop.retries}{item.key}", claim_now)
        self._gone.claimed.add(key := noted["key"])
        if not self._once:
            run.claimed_at.setdefault(key, place)
        if live or noted["refused"] or not key:
            return key, live[0] if live else Claim(noted["refused"])
        if run.replay.items.has_ended(loop, item):
            return key, Claim()
        identity = self._recognising.described(item, outer, noted.get("content"), key)
        if reason := (claim := self._memory.claim(identity, item.label)).refused:
            run.replay.ask("stale", key, f"The item {item.label} was unfinished when this run stopped. {reason}", loop)
            claim = self._memory.claim(identity, item.label, "go on")
        return key, claim

    def _skips_duplicate(self, item: JournalItem) -> bool:
        """A list of plain values, such as quantities, may well have one twice."""
        if not isinstance(item.value, dict):
            return False
        choices = [Choice("skip", "Do it only once"), Choice("do", "Do it again")]
        question = Question("listed twice", f"{item.label} is in the list twice.", choices, item.as_rows() * 2)
        return answer_to(self._run, self._loop, question, has_read_files=False) == "skip"

    def _claim(self, item: JournalItem, identity: Identity) -> Claim:
        claim = self._memory.claim(identity, item.label)
        if not claim.is_done:
            return claim
        done = claim.done_by or DoneBy("")
        if doubt := self._doubt(done):
            question = Question("done before", f"{item.label} was done by {doubt}", _CHOICES, item.as_rows())
            if answer_to(self._run, self._loop, question, has_read_files=False) == "skip":
                if self._once:  # So that the next run does not ask. Without `once`, it must, until the item is marked.
                    self._memory.claim(identity, item.label, "anew")
                    self._memory.finish(identity.key, identity.content)
                return claim
        elif self._once or done.is_since:
            self._confirm_skipping(done.stopped)
            return claim
        return self._memory.claim(identity, item.label, "anew")

    def _doubt(self, done: DoneBy) -> str | None:
        if done.is_undone:
            return f"the run {done.run_id}, whose file changes have been undone. What it sent could not be."
        if done.has_lost_mark(self._run.marking.get(self._loop.site.step)) and not (self._once or done.is_since):
            return f"the run {done.run_id} in “{self._loop.site.step.name}”, but that run has not noted it as done."
        return None

    def _confirm_skipping(self, stopped: StoppedRun | None) -> None:
        if stopped and stopped.run_id not in self._stopped_runs:
            confirm_skipping(self._run, self._loop, stopped)
            self._stopped_runs.add(stopped.run_id)
