"""Taking an item for this run, in a loop that remembers its items: one with `once`, or one that marks them."""

from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.remembered import Claim, DoneBy, Identity, ItemMarks, StoppedRun
from tipeline.engine.items.collected import user_of_results, user_within
from tipeline.engine.items.gone_items import GoneItems
from tipeline.engine.items.journal_items import JournalItem, JournalItems
from tipeline.engine.items.once import ItemRecognizer
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, Question, Row, flow

_CHOICES = [Choice("skip", "Skip it"), Choice("do", "Do it again, with all that it sends")]


class Claims:
    def __init__(
        self,
        shared: SharedState,
        lane: Lane,
        journal_items: JournalItems,
        loop: Execution,
        recognizer: ItemRecognizer,
        gone: GoneItems,
        settings: flow.Loop,
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._journal_items = journal_items
        self._config = shared.config
        self._questions = lane.questions
        self._loop = loop
        self._recognizer = recognizer
        self._gone = gone
        self._once = settings.once
        self._redoes_unmarked = settings.if_unmarked == "do"
        self._unmarked: dict[str, str] = {}
        """For the key of each done item that has lost its mark: the user's choice."""
        self._memory = shared.host.memory
        self._stopped_runs: set[str] = set()

    def before_items(self) -> None:
        """Ask about a stopped run. The items that it has marked are no longer in the list, so no item would ask."""
        loop, is_marking = self._loop, self._loop.site.step in self._config.marking
        if not (is_marking or self._once) or self._journal_items.is_planned(loop) or loop.block.already_done:
            return
        if loop.block.loop is None and (retry := self._memory.unfinished_retry()):
            message = (
                f"The run {retry} was writing a file anew and has stopped, so the file lacks what some done items "
                "wrote. To have them in it, cancel this run, and resume or retry that one."
            )
            self._questions.choose(loop, Question("unfinished retry", message, [Choice("skip", "Go on without them")]))
        self._confirm_after_outer_failure()
        if is_marking:
            self._confirm_skipping(self._memory.stopped_in(loop.site.step.identifier))

    def _confirm_after_outer_failure(self) -> None:
        """An item around this loop may have failed before it saved or sent what this loop's done items collected."""
        loop = self._loop
        for item in (place.block for place in loop.lineage() if place.block.kind == "item"):
            if not (step := user_within(self._shared, loop, item)):
                continue
            inner = self._shared.host.journal.digest(loop.block.labels.encode())
            if run := self._memory.failed_around(self._journal_items.address_of(item), inner):
                message = (
                    f"The run {run} did some of the items within {item.label} and then failed there, so “{step.name}” "
                    "may lack them. To have them in it, cancel this run, and retry that one."
                )
                question = Question("done by a stopped run", message, [Choice("skip", "Go on without them")])
                self._questions.choose(loop, question)
                return

    def ask_about_unmarked(self, items: list[JournalItem]) -> None:
        """Ask once, before the first item, about all the rows that are back as they were before their marks."""
        loop = self._loop

        def ask() -> Row:
            found = (
                (item, self._recognizer.done_and_unmarked(item, loop.block.labels)) for item in items if item.label
            )
            back = [
                (item, done)
                for item, done in found
                if done and self._is_mark_missed(done.done_by or DoneBy(""), done.identity.marks)
            ]
            if not back:
                return {}
            (first, done), more = back[0], len(back) - 1
            who = f"by the run {done.done_by.run_id}" if done.done_by else f"on {done.at.astimezone():%Y-%m-%d}"
            others = f" The same goes for {more:,} more, done then or at another time." * bool(more)
            message = (
                f"{first.label} was done {who}, but is no longer marked as done.{others} Someone may have saved an "
                "older copy of the file. If so, skip the rows and put their marks back."
            )
            choices = [
                Choice("skip", "Skip them"),
                Choice(
                    "do",
                    "Do them again, with all that they send",
                    {} if self._redoes_unmarked else {"ifUnmarked": "do"},
                ),
            ]
            rows = [row for item, _ in back for row in item.as_rows()]
            choice = self._questions.choose(loop, Question("done before", message, choices, rows))
            return {done.identity.key.hex(): choice for _, done in back}

        self._unmarked = self._lane.entries.recall(loop, f"unmarked{loop.retries}", ask, same=b"")

    def _is_mark_missed(self, done: DoneBy, marks: ItemMarks | None) -> bool:
        """Whether to ask about an item that has lost its mark."""
        if not (marks and marks.unmarked) or done.is_own or done.is_since or done.is_undone:
            return False
        return done.has_lost_writes or not done.has_ended_well or (marks.has_acted and not self._redoes_unmarked)

    def take(self, item: JournalItem) -> tuple[bytes, Claim]:
        """Claim an item. Other runs are checked when it begins, and again if it is still open after a resume."""
        loop, outer = self._loop, self._loop.block.labels
        place = f"{loop.place}/{item.key}"
        live: list[Claim] = []

        def claim_now() -> Row:
            if self._journal_items.has_ended(loop, item):  # In a run of a version that did not remember it.
                return {"key": b"", "refused": None}
            if item.is_gone and (refused := self._gone.reason_to_leave(item)):
                return {"key": b"", "refused": refused}
            identity = self._gone.identity(item) if item.is_gone else self._recognizer.identity(item, outer)
            if self._recognizer.is_duplicate(item):
                if self._recognizer.has_done_twin(item):  # It is remembered, so that the next run does not ask.
                    self._memory.claim(identity, item.label, "anew")
                    self._memory.finish(identity.key, identity.content)
                return {"key": b"", "refused": "It is in the list twice."}
            if not self._once and (first := self._shared.claimed_at.get(identity.key, place)) != place:
                # A second time through the whole loop is other work.
                is_skipped = first.rpartition("/")[0] == loop.place and self._skips_duplicate(item)
                return {"key": b"", "refused": "It is in the list twice." if is_skipped else None}
            live.append(self._claim(item, identity))
            return {"key": identity.key, "refused": live[0].refused, "content": identity.content}

        noted = self._lane.entries.recall(loop, f"once{loop.retries}{item.key}", claim_now)
        self._gone.claimed.add(key := noted["key"])
        if not self._once:
            self._shared.claimed_at.setdefault(key, place)
        if live or noted["refused"] or not key:
            return key, live[0] if live else Claim(noted["refused"])
        if self._journal_items.has_ended(loop, item):
            return key, Claim()
        identity = self._recognizer.described(item, outer, noted.get("content"), key)
        if reason := (claim := self._memory.claim(identity, item.label)).refused:
            self._questions.ask(
                "stale", key, f"The item {item.label} was unfinished when this run stopped. {reason}", loop
            )
            claim = self._memory.claim(identity, item.label, "go on")
        return key, claim

    def _skips_duplicate(self, item: JournalItem) -> bool:
        """Ask whether to skip a row that is listed twice. A list of plain values, such as quantities, may well repeat
        one.
        """
        if not isinstance(item.value, dict):
            return False
        choices = [Choice("skip", "Do it only once"), Choice("do", "Do it again")]
        question = Question("listed twice", f"{item.label} is in the list twice.", choices, item.as_rows() * 2)
        return self._questions.choose(self._loop, question) == "skip"

    def _claim(self, item: JournalItem, identity: Identity) -> Claim:
        claim = self._memory.claim(identity, item.label)
        if not claim.is_done:
            return claim
        done = claim.done_by or DoneBy("")
        if doubt := self._doubt(done, identity):
            question = Question("done before", f"{item.label} was done by {doubt}", _CHOICES, item.as_rows())
            if (self._unmarked.get(identity.key.hex()) or self._questions.choose(self._loop, question)) == "skip":
                if self._once:  # So that the next run does not ask. Without `once`, it must, until the item is marked.
                    self._memory.claim(identity, item.label, "anew")
                    self._memory.finish(identity.key, identity.content)
                return claim
        elif self._once or done.is_since:
            self._confirm_skipping(done.stopped)
            return claim
        return self._memory.claim(identity, item.label, "anew")

    def _doubt(self, done: DoneBy, identity: Identity) -> str | None:
        if done.is_undone:
            return f"the run {done.run_id}, which was undone, but for what it sent and any change that had to stay."
        if self._once or done.is_since:
            return None
        if done.has_lost_writes or self._is_mark_missed(done, identity.marks):
            return f"the run {done.run_id}, but is not noted as done. Someone may have saved an older copy of the file."
        if done.has_lost_mark(self._config.marking.get(self._loop.site.step)):
            return f"the run {done.run_id} in “{self._loop.site.step.name}”, but that run has not noted it as done."
        return None

    def _confirm_skipping(self, stopped: StoppedRun | None) -> None:
        """Ask before skipping a stopped run's items, if a later step writes or sends what those items collected."""
        if stopped and stopped.run_id not in self._stopped_runs:
            if step := user_of_results(self._shared, self._loop, with_finally=stopped.is_interrupted):
                message = (
                    f"The run {stopped.run_id} did some of these items and then stopped, so “{step.name}” may lack "
                    "them. To have them in it, cancel this run, and resume or retry that one."
                )
                question = Question("done by a stopped run", message, [Choice("skip", "Go on without them")])
                self._questions.choose(self._loop, question)
            self._stopped_runs.add(stopped.run_id)
