"""An update beside the installed copy: what each side has changed, and which is to stay."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup, QRadioButton, QWidget

from tipeline.features.hubs.merge import Side
from tipeline.features.hubs.schemas import Changes, Conflict, InstallOutcome, Resolution, Review
from tipeline.ui.access import access_list
from tipeline.ui.builder.versions import DifferenceLine, difference_columns, difference_lines
from tipeline.ui.hub.install_dialog import follow_up
from tipeline.ui.session import Session
from tipeline.ui.text import brief, tr
from tipeline.ui.widgets import Card, Dialog, EmptyState, Label, Look, Notice, Table, Tabs, column, scrolling


def review_update(session: Session, parent: QWidget, item: str) -> None:
    window = parent.window()  # The set-up dialog that follows must outlast `parent`, which may be a list row.
    session.call(
        parent, lambda services: services.hubs.review(item), lambda found: _ReviewDialog(session, window, found).open()
    )


class _ReviewDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, review: Review) -> None:
        item = review.item
        title = tr("Update “{}” from {} to {}").format(item.name, item.version, review.version)
        super().__init__(parent, title, tr("You can go back afterwards."), 800)
        self._session, self._parent, self._review = session, parent, review
        self._choices: dict[str, Side] = {}
        self.body.addWidget(reasons := Notice("warn"))
        reasons.say("\n".join(reason for reason in review.reasons if reason != review.access_reason))
        if review.new_access:
            self.body.addWidget(
                access_list(tr("It asks for more access. With this version it may also"), review.new_access)
            )
        tabs = Tabs()
        if review.conflicts:
            choices = column(*map(self._conflict, review.conflicts), None, spacing=16, margins=16)
            tabs.add(tr("Changed by both ({})").format(len(review.conflicts)), scrolling(choices))
        tabs.add(tr("Changed in the hub"), _table(tr("Changed in the hub"), review.theirs, review.files))
        if review.mine:
            tabs.add(tr("Changed by you"), _table(tr("Changed by you"), review.mine, []))
        self.body.addWidget(card := Card("", tabs), 1)
        card.setMinimumHeight(270)
        self.add_button(
            tr("Keep mine") if review.edited else tr("Skip this version"), partial(self._do, "mine"), "plain"
        )
        can_merge = review.edited and item.type == "task"
        take = tr("Take the hub's") if review.edited else tr("Update")
        self.add_button(
            take, partial(self._do, "theirs" if review.edited else None), "plain" if can_merge else "primary"
        )
        if can_merge:
            self.add_button(tr("Merge"), partial(self._do, "merge"))

    def _conflict(self, conflict: Conflict) -> QWidget:
        title = " › ".join(filter(None, [conflict.subject, conflict.field]))
        holder = QWidget()
        lines, group = column(Label(title, "strong", elide=True), spacing=6), QButtonGroup(holder)
        sides: dict[Side, str] = {
            "mine": tr("Yours: {}").format(brief(conflict.mine) or tr("not set")),
            "theirs": tr("The hub's: {}").format(brief(conflict.theirs) or tr("not set")),
        }
        for side, text in sides.items():
            button = QRadioButton(text.replace("&", "&&"))
            button.clicked.connect(lambda _=False, side=side: self._choices.update({conflict.key: side}))
            group.addButton(button)
            lines.addWidget(button)
        holder.setLayout(lines)
        return holder

    def _do(self, how: Resolution | None) -> None:
        item, digest, choices = self._review.item.identifier, self._review.digest, dict(self._choices)

        def done(outcome: InstallOutcome) -> None:
            text = tr("“{}” stays at {}.") if how == "mine" else tr("“{}” is now at {}.")
            follow_up(self._session, self._parent, outcome, text.format(outcome.item.name, outcome.item.version))

        self.submit(self._session, lambda services: services.hubs.update(item, digest, how, choices), done)


def _table(name: str, changes: list[Changes], files: list[str]) -> Table[DifferenceLine]:
    lines = [
        line._replace(name=f"{each.workflow} › {line.name}") if len(changes) > 1 else line
        for each in changes
        for difference in each.differences
        for line in difference_lines(difference, {})
    ]
    table = Table(name, difference_columns(), row_height=56)
    table.set_empty(EmptyState("equal", tr("Only the version number")))
    table.set_rows(lines + [DifferenceLine(Look(tr("File"), "accent", "file-outline"), file) for file in files])
    return table
