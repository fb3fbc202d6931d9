"""The button that saves a table as a workbook or a CSV file."""

from collections.abc import Callable
from pathlib import Path

from tipeline.features.insights.exports import Format
from tipeline.features.insights.queries import QueryResult
from tipeline.services import Services
from tipeline.ui.session import Session
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import Button, choose_path, menu
from tipeline.workflow.problems import UserError


class ExportButton(Button):
    """Exports a table. A click calls `source`, which returns a function that fetches all rows off the GUI thread."""

    def __init__(self, session: Session, name: str, source: Callable[[], Callable[[Services], QueryResult]]) -> None:
        super().__init__(tr("Export"), "tray-arrow-down", "quiet", self._offer)
        self.setAccessibleName(tr("Export {}").format(name))
        self._session = session
        self._name = name
        self._source = source

    def _offer(self) -> None:
        menu(
            self,
            (tr("Excel workbook"), "microsoft-excel", lambda: self._choose("xlsx", tr("Excel workbooks"))),
            (tr("CSV file"), "file-delimited-outline", lambda: self._choose("csv", tr("CSV files"))),
        ).popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _choose(self, kind: Format, kinds: str) -> None:
        fetch = self._source()

        def save(path: str) -> None:
            self._session.call(self, lambda services: _write(services, fetch(services), Path(path), kind), self._saved)

        choose_path(self, tr("Export"), save, "save", f"{kinds} (*.{kind})", f"{self._name}.{kind}")

    def _saved(self, answer: QueryResult) -> None:
        if answer.more:
            self._session.toast(counted(len(answer.rows), "", tr("Exported only the first {} rows, the most at once.")))
        else:
            self._session.toast(counted(len(answer.rows), tr("Exported {} row."), tr("Exported {} rows.")))


def _write(services: Services, answer: QueryResult, path: Path, kind: Format) -> QueryResult:
    if not path.suffix and not path.with_suffix(f".{kind}").exists():
        path = path.with_suffix(f".{kind}")
    try:
        path.write_bytes(services.insights.export(answer, kind))
    except OSError as error:
        raise UserError(tr("{} could not be saved: {}.").format(path.name, error.strerror)) from error
    return answer
