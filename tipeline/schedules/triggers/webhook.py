"""Another program calls a secret address."""

from pathlib import Path

from tipeline.schedules.shapes import Webhook
from tipeline.schedules.triggers.listener import Listener
from tipeline.store.library import Task


class WebhookListener(Listener):
    """It has nothing to look for: the server admits each call as it comes, through `core.webhooks`."""

    patience = 3600

    @staticmethod
    def checked(when: Webhook, task: Task, base: Path) -> Webhook:
        return when

    @staticmethod
    def describe(when: Webhook) -> str:
        return "When its address is called"

    def begin(self, earlier: Webhook | None) -> None:
        pass

    def look(self) -> None:
        pass
