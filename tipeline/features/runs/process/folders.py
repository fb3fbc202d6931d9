"""Where the working folders of a run's workflows are."""

from tipeline.workflow.access import Grant
from tipeline.workflow.model import Workflow
from tipeline.workflow.source import Source


class Folders:
    """Uses the folders unchanged, as on the machine with the database. `remote_files` maps them for a worker."""

    def source(self, source: Source) -> Source:
        return source

    def grant(self, grant: Grant) -> Grant:
        return grant

    def prepare(self, workflow: Workflow) -> None:
        """Prepares the working folder before the workflow's first step."""
