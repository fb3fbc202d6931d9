"""What a run may do: the accepted access of its workflows, and the policy of the machines that have a part in it."""

from tipeline.features.runs.process.folders import Folders
from tipeline.features.runs.storage.attempt_config import AttemptConfig, programs_locked
from tipeline.features.runs.storage.workflows import WorkflowStorage
from tipeline.workflow.access import Grant, Permit
from tipeline.workflow.model import Workflow


class RunLimits:
    """Implements `engine.host.Limits`. An attempt goes by the lists as they are when it begins, so that what was
    allowed after a refusal counts. Those in the plan stand in where a workflow has been deleted since.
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
