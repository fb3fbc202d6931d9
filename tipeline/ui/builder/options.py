"""A key of a step or of the workflow, with the field that edits it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from tipeline.ui.fields.editor import Editor
from tipeline.ui.fields.form import FormField
from tipeline.ui.fields.simple import CheckEditor, ChoiceEditor
from tipeline.ui.text import counted, tr
from tipeline.workflow.source import Document


class Option(NamedTuple):
    key: str
    title: str
    make: Callable[[], Editor]
    help: str = ""
    read: Callable[[Document], Any] | None = None
    """`read` and `write` are needed where the editor's value is not simply the key's value."""
    write: Callable[[Document, Any], Document] | None = None

    def field(self, owner: Document) -> FormField:
        editor, value = self.make(), self.read(owner) if self.read else owner.get(self.key)
        return FormField(self.title, editor, value, self.help, titled=not isinstance(editor, CheckEditor))

    def changes(self, owner: Document, value: Any) -> Document:
        return self.write(owner, value) if self.write else {self.key: value}


def check_option(key: str, title: str) -> Option:
    return Option(key, title, partial(CheckEditor, title))


def time_limit(choices: tuple[str, ...], help: str = "") -> Option:
    return Option("timeout", tr("Time limit"), partial(_durations, tr("None"), choices), help)


def cache_option(help: str) -> Option:
    return Option(
        "cache",
        tr("Reuse the result for"),
        partial(_durations, tr("Do not reuse it"), ("15m", "1h", "12h", "1d", "7d")),
        help,
        read=lambda owner: part_of(owner, "cache").get("ttl"),
        write=lambda owner, ttl: {"cache": ttl and part_of(owner, "cache") | {"ttl": ttl}},
    )


def part_of(owner: Document, key: str) -> Document:
    return part if isinstance(part := owner.get(key), dict) else {}


def duration_label(text: str) -> str:
    units = {
        "s": (tr("{} second"), tr("{} seconds")),
        "m": (tr("{} minute"), tr("{} minutes")),
        "h": (tr("{} hour"), tr("{} hours")),
        "d": (tr("{} day"), tr("{} days")),
    }
    return counted(int(text[:-1]), *units[text[-1]])


def _durations(none: str, choices: tuple[str, ...]) -> ChoiceEditor:
    return ChoiceEditor([(None, none), *((choice, duration_label(choice)) for choice in choices)])
