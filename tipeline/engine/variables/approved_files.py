"""Finds the files that someone changes while an approval waits, so that no step passes them on unasked."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TypeAlias

from tipeline.engine.basics.frames import Execution
from tipeline.engine.files.changes import changes_in
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, Question, Row, Value
from tipeline.workflow.checks import may_send

Files: TypeAlias = dict[str, tuple[str, bool]]
"""Each path has the file's digest at the request, and says whether the file is a subject of the approval.

A subject is a file that the run made or listed, or that is the loop's item. Any use of a changed subject asks. Other
files, such as a shared register, may be read and added to, and only sending them asks.
"""

_LONGEST_PATH = 1000


class ApprovedFiles:
    def __init__(self, shared: SharedState, lane: Lane) -> None:
        self._shared = shared
        self._lane = lane
        self._written: dict[str, bool] = {}
        """Each file that the run has written says whether the run made all of it."""

    def note_changes(self, execution: Execution, outcome: Row) -> list[str]:
        """Note the files that a step has written, and return those that it has made anew."""
        targets = [change.target for change in changes_in(outcome) if change.kind not in ("mkdir", "rmdir", "delete")]
        is_whole = not (_adds_to_file(execution) or "saved" in outcome)
        self._written |= {path: is_whole and path not in outcome.get("inputs", ()) for path in targets}
        return [path for path in targets if self._written[path]]

    def changed_since_request(self, execution: Execution, key: bytes, *, is_answered: bool) -> Files:
        """Journal the files when the request is first made. Once it is answered, return those that have changed."""
        journal, entry = self._shared.host.journal, self._lane.entries.lasting_entry(f"files at {key.hex()}")
        if not (own := journal.own.get(entry.address)):
            found = ((path, self._digest(path), is_subject) for path, is_subject in self._files(execution).items())
            self._lane.entries.write(
                entry, {path: [digest, is_subject] for path, digest, is_subject in found if digest}
            )
        if not (own and is_answered):
            return {}
        changed = {path: then for path, then in journal.data(own).items() if self._digest(path) != then[0]}
        self._lane.entries.write(entry, changed)  # The other digests would only fill the journal.
        return changed

    def confirm(self, execution: Execution, title: str, changed: Files, *, sends: bool) -> None:
        """Ask before a step uses a changed file, or a folder that holds one."""
        used = [path.resolve() for path in _leaves(execution.arguments) if isinstance(path, Path)]
        for name, (digest, is_subject) in changed.items():
            path, matters = Path(name), sends or (is_subject and not _adds_to_file(execution))
            if matters and any(map(path.is_relative_to, used)) and self._digest(name) not in (digest, None):
                message = f"{path.name} has been changed since “{title}” was asked. The approval may not cover that."
                row: Row = {"File": name, "Changed": datetime.fromtimestamp(path.stat().st_mtime).astimezone()}
                choices = [Choice("go", "Go on with the changed file")]
                self._lane.questions.choose(execution, Question("file changed since approval", message, choices, [row]))

    def _files(self, execution: Execution) -> dict[str, bool]:
        folder, volume, files = execution.site.workflow.folder, self._shared.volume, dict[str, bool]()
        listed = [Path(name) for name in self._shared.listed_folders]
        for workflow in self._shared.config.workflows:
            sent = [step.params for step in workflow.steps() if may_send(step)]
            files |= dict.fromkeys(_named(sent, [workflow.folder]), False)
        for scope in self._lane.open_scopes():
            texts = [value for value in scope.values() if isinstance(value, str)]
            files |= dict.fromkeys(_named(texts, [folder]), False)
        files |= self._written
        passes = [place.block for place in execution.lineage() if place.block.kind in ("item", "pass")]
        items = [one.scope.get(one.owner.site.step.fixed.get("current_item") or "") for one in passes if one.owner]
        files |= dict.fromkeys(_named(items, [folder, *listed]), True)
        for one in () if passes else listed:
            with suppress(OSError):
                files |= dict.fromkeys(map(str, volume.entries(one)), True)
        return files

    def _digest(self, name: str) -> str | None:
        with suppress(OSError):  # The step that uses the file says what is wrong.
            return self._shared.volume.digest(Path(name)) if Path(name).is_file() else None
        return None


def _adds_to_file(execution: Execution) -> bool:
    step = execution.site.step
    return step.action_name == "file.append" or execution.arguments.get("mode") == "append" or step.action.updates_row


def _named(value: Value, folders: list[Path]) -> Iterator[str]:
    """Yield the paths that the texts in a value may stand for. A text in the data never makes it call a server."""
    for text in _leaves(value):
        for folder in folders if isinstance(text, str) and 0 < len(text) < _LONGEST_PATH else ():
            path = folder / str(text)
            if not path.drive.startswith("\\") or any(path.drive == known.drive for known in folders):
                with suppress(OSError, ValueError, RuntimeError):
                    yield str(path.resolve())


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value
