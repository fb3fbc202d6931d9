"""Makes or changes a global variable."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from tipeline.features.variables.service import VariableRow
from tipeline.services import Services
from tipeline.ui.fields.editor import ValueChoice
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Dialog, clear, column, field
from tipeline.ui.widgets.editors import VariableEditor, editor_for
from tipeline.workflow.problems import UserError
from tipeline.workflow.secrets import looks_secret
from tipeline.workflow.variables import Variable


def type_words() -> dict[str, str]:
    return {
        "string": tr("Text"),
        "number": tr("Number"),
        "boolean": tr("Yes or no"),
        "date": tr("Date"),
        "array": tr("List"),
        "object": tr("Names and values"),
        "oauthToken": tr("Sign-in token"),
    }


class VariableDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, old: VariableRow | None) -> None:
        super().__init__(parent, tr("Edit the variable") if old else tr("New variable"))
        self._session, self._old = session, old
        self._name = QLineEdit(old.name if old else "", placeholderText="vatRate")
        self._type = ValueChoice("", type_words().items())
        self._type.set_value(old.type if old else "string")
        self._description = QLineEdit(old.description if old else "")
        self._secret = QCheckBox(tr("Secret: encrypted, and never shown again"))
        self._secret.setChecked(bool(old and old.secret))
        self._readonly = QCheckBox(tr("Read-only: workflows cannot change it"))
        self._readonly.setChecked(bool(old and old.readonly))
        self._slot = column()
        self._editor = self._place_editor(old and old.value)
        fields = (field(tr("Name"), self._name), field(tr("Type"), self._type), self._slot)
        rest = (field(tr("Description"), self._description), column(self._secret, self._readonly))
        self.body.addLayout(column(*fields, *rest, spacing=14))
        self.add_button(tr("Save"), self._save)
        self._order_tabs()
        self._type.currentIndexChanged.connect(self._change_editor)
        self._secret.toggled.connect(self._change_editor)
        if not old:
            self._name.textEdited.connect(self._guess_secret)

    def _guess_secret(self, name: str) -> None:
        if looks_secret(name):
            self._secret.setChecked(True)

    def _place_editor(self, value: object) -> VariableEditor:
        variable = Variable("value", self._type.value(), secret=self._secret.isChecked())
        editor = editor_for(variable, value)
        is_kept = self._old and self._old.secret and self._old.has_value and variable.secret
        clear(self._slot)
        self._slot.addWidget(
            field(tr("Value"), editor.widget, tr("Leave it empty to keep the secret.") if is_kept else "")
        )
        return editor

    def _change_editor(self) -> None:
        self._editor = self._place_editor(self._editor.read())
        self._order_tabs()

    def _order_tabs(self) -> None:
        self.setTabOrder(self._type, self._editor.widget)

    def _save(self) -> None:
        old, name, kind, value = self._old, self._name.text().strip(), self._type.value(), self._editor.read()
        options = (self._secret.isChecked(), self._readonly.isChecked(), self._description.text())
        if kind == "boolean" and value is None and not (old and old.secret):
            value = False
        taken = tr("There is already a variable “{}”. Choose another name.").format(name)

        def save(services: Services) -> None:
            if not old and any(other.name == name for other in services.variables.list(name).rows):
                raise UserError(taken)
            services.variables.set(old.name if old else name, value, kind, *options)
            if old and old.name != name:
                services.variables.rename(old.name, name)

        self.set_busy(True)
        self._session.call(self, save, lambda _: self.accept(), self.refuse)
