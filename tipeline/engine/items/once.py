"""Matches an item of a loop with `once` to a remembered item. A label alone does not always tell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.remembered import Fields, Identity, ItemMarks, Remembered, input_digests, short_digest
from tipeline.engine.items.journal_items import JournalItem, item_key
from tipeline.engine.items.row_marks import RowMarks
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, DataError, Question, Row, StepError, Value, display, flow, is_empty
from tipeline.sdk.same_text import text_key
from tipeline.workflow.data_flow import columns_updated, fields_used
from tipeline.workflow.item_inputs import fields_only_recorded, globals_acted_on, inputs_acted_on, period_sent
from tipeline.workflow.model import GLOBAL
from tipeline.workflow.serialization import pack, unpack

_LEADING_ZEROS = re.compile(r"(?<![\d.,])0+(?=\d)")
_SEPARATORS = re.compile(r"(?<!\d)[\W_]+|[\W_]+(?!\d)")
"""Not between digits: 1-11 is not 11-1."""
_CHECKSUM = re.compile(r"[0-9a-fA-F]{32,}")
_PROGRESS = re.compile(r"^stat(us|e)$|^(last.?)?(updated|modified)|^row$")
"""A field with such a name changes while the item stays the same."""
_TWINS = [Choice("do", "They are different items: do both"), Choice("skip", "They are one item: do it once")]
_DONE = [
    Choice("skip", "It is the same item: skip it", {"ifChanged": "skip"}),
    Choice("do", "It is another item: do it", {"ifChanged": "do"}),
]
_HALF_DONE = [Choice("same", "It is the same item: go on with it"), Choice("do", "It is another item: do all of it")]

_Cells: TypeAlias = frozenset[tuple[str, str]]


class ItemRecognizer:
    def __init__(self, shared: SharedState, lane: Lane, execution: Execution, loop: flow.Loop) -> None:
        self._shared = shared
        self._config = shared.config
        self._host = shared.host
        self._questions = lane.questions
        self._execution = execution
        self._loop = loop
        self._step = execution.site.step
        self._digest = shared.host.journal.digest
        self.row_marks = RowMarks(shared, self._step)
        self._values: dict[str, list[Value]] = defaultdict(list)
        self._fields: dict[str, list[Fields]] = {}
        self._items: list[JournalItem] = []
        self._adopted: dict[bytes, str] = {}
        """The half-done items that were renamed, each with the key of the listed item that it now is."""
        self._names: set[bytes] | None = None
        self._twins: dict[str, dict[_Cells, JournalItem]] = {}
        """For an item's key, this holds the different rows of the list that would all be taken for that one item."""

    def expect(self, items: Iterable[JournalItem]) -> None:
        self._values, self._fields, self._items, self._names = defaultdict(list), {}, [], None
        for item in items:
            self._values[item.label].append(item.value)
            self._items.append(item)
        groups, self._twins = defaultdict[object, dict[_Cells, JournalItem]](dict), {}
        for item in self._items if self._loop.once else ():
            known_by = self._key_of(item)
            # Two files with one checksum are the same, whatever their names.
            if isinstance(item.value, dict) and known_by and not _CHECKSUM.fullmatch(known_by):
                fields = self._fields_of(item.value)
                self._twins[item.key] = group = groups[known_by, self._telling(fields)]
                group.setdefault(frozenset(fields.items()), item)
        self._twins = {key: group for key, group in self._twins.items() if len(group) > 1}

    def ask_about_twins(self) -> None:
        """Ask, before the first item, about different rows of the list that would be taken for one item."""
        for item in self._items:
            self.is_duplicate(item)

    def is_duplicate(self, item: JournalItem) -> bool:
        """Return whether the user says that this row is the same item as another row of the list."""
        if not (other := self._twin_in_doubt(item)):
            return False
        same = "are recognised by the same value" if self._loop.once_key else "agree in all that the steps use"
        message = f"Two rows of the list differ, but {same}: {self._key_of(item)}. Are they different items?"
        question = Question("two rows", message, _TWINS, other.as_rows() + item.as_rows())
        return self._questions.choose(self._execution, question) == "skip"

    def has_done_twin(self, item: JournalItem) -> bool:
        return any(found.finished and not self._other_inputs(found) for found, _ in self._owners(item))

    def _twin_in_doubt(self, item: JournalItem) -> JournalItem | None:
        """Return the row that this row may repeat. A row that is remembered, or is the first to be done, has none."""
        if item.key not in self._twins:
            return None
        twins, cells = self._twins[item.key], frozenset(self._fields_of(item.value).items())
        owners = [(found, owner) for found, owner in self._owners(item) if not self._other_inputs(found)]
        is_first = cells == next(iter(twins)) and not any(found.finished or owner for found, owner in owners)
        if is_first or any(owner == cells for _, owner in owners):
            return None
        return next(other for its_cells, other in twins.items() if its_cells != cells)

    def _owners(self, item: JournalItem) -> list[tuple[Remembered, _Cells | None]]:
        """Return the remembered items that the twins would be taken for, each with the row that it really is."""
        twins, telling = self._twins[item.key], self._telling(self._fields_of(item.value))
        remembered = self._host.memory.remembered(self._name(self._key_of(item), self._execution.block.labels))
        thens = [(found, found.identity.fields or {}) for found in remembered if self._is_of_this_loop(found)]
        exact = {frozenset(then.items()) for _, then in thens}
        free = {cells: twin for cells, twin in twins.items() if cells not in exact}
        owners: list[tuple[Remembered, _Cells | None]] = []
        for found, then in (pair for pair in thens if self._telling(pair[1]) == telling):
            if (cells := frozenset(then.items())) in twins:
                owners.append((found, cells))
            else:
                owner = next((one for one, twin in free.items() if not self._has_changed(then, twin)), None)
                free.pop(owner or cells, None)
                owners.append((found, owner))
        return owners

    def _without_twins(self, item: JournalItem, identity: Identity, known: list[Remembered]) -> list[Remembered]:
        """Give a row that has twins a key of its own, and leave out what is remembered of the other rows."""
        cells = frozenset((identity.fields or {}).items())
        identity.key = self._digest(pack([identity.key, sorted(cells)]))
        owners = self._owners(item)
        is_settled = self._twin_in_doubt(item) or any(owner == cells for _, owner in owners)
        others = {found.identity.key for found, owner in owners if owner != cells and (owner or is_settled)}
        return [found for found in known if found.identity.key not in others]

    def _telling(self, fields: Fields) -> _Cells:
        return frozenset(pair for pair in fields.items() if not self._loop.once_key and self._is_used(pair[0]))

    def _has_changed(self, then: Fields, item: JournalItem) -> bool:
        """Return whether a filled-in field has another value now. Fields that note an item's progress do not count."""
        names = [name.strip().casefold() for name in item.value] if isinstance(item.value, dict) else []
        telling = (self._short(name) for name in names if name not in self._marks and not _PROGRESS.search(name))
        now = self._fields_of(item.value)
        return any(name in then and name in now and then[name] != now[name] for name in telling)

    @cached_property
    def _marks(self) -> set[str]:
        """These are the names of the columns that the workflow fills in itself."""
        return columns_updated(step for workflow in self._config.workflows for step in workflow.steps())

    def names_of(self, items: Iterable[JournalItem], outer_labels: str) -> set[bytes]:
        return {self._name(key, outer_labels) for item in items if (key := self._key_of(item))}

    def described(
        self, item: JournalItem, outer_labels: str, content: str | None, key: bytes | None = None
    ) -> Identity:
        """The item's identity. Without a `key`, the item gets the key of a new item."""
        known_by, fields, loop = self._known_by(item), self._fields_of(item.value), self._step.identifier
        name = self._name(known_by, outer_labels)
        used = [] if self._loop.once_key else sorted(pair for pair in fields.items() if self._is_used(pair[0]))
        naming = str(self._step.params.get("onceKey") or self._step.params["itemLabel"])
        spelling = _spelling(known_by)
        workflow = self._short(self._config.workflows[0].name)
        marks = ItemMarks(workflow, self._short(naming), self._short(f"{outer_labels}/{spelling}"), content)
        marks.inputs = self._inputs() or None
        if around := [place.block.label or "" for place in self._execution.lineage() if place.block.kind == "item"]:
            marks.inner, marks.outer = self._short(f"{loop}/{spelling}"), self._short("/".join(map(_spelling, around)))
        return Identity(key or self._digest(pack([name, loop, used, content])), name, loop, fields, marks)

    def identity(self, item: JournalItem, outer_labels: str) -> Identity:
        """The item's identity, matched with remembered items. Asks where the item may be either done or new."""
        identity = self.described(item, outer_labels, self.content_of(item.value))
        remembered = self._host.memory.remembered(identity.name)
        # Without `once`, the list says what is done. Only the very same item is still worth knowing.
        done = [found for found in remembered if found.finished and self._is_of_this_loop(found)]
        remembered = [found for found in remembered if self._loop.once or not found.finished]
        known = [found for found in remembered if self._is_of_this_loop(found)]
        if item.key in self._twins:
            known = self._without_twins(item, identity, known)
        if known:
            known.sort(key=lambda found: (bool(self._other_inputs(found)), self._is_of_another_list(found)))
            same = self._same(item, identity, known)
            if same and same.finished and self._is_for_another_time(item, same):
                same = None
            same = same if same and (same.finished or self._is_half_done(item, identity, same)) else None
        else:
            same = self._under_another_name(item, identity, outer_labels)
        if not (same or self._loop.once):
            same = self._done_but_not_marked(item, identity, done)
            if same and identity.marks and (then := same.identity.marks) and self._has_lost_mark(item, same):
                identity.marks.unmarked, identity.marks.has_acted = then.unmarked, then.has_acted
            elif same and self._has_kept_mark(item, same):  # Passing over the row must not make the run forget it.
                identity.key, same = self._digest(pack([same.identity.key, "marked"])), None
        if same:
            identity.key, identity.is_adopted = same.identity.key, same.is_elsewhere
            if identity.marks:  # The file may have been moved away.
                identity.marks.content = identity.content or same.identity.content
        elif any(found.identity.key == identity.key for found in remembered):  # That item has changed since.
            identity.key = self._digest(pack([identity.key, len(remembered)]))
        return identity

    def content_of(self, value: Value) -> str | None:
        """The digest of the file that an item names, in a folder that the run has listed."""
        name = value.get("path") if isinstance(value, dict) else value
        if self._loop.once_key or not isinstance(name, str) or "\0" in name:
            return None
        listed, volume = self._shared.listed_folders, self._shared.volume
        paths = [Path(name)] if Path(name).is_absolute() else (Path(folder, name) for folder in listed)
        for path in paths:
            with suppress(OSError):  # The step that reads it says what is wrong.
                if str(path.parent.resolve()) in listed and volume.kind(path := path.resolve()) == "file":
                    return self._short(str(volume.digest(path)))
        return None

    def done_and_unmarked(self, item: JournalItem, outer_labels: str) -> Remembered | None:
        """The done item whose row this is, just as it was before its mark. Asks nothing."""
        remembered = self._host.memory.remembered(self._name(self._known_by(item), outer_labels))
        done = [found for found in remembered if found.finished and self._is_of_this_loop(found)]
        if not any(self._has_lost_mark(item, found) for found in done):
            return None
        same = self._done_but_not_marked(item, self.described(item, outer_labels, self.content_of(item.value)), done)
        return same if same and self._has_lost_mark(item, same) else None

    def _has_lost_mark(self, item: JournalItem, done: Remembered) -> bool:
        unmarked = done.identity.marks and done.identity.marks.unmarked
        is_back = unmarked and self.row_marks.missing(item.value, unmarked) == len(unmarked)
        return bool(is_back) and not self._has_changed(self._sent_fields(done.identity.fields or {}), item)

    def _sent_fields(self, fields: Fields) -> Fields:
        return {name: cell for name, cell in fields.items() if name not in self._only_recorded}

    @cached_property
    def _only_recorded(self) -> set[str]:
        return set(map(self._short, fields_only_recorded(self._step, self._loop.variable)))

    def _has_kept_mark(self, item: JournalItem, done: Remembered) -> bool:
        unmarked, by = done.identity.marks and done.identity.marks.unmarked, done.done_by
        is_in_doubt = by and (by.is_own or by.is_since or by.has_lost_mark(self._config.marking.get(self._step)))
        return bool(unmarked and not is_in_doubt and not self.row_marks.missing(item.value, unmarked))

    def _inputs(self) -> Fields:
        scope: Row = self._shared.main_scope or {}
        values = {name: self._outside_values.get(name, scope.get(name)) for name in self._input_names}
        return input_digests(self._digest, values)

    @cached_property
    def _outside_values(self) -> Row:
        """The global variables, and today's month or year, that go into what the loop does."""
        values: Row = {}
        if self._loop.once and (period := period_sent(self._step, self._config.workflows)):
            values["the month" if "%m" in period else "the year"] = f"{self._config.today or date.today():{period}}"
        for name in globals_acted_on(self._step, self._config.workflows) if self._loop.once else ():
            with suppress(KeyError):  # The step that reads it says what is wrong.
                value, is_secret = self._host.memory.read_global(name)
                values |= {} if is_secret else {f"{GLOBAL}{name}": value}
        return values

    @cached_property
    def _input_names(self) -> list[str]:
        names = inputs_acted_on(self._step, self._config.workflows, self._config.inputs) if self._loop.once else []
        return [
            name for name in [*names, *self._outside_values] if not self._host.secrets.hides(name.removeprefix(GLOBAL))
        ]

    def _other_inputs(self, found: Remembered) -> list[str]:
        then, now = (found.identity.marks and found.identity.marks.inputs) or {}, self._inputs()
        if found.old_inputs is not None:  # A value that is no longer known may have been another.
            then = {key: found.old_inputs.get(key, "") for key in now}
        return [name for name in self._input_names if then.get(key := self._short(name), now[key]) != now[key]]

    def _is_for_another_time(self, item: JournalItem, done: Remembered) -> bool:
        """Ask whether other inputs make the item new work. Another month does, and a corrected rate does not."""
        if not (names := self._other_inputs(done)):
            return False
        other = ", ".join(f"“{name}”" for name in names)
        how = "with" if done.old_inputs is None else "before the upgrade, perhaps with"
        message = f"{item.label} was {_status_text(done)}, {how} another value of {other}. Is it to be done again?"
        choices = [Choice("skip", "It is done: skip it"), Choice("do", "Do it again, with the new value")]
        question = Question(f"other inputs {other}", message, choices, item.as_rows())
        return self._questions.choose(self._execution, question) == "do"

    def _is_of_this_loop(self, found: Remembered) -> bool:
        """Another loop of the workflow does other work. A loop that no longer exists may be this loop, renamed."""
        return found.identity.loop == self._step.identifier or found.identity.loop not in self._config.step_identifiers

    def _is_of_another_list(self, found: Remembered) -> bool:
        """With `once`, an item is the same in whichever list it comes."""
        half_done = [] if self._loop.once else self._host.memory.half_done(found.identity.key)
        listing = half_done[0].progress.listing if half_done else None
        return listing is not None and listing.list_digest != self._shared.half_done.list_digest(self._execution)

    def _is_half_done(self, item: JournalItem, identity: Identity, found: Remembered) -> bool:
        """Whether to go on with a half-done item. Other values may be a correction, or may be next month's item."""
        if item.is_retried or item.is_gone or self._loop.once_key or identity.content != found.identity.content:
            return True  # A retry is about this very item, and another file has been asked about.
        if found.identity.key in self._shared.claimed_at:
            return True  # This run has left it so, and takes nothing over from itself.
        is_equal = self._are_equal(found.identity.fields, identity.fields or {}, but_for_new=True)
        if is_equal and not self._is_of_another_list(found):
            return True
        half_done = self._host.memory.half_done(found.identity.key)
        if not any(step.kind != "global" for one in half_done for step in one.progress.steps):
            return is_equal or not self._is_of_another_list(found)
        listing = half_done[0].progress.listing
        then = JournalItem("", "", unpack(listing.value)).as_rows() if listing else []
        difference = "in another list" if is_equal else "with other values than this one has"
        message = f"An item named {item.label} was {_status_text(found)}, {difference}. Is this the same item?"
        question = Question("half done", message, _HALF_DONE, then + item.as_rows())
        return self._questions.choose(self._execution, question) == "same"

    def _done_but_not_marked(self, item: JournalItem, identity: Identity, done: list[Remembered]) -> Remembered | None:
        """The very same item, or else an item of the same name that may have been corrected after its mark was lost."""
        for found in sorted(done, key=lambda found: (self._has_lost_mark(item, found), found.at), reverse=True):
            is_moved = identity.content is None and bool(found.done_by and found.done_by.is_since)
            is_same_file = is_moved or found.identity.content == identity.content
            then, now = found.identity.fields, identity.fields or {}
            if then and self._has_lost_mark(item, found):
                then, now = self._sent_fields(then), self._sent_fields(now)
            if is_same_file and self._are_equal(then, now):
                return found
        present = [self._fields_of(value) for value in self._values[item.label]] if done else []
        for found in reversed(done):
            is_listed = not identity.content and any(self._are_equal(found.identity.fields, now) for now in present)
            if found.done_by and not is_listed and found.done_by.has_lost_mark(self._config.marking.get(self._step)):
                return found
        return None

    def _lookalikes(self, item: JournalItem, identity: Identity, outer_labels: str) -> Iterator[tuple[Remembered, str]]:
        yield from self._shared.lookalikes.of(identity, with_done=self._loop.once)
        for found in self._shared.lookalikes.of_old_release(identity, item.label) if self._loop.once else ():
            if found.identity.name == self._name(found.label, outer_labels):
                yield found, "before an upgrade that reads some cells differently"

    def _under_another_name(self, item: JournalItem, identity: Identity, outer_labels: str) -> Remembered | None:
        for found, reason in self._lookalikes(item, identity, outer_labels):
            if self._names is None:
                self._names = self.names_of(self._items, outer_labels)
            is_taken = found.identity.name in self._names and not found.is_elsewhere
            if (
                self._is_of_this_loop(found)
                and not is_taken
                and self._adopted.get(found.identity.key, item.key) == item.key
            ):
                is_named = found.label != item.label and self._host.secrets.preview(item.label) == item.label
                then = f"{_status_text(found)} as {found.label}" if is_named else _status_text(found)
                message = f"{item.label} may have been {then}, {reason}. Is this the same item?"
                choices = [Choice(choice.key, choice.label) for choice in _DONE] if found.finished else _HALF_DONE
                question = Question("another name" if found.finished else "renamed", message, choices, item.as_rows())
                is_same = self._questions.choose(self._execution, question) != "do"
                if is_same and not found.finished:
                    self._adopted[found.identity.key] = item.key
                return found if is_same else None
        return None

    def _same(self, item: JournalItem, identity: Identity, known: list[Remembered]) -> Remembered | None:
        if self._loop.once_key:
            return self._same_by_key(item, known)
        fields, content = identity.fields or {}, identity.content
        if content and not (alike := [found for found in known if found.identity.content in (content, None)]):
            return known[-1] if self._rule(item, known[-1], "another file") != "do" else None
        known = alike if content else known
        if item.label not in self._fields:
            self._fields[item.label] = [self._fields_of(value) for value in self._values[item.label]]
        present = self._fields[item.label] or [fields]
        is_alone = all(self._are_equal(fields, other) for other in present)
        changed = []
        for found in known:
            then = found.identity.fields
            if is_alone if then is None else self._are_equal(then, fields):
                if content or not (then and found.finished and self._has_changed(then, item)):
                    return found
                changed.append(found)
        if changed:  # It differs only in fields that no step uses, such as its date.
            done = changed[0]
            return done if self._other_inputs(done) or self._rule(item, done, "other values") == "skip" else None
        gone = [found for found in known if not any(self._are_equal(found.identity.fields, now) for now in present)]
        for found in gone:  # A column such as Sent has been filled in since.
            if is_alone and (then := found.identity.fields) and self._are_equal(then, fields, but_for_new=True):
                return found
        if not gone:
            return None
        if unfinished := [found for found in gone if not found.finished]:
            return unfinished[0]  # It has been corrected. Each step that it did with other values asks for itself.
        return gone[-1] if self._rule(item, gone[-1], "other values") == "skip" else None

    def _same_by_key(self, item: JournalItem, known: list[Remembered]) -> Remembered | None:
        """A key may have been given twice. That shows where the steps would send or write other values."""
        if _CHECKSUM.fullmatch(self._key_of(item)):
            return known[0]
        for found in known:
            used = {name: cell for name, cell in (found.identity.fields or {}).items() if self._is_used(name)}
            if not self._has_changed(used, item):
                return found
        if unfinished := [found for found in known if not found.finished]:
            return unfinished[0]  # It has been corrected.
        if self._other_inputs(done := known[0]):  # That is asked about instead.
            return done
        return done if self._rule(item, done, "other values") == "skip" else None

    def _rule(self, item: JournalItem, done: Remembered, difference: str) -> str:
        if self._loop.if_changed != "ask" and done.finished:
            return self._loop.if_changed
        known_as = f"recognised by {self._key_of(item)}" if self._loop.once_key else f"named {item.label}"
        message = (
            f"An item {known_as} was {_status_text(done)}, with {difference} than this one has. Is this the same item?"
        )
        topic, choices = ("same name", _DONE) if done.finished else ("half done", _HALF_DONE)
        question = Question(topic, message, choices, item.as_rows())
        return self._questions.choose(self._execution, question)

    def _name(self, known_by: str, outer_labels: str) -> bytes:
        return self._digest(f"{outer_labels}/{item_key(known_by, 0)}".encode())

    def _known_by(self, item: JournalItem) -> str:
        if key := self._key_of(item, strict=True):
            return key
        raise DataError(
            f"The item {item.label} has nothing to be recognised by, so every run would do it again.",
            fix="Fill in that value, or recognise the items by another.",
        )

    def _key_of(self, item: JournalItem, *, strict: bool = False) -> str:
        loop = self._loop
        if loop.once_key is None:
            return item.label
        with suppress(*() if strict else (StepError,)):
            return display(loop.once_key({loop.variable: item.value} if loop.variable else {})).strip()
        return ""

    def _are_equal(self, then: Fields | None, now: Fields, *, but_for_new: bool = False) -> bool:
        if then is None:
            return False
        names = then.keys() if but_for_new else then.keys() | now.keys()
        return all(then.get(name) == now.get(name) for name in names if self._is_used(name))

    def _is_used(self, field: str) -> bool:
        return self._used is None or field in self._used

    @cached_property
    def _used(self) -> set[str] | None:
        """The fields that the loop's steps use. Only these can make an item another one. None stands for all fields."""
        names = fields_used(self._step.body, self._loop.variable)
        return None if names is None else {self._short(name) for name in ("", *names)}

    def _fields_of(self, value: Value) -> Fields:
        """The digests of an item's fields, without flags such as “read”, which doing an item changes."""
        fields = value if isinstance(value, dict) else {"": value}
        return {
            self._short(name.strip().casefold()): self._short(display(field).strip())
            for name, field in fields.items()
            if not (is_empty(field) or isinstance(field, bool))
        }

    def _short(self, text: str) -> str:
        return short_digest(self._digest, text)


def _spelling(name: str) -> str:
    return _SEPARATORS.sub("", _LEADING_ZEROS.sub("", text_key(name).replace(" ", "")))


def _status_text(found: Remembered) -> str:
    return f"{'done' if found.finished else 'begun'} on {found.at.astimezone():%Y-%m-%d}"
