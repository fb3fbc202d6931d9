"""Choosing the language model."""

from PySide6.QtWidgets import QLineEdit, QWidget

from tipeline.features.assistant.schemas import ModelInfo
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Dialog, DropDown, Notice, column, field, holding


class ModelDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, info: ModelInfo) -> None:
        text = tr("With Ollama or llama.cpp on this computer, nothing leaves it. AI steps use this model too.")
        super().__init__(parent, tr("Model"), text, 500)
        self._session, self._info = session, info
        self._provider = DropDown(tr("Provider"))
        self._provider.addItem(tr("No model"), "none")
        for known in info.providers:
            self._provider.addItem(tr(known.title), known.provider)
        self._model, self._url, self._key = QLineEdit(), QLineEdit(), QLineEdit()
        self._key.setEchoMode(QLineEdit.EchoMode.Password)
        self._hosted = Notice("warn")
        fields = (
            field(tr("Name of the model"), self._model),
            field(tr("Address"), self._url),
            field(tr("Key"), self._key, tr("It is kept as a secret variable.")),
        )
        self._fields = holding(column(*fields, self._hosted, spacing=14))
        self.body.addWidget(field(tr("Provider"), self._provider))
        self.body.addWidget(self._fields)
        self.add_button(tr("Save"), self._save)
        self._provider.setCurrentIndex(self._provider.findData(info.provider))
        self._provider.currentIndexChanged.connect(self._show_provider)
        self._show_provider()

    def _show_provider(self) -> None:
        known = next((known for known in self._info.providers if known.provider == self._provider.currentData()), None)
        self._fields.setEnabled(known is not None)
        is_saved = self._provider.currentData() == self._info.provider
        self._model.setText(self._info.model if is_saved else "")
        self._url.setText(self._info.url if is_saved else "")
        self._key.clear()
        self._model.setPlaceholderText(known.model if known else "")
        self._url.setPlaceholderText(known.url if known else "")
        optional = tr("Only if the server asks for one") if known and not known.needs_key else ""
        self._key.setPlaceholderText(tr("The stored key") if known and known.has_key else optional)
        hosted = tr("Your requests are redacted and sent to {}. Steps send it their text, with only secrets masked.")
        self._hosted.say(hosted.format(known.title) if known and known.needs_key else "")

    def _save(self) -> None:
        chosen = (self._provider.currentData(), self._url.text(), self._model.text(), self._key.text())
        self.submit(self._session, lambda services: services.assistant.set_model(*chosen))
