"""The question before a plugin's code first runs."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Dialog


def confirm_enabling(
    session: Session, parent: QWidget, plugin: str, name: str, then: Callable[[], object] = lambda: None
) -> None:
    text = tr(
        "A plugin is Python code that runs with all your rights: it can read, change and send whatever you can. "
        "Enable it only if you trust where it comes from."
    )
    dialog = Dialog(parent, tr("Enable “{}”?").format(name), text)
    dialog.add_button(tr("Enable"), lambda: dialog.submit(session, lambda services: services.plugins.enable(plugin)))
    dialog.accepted.connect(then)
    dialog.open()
