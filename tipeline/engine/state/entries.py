"""Gives journal entries their addresses and ticks, and reads back what an earlier attempt or run stored."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from tipeline.engine.basics.frames import Execution
from tipeline.engine.host import Journal, JournalEntry
from tipeline.engine.state.config import RunConfig
from tipeline.engine.state.timeline import Timeline
from tipeline.sdk import Row
from tipeline.workflow.serialization import pack


class Entries:
    def __init__(self, config: RunConfig, journal: Journal, timeline: Timeline) -> None:
        self._config = config
        self._journal = journal
        self._timeline = timeline

    def entry(
        self, execution: Execution | None, part: str, kind: str, fingerprint: bytes | None = None
    ) -> JournalEntry:
        digest, block = self._journal.digest, execution.block if execution else None
        return JournalEntry(
            digest(f"{execution.address if execution else ''} {part}".encode(errors="surrogatepass")),
            self._timeline.tick,
            kind,
            "done",
            digest(block.loop.labels.encode() if block and block.loop else b""),
            None if fingerprint is None else digest(fingerprint),
            cleanup=bool(block and block.cleanup),
        )

    def lasting_entry(self, name: str) -> JournalEntry:
        """An entry that outlasts a resume from any point."""
        return replace(self.entry(None, name, "plan"), tick=0)

    def write(self, entry: JournalEntry, data: Row) -> None:
        if not self._config.preview:
            self._journal.write(entry, data)

    def recall(self, execution: Execution | None, part: str, read: Callable[[], Row], same: bytes | None = None) -> Row:
        """What `read` gave at this place before, or gives now.

        A retry reads afresh, except in a done item and where the earlier run read with the `same` bytes.
        """
        entry = self.entry(execution, part, "reads", same)
        if own := self._journal.own.get(entry.address):
            return self._journal.data(own)
        earlier = self._journal.inherited.get(entry.address)
        lasts = same == b"" or (same is not None and earlier and earlier.fingerprint == entry.fingerprint)
        data = (
            self._journal.data(earlier)
            if earlier and (lasts or (execution and execution.block.already_done))
            else read()
        )
        self.write(entry, data)
        return data

    @cached_property
    def steps_changed(self) -> bool:
        """Whether the workflow has been edited since the first run of this chain of retries."""
        digest, entry = self._steps_mark()
        earlier = self._journal.inherited.get(entry.address)
        return earlier is not None and self._journal.data(earlier)["digest"] != digest

    def note_steps(self) -> None:
        """In the first run of a chain, journal a digest of the steps for `steps_changed`."""
        digest, entry = self._steps_mark()
        if not (self._journal.inherited or entry.address in self._journal.own):
            self.write(entry, {"digest": digest})

    def _steps_mark(self) -> tuple[bytes, JournalEntry]:
        documents = [workflow.source.document.get("pipeline") for workflow in self._config.workflows]
        return self._journal.digest(pack(documents)), self.lasting_entry("steps")
