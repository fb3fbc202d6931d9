"""Items that an earlier run has left half done, and that are no longer in the list, perhaps through their own mark."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from tipeline.engine.asking import answer_to
from tipeline.engine.frames import Execution
from tipeline.engine.items import JournalItem, labelled
from tipeline.engine.once import Recognising
from tipeline.engine.remembered import Identity, Listing
from tipeline.sdk import Choice, Question, Row
from tipeline.workflow.serialization import pack, unpack

if TYPE_CHECKING:
    from tipeline.engine.run import Run

_CHOICES = [Choice("finish", "Finish it, with the values that it had"), Choice("leave", "Leave it half done")]


class GoneItems:
    def __init__(self, run: "Run", execution: Execution, recognising: Recognising, *, once: bool) -> None:
        self._run = run
        self._execution = execution
        self._once = once
        self._recognising = recognising
        self._outer_labels = execution.block.labels
        self._renamed: set[str] = set()
        self.claimed: set[bytes] = set()
        """The keys of the loop's items so far."""

    def find(self, listed: list[JournalItem], seen: Counter[str]) -> list[JournalItem]:
        """Those that `once` remembers. A replay finds the same."""
        run, loop = self._run, self._execution
        if not self._once or loop.block.trusted:
            return []
        entry, gone = run.replay.entry(loop, f"gone{loop.retries}", "plan"), []
        if own := run.host.journal.own.get(entry.address):
            gone = run.host.journal.data(own)["items"]
        elif not run.replay.items.is_planned(loop) and (gone := self._remembered(listed)):
            run.replay.write(entry, {"items": gone})
        return [
            replace(labelled(row["label"], row["value"], seen), is_gone=True, remembered_as=row["key"]) for row in gone
        ]

    def listing(self, item: JournalItem) -> Listing:
        """What a later run needs, should the item leave the list."""
        digest = self._run.half_done.list_digest(self._execution)
        return Listing(item.label, pack(item.value), digest)

    def identity(self, item: JournalItem) -> Identity:
        if item.remembered_as:
            return self._recognising.described(item, self._outer_labels, None, item.remembered_as)
        return self._recognising.identity(item, self._outer_labels)

    def is_left(self, item: JournalItem, new: list[JournalItem]) -> bool:
        """In a retry. One of the `new` items may be this one, under another name."""
        if self._once and item.label:
            keys = {self._recognising.identity(one, self._outer_labels).key for one in new if one.label}
            if self.identity(item).key in keys:
                self._renamed.add(item.key)
        return self.reason_to_leave(item) is not None

    def reason_to_leave(self, item: JournalItem) -> str | None:
        """Asks, unless there is nothing left to finish."""
        identity = self.identity(item) if self._once and item.label else None
        if identity and (identity.key in self.claimed or self._is_renamed(item)):
            return "It is in the list under another name."
        if identity and self._is_dealt_with(identity):
            return "It is no longer in the list, and has been dealt with."
        message = f"An earlier run stopped in the middle of {item.label}, which is no longer in the list."
        question = Question("no longer in the list", message, _CHOICES, item.as_rows())
        if answer_to(self._run, self._execution, question, has_read_files=False) == "finish":
            return None
        if identity:
            self._run.host.memory.leave_half_done(identity.key)
        return "It is no longer in the list, and you chose to leave it half done."

    def _is_renamed(self, item: JournalItem) -> bool:
        entry = self._run.replay.entry(self._execution, f"renamed {item.key}", "reads")
        if item.key in self._renamed:
            self._run.replay.write(entry, {})
        return item.key in self._renamed or entry.address in self._run.host.journal.own

    def _is_dealt_with(self, identity: Identity) -> bool:
        """Finished, forgotten, or left at the user's word."""
        memory = self._run.host.memory
        if failed := memory.half_done(identity.key):
            return failed[0].progress.listing is None
        return all(found.finished for found in memory.remembered(identity.name) if found.identity.key == identity.key)

    def _remembered(self, listed: list[JournalItem]) -> list[Row]:
        half_done = self._run.half_done.of_list(self._execution)
        names = self._recognising.names_of(listed, self._outer_labels) if half_done else set()
        return [
            {"key": item.identity.key, "label": listing.label, "value": unpack(listing.value)}
            for item in half_done
            if item.identity.name not in names and (listing := item.progress.listing)
        ]
