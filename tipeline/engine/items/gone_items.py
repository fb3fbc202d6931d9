"""Items that an earlier run has left half done, and that are no longer in the list, perhaps through their own mark."""

from collections import Counter
from dataclasses import replace

from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.remembered import Identity, Listing
from tipeline.engine.items.journal_items import JournalItem, JournalItems, labelled
from tipeline.engine.items.once import ItemRecognizer
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, Question, Row
from tipeline.workflow.serialization import pack, unpack

_CHOICES = [Choice("finish", "Finish it, with the values that it had"), Choice("leave", "Leave it half done")]


class GoneItems:
    def __init__(
        self,
        shared: SharedState,
        lane: Lane,
        journal_items: JournalItems,
        execution: Execution,
        recognizer: ItemRecognizer,
        *,
        once: bool,
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._journal_items = journal_items
        self._host = shared.host
        self._entries = lane.entries
        self._execution = execution
        self._once = once
        self._recognizer = recognizer
        self._outer_labels = execution.block.labels
        self._renamed: set[str] = set()
        self.claimed: set[bytes] = set()
        """The keys of the loop's items so far."""

    def find(self, listed: list[JournalItem], seen: Counter[str]) -> list[JournalItem]:
        """The half-done items that are remembered but not listed. A replay finds the same items."""
        loop = self._execution
        if not self._once or loop.block.already_done:
            return []
        entry, gone = self._entries.entry(loop, f"gone{loop.retries}", "plan"), []
        if own := self._host.journal.own.get(entry.address):
            gone = self._host.journal.data(own)["items"]
        elif not self._journal_items.is_planned(loop) and (gone := self._remembered(listed)):
            self._entries.write(entry, {"items": gone})
        return [
            replace(labelled(row["label"], row["value"], seen), is_gone=True, remembered_as=row["key"]) for row in gone
        ]

    def listing(self, item: JournalItem) -> Listing:
        """What a later run needs, should the item leave the list."""
        digest = self._shared.half_done.list_digest(self._execution)
        return Listing(item.label, pack(item.value), digest)

    def identity(self, item: JournalItem) -> Identity:
        if item.remembered_as:
            return self._recognizer.described(item, self._outer_labels, None, item.remembered_as)
        return self._recognizer.identity(item, self._outer_labels)

    def is_left(self, item: JournalItem, new: list[JournalItem]) -> bool:
        """Whether a retry leaves the item half done. One of the `new` items may be the same item under another name."""
        if self._once and item.label:
            keys = {self._recognizer.identity(one, self._outer_labels).key for one in new if one.label}
            if self.identity(item).key in keys:
                self._renamed.add(item.key)
        return self.reason_to_leave(item) is not None

    def reason_to_leave(self, item: JournalItem) -> str | None:
        """Why the item is not finished, or None to finish it. Asks the user, unless there is nothing left to finish."""
        identity = self.identity(item) if self._once and item.label else None
        if identity and (identity.key in self.claimed or self._is_renamed(item)):
            return "It is in the list under another name."
        if identity and self._is_dealt_with(item, identity):
            return "It is no longer in the list, and has been dealt with."
        message = f"An earlier run stopped in the middle of {item.label}, which is no longer in the list."
        question = Question("no longer in the list", message, _CHOICES, item.as_rows())
        if self._lane.questions.choose(self._execution, question) == "finish":
            return None
        if identity:
            self._host.memory.leave_half_done(identity.key)
        return "It is no longer in the list, and you chose to leave it half done."

    def _is_renamed(self, item: JournalItem) -> bool:
        entry = self._entries.entry(self._execution, f"renamed {item.key}", "reads")
        if item.key in self._renamed:
            self._entries.write(entry, {})
        return item.key in self._renamed or entry.address in self._host.journal.own

    def _is_dealt_with(self, item: JournalItem, identity: Identity) -> bool:
        """Whether the item is finished, forgotten, or left half done by the user's choice."""
        memory = self._host.memory
        if failed := memory.half_done(identity.key):
            return failed[0].progress.listing is None
        known = [found for found in memory.remembered(identity.name) if found.identity.key == identity.key]
        return all(found.finished for found in known) if known else not item.is_from_old_release

    def _remembered(self, listed: list[JournalItem]) -> list[Row]:
        half_done = self._shared.half_done.of_list(self._execution)
        names = self._recognizer.names_of(listed, self._outer_labels) if half_done else set()
        return [
            {"key": item.identity.key, "label": listing.label, "value": unpack(listing.value)}
            for item in half_done
            if item.identity.name not in names and (listing := item.progress.listing)
        ]
