"""Where the working folders of a run's workflows are."""

from tipeline.workflow.access import Grant
from tipeline.workflow.model import Workflow
from tipeline.workflow.source import Source


class Folders:
    """On the machine that has the database they are where they say. See `remote_files` for any other."""

    def source(self, source: Source) -> Source:
        return source

    def grant(self, grant: Grant) -> Grant:
        return grant

    def prepare(self, workflow: Workflow) -> None:
        """Before the workflow's first step."""
