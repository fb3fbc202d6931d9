"""What a run may do on this computer: the accepted access of its workflows, and the machine's policy."""

from tipeline.history.plans import Plan
from tipeline.store.database import Store
from tipeline.store.hubs import note_refusal, read_grants
from tipeline.store.policy import read_policy
from tipeline.workflow.access import Grant, Permit
from tipeline.workflow.model import Workflow


class StoredLimits:
    """Implements `engine.host.Limits`. An attempt goes by the lists as they are when it begins, so that what was
    allowed after a refusal counts. Those in the plan stand in where a workflow has been deleted since.
    """

    def __init__(self, store: Store, plan: Plan) -> None:
        self._store = store
        self._grants: dict[str, Grant | None] = dict.fromkeys(plan.bundle.sources)
        self._grants |= plan.access | read_grants(store, plan.bundle.sources)
        self._noted: set[tuple[str, Permit]] = set()
        self.inherited = tuple(plan.inherited_access)
        self.programs_locked = read_policy().why_locked("programs", "running programs and code")

    def grant(self, workflow: Workflow) -> Grant | None:
        origin = workflow.source.origin
        if origin not in self._grants:
            self._grants[origin] = read_grants(self._store, [origin]).get(origin)
        return self._grants[origin]

    def refused(self, grant: Grant, permit: Permit) -> None:
        if (grant.owner, permit) not in self._noted:
            self._noted.add((grant.owner, permit))
            note_refusal(self._store, grant, permit)
