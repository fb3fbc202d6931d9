"""What a run may do: the access accepted for its workflows, and the policies of the server and the worker."""

from tipeline.features.runs.process.folders import Folders
from tipeline.features.runs.storage.attempt_config import AttemptConfig, programs_locked
from tipeline.features.runs.storage.workflows import WorkflowStorage
from tipeline.workflow.access import Grant, Permit
from tipeline.workflow.model import Workflow


class RunLimits:
    """Implements `engine.host.Limits`. Each attempt reads the current grants, so access allowed after a refusal counts.

    For a workflow that has since been deleted, the grants in the run's snapshot apply.
    """

    def __init__(self, workflows: WorkflowStorage, config: AttemptConfig, folders: Folders) -> None:
        snapshot = config.snapshot
        self._workflows = workflows
        self._folders = folders
        self._grants: dict[str, Grant | None] = dict.fromkeys(snapshot.bundle.sources)
        self._grants |= snapshot.access | workflows.grants([*snapshot.bundle.sources])
        self._noted: set[tuple[str, Permit]] = set()
        self.inherited = tuple(map(folders.grant, snapshot.inherited_access))
        self.programs_locked = config.programs_locked or programs_locked()

    def grant(self, workflow: Workflow) -> Grant | None:
        origin = workflow.source.origin
        if origin not in self._grants:
            self._grants[origin] = self._workflows.grants([origin]).get(origin)
        return (grant := self._grants[origin]) and self._folders.grant(grant)

    def refused(self, grant: Grant, permit: Permit) -> None:
        if (grant.owner, permit) not in self._noted:
            self._noted.add((grant.owner, permit))
            self._workflows.refused(grant, permit)
