"""Triggers start a run when something happens.

A kind of trigger is a struct in `schemas.When` and a subclass of `Listener`, named in KINDS.
"""

from tipeline.features.schedules.triggers.ended_runs import RunListener
from tipeline.features.schedules.triggers.files import FileListener
from tipeline.features.schedules.triggers.listener import Listener
from tipeline.features.schedules.triggers.mail import MailListener
from tipeline.features.schedules.triggers.webhook import WebhookListener

KINDS: dict[str, type[Listener]] = {
    "file": FileListener,
    "workflow": RunListener,
    "mail": MailListener,
    "webhook": WebhookListener,
}
