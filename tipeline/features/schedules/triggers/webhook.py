"""The trigger that fires when another program calls a secret address."""

from pathlib import Path

from tipeline.db.models.workflows import WorkflowRecord
from tipeline.features.schedules.schemas import Webhook
from tipeline.features.schedules.triggers.listener import Listener


class WebhookListener(Listener):
    """A listener that polls nothing: the server admits each call as it comes, through `services.webhooks`."""

    patience = 3600

    @staticmethod
    def checked(when: Webhook, task: WorkflowRecord, base: Path) -> Webhook:
        return when

    @staticmethod
    def describe(when: Webhook) -> str:
        return "When its address is called"

    def begin(self, earlier: Webhook | None) -> None:
        pass

    def look(self) -> None:
        pass
