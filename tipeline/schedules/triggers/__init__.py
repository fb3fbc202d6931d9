"""Triggers start a run when something happens.

A kind of trigger is a shape in `schedules.shapes.When` and a subclass of `Listener`, named in KINDS.
"""

from tipeline.schedules.triggers.files import FileListener
from tipeline.schedules.triggers.following import RunListener
from tipeline.schedules.triggers.listener import Listener
from tipeline.schedules.triggers.mail import MailListener
from tipeline.schedules.triggers.webhook import WebhookListener

KINDS: dict[str, type[Listener]] = {
    "file": FileListener,
    "workflow": RunListener,
    "mail": MailListener,
    "webhook": WebhookListener,
}
