"""Steps that wait for a person to approve. An approval holds only for the values that the run had at the time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tipeline.engine.basics.arguments import arguments_of, evaluate
from tipeline.engine.basics.control_flow import ActionFailed, Canceled, ErrorInfo, Paused
from tipeline.engine.basics.derivation import Read
from tipeline.engine.basics.frames import Block, Execution
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.approved_files import ApprovedFiles, Files
from tipeline.engine.variables.shown_values import Shown, ShownValues
from tipeline.sdk import DataError, Row, StepError, Value, display, flow
from tipeline.workflow.data_flow import called_by, influenced_by, names_read, names_set, outside_loops, with_conditions
from tipeline.workflow.model import GLOBAL, Step
from tipeline.workflow.serialization import pack

_MOST_CHARACTERS = 200
_CALCULATED_ANEW = "This is asked again, because its values have come out differently since it was approved."


@dataclass
class _GivenApproval:
    execution: Execution
    request: flow.Approval
    effects: int
    """How many effects the run had had before the approval."""
    revision: int
    shown: dict[str, Row]
    """The global variables that went into the request, as they were then."""
    answers: dict[str, Shown]
    """What the request showed of reads from other sources than files."""
    changed_files: Files
    """Someone changed these files while the request waited."""
    is_outdated: bool = False
    """The person saw another text, as when an upgrade has changed how the values are calculated."""


class ApprovalSteps:
    def __init__(self, shared: SharedState, lane: Lane) -> None:
        self._lane = lane
        self._config = shared.config
        self._host = shared.host
        self._entries = lane.entries
        self._given: list[_GivenApproval] = []
        self._corrected: dict[str, tuple[Value, Value]] = {}
        """Each variable with its value before the first correction, and after the last."""
        self._revision = 0
        self._key_part = ""
        self._globals: dict[tuple[str, Step], Row] = {}
        self.rejections = 0
        self.shown = ShownValues(lane)
        self._files = ApprovedFiles(shared, lane)
        steps = (step for workflow in self._config.workflows for step in workflow.steps())
        self._may_ask = any(step.action_name == "approval.request" for step in steps)

    def begin(self) -> None:
        """Each run's requests have keys of their own, so that an answer to another run's does not fit them.

        A run that an older version has paused keeps the keys that it has asked with.
        """
        journal = self._host.journal
        entry, identifier = self._entries.lasting_entry("own request keys"), self._config.facts["id"]
        if not journal.own and not self._config.live_from and self._may_ask:
            self._entries.write(entry, {})
            self._key_part = identifier
        elif entry.address in journal.own or identifier != self._config.first_run:
            self._key_part = identifier

    def request(self, execution: Execution, request: flow.Approval) -> Row:
        execution.block.scope.share(*execution.block.scope.lent)
        if self._config.preview:
            entry, sentence = self._entries.entry(execution, "", "reads"), f"Wait for approval of {request.title}"
            self._host.journal.add_external(entry, execution, sentence, "taken as approved")
            return {"approved": True, "comment": "", "decidedBy": "preview", "decidedAt": None}
        last = self._entries.entry(execution, "last", "reads")
        earlier = self._host.journal.inherited.get(last.address) if execution.block.already_done else None
        decision, files = (self._host.journal.data(earlier), {}) if earlier else self._decision(execution, request)
        if execution.block.label:  # For a retry, whatever corrections came before it.
            self._entries.write(last, decision)
        if decision["approved"]:
            shown, answers = self._globals_in(execution), self.shown.shown_in(execution, request)
            given = _GivenApproval(execution, request, self._lane.effect_count, self._revision, shown, answers, files)
            key = self._entries.entry(execution, self._part() + self._key_part, "reads").address
            given.is_outdated = not earlier and self._host.was_asked_otherwise(key, self._with_changes(request))
            self._given.append(given)
        elif request.stop_on_reject:
            raise _rejection(execution, decision)
        else:
            self.rejections += 1
        return decision

    def note_global(self, execution: Execution | None, name: str, found: Row, *, is_own: bool) -> None:
        """Note a read of a global. `is_own` says that this workflow writes the global, which `Globals` then guards."""
        if is_own or execution is None or found.get("secret"):
            return
        step = execution.site.step
        self._globals[name, step] = found
        for given in self._given if step.action_name != "approval.request" else ():
            if given.shown.get(name, found) != found:
                raise DataError(
                    f"The global variable “{name}” has been changed since “{given.request.title}” was asked.",
                    fix="Retry the run, which asks for the approval again.",
                )

    def note_read(self, execution: Execution, read: Read) -> None:
        if self._may_ask:
            in_force = (given.answers for given in reversed(self._given))
            self.shown.note_read(execution.site.step, execution.arguments, read, in_force)

    def note_changes(self, execution: Execution, outcome: Row) -> None:
        if self._may_ask:
            self.shown.note_changes(execution, outcome)
        for path in self._files.note_changes(execution, outcome) if self._may_ask else ():
            for given in self._given:
                given.changed_files.pop(path, None)

    def confirm_unchanged(self, execution: Execution) -> None:
        """Before an effect: ask again for each approval that showed other values than the run has now."""
        for given in self._given:
            if given.is_outdated and not execution.block.cleanup:
                request = replace(given.request, details=f"{given.request.details}\n{_CALCULATED_ANEW}".strip())
                self._ask_again(execution, given, request, "calculated anew")

    def confirm_files(self, execution: Execution, *, sends: bool) -> None:
        for given in self._given:
            if given.changed_files:
                self._files.confirm(execution, given.request.title, given.changed_files, sends=sends)

    def note_correction(self, name: str, before: Value, after: Value) -> None:
        if not self._config.preview:
            self._corrected[name] = (self._corrected.get(name, (before,))[0], after)
            self._revision += 1

    def pass_ended(self, block: Block) -> None:
        """An approval is used up when its pass has acted on it, or has failed. Otherwise later steps may use it."""
        count, given = self._lane.effect_count, self._given
        if given and given[-1].execution.tick > block.tick:
            unused = block.status == "done"
            given[:] = [one for one in given if one.execution.tick < block.tick or (unused and one.effects == count)]

    def rollback(self, tick: int) -> None:
        self._given = [given for given in self._given if given.execution.tick < tick]

    def _globals_in(self, execution: Execution) -> dict[str, Row]:
        request, workflows = execution.site.step, self._config.workflows
        return {
            name: found
            for (name, step), found in self._globals.items()
            if step is request or names_read(request) & influenced_by(names_set(step), workflows)
        }

    def renew(self, execution: Execution) -> None:
        """After a correction: ask again for each approval that still has work ahead."""
        if passed := next(self._passed_over(execution), None):
            message = f"The run has gone past “{passed.name}” without asking, and the corrected values may need that."
            cause = f"Whether it asks depends on {', '.join(self._changed())}."
            raise ActionFailed(
                ErrorInfo(message, cause, "Retry the run, which decides that anew.", "Business", fatal=True)
            )
        for given in [given for given in self._given if given.revision != self._revision]:
            decision = self._ask_again(execution, given, self._as_it_is_now(given))
            destination = given.execution.site.step.destination
            if destination and not destination.startswith(GLOBAL) and _is_in_open_pass(given.execution, execution):
                given.execution.block.scope.assign(destination, decision)

    def _ask_again(self, execution: Execution, given: _GivenApproval, request: flow.Approval, reason: str = "") -> Row:
        decision, given.changed_files = self._decision(given.execution, request, reason)
        if not decision["approved"]:
            raise _rejection(execution, decision)
        given.revision, given.is_outdated = self._revision, False
        return decision

    def _part(self) -> str:
        return f"revision {self._revision}" if self._revision else ""

    def _with_changes(self, request: flow.Approval) -> flow.Approval:
        changes = [self._change_text(name) for name in self._changed()]
        return replace(request, details="\n".join([request.details, *changes]).strip()) if changes else request

    def _decision(self, execution: Execution, request: flow.Approval, reason: str = "") -> tuple[Row, Files]:
        part = self._part() + reason
        address = self._entries.entry(execution, part, "reads").address
        asked = self._entries.entry(execution, part + self._key_part, "reads")
        request, changes = self._with_changes(request), [self._change_text(name) for name in self._changed()]

        def ask() -> Row:
            decision = self._host.decision(asked.address, request)
            files = self._files.changed_since_request(execution, asked.address, is_answered=bool(decision))
            if decision:
                decision |= {"changed files": files} if files else {}
                self._entries.write(asked, decision)
                return decision
            step, item = execution.site.step.name, execution.block.label
            raise Paused("approval", asked.address.hex(), request.title, step, item, changes)

        journal = self._host.journal
        earlier = journal.inherited.get(address)
        if earlier and request.stop_on_reject and not journal.data(earlier)["approved"]:
            earlier.fingerprint = None  # That no has stopped the earlier run, so the retry asks again.
        covered = None if address in journal.own else self._what_it_covers(request)
        decision = dict(self._entries.recall(execution, part, ask, covered))
        return decision, dict(decision.pop("changed files", {}))

    def _what_it_covers(self, request: flow.Approval) -> bytes:
        """What an approval covers. A retry keeps the approval only if this is unchanged: a title need not show the
        amount.
        """
        documents = {workflow.source.origin: workflow.source.document for workflow in self._config.workflows}
        variables = [sorted(scope.items(), key=lambda pair: pair[0]) for scope in self._lane.open_scopes()]
        return pack([request.title, request.details, documents, variables])

    def _changed(self) -> list[str]:
        return [name for name, (before, after) in self._corrected.items() if before != after]

    def _change_text(self, name: str) -> str:
        before, after = (self._shown(name, value) for value in self._corrected[name])
        return f"Changed during the run: {name} was {before}, and is now {after}."

    def _shown(self, name: str, value: Value) -> str:
        secrets = self._host.secrets
        if secrets.hides(name) or secrets.knows(value):
            return "a secret"
        text = display(value) or "empty"
        return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"

    def _as_it_is_now(self, given: _GivenApproval) -> flow.Approval:
        """The request with a new title and details. Whoever corrects a variable must not choose who approves."""
        step, scope = given.execution.site.step, given.execution.block.scope
        if not _is_in_open_pass(given.execution, self._lane.current):
            return given.request
        try:
            now = step.action.function(**arguments_of(step, evaluate(step, scope), scope))
        except StepError:  # Its variables have moved on, and the list of changes says what is new.
            return given.request
        return replace(given.request, title=now.title, details=now.details)

    def _passed_over(self, execution: Execution) -> Iterator[Step]:
        """Approvals before this step that were not asked for, by a test on values that have now been corrected."""
        workflows = {workflow.source.origin: workflow for workflow in self._config.workflows}
        names = influenced_by(self._changed(), workflows.values())
        given = {given.execution.site.step for given in self._given}
        for place in execution.lineage():
            before = place.block.steps[: place.position]
            sections = [(before, frozenset[str]())]
            for step, conditions in with_conditions(before):
                called = called_by(step, place.site.workflow, workflows)
                sections += [(workflow.sections["steps"], frozenset(conditions)) for workflow in called]
            for steps, around in sections:
                open_steps = outside_loops(steps) - given
                for step, conditions in with_conditions(steps, around):
                    if step.action_name == "approval.request" and step in open_steps and conditions & names:
                        yield step


def _is_in_open_pass(approval: Execution, current: Execution | None) -> bool:
    """Whether the loop variables around an approval still have the values that they had then."""
    passes = [place.block for place in approval.lineage() if place.block.kind in ("item", "pass")]
    return not passes or bool(current and any(place.block is passes[0] for place in current.lineage()))


def _rejection(execution: Execution, decision: Row) -> Canceled:
    execution.warn(f"Rejected by {decision['decidedBy']}. {decision['comment']}".strip())
    return Canceled(execution.tick)
