"""Templates, as cards."""

from PySide6.QtWidgets import QGridLayout, QWidget

from tipeline.features.workflows.gallery import TemplateRow
from tipeline.ui.text import counted, tr
from tipeline.ui.theme import Tone
from tipeline.ui.widgets import Button, Card, IconTile, Label, clear, column, row
from tipeline.ui.workflows.commands import WorkflowCommands

_ACROSS = 2
_LOOKS: dict[str, tuple[str, Tone]] = {
    "approval": ("account-check-outline", "accent"),
    "email": ("email-outline", "accent"),
    "document": ("file-word-outline", "accent"),
    "pdf": ("file-pdf-box", "bad"),
    "image": ("image-outline", "warn"),
    "http": ("web", "accent"),
    "table": ("table", "good"),
}
"""A template takes the look of the first of these groups that it uses."""


class GalleryView(QWidget):
    def __init__(self, commands: WorkflowCommands) -> None:
        super().__init__()
        self._commands = commands
        self._keys: list[str] = []
        self._grid = QGridLayout()
        self._grid.setSpacing(16)
        for place in range(_ACROSS):
            self._grid.setColumnStretch(place, 1)
        self.setLayout(column(self._grid))

    def show_templates(self, templates: list[TemplateRow]) -> None:
        if self._keys != (keys := [template.key for template in templates]):
            self._keys = keys
            clear(self._grid)
            for place, template in enumerate(templates):
                self._grid.addWidget(self._card(template), *divmod(place, _ACROSS))

    def _card(self, template: TemplateRow) -> Card:
        facts = " · ".join([counted(template.step_count, tr("{} step"), tr("{} steps")), *template.tags])
        names = column(Label(template.name, "heading", elide=True), Label(facts, "small", elide=True), spacing=1)
        run = Button(tr("Try it"), "play", on_click=lambda: self._commands.try_template(template.key))
        use = Button(tr("Make it mine"), "pencil-outline", "quiet", lambda: self._commands.use_template(template.key))
        run.setAccessibleName(tr("Try “{}”").format(template.name))
        use.setAccessibleName(tr("Make “{}” mine").format(template.name))
        card = Card(margins=(16, 12, 16, 12))
        looks = (look for group, look in _LOOKS.items() if group in template.groups)
        head = row(IconTile(*next(looks, ("folder-outline", "warn")), 36), names, spacing=12)
        card.body.addLayout(
            column(head, Label(template.summary, "muted", wrap=True), None, row(run, use, None), spacing=10)
        )
        return card
