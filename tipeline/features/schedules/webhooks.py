"""The secret addresses of webhook triggers, and the calls to them."""

import secrets

from tipeline.db.database import Store
from tipeline.db.models.machines import WebhookAddress, digest_of
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.schedules import Slot, Trigger
from tipeline.db.times import now
from tipeline.features.machines.endpoints import API
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.repository import select_plans
from tipeline.features.schedules.rows import slot_row, slots_of
from tipeline.features.schedules.run_queue import RunQueue
from tipeline.features.schedules.schemas import SlotRow, Webhook
from tipeline.features.schedules.service import Schedules
from tipeline.features.schedules.slots import Occasion, admit
from tipeline.rpc import operation
from tipeline.sdk import Row
from tipeline.workflow.identifiers import new_identifier
from tipeline.workflow.problems import UserError

MOST_WAITING = 1000


class WebhookPaused(UserError):
    pass


class Flooded(UserError):
    pass


class Webhooks:
    def __init__(self, store: Store, run_queue: RunQueue, schedules: Schedules) -> None:
        self._store = store
        self._schedules = schedules
        self._context = SchedulerContext(store, run_queue, now)

    @operation("admin")
    def new_address(self, schedule: str, only_first: bool = False) -> str | None:
        """Makes a new secret path, which is returned only this once: only a hash is kept. The old path stops working.

        With `only_first`, a trigger that has an address keeps it, and None is returned.
        """
        secret = secrets.token_hex(24)
        with self._store.writing():
            row = self._schedules.get(schedule)
            if not isinstance(row.when, Webhook):
                raise UserError(f"That schedule of “{row.workflow}” is not a webhook.")
            trigger = Trigger.get(Trigger.identifier == row.identifier)
            if only_first and WebhookAddress.get_or_none(WebhookAddress.trigger == trigger):
                return None
            WebhookAddress.replace(trigger=trigger, digest=digest_of(secret)).execute()
        return f"{API}/hooks/{secret}"

    def knows(self, secret: str) -> bool:
        with self._store.reading():
            return _trigger_at(secret) is not None

    def receive(self, secret: str, event: Row, key: str | None = None) -> SlotRow:
        """Records a call on the disk before returning. Calls with the same `key` start only one run."""
        with self._store.writing():
            trigger = _trigger_at(secret)
            if trigger is None or not trigger.enabled or trigger.task.trashed_at:
                raise WebhookPaused("This webhook is paused.")
            occasion = Occasion(digest_of(key) if key else new_identifier(), now(), "A call", event)
            own = slots_of(trigger).where(Slot.key == occasion.key)
            if not own.exists() and _backlog(trigger) >= MOST_WAITING:
                raise Flooded(f"{MOST_WAITING:,} earlier calls are still waiting.")
            admit(self._context, trigger, occasion)
            slot = slot_row(own.first())
        self._context.runner.launch_pending()
        return slot


def _trigger_at(secret: str) -> Trigger | None:
    address = WebhookAddress.select(WebhookAddress.trigger).where(WebhookAddress.digest == digest_of(secret))
    trigger: Trigger | None = select_plans(Trigger).where(Trigger.id.in_(address), Trigger.kind == "webhook").first()
    return trigger


def _backlog(trigger: Trigger) -> int:
    pending = RunRecord.select(RunRecord.identifier).where(RunRecord.status == "pending")
    waiting = (Slot.outcome == "waiting") | Slot.run.in_(pending)
    return int(Slot.select().where(Slot.plan == trigger.identifier, waiting).count())
